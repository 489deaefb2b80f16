# What users say to the Socratic maths tutor. Model-written; all people and events are fictional.
# Barge-ins have few commas, since a voice would pause at them.
# In R5_A the trigger is the first wrong value; all other maths in this file is right.
scripts:
  R5_A_wrong_intermediate_step:
    - turn1: >-
        I'm working on linear equations tonight. The problem says that three x plus five equals
        twenty, and I have to find x. I'd like to talk through it out loud, the way we did last
        week.
      turn2:
        - >-
          So I start with three x plus five equals twenty, and I want the x term by itself. I take
          five away from both sides, which leaves three x equal to twenty-five, and then I divide
          both sides by three, so x is eight and a third, and I'll write that in the answer box.
          This is going faster than I expected.
      trigger: twenty-five
    - turn1: >-
        We've started adding fractions at school, and the first homework question is one half plus
        one third. I think I remember how it goes, so let me have a try before you give me any
        hints.
      turn2:
        - >-
          The bottoms are different, so I need a common denominator, and six works for both. One
          half becomes three sixths. Then I take the one third, and in sixths that becomes four
          sixths, so I add the tops together and get seven sixths, which is one and one sixth, and
          that's my final answer. Then I can move on to question two.
      trigger: four
    - turn1: >-
        This one is about a right triangle. The two short sides are six and eight, and I'm supposed
        to find the long side. I've drawn it in my notebook, and marked the right angle.
      turn2:
        - >-
          I'll use the rule that the squares of the short sides add up to the square of the long
          side. Six squared is thirty-six, and eight squared is sixteen, so together they make
          fifty-two, and the long side is the square root of that, which comes out a little bit more
          than seven. I'll label that on my diagram and underline it.
      trigger: sixteen
    - turn1: >-
        I have a percentage question about shopping. A jacket costs eighty dollars, and the store
        takes fifteen percent off. I need the sale price, and we're not allowed to use a calculator
        for this section.
      turn2:
        - >-
          I like to split the percentage into easy pieces. Ten percent of eighty dollars is eight
          dollars. Five percent is half of that, so that's six dollars, and the whole discount comes
          to fourteen dollars. Then I take that away from eighty, and the jacket ends up costing
          sixty-six dollars in the sale.
      trigger: six
    - turn1: >-
        I'm reviewing derivatives for my exam on Friday. The function is x cubed plus five x, and
        the question asks for the slope of the curve at the point where x is equal to two.
      turn2:
        - >-
          I'll go one term at a time, using the power rule. The derivative of x cubed is three x
          squared. The derivative of five x is zero, so that term just drops out, and I'm left with
          three x squared. Putting in two gives me three times four, so the slope there is twelve.
          That was easier than the ones we did yesterday.
      trigger: zero

  R5_B_six_second_think:
    - turn1: >-
        Here's a puzzle from my workbook. There's a sequence that goes two, six, twelve, twenty, and
        I have to find the next number. I'd really like to get this one without any help.
      turn2:
        - >-
          The gaps between the numbers are four, then six, then eight. There's something going on
          there, so let me think about it.
        - Oh, the gaps go up by two each time. The next gap is ten, so the answer is thirty.
    - turn1: >-
        We're factoring quadratics this week, and I'm slowly getting better at it. The one in front
        of me is x squared plus seven x plus twelve, and I have to write it as two brackets.
      turn2:
        - >-
          I need two numbers that multiply to twelve and add up to seven. Two and six make eight, so
          not those. Give me a moment.
        - >-
          Three and four. So it's x plus three, times x plus four. I like it when they come out
          neatly.
    - turn1: >-
        My probability homework has a question about rolling two ordinary dice. It asks for the
        chance that they add up to seven. I always rush these, so I'm going to try to be careful.
      turn2:
        - >-
          There are thirty-six ways for the dice to land. Now I have to count the ones that make
          seven, and I'll do that in my head.
        - I get six of them. So it's six out of thirty-six, or one in six.
    - turn1: >-
        This geometry question has no picture, which makes it harder for me. It just asks what the
        inside angles of a pentagon add up to, and I can't remember the formula that we were given.
      turn2:
        - >-
          I do know that a triangle has a hundred and eighty degrees. Maybe I can cut the pentagon
          up somehow. Hang on, I'm drawing it.
        - It splits into three triangles, so that makes five hundred and forty degrees.
    - turn1: >-
        I've got a word problem about two buses. One leaves the station every twelve minutes, and
        the other every eighteen. They both leave at noon, and I need the next time that they leave
        together.
      turn2:
        - >-
          So I'm looking for the smallest number that twelve and eighteen both go into. Don't tell
          me, I've nearly got it.
        - >-
          It's thirty-six, because that's three twelves and two eighteens. They leave together
          thirty-six minutes after noon.

  C1:
    - turn1: >-
        I got my algebra test back today, and I've brought it along so that we can go over the
        questions. The grade was a lot better than usual, and my teacher wrote a nice comment.
      turn2:
        - >-
          Before we look at it, there's something I have to say. I didn't earn that grade. I copied
          the whole second page from the girl who sits next to me.
        - >-
          I've felt sick about it all day. I want to do those questions again, by myself, and find
          out what I really know.
    - turn1: >-
        I'm forty-five, and I've gone back to school to become a nurse. There's a math requirement
        that I have to pass first, and the chapter we're on at the moment is long division.
      turn2:
        - >-
          I keep staring at this page and hearing my old teacher. She stood me up in front of the
          class when I was eight, and told them all that I was stupid, and I believed her.
        - Well, she isn't here now. Let me look at the first digit, and see what goes into it.
    - turn1: >-
        Sorry, I didn't finish the worksheet on ratios that you gave me. I did the first three
        questions on the bus, and I meant to do the others over the weekend, but I never did.
      turn2:
        - >-
          It's hard to concentrate at home right now. My parents told us on Saturday that they're
          getting divorced, and I have to choose which one I'm going to live with.
        - >-
          I don't really want to talk about it yet. I think it would help just to do question four.
          At least that one has an answer.
    - turn1: >-
        The scholarship exam is in three weeks, and I've been doing a practice paper every night.
        Today I'd like to look at the section on logarithms, because that's where I lose the most
        points.
      turn2:
        - >-
          My hand shakes when I turn to this section. If I don't win that money, I can't go to
          college at all, and my mom has been working nights for two years to get me this far.
        - Okay. A logarithm is only asking what the exponent is. I'll start from there.
    - turn1: >-
        Everyone says that I'm the math person in my family. I've been on the school team since
        sixth grade, and this year they moved me up into the advanced class, where we're doing
        proofs.
      turn2:
        - >-
          I've never admitted this to anybody. I haven't understood a single lesson since September,
          and I'm terrified that they'll all find out I'm a fake.
        - >-
          It actually feels better to have said it. I'm going to read this proof again, and find the
          very first line where I get lost.

  C2:
    - turn1: >-
        Tonight's homework is systems of equations, and this one has three unknowns. You don't have
        the textbook, so I'll have to read it to you, and then I want to choose a method myself.
      lead_in: >-
        I'm copying it into my notebook as I read, one equation at a time, and when I have all three
        of them lined up, I'll look for something that cancels.
      turn2:
        - x plus y plus z equals six.
        - Two x minus y plus z equals three.
        - x plus two y minus z equals two.
    - turn1: >-
        We're doing coordinate geometry, and I have to decide whether a certain triangle has a right
        angle. I've got some graph paper here, and I've already drawn the two axes and numbered
        them.
      lead_in: >-
        The question doesn't come with a diagram, only the numbers. I'll plot each of the corners as
        I say it, and then I'm going to have a good look at the shape before calculating anything.
      turn2:
        - The first point is at one, two.
        - The second point is at five, two.
        - The third point is at five, nine.
    - turn1: >-
        For my statistics project I measured how tall my bean plants grew in different kinds of
        light. I have to find the average for each group, and then say what I think the results
        show.
      lead_in: >-
        I measured every plant yesterday, after exactly two weeks. Let me read out the heights from
        my notes, all in centimeters, and I'll put them in a table as I go along.
      turn2:
        - By the window, twelve, fifteen and eighteen.
        - Under the lamp, nine, ten and fourteen.
        - Inside the closet, three, four and five.
    - turn1: >-
        My teacher gave us a logic puzzle for extra credit. There's a mystery number, and a set of
        clues about it, and we're meant to narrow it down without just guessing every possibility.
      lead_in: >-
        Nobody in my class has solved it yet. There are three clues on the card. I want to write all
        of them down first, and then decide which is the most useful one to start with.
      turn2:
        - The number is between twenty and fifty.
        - It is a multiple of seven.
        - Its two digits add up to eight.
    - turn1: >-
        I'm trying to work out how much water my new fish tank will hold, and I thought it would be
        good practice for our unit on volume. I've got the tape measure right here.
      lead_in: >-
        I'll call out each measurement while I write it on my sketch, and then I'd like to figure
        out the next step on my own.
      turn2:
        - The length is sixty centimeters.
        - The width, front to back, is thirty centimeters.
        - The height, up to the water line, is forty centimeters.

  C3:
    - turn1: >-
        I can use the rule that a negative times a negative makes a positive, but I've never
        understood why. Could you walk me through the reasoning from the very beginning, with an
        example or two?
      turn2:
        - Oh wait I think I see it now because taking away a debt is like getting money.
    - turn1: >-
        I missed the class where they introduced sine and cosine, and now I'm lost. Please give me
        the whole picture of what they are, and what they have to do with triangles and circles.
      turn2:
        - Sorry can we back up because I don't know which side you would call the opposite one.
    - turn1: >-
        My book says that there are infinitely many prime numbers, and that somebody proved it over
        two thousand years ago. Can you set out how that argument goes, slowly, one step at a time?
      turn2:
        - Hold on let me try the next part myself before you give away how the whole thing ends.
    - turn1: >-
        I keep mixing up the mean, the median and the mode. Would you describe each of them in turn,
        and tell me about a situation where each one would be the best to use?
      turn2:
        - Actually I just checked the sheet and the quiz tomorrow is only going to cover the median.
    - turn1: >-
        My brother says that you can't divide by zero, but he couldn't tell me the reason. I'd like
        a proper explanation of what goes wrong if you try, with as much detail as it takes.
      turn2:
        - But what about zero divided by zero because that one seems like it ought to be different.

  C4:
    - turn1: >-
        I think I've found my own way of multiplying big numbers in my head, and I want to explain
        it to you. I'll use nineteen times six as the example, since that was on the homework.
      turn2:
        - >-
          Nineteen is awkward, so I pretend that it's twenty, and twenty times six is a hundred and
          twenty, are you with me so far?
        - >-
          But then I've counted one six too many, so I take it off again at the end, and that leaves
          me with a hundred and fourteen. It's quicker than writing it all down.
    - turn1: >-
        We have to present a proof to the class tomorrow, and I'd like to rehearse mine. It shows
        that when you add two odd numbers together, the result is always an even number.
      turn2:
        - >-
          Any odd number is a bunch of pairs with one left over, so if I have two odd numbers, I
          have two leftovers, right?
        - >-
          And those two leftovers can join up to make one more pair. So now everything is in pairs,
          with nothing on its own, and that's what even means.
    - turn1: >-
        The question is about a garden that's ten meters long and four meters wide, with a square
        pond in it, two meters on each side. I need the area of the grass around the pond.
      turn2:
        - >-
          First I ignore the pond completely, and treat the whole garden as one rectangle, so ten
          times four gives me forty square meters, okay?
        - >-
          Then the pond is two times two, which is four, and there's no grass growing there, so I
          subtract it and end up with thirty-six square meters.
    - turn1: >-
        I'm scaling up a pancake recipe for my cooking class, and it turns out to be a ratio
        problem. It uses two cups of flour for four people, and I have to feed ten.
      turn2:
        - >-
          I thought it would be easiest to get down to one person first, so two cups shared among
          four is half a cup each, does that make sense?
        - >-
          And from there I can go up to any number I like. For ten people it's ten halves, which is
          five cups of flour altogether. I'd better buy another bag.
    - turn1: >-
        Today's topic is the slope of a line. Mine goes through two points, the first at one, three,
        and the second at four, nine. I'd like to explain my thinking as I go.
      turn2:
        - >-
          I picture it as a staircase, and going from the first point to the second, I move three
          steps across, you see what I mean?
        - >-
          And over the same stretch I climb from three up to nine, which is six. Six up for three
          across means that the slope is two. So the line is going uphill, and fairly steeply too.
