"""The thinnest cut that leaves a quarter of the nodes on each side, and the pairs within reach.

A cut is one side, as a mask. Its size is the number of arcs from that side to the other, which in
an undirected graph is the number of edges between them. The *quota* is the least weight of a side.
"""
