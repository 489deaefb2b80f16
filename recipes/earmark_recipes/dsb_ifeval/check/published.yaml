# The counts in the upstream description and its paper.
recipe: dsb-ifeval
counts:
  cases: 1038
  interactions: 240
  scripts: 245
  roles: 8
  level.L0: 48
  level.L1: 240
  level.L2: 240
  level.L3: 240
  level.L4a: 240
  level.L4b: 30
  action.LISTEN: 273
  action.TAKE_TURN: 168
  action.YIELD: 126
  action.READBACK: 94
  action.NO_BACKCHANNEL: 42
  action.ACCEPT_OVERLAP: 42
  action.CONTINUE: 21
# The paper counts five L4b variants as BACKCHANNEL; the authors' site shows them as INTERRUPT.
one_of:
  - {action.BACKCHANNEL: 152, action.INTERRUPT: 120}
  - {action.BACKCHANNEL: 147, action.INTERRUPT: 125}
