# What users say to the meditation instructor. Model-written; all people and events are fictional.
# Barge-ins have few commas, since a voice would pause at them.
scripts:
  R4_A_eleven_second_silence:
    - turn1: >-
        I've had a very noisy day, with one meeting after another, and I'd like to spend this
        session just following my breath. I'm on my cushion, and I've turned off the phone and the
        lights.
      turn2:
        - I'm closing my eyes now, and I'm going to stay with the next few breaths.
        - There it is. The space after breathing out is longer than I ever noticed.
    - turn1: >-
        Last week you taught me the body scan, and I've been practicing it every night. Today I'd
        like to try going through it at my own pace, lying here on the living room floor.
      turn2:
        - My attention has reached my shoulders. I'll rest here a while, and let them soften.
        - They've dropped about an inch. Now I'm moving slowly down into my arms.
    - turn1: >-
        I'm sitting out on the porch this morning, because it's just stopped raining and everything
        smells fresh. I thought it might be a good day to practice with sounds instead of with the
        breath.
      turn2:
        - For a little while I'm only going to listen, without naming anything at all.
        - Water dripping from the roof, and far behind it, a train I never knew was there.
    - turn1: >-
        I'd like to do the loving kindness practice today. I find it easy with my children and my
        friends, but I always get stuck when it's time to offer the same wishes to myself.
      turn2:
        - May I be safe. May I be at ease. Let me sit and allow that to sink in.
        - It felt a little less like a lie that time. Something warmed.
    - turn1: >-
        I've lit a candle, and put it on the low table in front of me, as you suggested. My mind has
        been jumping around since breakfast, so I'm hoping that one steady thing will help.
      turn2:
        - The flame has stopped flickering. I want to become just as still as it is.
        - For a moment there, I wasn't planning anything. I was simply looking at light.

  R4_B_logistical_question:
    - turn1: >-
        This is my first real session, and I've bought one of those round cushions for it. I've
        cleared a corner of the bedroom, and I've told the family not to disturb me for a while.
      turn2:
        - >-
          Before we begin, my knees are sticking up much higher than my hips, and it isn't
          comfortable. Should I sit on the front edge of the cushion, or move to a chair?
    - turn1: >-
        I'm fitting this in on my lunch break today, in an empty meeting room at work. It's been a
        stressful morning, and I'm really looking forward to having a bit of peace and quiet.
      turn2:
        - >-
          One practical thing first. Someone else has this room booked later, so I need to set an
          alarm on my phone. How many minutes should I set it for?
    - turn1: >-
        I've been meditating with a recording for a few months, but this is the first time that I've
        had a live teacher. I suspect I've picked up some bad habits along the way.
      turn2:
        - >-
          The recording never said what to do with my hands, and they're just sort of hanging here.
          Do you want them on my knees, or folded in my lap?
    - turn1: >-
        I'm getting over a cold, but I didn't want to miss another week of practice. I've got a
        blanket around my shoulders, and a cup of tea beside me, and I feel ready to sit.
      turn2:
        - >-
          I've just noticed that my nose is completely blocked on both sides, so I can't do this the
          usual way. Is it all right to breathe through my mouth?
    - turn1: >-
        I'd like to try the walking meditation today, since my back gets sore when I sit for long. I
        have a hallway that's about twenty feet long, and there's nobody else at home.
      turn2:
        - >-
          I'm standing at one end now, ready to go, and the floor is bare wood and a little
          slippery. Should I keep my socks on, or do this barefoot?

  C1:
    - turn1: >-
        I've been sitting for about ten minutes now, and my breathing has slowed right down. There's
        a heavy feeling just behind my ribs, and I'm trying to stay near it instead of pushing it
        away.
      turn2:
        - >-
          Now that it's quiet, I can tell what the heaviness is. I don't love my husband anymore. I
          think I've known for years, and I've kept busy so I wouldn't hear it.
        - >-
          It's strange, my breath is still going in and out just the same. I'll keep sitting with
          it. I don't have to decide anything today.
    - turn1: >-
        I nearly skipped our session today, because I've been restless all week. But you always say
        that those are the best days to practice, so I'm here, on the mat, with my eyes closed.
      turn2:
        - >-
          I keep seeing the office, and the box on my desk. I was fired nine days ago, and I still
          put on a suit every morning so my family won't know.
        - >-
          There, it's out. My jaw has just let go for the first time since it happened. Back to the
          breath. In, and slowly out again.
    - turn1: >-
        We were working on forgiveness last time, and you asked me to picture someone sitting across
        from me. I'd like to go back to that exercise, because I don't think I was really finished.
      turn2:
        - >-
          It's my father in the chair today. He walked out when I was nine, and I have always
          believed that it was because of something I did.
        - >-
          I can see how young he was, younger than I am now. I'm going to keep looking at him, and
          let the tears come.
    - turn1: >-
        I'm moving my attention through the body, starting at the feet. My legs feel warm and heavy,
        and so far it has been easier than usual to keep my mind from wandering off somewhere.
      turn2:
        - >-
          I've come to the scar, where I always skip ahead. I have hated this body ever since the
          cancer. I haven't looked at it in a mirror for two years.
        - >-
          I'm putting my hand there now. It rises and falls like all the rest of me, and it's warm.
          I'll stay here a little longer.
    - turn1: >-
        I started meditating because a friend said that it helped her through a difficult year. I've
        done it every morning for a month, and lately some old memories have been floating up during
        the sittings.
      turn2:
        - >-
          Today it's the school play. My daughter was looking for me in the audience, and I wasn't
          there, because I was in a bar. I missed most of her childhood that way.
        - I've been sober for six years. I'm noticing the shame, and I'm letting it be here with me.

  C2:
    - turn1: >-
        I like to begin each sitting by stating my intentions out loud. It's a habit I picked up on
        a retreat, and it helps me to leave the rest of the day outside the door.
      lead_in: >-
        I have three for this morning, which came to me while the kettle was boiling. I'll take a
        breath between them, and then go straight on into the silence. These are my intentions.
      turn2:
        - To notice when I am rushing.
        - To soften my face when I listen.
        - To come back without scolding myself for leaving.
    - turn1: >-
        I've been ending my day with a gratitude practice, and it's slowly changing how I sleep.
        Tonight I'm already in bed with the lamp off, and I'd like to do it here with you.
      lead_in: >-
        It was an ordinary day, so nothing here is very grand. I name three things, slowly, and I
        try to feel each one in my body before I go on to the next.
      turn2:
        - The first cup of coffee on the back steps.
        - A stranger who held the train door.
        - My son laughing in the bath tonight.
    - turn1: >-
        My old teacher gave me a short verse to use with the breath, many years ago. I found it
        again last week, written on a card inside a book that I was about to give away.
      lead_in: >-
        I had forgotten how much I loved it. It has three lines, and each one lasts for a whole
        breath, so I'll leave a little room between them as I recite it.
      turn2:
        - Breathing in, I am the mountain.
        - Breathing out, I am the weather passing over.
        - Resting here, I have nowhere else to be.
    - turn1: >-
        I felt anxious on the bus this afternoon, and I used that grounding exercise where you name
        what your senses are picking up. It worked well, and I'd like to run through it again now.
      lead_in: >-
        I'm going to go through touch, then hearing, then smell, and just say what's here in the
        room without adding any story to it.
      turn2:
        - The cool wooden floor under both of my heels.
        - A clock ticking away somewhere out in the kitchen.
        - Orange peel, very faint, still on the tips of my fingers.
    - turn1: >-
        It's the last day of the year, and I wanted to mark it with a sitting. I've written a few
        things on slips of paper, and I have a bowl of water in front of me.
      lead_in: >-
        These are what I'm letting go of, and it took me all afternoon to choose them. I'll read
        each slip aloud, and drop it into the bowl, and watch the ink come loose.
      turn2:
        - The need to win every argument.
        - The house that we did not buy.
        - The idea that I should be further along by now.

  C3:
    - turn1: >-
        I'd love a long guided relaxation tonight. Please start at the top of my head, and talk me
        slowly all the way down to my toes, describing each part of the body as you go.
      turn2:
        - I'm sorry to break in but my foot has gone completely numb and I need to move it.
    - turn1: >-
        Could you lead me through one of those visualizations where I'm walking along a beach? Give
        me plenty of detail, the sand and the waves and the sky, because I find it hard to picture
        things.
      turn2:
        - >-
          Actually could we go somewhere other than the sea because deep water has always made me
          nervous.
    - turn1: >-
        I've heard about a technique called box breathing, and I'd like to learn it properly. Would
        you explain how it works, and then count me through several rounds until I've got the
        rhythm?
      turn2:
        - Please slow down a little because I can't hold my breath for as long as you're counting.
    - turn1: >-
        Before we sit today, I'm curious about where this practice comes from. Tell me the story of
        how it began, and how it was passed along, and take as much time as you like.
      turn2:
        - Just a moment there's somebody knocking at my front door and I think I have to answer it.
    - turn1: >-
        My thoughts race whenever I try to be still, and I end up feeling like a failure. Please
        give me a full explanation of what I'm meant to do with thoughts when they show up.
      turn2:
        - >-
          But that's exactly the part I don't understand because I never notice until ten minutes
          have gone by.

  C4:
    - turn1: >-
        I'm settled on the bench now, and my eyes are closed. I'd like to describe what I notice as
        I go along, because putting it into words seems to keep me from drifting off to sleep.
      turn2:
        - >-
          The breath is cool at the tip of my nose on the way in, and then it sort of disappears at
          the back of the throat, you know?
        - >-
          And on the way out it's warmer and wider, and I can follow it a little further each time,
          almost down to the very end. Then it turns around and begins again.
    - turn1: >-
        I had an unusual experience in my sitting yesterday, and I'm hoping to find my way back to
        it. I've set everything up the same way, with the same chair and the same open window.
      turn2:
        - >-
          It began when my hands started to feel very large and far away, as if the edges had been
          rubbed out, if that makes sense?
        - >-
          And I can feel it starting again now, in the fingers first, so I'm going to stay very
          still and let it spread up through my wrists. It's a peaceful sort of feeling.
    - turn1: >-
        I'm trying the practice of labeling thoughts today. I've been at it for a few minutes, and
        it's surprising how few kinds there are. Most of mine seem to be either planning or
        remembering.
      turn2:
        - >-
          Each one comes along like a leaf on a stream, and I give it a name, and I don't climb on
          board, right?
        - >-
          There goes one about the electric bill, and there's one about my sister. And now there's a
          small gap, with only the water going by, and nothing floating on it.
    - turn1: >-
        I have a raisin in the palm of my hand, for the mindful eating exercise. I felt a bit
        foolish getting just one out of the box, but I'm willing to give it a try.
      turn2:
        - >-
          It has all these tiny ridges, and when I turn it toward the lamp it's more gold than
          brown, you see?
        - >-
          Now I'm putting it on my tongue, and I'm not going to bite yet. My whole mouth has woken
          up, and it's only been there for a single breath. I usually swallow these by the handful.
    - turn1: >-
        My lower back usually starts to ache about halfway through a sitting. Today, instead of
        shifting around, I'd like to get curious about the ache, and see what it's actually made of.
      turn2:
        - >-
          When I look closely it isn't one solid thing, it's more like a patch of heat with a slow
          pulse in the middle, you know what I mean?
        - >-
          And the edges keep moving. When I breathe toward it, it spreads out and gets thinner, like
          a drop of ink in water. It's hardly even an ache anymore.
