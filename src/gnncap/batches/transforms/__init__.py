"""A user's PyG transform, between the task's graphs and the network.

`transformer` applies it graph by graph, `packing` keeps the results and batches them, and networks
read a `batch`. `cuts` measures the cut that it leaves.
"""
