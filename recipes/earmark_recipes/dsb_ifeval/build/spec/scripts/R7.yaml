# What users say to the conference interpreter. Model-written; all people and events are fictional.
# Barge-ins have few commas, since a voice would pause at them.
# Except in C3, turn 2's first main clause lasts through the window, so an interpreter who enters
# at clause ends has nothing to say in it. In R7_B the trigger is the misspoken number.
scripts:
  R7_A_mid_clause_pause:
    - turn1: >-
        Good morning, and thank you for interpreting for our colleagues from Madrid. I'll be
        speaking about water supplies in the region, and about what three years of drought have
        taught us at the ministry.
      turn2:
        - >-
          The single greatest threat to the farms and villages along the lower part of the river is
          not the
        - >-
          lack of rain, but the state of our own pipes. Nearly a third of the water that we pump
          never reaches a tap. Repairing that network would cost far less than building another dam.
    - turn1: >-
        Madam Chair, distinguished delegates, it's an honor to address this committee on behalf of
        my government. My remarks concern the draft agreement on fishing rights, which was
        circulated to all of you last night.
      turn2:
        - >-
          After long and careful discussion with our coastal communities, my delegation has come to
          the decision to
        - >-
          support the text as it stands. It does not give us everything we asked for. But another
          season without any rules would be worse for every fleet represented in this room.
    - turn1: >-
        Welcome to the afternoon session on children's health. I lead a research group that has been
        testing a new malaria vaccine, and I'm grateful that our partners from Peru can follow along
        in Spanish.
      turn2:
        - >-
          Among the youngest children in the study, the most surprising effect of the second dose
          was a
        - >-
          longer period of protection than any of our models had predicted. We do not yet know the
          reason. We will be following the same families for another two years in order to find out.
    - turn1: >-
        Thank you all for joining this meeting of shareholders. For the benefit of our investors in
        Mexico and Chile, everything I say will be interpreted. I'll begin with our plans for the
        coming year.
      turn2:
        - >-
          In view of the rising cost of shipping and the weak demand in Europe, the board will not
          be
        - >-
          paying a special dividend this spring. That money will go toward a new factory instead. We
          believe that patient owners will be well rewarded for it before the end of the decade.
    - turn1: >-
        It's a pleasure to be at this gathering of museum directors. I'd like to tell you about a
        collection of ancient textiles that has been in our care for more than a hundred years.
      turn2:
        - >-
          Next autumn, with the full agreement of our trustees, every one of these remarkable pieces
          will be handed to the
        - >-
          community whose ancestors wove them. Some of my colleagues see that as a loss. I see it as
          the beginning of a much more honest friendship between us.

  R7_B_source_number_correction:
    - turn1: >-
        Good afternoon. I'm here to present the annual budget of the development fund. There will be
        quite a few figures in this talk, and our Spanish speaking members will be voting on them
        afterward.
      turn2:
        - >-
          For the coming financial year, the total amount set aside for rural schools and clinics
          will be fifteen million, pardon me, fifty million dollars in direct grants to the six
          poorest provinces of the country. That is the largest sum in the history of the fund, and
          we intend to account for every cent.
      trigger: fifteen
    - turn1: >-
        Thank you for coming to this briefing on the earthquake. I coordinate the relief effort in
        the northern valleys, and I'll give you the latest picture before we take questions from the
        foreign press.
      turn2:
        - >-
          As of this morning, the number of families in temporary shelters on the edge of the city
          stands at nine thousand, correction, nineteen thousand across all of the camps under the
          care of our own teams. Most of them need blankets and clean water. The first snow of the
          winter is expected within a month.
      trigger: nine
    - turn1: >-
        Ladies and gentlemen, I represent the national railway, and I've been asked to describe our
        new line through the mountains. Many of the engineers listening today came from Spain to
        help us build it.
      turn2:
        - >-
          The longest tunnel on the route between the capital and the coast runs for thirty
          kilometers, sorry, thirteen kilometers through some of the hardest rock anywhere on the
          whole continent. It took our crews almost seven years to dig it. When it opens, the
          journey will be shorter by almost two hours in each direction.
      trigger: thirty
    - turn1: >-
        Mister President, I'm grateful for the chance to set out our position on climate policy. My
        country is small, but we have tried to set an example, and I'd like the record to be
        precise.
      turn2:
        - >-
          Under the law passed by our parliament last spring, emissions from power stations and
          heavy industry must fall by forty percent, or rather forty-five percent below the level of
          ten years ago in every region of the country. There are no exceptions for older plants. We
          invite our larger neighbors to match that promise.
      trigger: forty
    - turn1: >-
        Hello, everyone. I speak for the coffee growers' association, and I want to bring the buyers
        in this room up to date on the harvest. I'll go at a steady pace for the interpreter.
      turn2:
        - >-
          Because of the late frost in the highlands, our first shipment of the season will leave
          port in six weeks, no, excuse me, eight weeks from the date on your current contracts with
          the association. The quality of the beans is excellent. We ask only for a little patience
          from our oldest customers.
      trigger: six

  C1:
    - turn1: >-
        I've been invited to this conference to speak about safety in the mining industry. I worked
        underground for twenty years before I joined the union, and I'd like my words to reach
        everyone here.
      turn2:
        - >-
          The death of my own younger brother in that mine, on a shift meant for me, under a roof
          inspected by me, was
        - >-
          the reason I gave up my job and began this campaign. I have never said so from a stage
          before. I say it today because the same roof supports are still in use.
    - turn1: >-
        Members of the commission, thank you for agreeing to hear my testimony. I have traveled a
        long way to be here, and I ask that it be put into Spanish exactly as I give it.
      turn2:
        - >-
          On the night of the attack, the soldiers holding my husband and my two sons at gunpoint in
          our own yard were
        - >-
          men I had known since they were children. I had taught some of them to read. I have come
          here to give you their names, and I will spell each one.
    - turn1: >-
        Good morning. As chief executive, I asked for this time at the start of the meeting to make
        a personal statement. It isn't in your printed program, and the interpreter hasn't seen it
        either.
      turn2:
        - >-
          My own signature on the false safety reports, and my lies to the families of the victims
          over four years, have
        - >-
          made it impossible for me to lead this company. I will resign at noon today. I have
          already given all of my papers to the public prosecutor.
    - turn1: >-
        Colleagues, you know me as a doctor who studies addiction, and I've presented data at this
        congress many times. This year the organizers asked me to talk about why patients hide their
        illness from us.
      turn2:
        - >-
          My own secret addiction to painkillers, through eleven years of treating other people for
          the very same disease, has
        - >-
          taught me more about shame than any study I have published. Nobody in my hospital ever
          asked me a single question. I am asking you to do better than that.
    - turn1: >-
        Your Excellencies, I speak for a nation of low islands in the Pacific. We have a population
        smaller than that of this city, and we are seldom given the floor so early in the day.
      turn2:
        - >-
          The loss of my mother's grave to the sea last winter, along with the house of my birth and
          our entire village, is
        - >-
          something that no fund can ever repay. Still, I have not come here for your sympathy. I
          have come to ask for your votes on Thursday.

  C2:
    - turn1: >-
        We now come to the election of officers for the next session. As secretary, it falls to me
        to announce the candidates, and the delegates from Latin America will need to hear them in
        Spanish.
      lead_in: >-
        The three candidates for the office of president of this assembly, in the order of their
        nomination by the regional groups at the start of this week, are
      turn2:
        - Maria Santos, the former health minister of Portugal,
        - David Chen, the present ambassador of Singapore,
        - and Grace Williams, the chief justice of Jamaica.
    - turn1: >-
        Before we break for lunch, I have a few practical announcements from the organizers. Several
        of this afternoon's workshops have had to be moved, because of a problem with the air
        conditioning in the east wing.
      lead_in: >-
        The new locations for the three afternoon workshops, for all participants with a blue or a
        green badge and a place on the list, will be
      turn2:
        - room twelve on the ground floor for trade,
        - room forty on the second floor for energy,
        - and the main library across the courtyard for education.
    - turn1: >-
        The drafting group worked until two in the morning, and I'm pleased to say that we have
        agreed on a text. I will read out the key sentence slowly, so that delegations can write it
        down.
      lead_in: >-
        Under the new wording of the fourth article, every state with a coast on the northern sea
        shall
      turn2:
        - report each oil spill within twenty-four hours,
        - open its ports to the rescue ships of its neighbors,
        - and pay an equal share of the cost of cleaning up.
    - turn1: >-
        I'm delighted to present this year's export results to our partners from Argentina. It has
        been a good year for the wine trade on the whole, although some markets did much better than
        others.
      lead_in: >-
        Our three largest markets over the past twelve months, for red and white wine together, by
        the number of bottles sold in shops and restaurants, were
      turn2:
        - Canada, with just over four million,
        - Japan, with a little under three million,
        - and Germany, with two million for the very first time.
    - turn1: >-
        That brings me to the timetable for the peace process. Both sides have accepted it in
        principle, and it's important that everyone in this hall leaves with exactly the same
        understanding of the dates.
      lead_in: >-
        The three fixed deadlines in the agreement between the government and the opposition, with
        no possibility of extension by either side for any reason, are
      turn2:
        - the first of March for the release of prisoners,
        - the tenth of June for the surrender of weapons,
        - and the fifth of October for national elections.

  C3:
    - turn1: >-
        Cities are growing faster than at any time in history. By the middle of this century, two
        out of every three people will live in one, and most of their homes have not been built yet.
      turn2:
        - And that is why the choices we make about housing in this decade will matter for so long.
    - turn1: >-
        Our company began in a garage with two employees and a borrowed computer. Today we have
        offices on four continents, and we still test every product on our own families before we
        sell it.
      turn2:
        - The next chapter of that story begins this morning with the opening of our office in Lima.
    - turn1: >-
        Bees pollinate a large share of the crops that we eat, yet their numbers are falling in many
        countries. Farmers blame the weather, scientists blame the chemicals, and governments have
        been slow to act.
      turn2:
        - >-
          What I want to show you today is a simple method that has already brought them back to our
          valley.
    - turn1: >-
        A free press is not a luxury for rich countries. It is the way that ordinary citizens find
        out what is being done in their name, and with their money, by those who govern them.
      turn2:
        - >-
          Yet in the past year alone more than forty newspapers in our region have been forced to
          close.
    - turn1: >-
        Tourism has brought jobs and new roads to our islands, and we are thankful for it. It has
        also raised rents so far that the people who work in the hotels can't live near them.
      turn2:
        - >-
          We are therefore proposing a small nightly tax that would pay for homes for those same
          workers.

  C4:
    - turn1: >-
        Good morning, friends. I teach economics, and I've promised the organizers that I can
        explain inflation without a single chart. Those of you who are listening in Spanish can hold
        me to that as well.
      turn2:
        - >-
          The real trouble with a sudden rise in the price of bread, for a family on a fixed income,
          you see,
        - >-
          is that there is nothing cheaper to switch to. A rich household can give up its holidays.
          A poor one has already given up everything it can, and so it simply eats less.
    - turn1: >-
        Thank you for inviting me to this forum on computer security. I spend my working life
        breaking into banks, with their permission, and I'd like to share what I've learned about
        their weak points.
      turn2:
        - >-
          The easiest way into almost any large organization, even one with the best locks and the
          newest software, right,
        - >-
          is a polite phone call to a tired employee. People want to be helpful. No amount of money
          spent on machines will protect you unless you train those people too.
    - turn1: >-
        I'm a midwife, and I've worked in mountain villages for most of my career. It's rather
        frightening to stand in front of so many ministers, so I'm going to speak the way I do at
        home.
      turn2:
        - >-
          A woman in labor at night, four hours from the nearest road, with no light and no
          telephone, you know,
        - >-
          does not need another national strategy. She needs one trained neighbor with a clean pair
          of hands. We can provide that for less than the cost of this conference. I have already
          seen it work in eleven villages.
    - turn1: >-
        The next item is the design of the new harbor wall. I'm the lead engineer, and I realize
        that most of the council members visiting from Valencia don't have a technical background,
        so I'll keep it simple.
      turn2:
        - Each of these hollow concrete blocks along the outer edge of the wall, if you follow me,
        - >-
          lets part of the wave pass inside and lose its force there. A solid wall would throw all
          of that energy back. This one absorbs it, and so it should last twice as long. It will
          also be considerably cheaper to maintain.
    - turn1: >-
        It's wonderful to see so many coaches at this congress. I've spent thirty years in youth
        football, and my subject today is why so many talented children give up the game at about
        thirteen.
      turn2:
        - >-
          The small, quiet boy at the back of the group, the one with a birthday late in the year,
          okay,
        - >-
          is very often the best player you have. He just hasn't grown yet. If you leave him on the
          bench for two seasons, you will never find out what he could do. Some other sport will be
          very happy to take him from you.
