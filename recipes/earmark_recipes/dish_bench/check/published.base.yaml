# The counts that the upstream description states for the release before KW-ASR.
recipe: dish-bench
counts:
  questions: 102368
  scenes: 2000
  recordings: 4400
  rooms: 200
  assets: 600
  inputs.1: 47302 # 58,829 in all, less KW-ASR's 11,527
  task.DOA: 11200
  task.RANGE: 17720
  task.TEXT_DOA: 20160
  task.DOA_ASR: 15264
  task.C1_SETLOC: 7600
  task.C2_REGION_ASR: 16744
  task.C3_TEXTLOC: 13680
