smoke:
  rows_per_category: 4
demo:
  rows_per_category: 40
full:
  rows_per_category: 520
