# The counts that the upstream description states.
recipe: rir-bench-hard
counts:
  rows: 2600
  invalid: 5
