# The paper's experiment. Change a key here, with --config KEY=VALUE, or with --configfile FILE.
# Where a key is null here, gnncap chooses its value or does without.

# A family and the whole graph's node count, or a file of halves; or a relay task, as in relay3, or
# its JSON file.
tasks: [graph6, graph8, graph10, graph12, tree8, tree10, tree12, tree14, tree16, tree18, tree20, tree22]
# Layers of the grid's networks.
depths: [2, 3, 4, 5, 6, 7, 8]
# Their channels.
widths: [1, 2, 4, 8, 16]
# Each network is trained once for each.
seeds: [0]
# Where everything is written.
results_dir: results
# Where bridges attach: at the most central nodes of each half, or at any. Values: fixed, any.
gluing: fixed
# Draw halves from G(v, p) with this p, and not uniformly over classes.
edge_probability: null
# Edges between the halves, at most one for each node of a half.
bridges: 1
# The bits that a relay task's senders hold in all.
payload: 32
# Where to train. auto takes a GPU if there is one, unless the native engine is faster. Values: cpu,
# cuda, auto.
device: cpu

# Each model runs the whole grid. An entry is gin, textbook, module:factory, or a mapping such as
# {name: "my_model:build", label: Mine, options: {heads: 2}, readout: node}; see docs/models.md.
models: [gin]

data:
  # Seed of the data set.
  seed: 0
  # Size of the data set, for each class.
  graphs_per_class: 30
  # The least size of a data set. A relay task always trains on fresh payloads; it is validated on a
  # fifth of this number, and tested on two fifths.
  min_graphs: 10000

training:
  # Optimiser steps.
  steps: null
  # Graphs in one step.
  batch_size: null
  # The peak rate.
  learning_rate: null
  # Each step shrinks all weights by this times the rate, as AdamW does.
  weight_decay: 0.0
  # Score every class in every step, on large tasks too.
  full_softmax: false
  # Stop at 100% validation accuracy, or once a built-in model attains its ceiling.
  early_stop: true
  # By default native where it can run, else torch. Values: native, torch.
  engine: null

ceiling:
  # By default, of the top-level tasks with 4 to 21 halves, the first of each size: graph8, graph10
  # and tree14.
  tasks: null
  # One exchange of each size; other splits; badly timed bits; more timetables; training without the
  # spreading loss or faint ids; consensus; the other top-level tasks, unless ceiling.tasks is set;
  # variants of the model. Values: exchange, splits, timing, timetables, conditions, consensus,
  # larger, variants.
  parts: [exchange, splits, timing, timetables, conditions, consensus, larger, variants]
  # In place of the top-level seeds.
  seeds: null

compare:
  # Each model is trained at each, and the best on validation data stands for it.
  # training.learning_rate takes their place.
  learning_rates: [0.003, 0.01, 0.03]

scale:
  # Tasks past the paper's.
  tasks: [graph14, tree24, tree26]
  # Of the one network for each.
  depth: 8
  # Likewise.
  width: 32
  # In place of training.steps.
  steps: 60000
  # In place of training.learning_rate.
  learning_rate: 0.01
  # In place of the top-level seeds.
  seeds: null

bench:
  # Only these, by their labels. This key and the next three are for a trial: results that differ
  # from the frozen suite do not get its number.
  baselines: null
  # Only these.
  cases: null
  # In place of the suite's.
  seeds: null
  # Likewise.
  steps: null
