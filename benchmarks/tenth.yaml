# A tenth of the `full` preset. DSB-IFEval cannot be smaller than one instance, which is a fifth.
preset: full
rir-bench-hard:
  rows_per_category: 52
dish-bench:
  scenes: 200
  speech: {utterances: 160}
  quotas:
    range: [511, 187]
    doa_asr: [441, 161]
    empty_region: [59, 18]
    kw_positive: [187, 47]
    kw_no_match: [116, 28]
    kw_robot_only: [116, 28]
    kw_ambiguous: [1, 0]
dsb-ifeval:
  instances: 1
omini-360:
  train: {static_scenes: 10, clips: 100}
  validation: {static_scenes: 2, clips: 16}
  test_episodes: {HOS: 454, sound_class: 72, duration: 108, order: 108}
