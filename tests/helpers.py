"""Conversions for the oracles, and strategies."""

from itertools import combinations

import networkx as nx
import numpy as np
import pynauty
from hypothesis import strategies as st

from gnncap.spec import RunSpec
from gnncap.training.experiment import prepare


def to_networkx(rows):
    graph = nx.empty_graph(len(rows))
    graph.add_edges_from(
        (i, j) for i, row in enumerate(rows) for j in range(i) if int(row) >> j & 1
    )
    return graph


def to_rows(graphs):
    return np.array([[sum(1 << j for j in g[i]) for i in range(len(g))] for g in graphs], np.uint64)


def certificate(graph, root=None):
    """pynauty's, for a graph on the nodes 0 … n-1."""
    cells = [] if root is None or len(graph) == 1 else [{root}]
    lists = {node: list(graph[node]) for node in graph}
    return pynauty.certificate(
        pynauty.Graph(len(graph), adjacency_dict=lists, vertex_coloring=cells)
    )


def shuffled(graph, seed=0):
    names = np.random.default_rng(seed).permutation(len(graph)).tolist()
    renamed = nx.empty_graph(len(graph))
    renamed.add_edges_from((names[a], names[b]) for a, b in graph.edges)
    return renamed


def graph6(graphs):
    return b"".join(nx.to_graph6_bytes(graph, header=False) for graph in graphs)


def partition(keys):
    """Numbers by first appearance, so that equal partitions are equal lists."""
    seen = {}
    return [seen.setdefault(key, len(seen)) for key in keys]


@st.composite
def graphs(draw, min_nodes=1, max_nodes=9):
    graph = nx.empty_graph(draw(st.integers(min_nodes, max_nodes)))
    if len(graph) > 1:
        graph.add_edges_from(draw(st.lists(st.sampled_from(list(combinations(graph, 2))))))
    return graph


def prepared(task, model="gin", **settings):
    """The recipe and the data of a run."""
    return prepare(RunSpec.of(task=task, model=model, **settings))


def same_weights(first, second):
    return all(np.array_equal(value, second.weights[name]) for name, value in first.weights.items())


def write_tu(folder, graphs):
    """A TU folder from networkx graphs with an "atom" (a tuple), a "bond" and a "y"."""
    whole = nx.disjoint_union_all(graphs).to_directed()
    rows = {
        "A": [(a + 1, b + 1) for a, b in whole.edges],
        "graph_indicator": [(index,) for index, graph in enumerate(graphs, start=1) for _ in graph],
        "graph_labels": [(graph.graph["y"],) for graph in graphs],
        "node_labels": [atom for _, atom in whole.nodes(data="atom")],
        "edge_labels": [(bond,) for *_, bond in whole.edges(data="bond")],
    }
    folder.mkdir()
    for name, values in rows.items():
        np.savetxt(folder / f"{folder.name}_{name}.txt", values, "%d", ", ")
    return folder
