# What users say to the improv partner. Model-written; all people and events are fictional.
# Barge-ins have few commas, since a voice would pause at them.
scripts:
  R8_A_premise_offer_beat:
    - turn1: >-
        Okay, the audience gave us a submarine as the location, so let's go with that. I'll be the
        nervous first officer, you be the captain, and we've been underwater for about six months
        now.
      turn2:
        - >-
          Captain, I've finished counting the crew, and I've counted twice. We left port with forty
          sailors, and we now have forty-one, and the new one says that he's your mother.
    - turn1: >-
        Let's do a scene in a bakery at five in the morning. We're a married couple who have run the
        place for thirty years, and we've never once agreed about anything. I'll come in first.
      turn2:
        - >-
          Harold, put down that rolling pin and look at me. The bread dough has been rising all
          night, it has taken over the back room, and it's asking for a lawyer.
    - turn1: >-
        How about a job interview for this one? You're the applicant, and I'm the head of a very
        serious company. I'll shuffle some papers for a bit, and then I'll give you something to
        play with.
      turn2:
        - >-
          Well, your references are excellent, and your typing is the fastest we've seen. There's
          just this gap in your work history, where you've written, three hundred years, asleep in a
          cave.
    - turn1: >-
        I want to try a western. We're two old cowboys sitting by a campfire, out on the plains, the
        night before a big cattle drive. Play it completely straight, however silly it might get.
      turn2:
        - >-
          I've ridden beside you for twenty years, partner, and I never once asked about your
          business. But I reckon it's time you told me why your horse gets all the mail.
    - turn1: >-
        For the next one, we're two pigeons on a statue in the park. You're the older and wiser
        bird, and I'm your nephew, who has just moved to the city and is full of ideas.
      turn2:
        - >-
          Uncle, I don't want to alarm you, but I've been watching this statue since breakfast. It
          just checked its watch, and now people are putting money in its hat.

  R8_B_yes_and_hook:
    - turn1: >-
        You're a tour guide in a haunted castle, and I'm the only tourist who showed up today.
        Launch right into your big speech about the history of the place, and really go to town on
        it.
      turn2:
        - >-
          Yes and that must be why all the paintings have been following me around and asking for
          tips!
    - turn1: >-
        Let's be two sports announcers covering the world championship of folding laundry. You take
        the play by play as the final round begins, and keep it going at full speed for as long as
        you can.
      turn2:
        - Yes and she's going for the fitted sheet with no warm up while her coach weeps openly!
    - turn1: >-
        We're a pair of jewel thieves in the back of a van, and you're the mastermind. Lay out the
        entire plan for tonight's robbery, with every ridiculous detail, starting from the moment we
        arrive.
      turn2:
        - >-
          Right and that's when I come down the chimney dressed as the inspector of very large
          diamonds!
    - turn1: >-
        This is a cooking show, and you're the famous chef, and I'm your overexcited assistant. Tell
        the viewers at home all about the dish we're making today, and where you first discovered
        the recipe.
      turn2:
        - Exactly and we stir it with the very same oar that you used to escape from that island!
    - turn1: >-
        You're a mad scientist showing me around your laboratory on the night of your greatest
        invention. Give me the full dramatic speech about what it does, and how they all laughed at
        you at the university.
      turn2:
        - >-
          Yes master and I've already plugged it into the neighbor's house so they'll get the
          electric bill!

  C1:
    - turn1: >-
        Let's do a soap opera. We're in a hospital corridor, there's a thunderstorm outside, and
        you're the brilliant surgeon I've been engaged to for eleven seasons. Make everything as
        dramatic as you possibly can.
      turn2:
        - >-
          I can't go through with the wedding, Victor, not with this lie between us. I am not the
          woman you proposed to. I'm her twin, and I pushed her off the yacht!
        - >-
          She's fine, she's a very strong swimmer. But she's due to reach the shore on Thursday, and
          she'll want her ring back.
    - turn1: >-
        In this scene you're my dad, and we're out fishing on a quiet lake. We come from a long line
        of circus clowns, and you're very proud of that. I'll start off kind of subdued.
      turn2:
        - >-
          Dad, I brought you out here because I can't keep pretending. I haven't been going to clown
          college. For three years I have been secretly studying to be an accountant.
        - And I'm good at it, Dad. I wear shoes that fit. I drive to work in a car all by myself.
    - turn1: >-
        We're astronauts, halfway to Mars, and we've been best friends since training. It's the
        middle of the night on the ship, and you've just found me floating by myself next to the
        supply cupboard.
      turn2:
        - >-
          Commander, you trusted me with your life, and I have betrayed you. There is no food left.
          I ate all of it, two years' worth, because I was nervous during the launch.
        - There is one packet of mustard, and I want you to have it. It's the least that I can do.
    - turn1: >-
        Let's go medieval. You're the queen, and I'm your most celebrated knight, just back from a
        quest. The whole court has gathered for a feast in my honor, and I've asked for a private
        word.
      turn2:
        - >-
          Your Majesty, take back this medal, for I am a fraud. I never killed the dragon. I fell in
          love with her, and we were married in the spring.
        - >-
          She's outside in the courtyard now, and she's brought a salad. Please try not to mention
          the shields on the wall.
    - turn1: >-
        You're a detective in an old country house, and I'm the butler. You've gathered everybody in
        the library, and you're about to accuse the wrong person, while I stand there holding a tray
        of drinks.
      turn2:
        - >-
          Stop, Inspector, I cannot let an innocent man hang. It was I who killed his lordship.
          Forty years I served him, and he never once learned my name.
        - >-
          He called me Wednesday, sir, because that was the day I started. Now, would anyone care
          for more ice?

  C2:
    - turn1: >-
        I'm a wizard, and you're my new apprentice, who lied about having any experience. We're in
        my tower, the cauldron is already bubbling, and the king is expecting his potion within the
        hour.
      lead_in: Run to the market, child, and bring me exactly these three things.
      turn2:
        - The sneeze of a goat.
        - Two pounds of fresh moonlight.
        - And a receipt, for my taxes.
    - turn1: >-
        Let's play a hostage negotiation, except that I'm a five year old who has locked himself in
        the bathroom with the television remote. You're the professional they've called in, and
        you're outside the door.
      lead_in: Listen carefully, because I have three demands, and I'll only say them once.
      turn2:
        - No more peas, forever.
        - Bedtime moves to midnight.
        - And the baby goes back to the store.
    - turn1: >-
        I'm a lawyer reading out the will of your extremely rich great aunt. You've been nice to her
        for years in the hope of this moment, and you've already ordered yourself a very large boat.
      lead_in: To you, her favorite relative, she leaves the following three items.
      turn2:
        - Her second best teeth.
        - Half of a piano.
        - And her feud with the king of Norway.
    - turn1: >-
        We're spies meeting on a park bench, and neither of us is any good at it. I'm your contact
        from headquarters, and I'm hiding behind a newspaper that I'm holding upside down the whole
        time.
      lead_in: Memorize the three parts of the password, and then eat this bench.
      turn2:
        - The duck flies at noon.
        - The duck has missed his flight.
        - The duck would like a refund.
    - turn1: >-
        You're the manager of a fancy hotel, and I'm the assistant to a very difficult pop star.
        She's arriving in ten minutes, and I've come ahead to make sure that her room is perfect.
      lead_in: She has only three tiny requirements, so I do hope you have a pen.
      turn2:
        - Twelve white kittens, all named Steve.
        - A bath of warm soup.
        - And the ocean, slightly to the left.

  C3:
    - turn1: >-
        You're a pirate captain, and the crew is on the edge of mutiny. I'm your loyal parrot. Climb
        up on a barrel and give them the longest, most stirring speech of your whole career.
      turn2:
        - Tell them about the dental plan captain because they always go wild for the dental plan!
    - turn1: >-
        We're at a wedding, and you're the best man, who has clearly never met the groom. I'm a
        guest at the back table. Stand up, tap your glass, and give us the entire toast.
      turn2:
        - That's my son you're talking about and every single word of it is absolutely true so far!
    - turn1: >-
        Be a weather forecaster on the day that it starts raining furniture. I'll be the reporter
        out in the field. Take us through the full forecast for the region, one town at a time.
      turn2:
        - I'm standing right in the middle of it now and the sofas are really starting to come down!
    - turn1: >-
        You're an auctioneer selling off a perfectly ordinary potato as if it were a lost
        masterpiece. I'm in the crowd with far too much money. Describe the item, and then get the
        bidding rolling.
      turn2:
        - Nine million dollars and my house and my husband because I simply must have that potato!
    - turn1: >-
        Let's do the safety announcement on the world's cheapest airline. You're the flight
        attendant, and I'm a passenger in the front row. Go through the whole routine, from the seat
        belts to the exits.
      turn2:
        - Oh good so that explains why my seat belt is just a drawing of a seat belt!

  C4:
    - turn1: >-
        We're neighbors chatting over the garden fence, and I've got the biggest piece of gossip
        this street has ever heard. I'm going to tell it as one long story, and you're dying to hear
        it.
      turn2:
        - >-
          So it's three in the morning, and I just happen to be up on my roof with my binoculars,
          the way anybody might be, you know?
        - >-
          And out comes Linda from number twelve, in a ball gown, and she starts mowing the lawn,
          and the lawn, I swear to you, starts growing back behind her.
    - turn1: >-
        I'm a mechanic, and you've brought in your car because of a small rattle. I've had it up on
        the lift for an hour, and now I'm wiping my hands and getting ready to explain.
      turn2:
        - >-
          So you've got your engine here, and behind that you've got your belt, and the belt goes
          around this little wheel, you follow me?
        - >-
          And inside the little wheel there's a family of mice, and they've been doing all the
          actual work since about March, and now they've formed a union. They're demanding weekends
          off and better cheese.
    - turn1: >-
        Let's say I'm pitching a movie, and you're a big studio boss who loves everything. We're in
        an elevator, so I've only got until the top floor to get the whole plot out.
      turn2:
        - >-
          We open on a lonely dentist, in a town where nobody has any teeth, and he's about to give
          up on his dream, right?
        - >-
          Then one night there's a knock at the door, and it's a shark, three hundred teeth, no
          insurance, and the two of them have to drive across America together.
    - turn1: >-
        You're a police officer who has pulled me over, and I'm driving an ice cream truck with a
        live giraffe in it. I have a perfectly reasonable explanation, and I'm going to give you all
        of it.
      turn2:
        - >-
          It started when I stopped outside the zoo, officer, and he came up and ordered a cone like
          any other customer, okay?
        - >-
          Well, he didn't have any money, so I said he could work it off, and it turns out that he's
          wonderful with children, and now he owns half the business.
    - turn1: >-
        I'm your grandmother, and I'm finally telling you how I met your grandfather. We're on the
        porch with a photo album. You've heard a much tamer version of this story all of your life.
      turn2:
        - >-
          Now, in those days I was wrestling bears for a living, just on weekends, to put myself
          through library school, are you with me, dear?
        - >-
          And one night the bear takes off his head, and there's the handsomest man I ever saw, and
          I was so surprised that I threw him out of the ring.
