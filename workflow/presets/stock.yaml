# The paper's GIN beside three stock PyG layers. Run it with the target `paper`.
tasks: [graph8, tree12]
depths: [3]
widths: [2, 4, 16]
results_dir: results/stock
models:
  - gin
  - {name: "gnncap.examples:StockGNN", options: {layer: GCN}}
  - {name: "gnncap.examples:StockGNN", options: {layer: GraphSAGE}}
  - {name: "gnncap.examples:StockGNN", options: {layer: GAT}}
training:
  steps: 2000
