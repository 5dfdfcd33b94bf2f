# A first look, in under a minute: 48 networks on six small tasks, with all controls.
tasks: [graph6, graph8, graph10, tree8, tree10, tree16]
depths: [2, 4]
widths: [1, 2, 4, 8]
results_dir: results/quick
ceiling:
  tasks: [graph6]
  parts: [exchange]
training:
  steps: 1500
