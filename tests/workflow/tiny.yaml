tasks: [graph6, tree8]
depths: [2]
widths: [2]
data:
  min_graphs: 400
ceiling:
  parts: [exchange]
training:
  steps: 20
