smoke:
  instances: 1
  all_cells: false
demo:
  instances: 1
full:
  instances: 5
