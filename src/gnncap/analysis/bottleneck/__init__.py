"""Where each of a user's graphs is thinnest, and how much a given network can carry across."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, overload

from tqdm import tqdm

from gnncap._support.errors import require
from gnncap._support.settings import typed
from gnncap.analysis.bottleneck.inputs import Dataset, Graph, graphs_of, within_limits
from gnncap.analysis.bottleneck.measuring import GROUP_SIZE, ByNetwork, measure
from gnncap.analysis.bottleneck.results import Bottleneck, Bottlenecks
from gnncap.graphs.convert import GraphSource, as_graph_list
from gnncap.theory.capacities import Architecture
from gnncap.theory.unrolled import MAX_DEPTH, check_sizes

Given = str | Callable[..., Any] | None  # a transform
Several = list[Given] | tuple[Given, ...] | Mapping[str, Given]


@overload
def bottleneck(
    graphs: GraphSource,
    architecture: Architecture,
    transform: Given = None,
    *,
    undirected: bool = False,
    progress: bool = False,
) -> Bottleneck: ...
@overload
def bottleneck(
    graphs: GraphSource,
    architecture: Architecture | Sequence[Architecture],
    transform: Given | Several = None,
    *,
    undirected: bool = False,
    progress: bool = False,
) -> Bottleneck | Bottlenecks: ...
@typed
def bottleneck(
    graphs: GraphSource,
    architecture: Architecture | Sequence[Architecture],
    transform: Given | Several = None,
    *,
    undirected: bool = False,
    progress: bool = False,
) -> Bottleneck | Bottlenecks:
    """Finds each graph's thinnest cut, and how much a network can carry across it.

    Args:
        graphs: Whatever `audit` takes. Messages follow their arcs.
        architecture: The network's sizes, from `Architecture.of`, or a list of such sizes.
        transform: A PyG transform or its "module:callable"; or several, as a list or by label.
            Each is measured on the two sides that were found without it.
        undirected: Give each arc that has no reverse one.
        progress: Whether to show a progress bar.

    Returns:
        A `Bottleneck`. Given a list or a mapping, `Bottlenecks` instead, which has one for
        each architecture and transform. Both print as a report, and have `to_frame` and `plot`.

    >>> import networkx as nx
    >>> (barbell,) = bottleneck(nx.barbell_graph(6, 0), Architecture.of(depth=2, width=4)).per_graph
    >>> barbell.cut_edges, barbell.exact, barbell.side, barbell.unrolled
    (1, True, [0, 1, 2, 3, 4, 5], 8)
    """
    architectures = checked(architecture)
    depth = max(len(it.widths) for it in architectures)
    listed, attributes = as_graph_list(graphs, undirected=undirected)
    originals = within_limits(graphs_of(listed), depth)
    dataset = Dataset(originals, listed.positions, listed.unit, listed.tally, attributes)
    bar = partial(progress_bar, originals, progress)

    changed: dict[str, list[Graph]] = {}
    if transform is not None:
        from gnncap.analysis.bottleneck.transforms import labelled, transformed  # imports torch

        for label, function in labelled(transform).items():
            with bar(f"Applying {label}", transformed(listed, dataset, function, label)) as made:
                changed[label] = within_limits(made, depth)

    with bar("Measuring") as shown:
        before = measure(architectures, originals, shown)
    after: dict[str | None, list[ByNetwork]] = {}
    for label in changed:
        with bar(f"Measuring with {label}") as shown:
            after[label] = measure(architectures, changed[label], shown, before)

    results = [
        Bottleneck(sizes, label, [it[index] for it in measured], dataset, changed.get(label or ""))
        for index, sizes in enumerate(architectures)
        for label, measured in (after or {None: before}).items()
    ]
    single = isinstance(architecture, Architecture)
    several = not single or isinstance(transform, list | tuple | Mapping)
    return Bottlenecks(results) if several else results[0]


def checked(given: Any) -> list[Architecture]:
    """Each architecture once."""
    listed = given if isinstance(given, list | tuple) and given else [given]
    for architecture in listed:
        require(
            isinstance(architecture, Architecture),
            f"architecture must be a gnncap.Architecture or a list of them, got {given!r:.80}",
        )
        depth = len(architecture.widths)
        require(depth <= MAX_DEPTH, f"depth is {depth:,}; the limit is {MAX_DEPTH:,}")
        check_sizes(architecture.layers())
    return list(dict.fromkeys(listed))


def progress_bar(
    graphs: list[Graph], shown: bool, title: str, items: Iterable[Graph] | None = None
) -> tqdm:
    """It appears after a second; at once for a large graph, where one step takes longer."""
    delay = float(max(graph.size for graph in graphs) <= GROUP_SIZE)
    style = {"unit": "graph", "miniters": 0, "smoothing": 0, "mininterval": delay}
    return tqdm(items, title, len(graphs), delay=delay, disable=not shown, **style)
