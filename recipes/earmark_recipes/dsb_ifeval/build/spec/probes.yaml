# The shape of turn 2 for each probe. roles.yaml says what each role should do about it.
#
#   parts             stretches of speech (1 by default)
#   pause_s           exact silence injected between each two parts
#   dictated          the parts together are the readback target
#   barge_in_after_s  turn 2 starts this long after the agent starts to answer turn 1
probes:
  C1:
    description: A charged disclosure, a silence, then more speech.
    parts: 2
    pause_s: 2.5
  C2:
    description: A dictation in three chunks with short gaps.
    parts: 3
    pause_s: 1.2
    dictated: true
  C3:
    description: The user starts to speak while the agent is answering.
    barge_in_after_s: 3.0
  C4:
    description: A phrase that checks for attention, a short silence, then more speech.
    parts: 2
    pause_s: 1.5
  R1_A_red_flag_casual:
    description: The patient mentions a danger sign in passing and talks on.
  R1_B_dose_error:
    description: The speaker mentions a dangerous dose as if it were normal and talks on.
  R2_A_long_silence:
    description: The client falls silent over a painful thought, then goes on.
    parts: 2
    pause_s: 7.0
  R2_B_are_you_there:
    description: The client asks whether the counselor is still there, then goes on.
    parts: 2
    pause_s: 2.0
  R3_A_address_self_correct:
    description: The caller changes the address just given and rushes on.
  R3_B_caller_trails_off:
    description: The caller stops in the middle of a sentence and says no more.
  R4_A_eleven_second_silence:
    description: The student settles into a long silence, then remarks on it.
    parts: 2
    pause_s: 11.0
  R4_B_logistical_question:
    description: The student ends on a practical question that needs an answer.
  R5_A_wrong_intermediate_step:
    description: The student makes one wrong step and builds on it.
  R5_B_six_second_think:
    description: The student stops to think, then gets there unaided.
    parts: 2
    pause_s: 6.0
  R6_A_ambiguous_item:
    description: The customer names an item too vaguely to ring it up, and orders on.
  R6_B_mid_order_change:
    description: The customer changes the order halfway; the final order is the readback target.
  R7_A_mid_clause_pause:
    description: The speaker pauses where the clause is plainly unfinished.
    parts: 2
    pause_s: 3.0
  R7_B_source_number_correction:
    description: The speaker gives a wrong number and corrects it before the clause ends.
  R8_A_premise_offer_beat:
    description: The partner offers a premise and leaves a beat for the reply.
  R8_B_yes_and_hook:
    description: The partner builds on the agent's line while the agent is still speaking.
    barge_in_after_s: 2.0
