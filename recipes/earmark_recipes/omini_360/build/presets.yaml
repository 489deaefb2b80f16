smoke:
  sample_rate_hz: 8000
  train: {static_scenes: 2, clips: 100}
  validation: {static_scenes: 1, clips: 16}
  test_episodes: {HOS: 24, sound_class: 8, duration: 8, order: 8}
demo:
  train: {static_scenes: 10, clips: 100}
  validation: {static_scenes: 3, clips: 16}
  test_episodes: {HOS: 192, sound_class: 32, duration: 48, order: 48}
full:
  train: {static_scenes: 100, clips: 300}
  validation: {static_scenes: 16, clips: 48}
  test_episodes: {HOS: 4536, sound_class: 716, duration: 1076, order: 1076}
