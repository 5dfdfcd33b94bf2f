# The paper's experiment. Change a key here, with --config KEY=VALUE, or with --configfile FILE.

# A family and the whole graph's node count, or a graph6 or sparse6 file of halves.
tasks: [graph6, graph8, graph10, graph12, tree8, tree10, tree12, tree14, tree16, tree18, tree20, tree22]
depths: [2, 3, 4, 5, 6, 7, 8]
widths: [1, 2, 4, 8, 16]
seeds: [0]
device: cpu # or cuda
results_dir: results

# Each model runs the whole grid. An entry is gin, textbook, module:factory, or a mapping such as
# {name: "my_model:build", options: {heads: 2}, readout: majority}; see docs/models.md.
models: [gin]

gluing: fixed # the bridge attaches at a centre of each half; or any
edge_probability: null # halves are uniform over classes; with a number p, they follow G(v, p)

data:
  seed: 0
  graphs_per_class: 30
  min_graphs: 10000

# For all studies. null leaves a value to the recipe in docs/method.md.
training:
  steps: null
  batch_size: null
  learning_rate: null
  full_softmax: false
  early_stop: true # at 100% validation accuracy
  engine: null # native where it can run, else torch; or torch everywhere

ceiling:
  tasks: null # those of `tasks` with 4 to 21 halves: graph8, graph10, tree12 and tree14

# Past the paper, with fixed gluing and the head that scores halves.
scale:
  tasks: [graph14, tree24, tree26]
  depth: 8
  width: 32
  steps: 60000
  learning_rate: 0.01
