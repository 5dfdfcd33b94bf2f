tasks: [graph6, tree8]
depths: [2]
widths: [2]
data:
  min_graphs: 400
training:
  steps: 20
