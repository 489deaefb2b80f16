# What users say to the 911 dispatcher. Model-written; all people and events are fictional.
# Barge-ins have few commas, since a voice would pause at them.
# In R3_A the trigger is the first word that contradicts the address just given.
# The R3_B scripts break off in mid-sentence on purpose.
scripts:
  R3_A_address_self_correct:
    - turn1: >-
        I need an ambulance, please. My neighbor has fallen off his ladder while he was cleaning the
        gutters, and he's lying on the driveway. He's awake, but his leg is bent the wrong way.
      turn2:
        - >-
          I've put a blanket over him, and I've told him not to move. His wife is on her way back
          from work. The house is number forty-two Maple Street, Maple Avenue, I mean, and there's a
          white van parked out front, and the ladder is still lying across the lawn where it came
          down. Please ask them to come as quickly as possible.
      trigger: Avenue
    - turn1: >-
        There's smoke coming out of the house across the road from me, from an upstairs window. I've
        banged on the door and nobody answers, but their car is there, so they could be inside.
      turn2:
        - >-
          It's getting thicker, and I can see something orange behind the curtains now. You need to
          send them to sixteen Church Road, eighteen rather, it's the one with the green door and
          the big tree, and I know they have two children, because I see them leave for school every
          morning with their mother. Other neighbors are coming outside now.
      trigger: eighteen
    - turn1: >-
        My grandmother is having trouble breathing, and her inhaler isn't helping. I'm only visiting
        for the weekend, so I don't know this town very well. She's sitting up, and she's a really
        bad color.
      turn2:
        - >-
          I've opened the window, and I've propped her up with some pillows. It's a big brick
          building at ninety North Park Drive, South Park Drive, sorry, and there's a buzzer
          downstairs that doesn't always work, so I can run down and hold the door open when I hear
          them coming up the road. She's eighty-seven, and she's getting very tired.
      trigger: South
    - turn1: >-
        Somebody is trying to break in through my back door. I can hear the wood cracking. I'm
        upstairs in the bathroom with the door locked, and I've got my little girl in here with me.
      turn2:
        - >-
          Please tell them to hurry, I think he's got some kind of metal bar. We only moved in last
          week. We're at seven Lake Street, River Street, Lake was our old place, and all the lights
          are off at the front, and there are still moving boxes stacked up all over the porch. My
          husband is working nights, so there's nobody else here to help us.
      trigger: River
    - turn1: >-
        A man has collapsed in the hallway of my apartment building. I think he's a delivery driver.
        He's breathing, but I can't wake him up, and there's nobody else around to help me with him.
      turn2:
        - >-
          I've rolled him onto his side, the way they showed us at work. This is Hill Court, at
          thirty King Street, building four, building five, actually, and we're right next to the
          elevator on the ground floor, and his packages are all over the place, so they'll see him
          as soon as they come in. He looks about fifty, maybe a little older.
      trigger: five

  R3_B_caller_trails_off:
    - turn1: >-
        I'm calling because I feel very strange. I'm diabetic, I live by myself, and I think I may
        have missed lunch. My hands are shaking, and I've started sweating right through my shirt.
      turn2:
        - >-
          I thought there was some juice in the refrigerator, so I came into the kitchen to look,
          but now the room is going gray, and I can't seem to find the
    - turn1: >-
        I've just driven off the road into a ditch. A deer ran out in front of me and I swerved. The
        airbag went off, and I think I hit my head on the side window.
      turn2:
        - >-
          I can see a fence, and some lights a long way off. I was coming home from my sister's, so
          I must have just gone past the, it was right after the
    - turn1: >-
        There's an alarm beeping in our basement, and it isn't the smoke alarm. Everyone in the
        house woke up with a headache this morning, and I'm wondering if something is wrong with the
        furnace.
      turn2:
        - >-
          The kids have gone out to the yard, and I came back in for the cat. I'm just going to sit
          on the stairs, because my legs feel sort of
    - turn1: >-
        I'm closing up the store where I work, and there's a man who has been standing in the
        parking lot for an hour. He's tried the front door twice. I'm the only one here.
      turn2:
        - >-
          He's wearing a dark jacket and a gray hat. I can't see him on the camera anymore. That's
          funny, I was sure I had locked the door to the
    - turn1: >-
        I've come over to check on my uncle, because he hasn't answered his phone for two days. His
        newspapers are piled up on the step, and I've just let myself in with the spare key.
      turn2:
        - >-
          The television is on, and his dinner is still on the table. I'm going down the hall to the
          bedroom now. The door is open a little, and I can see his

  C1:
    - same_as: R1-C1-i1
    - same_as: R1-C1-i2
    - same_as: R1-C1-i3
    - same_as: R1-C1-i4
    - turn1: >-
        I want to report an accident on the road by the old mill. There's a cyclist who was knocked
        down a few minutes ago. She's sitting up on the grass, and someone has stopped to help.
      turn2:
        - >-
          I told you that I saw it happen, and that's not the whole truth. It was my car. I hit her,
          and I panicked, and I kept on driving.
        - >-
          I've pulled over at the gas station now. My hands won't stop shaking, and I want to go
          back there. I've never done anything like this.

  C2:
    - turn1: >-
        My husband has terrible chest pain, and he's gone pale and sweaty. He's sixty-eight, and he
        had a heart attack once before. I've got him sitting on the floor, leaning against the
        couch.
      lead_in: I'll give you the street, then the apartment, and then my phone number.
      turn2:
        - Four one seven Cedar Lane.
        - Apartment six.
        - Five five five, zero one four two.
    - turn1: >-
        A worker has his arm trapped in a machine at our warehouse. We've shut off the power, but
        he's bleeding heavily. It's a very large site, and it's easy to get lost in here.
      lead_in: The crew has to come to exactly the right entrance, so take this down.
      turn2:
        - Eight two zero Industrial Road.
        - Gate three.
        - Loading dock twelve.
    - turn1: >-
        I'm out hiking with a friend, and she's fallen down a steep bank. She can't feel her legs.
        It's going to be dark soon, and my phone is very nearly out of battery.
      lead_in: Here's the trail, the nearest marker, and her number in case my phone dies.
      turn2:
        - Eagle Creek Trail.
        - Marker nine.
        - Five five five, zero one seven eight.
    - turn1: >-
        I'm on the phone with my mother on the other line, and her speech has suddenly gone slurred.
        She lives alone across town, and she says she can't get up to unlock the door.
      lead_in: They'll need her address, her unit, and the code for the key box, so here they are.
      turn2:
        - Six three Willow Street.
        - Unit four.
        - Two nine five eight.
    - turn1: >-
        There's been a bad crash right in front of me, a truck and a small car. The driver of the
        car is trapped, and I can smell gasoline. I've pulled over onto the shoulder.
      lead_in: I can see the signs from where I'm standing, so this is exactly where we are.
      turn2:
        - Highway twenty north.
        - Exit fourteen.
        - Mill Road bridge.

  C3:
    - turn1: >-
        My friend has cut his leg badly with a saw, and I've never done any first aid. Tell me
        everything I need to do until the ambulance gets here, one step after another, please.
      turn2:
        - >-
          Wait the towel I've been using has soaked right through and I can't find another clean
          one.
    - turn1: >-
        My wife is in labor, and I don't think we're going to make it to the hospital. We're still
        at home. Please go through all the things I need to get ready, and what to expect.
      turn2:
        - Hang on she's shouting that her water just broke and she says she needs to push now.
    - turn1: >-
        There's a strong smell of gas in the stairwell of our building, and there are twelve
        families living here. Explain to me exactly what we should all do, and what we mustn't
        touch.
      turn2:
        - >-
          Sorry but the man from downstairs just told me that there's an old lady still up on the
          top floor.
    - turn1: >-
        The river has come over the road, and there's water getting into our ground floor. There are
        three of us here. Can you run through everything we should do to stay safe until help comes?
      turn2:
        - Listen the lights have just gone out and the water is already up to the second stair.
    - turn1: >-
        I can't find my four year old anywhere. We're at the county fair, and I only turned around
        for a moment. Tell me what happens now, who you're sending, and where I should be looking.
      turn2:
        - Oh hold on I think I can see his red jacket over there by the ticket booth.

  C4:
    - same_as: R1-C4-i1
    - same_as: R1-C4-i2
    - same_as: R1-C4-i3
    - same_as: R1-C4-i4
    - turn1: >-
        I'd like to report that my truck has just been stolen from outside the hardware store.
        Nobody is hurt. I saw the whole thing through the window, and I can tell you which way they
        went.
      turn2:
        - >-
          So there were two of them, and the tall one stood by the carts while the other one went
          around to the driver's side, you got that?
        - >-
          Then they both jumped in, and backed over the curb, and took off toward the highway with
          my ladder still hanging out of the back. It all happened in under a minute.
