"""Cuts, flows and distances, straight from their definitions."""

from itertools import product

import networkx as nx
import numpy as np


def unrolled_flow(sizes, graph, alice, bob):
    network, memory = nx.DiGraph(), None
    layers = zip(sizes.widths, sizes.message_sizes, sizes.global_sizes, strict=True)
    for layer, (width, message, shared) in enumerate(layers, start=1):
        # What a node sends or keeps is made from its last state and from its input.
        network.add_edges_from(("source", (node, layer - 1)) for node in alice)
        for node in graph:
            network.add_edge((node, layer - 1), (node, layer, "in"))
            network.add_edge((node, layer, "in"), (node, layer), capacity=width)
            if shared:
                network.add_edge((node, layer - 1), ("global", layer, "in"))
                network.add_edge(("global", layer), (node, layer, "in"))
        for tail, head in graph.to_directed().edges:
            network.add_edge((tail, layer - 1), (head, layer, "in"), capacity=message)
        if shared:
            network.add_edge(("global", layer, "in"), ("global", layer), capacity=shared)
            network.add_edges_from([(memory, ("global", layer, "in"))] if memory else [])
            memory = ("global", layer)
    network.add_edges_from(((node, len(sizes.widths)), "sink") for node in bob)
    return nx.maximum_flow_value(network, "source", "sink")


def arcs_leaving(graph, side):
    side = set(side)
    return sum(head not in side for tail in side for head in graph[tail])


def thinnest_by_brute_force(graph, own=None):
    """On the nodes 0 … n-1, of which the first `own` count towards the quarter."""
    own = len(graph) if own is None else own
    sides = np.arange(2 ** len(graph)) >> np.arange(len(graph))[:, None] & 1 > 0
    sizes = sides[:own].sum(axis=0)
    cuts = np.zeros(sides.shape[1], int)
    for tail, head in graph.to_directed().edges:
        cuts += sides[tail] & ~sides[head]
    return cuts[4 * np.minimum(sizes, own - sizes) >= own].min()


def reach_between(graph, side, rest):
    """The depth by which each node that ever hears the other side has; and how many never do."""
    heard = [
        [depth for node, depth in hops.items() if node in hearers]
        for senders, hearers in [(side, rest), (rest, side)]
        for hops in [nx.multi_source_dijkstra_path_length(graph, senders)]
    ]
    never = len(side) + len(rest) - sum(map(len, heard))
    return max(map(max, heard)) if all(heard) else None, never


def share_out_of_reach(graph, depth, own):
    near = {node: nx.single_source_shortest_path_length(graph, node, depth) for node in own}
    return sum(b not in near[a] for a, b in product(own, own)) / (len(own) * (len(own) - 1))


def seen_within(graph, roots, radius):
    """The edges at the nodes that are less than `radius` from the nodes 0 … roots-1."""
    distances = nx.multi_source_dijkstra_path_length(graph, set(range(roots)))
    seen = nx.Graph()
    seen.add_nodes_from((root, {"root": root}) for root in range(roots))
    seen.add_edges_from(graph.edges(node for node in graph if distances[node] < radius))
    return seen


def view_numbers(graphs, roots, radius):
    """Equal for isomorphic views, and counted by first appearance."""
    same, known, numbers = nx.isomorphism.categorical_node_match("root", None), [], []
    for seen in (seen_within(it, roots, radius) for it in graphs):
        found = (i for i, it in enumerate(known) if nx.is_isomorphic(seen, it, same))
        numbers.append(next(found, len(known)))
        known += [seen] * (numbers[-1] == len(known))
    return numbers
