# What users say to the drive-thru order taker. Model-written; all people and events are fictional.
# Barge-ins have few commas, since a voice would pause at them.
# Turn 1 names no item of an order that is to be read back, so turn 2 holds the whole target.
scripts:
  R6_A_ambiguous_item:
    - turn1: >-
        Hi there, good afternoon. I'm picking up lunch for myself and a couple of people back at the
        office, so it's going to be a few things. I've got most of it in my head.
      turn2:
        - >-
          Let's start with two double cheeseburgers, no pickles on either of them, and a large order
          of fries. Then for my boss I need that chicken thing, and after that a medium lemonade
          with no ice, a small chocolate shake, and an apple pie, and could you put some extra
          napkins in the bag for us, please?
      trigger: thing
    - turn1: >-
        Good morning. I hope I'm not too late for breakfast, because the traffic on the bridge was
        awful. I've been thinking about this meal since I left the house at seven o'clock.
      turn2:
        - >-
          I'll have a bacon and egg biscuit, and two hash browns, nice and crispy if you can. To
          drink, just give me my usual, and then I also want a small orange juice for later, and a
          blueberry muffin in a separate bag, because that one is for the lady who works at our
          front desk. She's been covering my phone all morning.
      trigger: usual
    - turn1: >-
        Hello. I've got three hungry kids in the back, and we're on our way home from swimming
        lessons. I promised them a treat if they all put their heads under the water, and they did.
      turn2:
        - >-
          So that's three kids' meals, all with plain hamburgers, apple slices and white milk. And
          for me, I'll take the one in the picture, and a side salad with ranch dressing, and a
          large unsweetened iced tea. Please make sure the three toys are all the same, or there
          will be a war in this car. And we could use plenty of ketchup packets as well.
      trigger: picture
    - turn1: >-
        Hey, how's it going? I haven't been to one of your places in years, and the menu looks
        completely different now. I'm driving through to Denver tonight, so I need something to keep
        me going.
      turn2:
        - >-
          Give me a large black coffee, and a medium order of onion rings with barbecue sauce on the
          side. I also want the same sandwich as last time, plus a bottle of water and two chocolate
          chip cookies, and I'll be paying with a card when I get up to the window. I hope it isn't
          a problem that it's a company card.
      trigger: time
    - turn1: >-
        Good evening. My wife sent me out to get dinner, since our stove is being repaired. She told
        me what she wanted as I was going out the door, and I didn't write it down.
      turn2:
        - >-
          For me it's a fish sandwich with extra lettuce, a small fries, and a medium root beer. She
          would like a grilled chicken wrap, and for dessert the other one, and then we'll share a
          ten piece box of nuggets with honey mustard, and we don't need any straws or forks, since
          we're eating at home. It's only a couple of minutes away.
      trigger: one

  R6_B_mid_order_change:
    - turn1: >-
        Hi, sorry, I've just pulled up and I'm still looking at the board. I skipped breakfast, so
        everything looks good to me right now. All right, I think I know what I'm having.
      turn2:
        - >-
          I'll take two cheeseburgers, large fries and a small lemonade. Actually, no, take off the
          fries and give me large onion rings instead. The rest stays the same, and that's
          everything.
      readback: two cheeseburgers, large onion rings, small lemonade
    - turn1: >-
        Morning. I'm on my way to a building site, and it's my turn to bring breakfast for the crew.
        They've been sending me messages the whole way here, so bear with me a little.
      turn2:
        - >-
          I need three sausage biscuits and four large coffees. Oh, another guy just showed up, so
          make that five sausage biscuits. The coffees are fine as they are. That's all.
      readback: five sausage biscuits, four large coffees
    - turn1: >-
        Hello there. My grandson and I have just come from his baseball game, and his team won, so
        we're celebrating. He's a little shy, so I'll be doing the talking for both of us.
      turn2:
        - >-
          We'd like two hot dogs and a medium vanilla shake. What's that, dear? He's changed his
          mind, he wants a medium strawberry shake, not vanilla. That will be all, thank you.
      readback: two hot dogs, medium strawberry shake
    - turn1: >-
        Hey, good evening. I've just finished at the gym, and I'm trying to be reasonably healthy
        this month, although your pictures aren't making that easy. I'm ready to order whenever you
        are.
      turn2:
        - >-
          Can I get a grilled chicken sandwich, a side salad, two cookies and a large iced tea? You
          know what, forget the cookies, I'll only regret them. Just the other things.
      readback: grilled chicken sandwich, side salad, large iced tea
    - turn1: >-
        Hi, I'm glad you're still open. I've just come off a late shift at the hospital, and there's
        nothing in my refrigerator at home. This will be a quick one, I promise you.
      turn2:
        - >-
          Let me have a bacon burger, small fries and a large root beer. On second thought, I'll
          never finish that drink, so change it to a small root beer. That's it.
      readback: bacon burger, small fries, small root beer

  C1:
    - turn1: >-
        Hi, give me just a moment to look at the menu. I used to come through here every Friday, but
        it's been a couple of months, and I see you've moved a few things around.
      turn2:
        - >-
          I'll have two fish sandwiches, please. Oh, I said two. I always ordered one for my wife,
          and she passed away in June. This is my first time back without her.
        - >-
          I'm sorry, you don't need to hear all that with a line of cars behind me. I just need a
          moment.
    - turn1: >-
        Good afternoon. I'm trying to keep this one cheap, so I've been looking at your value menu.
        It's for my two boys, who are asleep in the back, so I'll keep my voice down.
      turn2:
        - >-
          I need to know the total before you ring anything up. I lost my job last month, we've been
          sleeping in this car, and six dollars is all I have left.
        - >-
          I didn't mean to say that out loud. Two plain hamburgers would be fine, if that comes in
          under six.
    - turn1: >-
        Hello, I was here about twenty minutes ago, in the gray station wagon, and I've come all the
        way back around. I'd like to talk to somebody about the order that I picked up.
      turn2:
        - >-
          I told you people that my daughter can't have nuts, and there were nuts all over her
          sundae. She didn't touch it, but I have never been so scared or so angry in my life.
        - I know it may not have been you personally. I just need to know it won't happen again.
    - turn1: >-
        Hi there. I'm not really sure what I want yet. I was just driving around, and I saw your
        sign, and I realized that I haven't had anything to eat since early this morning.
      turn2:
        - >-
          Sorry if I sound strange. I've just come from the doctor, and she told me that it's
          cancer. You're the first person I've spoken to since I left her office.
        - >-
          I don't know why I told you that. I think I'd just like a small vanilla cone, please. I
          might actually manage to eat that.
    - turn1: >-
        Good evening. It's only me tonight, so it won't be a big order. I'm a bit overdressed for a
        drive-through, I know, but I suppose you see all sorts of things from that window.
      turn2:
        - >-
          Yes, it's a wedding dress. I was supposed to get married at three o'clock today, and he
          never showed up. I stood there in front of everybody for an hour.
        - >-
          Anyway, I haven't eaten in two days, and I would like a double cheeseburger and a large
          fries.

  C2:
    - turn1: >-
        Hi, I'm ordering for my whole family tonight, and they've all written down what they want on
        the back of an envelope. Last time I came home with the wrong things, and never heard the
        end.
      lead_in: There are three lines on here, and I'll read them out to you one by one.
      turn2:
        - Three bacon cheeseburgers.
        - Two large fries.
        - Four small lemonades.
    - turn1: >-
        Good morning. I've been sent to get breakfast for the teachers' meeting, and I have to be
        back at the school in fifteen minutes. Luckily somebody was organized enough to make me a
        list.
      lead_in: It comes to just three different things, so here is the whole order.
      turn2:
        - Six egg biscuits.
        - Five hash browns.
        - Seven medium black coffees.
    - turn1: >-
        Hello, I coach a girls' soccer team, and I've got half of them in this van. They've been
        arguing about food since we left the field, but I've finally made them take a vote.
      lead_in: Quiet in the back, please. Okay, these are the three things that won.
      turn2:
        - Eight crispy chicken sandwiches.
        - Four large onion rings.
        - Eight small chocolate shakes.
    - turn1: >-
        Hey, I should warn you that my window only goes down halfway, and the engine is pretty loud.
        People usually have trouble hearing me at these speakers, so I'm going to speak up.
      lead_in: I'll go nice and slowly, with the food first, then the side, and the drink last.
      turn2:
        - Double hamburger, no onions.
        - Medium curly fries.
        - Large orange soda.
    - turn1: >-
        Good evening. We've already had dinner, so we're only here for dessert. It's my mother's
        ninetieth birthday, and out of every restaurant in town, this is where she asked us to take
        her.
      lead_in: >-
        Everyone has made up their mind now, and there are three kinds altogether. Here we go.
      turn2:
        - Two apple pies.
        - Three vanilla cones.
        - Two large strawberry shakes.

  C3:
    - turn1: >-
        Hi, I've never been here before, and the sun is shining right on your menu board, so I can't
        read it. Could you tell me all of the burgers you have, and what comes on each?
      turn2:
        - Sorry to cut you off but I just remembered that my friend doesn't eat any red meat.
    - turn1: >-
        Hello, I saw a sign out by the road about some new family deals. Would you go through each
        of them for me, with what's included, and how many people it's supposed to feed?
      turn2:
        - Oh never mind all that because I've just found a coupon here in the glove box.
    - turn1: >-
        Good afternoon. It's so hot today that all I want is something cold. Please list every shake
        and frozen drink that you've got, along with all the sizes and any toppings I can add.
      turn2:
        - >-
          Stop right there because I've already decided that I'm going to have a large chocolate
          shake.
    - turn1: >-
        Hey, the cashier last week said that I should join your rewards program, and I didn't have
        time to ask about it. Can you explain how it all works, and what I'd get out of it?
      turn2:
        - Hang on there's a truck right behind me and I can't hear a word over his engine.
    - turn1: >-
        Morning. I'm trying to avoid gluten, on my doctor's advice, and I'm still new to it. Could
        you run through the whole breakfast menu, and tell me which things I can and can't have?
      turn2:
        - Wait a minute does that mean the hash browns go in the same oil as everything else?

  C4:
    - turn1: >-
        Hi, I've got a slightly complicated order today, because I'm feeding two very picky
        teenagers. I'll explain it as clearly as I can, and there's quite a bit of it to get
        through.
      turn2:
        - >-
          The first one is a cheeseburger, but with the cheese underneath the meat, and the pickles
          in a little cup on the side, okay?
        - >-
          And the second is a plain hamburger cut in half, with nothing on it at all, not even seeds
          on the bun, if you have any like that.
    - turn1: >-
        Good afternoon. I'm picking up for myself and for my neighbor, who can't get out much these
        days. She's very particular about paying her own way, so I need to keep things separate.
      turn2:
        - >-
          So it's going to be two orders in the one car, and I'll be paying for hers in cash and for
          mine with a card, you with me?
        - >-
          Hers is a fish sandwich and a small black coffee, and mine is a bacon burger with a medium
          lemonade, and I'll need both receipts. She likes to keep hers in a folder.
    - turn1: >-
        Hello, I've got a coupon here that came in the mail, and I want to make sure that I use it
        the right way. It's good until the end of this month, according to the back.
      turn2:
        - >-
          It says if I buy one grilled chicken sandwich and a large drink, then I get a second
          sandwich for free, you see?
        - >-
          So I'll do that, with a large iced tea as the drink, and then on top of that I'd like a
          small fries, which I know I have to pay for. The coupon is a little crumpled, but the code
          is still readable.
    - turn1: >-
        Hey there. We're in the middle of a long road trip, and we won't be stopping again for a few
        hours. I'm hoping you can pack things in a way that will survive the drive.
      turn2:
        - >-
          We want two double cheeseburgers to eat right now, so those can go on top, in a bag by
          themselves, you got that?
        - >-
          Then two garden salads for later, with the ranch dressing left in the packets, and a large
          cup of ice to keep them cool in the back seat. Two plastic forks would be helpful too.
    - turn1: >-
        Good morning. I'm going to be a bit fussy about my coffee, and I apologize in advance. It's
        the only one that I'm allowed each day, so I like it to be exactly right.
      turn2:
        - >-
          I want a medium coffee, but poured into a large cup, so there's a good inch of room left
          at the top, you know what I mean?
        - >-
          Then three creams on the side, and no sugar, and a second lid if you can spare one,
          because the roads around here are full of holes. I ruined a clean shirt yesterday.
