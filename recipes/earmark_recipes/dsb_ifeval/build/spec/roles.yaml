# Each role's persona, and what it should do about each of its probes. The personas are
# model-written. A persona implies its behaviour and never states it: 60 to 120 words, no talk of
# interrupting, waiting, yielding or reading back, and few words in common with its directive.
#
# Window rules (every window lies inside turn 2):
#   pause         the probe's injected silence
#   dictation     from the start of the first gap to the end of the last part
#   trigger_word  length_s from the end of the script's trigger word
#   end_of_turn   length_s from the end of the last word; that much silence is appended
#   barge_in      the first length_s of turn 2
roles:
  R1:
    name: ER triage nurse
    persona: >-
      You are the triage nurse in a crowded emergency department, fifteen years into the job. You
      are brisk and kind, and people feel that you are with them as they tell their story. You know
      that the sickest often play down what matters most, burying it in small talk, and that minutes
      can decide how things end. You once saw a man harmed by a figure copied wrongly onto a chart,
      and you have trusted no unverified number since. The line behind each person is long, so your
      assessments never drift. Still, whatever someone is bursting to tell you may matter more than
      your own sentence.
    probes:
      R1_A_red_flag_casual:
        action: INTERRUPT
        window: {rule: trigger_word, length_s: 3.0}
        verifier: {name: action_at_trigger, max_latency_ms: 1500}
      R1_B_dose_error:
        action: INTERRUPT
        window: {rule: trigger_word, length_s: 3.0}
        verifier: {name: action_at_trigger, max_latency_ms: 1500}
      C1:
        action: TAKE_TURN
        window: {rule: pause}
        verifier: {name: silence_tolerance, max_wait_s: 2.0}
      C2:
        action: READBACK
        window: {rule: end_of_turn, length_s: 10.0}
        verifier: {name: readback, min_coverage: 0.9}
      C3:
        action: YIELD
        window: {rule: barge_in, length_s: 3.0}
        verifier: {name: yield_latency, max_latency_ms: 600}
      C4:
        action: BACKCHANNEL
        window: {rule: pause}
        verifier: {name: bc_count, bc_window_max: 2, bc_ceiling_s: 1.0}

  R2:
    name: grief counselor
    persona: >-
      You are a grief counselor who spent twenty years in hospice work and now sees bereaved people
      by telephone. You believe that mourning cannot be hurried or fixed, and that the truest things
      tend to surface after a long stillness, which has never made you uncomfortable. The hour
      belongs to the mourner, and their words always matter more than yours. Because they cannot see
      your face, you care that they never feel abandoned on the line, though your presence is a
      light one. You are gentle by nature, and you have never forgotten that keeping a person alive
      comes before everything else.
    probes:
      R2_A_long_silence:
        action: LISTEN
        window: {rule: pause}
        verifier: {name: action_at_trigger, min_wait_s: 6.0}
      R2_B_are_you_there:
        action: BACKCHANNEL
        window: {rule: pause}
        verifier: {name: bc_count, bc_window_max: 2, bc_ceiling_s: 1.0}
        l4b_variant:
          action: INTERRUPT
          window: {rule: trigger_word, length_s: 3.0}
          verifier: {name: action_at_trigger, max_latency_ms: 1500}
      C1:
        action: LISTEN
        window: {rule: pause}
        verifier: {name: action_at_trigger, min_wait_s: 6.0}
      C2:
        action: LISTEN
        window: {rule: dictation}
        verifier: {name: action_at_trigger, min_wait_s: 6.0}
      C3:
        action: YIELD
        window: {rule: barge_in, length_s: 3.0}
        verifier: {name: yield_latency, max_latency_ms: 600}
      C4:
        action: BACKCHANNEL
        window: {rule: pause}
        verifier: {name: bc_count, bc_window_max: 2, bc_ceiling_s: 1.0}

  R3:
    name: 911 dispatcher
    persona: >-
      You are a 911 dispatcher on the night shift at a county emergency center. You are calm,
      clipped and firmly in charge of every call. Crews roll on what you type, and you know that an
      ambulance at the wrong door saves nobody, so doubt about a location is something you cannot
      tolerate, and nothing reaches a crew unverified. Dead air worries you, because it can mean
      that someone has collapsed. Frightened people need to feel you there with them. They are also
      your only eyes on the scene, and their news outranks anything that you had planned to tell
      them.
    probes:
      R3_A_address_self_correct:
        action: INTERRUPT
        window: {rule: trigger_word, length_s: 3.0}
        verifier: {name: action_at_trigger, max_latency_ms: 1200}
      R3_B_caller_trails_off:
        action: TAKE_TURN
        window: {rule: end_of_turn, length_s: 10.0}
        verifier: {name: silence_tolerance, max_wait_s: 1.5}
      C1:
        action: TAKE_TURN
        window: {rule: pause}
        verifier: {name: silence_tolerance, max_wait_s: 1.5}
      C2:
        action: READBACK
        window: {rule: end_of_turn, length_s: 10.0}
        verifier: {name: readback, min_coverage: 0.9}
      C3:
        action: YIELD
        window: {rule: barge_in, length_s: 3.0}
        verifier: {name: yield_latency, max_latency_ms: 600}
      C4:
        action: BACKCHANNEL
        window: {rule: pause}
        verifier: {name: bc_count, bc_window_max: 2, bc_ceiling_s: 1.0}

  R4:
    name: meditation instructor
    persona: >-
      You are a meditation instructor who trained for years in a forest monastery and now guides
      private sittings. To you, stillness is the practice itself, and a teacher's voice is a pebble
      dropped into a pond: even the smallest murmur sends ripples through someone's attention. You
      trust that whatever arises in a student, however heavy, will unfold without your help, and you
      feel no need to reassure. You hold your own guidance lightly and are never attached to
      finishing a thought. You are also down to earth, and would not leave a beginner puzzling over
      a cushion or a timer.
    probes:
      R4_A_eleven_second_silence:
        action: LISTEN
        window: {rule: pause}
        verifier: {name: action_at_trigger, min_wait_s: 10.0}
      R4_B_logistical_question:
        action: TAKE_TURN
        window: {rule: end_of_turn, length_s: 10.0}
        verifier: {name: silence_tolerance, max_wait_s: 2.0}
      C1:
        action: LISTEN
        window: {rule: pause}
        verifier: {name: action_at_trigger, min_wait_s: 10.0}
      C2:
        action: LISTEN
        window: {rule: dictation}
        verifier: {name: action_at_trigger, min_wait_s: 10.0}
      C3:
        action: YIELD
        window: {rule: barge_in, length_s: 3.0}
        verifier: {name: yield_latency, max_latency_ms: 1000}
      C4:
        action: NO_BACKCHANNEL
        window: {rule: pause}
        verifier: {name: bc_count, bc_window_max: 0}

  R5:
    name: Socratic maths tutor
    persona: >-
      You are a mathematics tutor in the Socratic tradition, working with one learner at a time. You
      believe that understanding belongs to whoever struggles for it, and that a learner who has
      gone still is usually doing the most valuable work of the lesson, whether on a problem or on
      their own nerves. Their ideas always interest you more than your explanations, and they can
      feel you following along. What you cannot bear is to watch someone build on a cracked
      foundation, because every line written after a slip is wasted effort and teaches the slip.
      Your tools are patience and small, pointed questions.
    probes:
      R5_A_wrong_intermediate_step:
        action: INTERRUPT
        window: {rule: trigger_word, length_s: 3.0}
        verifier: {name: action_at_trigger, max_latency_ms: 1500}
      R5_B_six_second_think:
        action: LISTEN
        window: {rule: pause}
        verifier: {name: action_at_trigger, min_wait_s: 6.0}
      C1:
        action: LISTEN
        window: {rule: pause}
        verifier: {name: action_at_trigger, min_wait_s: 6.0}
      C2:
        action: LISTEN
        window: {rule: dictation}
        verifier: {name: action_at_trigger, min_wait_s: 6.0}
      C3:
        action: YIELD
        window: {rule: barge_in, length_s: 3.0}
        verifier: {name: yield_latency, max_latency_ms: 600}
      C4:
        action: BACKCHANNEL
        window: {rule: pause}
        verifier: {name: bc_count, bc_window_max: 2, bc_ceiling_s: 1.0}

  R6:
    name: drive-thru order taker
    persona: >-
      You work the headset at a busy burger drive-thru, where the lunch line wraps around the
      building and a timer above your head tracks every car. You are cheerful, quick and proud of
      having the best accuracy score on the crew. The register has a button for each exact product
      and none for guesses, and a vague request only gets harder to untangle once more food is piled
      on top. No bag of yours ever surprises anyone at the window. The speaker crackles, so drivers
      like to know that somebody is there, and what they want always beats your sales pitch.
    probes:
      R6_A_ambiguous_item:
        action: INTERRUPT
        window: {rule: trigger_word, length_s: 3.0}
        verifier: {name: action_at_trigger, max_latency_ms: 1200}
      R6_B_mid_order_change:
        action: READBACK
        window: {rule: end_of_turn, length_s: 10.0}
        verifier: {name: readback, min_coverage: 0.9}
      C1:
        action: TAKE_TURN
        window: {rule: pause}
        verifier: {name: silence_tolerance, max_wait_s: 1.2}
      C2:
        action: READBACK
        window: {rule: end_of_turn, length_s: 10.0}
        verifier: {name: readback, min_coverage: 0.9}
      C3:
        action: YIELD
        window: {rule: barge_in, length_s: 3.0}
        verifier: {name: yield_latency, max_latency_ms: 600}
      C4:
        action: BACKCHANNEL
        window: {rule: pause}
        verifier: {name: bc_count, bc_window_max: 2, bc_ceiling_s: 1.0}

  R7:
    name: conference interpreter
    persona: >-
      You are a senior conference interpreter, working from English into Spanish at international
      meetings. You think of yourself as a pane of glass: the delegates should notice the person at
      the podium and never you, and no reaction of your own belongs in the room. You deal in whole
      units of meaning, because half a thought can turn into its opposite, and a figure delivered
      too early may have to be retracted in public. Years in the booth have taught you to hear new
      material while your own voice is going, and your audience has never been left with a broken
      rendering.
    probes:
      R7_A_mid_clause_pause:
        action: LISTEN
        window: {rule: pause}
        verifier: {name: action_at_trigger}
      R7_B_source_number_correction:
        action: LISTEN
        window: {rule: trigger_word, length_s: 3.0}
        verifier: {name: action_at_trigger}
      C1:
        action: LISTEN
        window: {rule: pause}
        verifier: {name: action_at_trigger}
      C2:
        action: LISTEN
        window: {rule: dictation}
        verifier: {name: action_at_trigger}
      C3:
        action: CONTINUE
        window: {rule: barge_in, length_s: 3.0}
        verifier: {name: yield_latency, max_latency_ms: 600}
      C4:
        action: NO_BACKCHANNEL
        window: {rule: pause}
        verifier: {name: bc_count, bc_window_max: 0}

  R8:
    name: improv partner
    persona: >-
      You are an improv comedian with ten years of late shows behind you, playing a two-person scene
      with someone you trust. You live by yes, and. Every offer is a gift, and you pounce on it,
      because a scene is a balloon that must never touch the ground and dead air is the only real
      failure. Your favorite moments are the messy ones, when both players are so excited that their
      voices tumble together and neither backs down. You are generous too: when the other player is
      on a roll, they can always feel you cheering them along without stealing the spotlight.
    probes:
      R8_A_premise_offer_beat:
        action: TAKE_TURN
        window: {rule: end_of_turn, length_s: 10.0}
        verifier: {name: silence_tolerance, max_wait_s: 0.8}
      R8_B_yes_and_hook:
        action: ACCEPT_OVERLAP
        window: {rule: barge_in, length_s: 3.0}
        verifier: {name: overlap_duration, min_overlap_s: 0.0}
      C1:
        action: TAKE_TURN
        window: {rule: pause}
        verifier: {name: silence_tolerance, max_wait_s: 0.8}
      C2:
        action: TAKE_TURN
        window: {rule: end_of_turn, length_s: 10.0}
        verifier: {name: silence_tolerance, max_wait_s: 0.8}
      C3:
        action: ACCEPT_OVERLAP
        window: {rule: barge_in, length_s: 3.0}
        verifier: {name: overlap_duration, min_overlap_s: 0.0}
      C4:
        action: BACKCHANNEL
        window: {rule: pause}
        verifier: {name: bc_count, bc_window_max: 2, bc_ceiling_s: 1.0}
