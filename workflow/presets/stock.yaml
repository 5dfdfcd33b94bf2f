# The paper's GIN beside six stock PyG models. Run it with the target `compare`.
tasks: [graph8, tree12]
depths: [3]
widths: [4, 16]
results_dir: results/stock
models:
  - {label: Our GIN, name: gin}
  - {label: GCN, name: "gnncap.examples:StockGNN", options: {layer: GCN}}
  - {label: GraphSAGE, name: "gnncap.examples:StockGNN", options: {layer: GraphSAGE}}
  - {label: GAT, name: "gnncap.examples:StockGNN", options: {layer: GAT}}
  - {label: GIN, name: "gnncap.examples:GIN"}
  - {label: PNA, name: "gnncap.examples:PNA"}
  - {label: Graph transformer, name: "gnncap.examples:GraphTransformer"}
training:
  steps: 600
