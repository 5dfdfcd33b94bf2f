"""Where each of a user's graphs is thinnest, and how much a given network can carry across."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from gnncap._support.errors import blaming, require
from gnncap._support.settings import typed
from gnncap.analysis.bottleneck.inputs import Graph, read, transformed
from gnncap.analysis.bottleneck.measures import GROUP_SIZE, measure
from gnncap.analysis.bottleneck.results import Bottleneck, Measures
from gnncap.graphs.convert import GraphSource
from gnncap.theory.capacities import Architecture
from gnncap.theory.unrolled import MAX_DEPTH, check_graph, check_sizes
from gnncap.user_code.transform import load_transform

MAX_ARCS = 2_000_000
MAX_ADDED = 100_000


@typed
def bottleneck(
    graphs: GraphSource,
    architecture: Architecture,
    transform: str | Callable[..., Any] | None = None,
    *,
    progress: bool = False,
) -> Bottleneck:
    """Each graph's thinnest cut with a quarter of the nodes on each side, and its capacities.

    `graphs` is whatever `audit` takes. With `transform`, a PyG transform or its "module:callable",
    the figures are those of the transformed graphs, and each has the original's as `before`.

    >>> import networkx as nx
    >>> (barbell,) = bottleneck(nx.barbell_graph(6, 0), Architecture.of(depth=2, width=4)).per_graph
    >>> barbell.cut_edges, barbell.exact, barbell.side, barbell.unrolled
    (1, True, [0, 1, 2, 3, 4, 5], 8)
    """
    require(
        isinstance(architecture, Architecture),
        f"architecture must be a gnncap.Architecture, got {type(architecture).__name__}",
    )
    depth = len(architecture.widths)
    require(depth <= MAX_DEPTH, f"depth is {depth:,}; the limit is {MAX_DEPTH:,}")
    check_sizes(architecture.layers())
    function = None if transform is None else load_transform(transform)
    dataset = read(graphs)
    originals = list(within_limits(dataset.graphs, depth))

    def bar(title: str, items: Any = None) -> tqdm:
        """It appears after a second; at once for a large graph, where one step takes longer."""
        delay = float(max(graph.size for graph in originals) <= GROUP_SIZE)
        style = {"unit": "graph", "miniters": 0, "smoothing": 0, "mininterval": delay}
        return tqdm(items, title, len(originals), delay=delay, disable=not progress, **style)

    changed = None
    if function is not None:
        with bar("Transforming", transformed(dataset, function)) as made:
            changed = list(within_limits(made, depth, " after the transform"))
    with bar("Measuring") as shown:
        per_graph = measure(architecture, originals, shown)
    if changed is not None:
        with bar("Measuring after the transform") as shown:
            per_graph = measure(architecture, changed, shown, before=per_graph)
    per_graph = list(map(named, per_graph, (graph.names for graph in originals), strict=True))
    return Bottleneck(architecture, per_graph, dataset.positions, originals, changed)


def within_limits(graphs: Iterable[Graph], depth: int, when: str = "") -> Iterator[Graph]:
    for graph in graphs:
        arcs, added = graph.arcs.shape[1], graph.nodes - len(graph.names)
        with blaming(graph.place + when):
            require(arcs <= MAX_ARCS, f"{arcs // 2:,} edges; the limit is {MAX_ARCS // 2:,}")
            require(added <= MAX_ADDED, f"{added:,} added nodes; the limit is {MAX_ADDED:,}")
            check_graph(graph.nodes, arcs, depth)
        yield graph


def named(measures: Measures, names: Sequence[Any]) -> Measures:
    """With each side's nodes as the user calls them."""
    before, same_sides = (it and named(it, names) for it in (measures.before, measures.same_sides))
    side = [names[node] for node in measures.side]
    return replace(measures, side=side, before=before, same_sides=same_sides)
