# The counts that the upstream description states.
recipe: omini-360
counts:
  episodes.test.HOS: 4536
  episodes.test.sound_class: 716
  episodes.test.duration: 1076
  episodes.test.order: 1076
