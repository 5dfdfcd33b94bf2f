"""A user's PyG transform, between the task's graphs and the network.

`transformer` applies it graph by graph, `packing` keeps the results and batches them, and networks
read a `batch`. `crossing` finds what the transform itself does to the cut.
"""
