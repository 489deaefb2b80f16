# The counts that the upstream description states.
recipe: dish-bench
counts:
  questions: 122256
  scenes: 2000
  recordings: 4400
  rooms: 200
  assets: 600
  inputs.1: 58829
  inputs.2: 53518
  inputs.3: 9909
  task.DOA: 11200
  task.RANGE: 17720
  task.TEXT_DOA: 20160
  task.DOA_ASR: 15264
  task.C1_SETLOC: 7600
  task.C2_REGION_ASR: 16744
  task.C3_TEXTLOC: 13680
  task.KW_ASR: 19888
  kw.edge: 11527
  kw.cloud: 8361
  kw.groups: 5244
  kw.groups.ambiguous: 9
  kw.case.positive: 8879
  kw.case.no_match: 5487
  kw.case.robot_only: 5487
  kw.case.ambiguous: 35
