"""The report for a person: the figures, the worst graphs, and at its end what they decide."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from textwrap import fill

from gnncap._support.words import counted
from gnncap.analysis.bottleneck.figures import (
    NO_TRANSFORM,
    Findings,
    Measures,
    architectures_in,
    spread,
    stages,
)
from gnncap.analysis.display import Rows, percent
from gnncap.theory.capacities import Architecture

Shown = Callable[[float], str]
LINE = 100


def number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def signed(value: float) -> str:
    return "+" * (value > 0) + number(value)


FIGURES: dict[str, tuple[str, Shown]] = {
    "cut_edges": ("cut edges", number),
    "one_way": ("Lemma 2.1", number),
    "unrolled": ("unrolled", number),
    "unrolled_back": ("unrolled back", number),
    "out_of_reach": ("out of reach", percent),
}
LEGEND = (
    "The cut is the thinnest with a quarter of the nodes on each side. Lemma 2.1 bounds the "
    "symbols that cross it in its weaker direction; unrolled also counts their time to arrive and "
    "the nodes' room to hold them. Out of reach are the pairs of nodes more edges apart than the "
    "depth. The sides reach each other once every node has heard from the other side."
)


class Report:
    def __init__(self, findings: Sequence[Findings]) -> None:
        self.findings, self.last = findings, findings[-1]
        networks = architectures_in(findings)
        self.shared, titles = described(networks)
        self.has_global_state = any(any(it.global_sizes) for it in networks)
        self.stages = {  # by network and by transform, the graphs that have a cut
            title: {
                label: [each for each in graphs if each.cut_edges is not None]
                for label, graphs in stages(findings, sizes).items()
            }
            for title, sizes in zip(titles, networks, strict=True)
        }
        self.last_title = titles[-1]
        self.given, *_ = self.stages[self.last_title].values()
        self.labels = list(self.stages[self.last_title])[1:]

    def blocks(self, shell: bool) -> Iterator[str | Rows]:
        heading = "; ".join(
            [counted(len(self.last.per_graph), "graph"), *filter(None, [self.shared])]
        )
        notes = self.last.dataset.tally.notes("--undirected" if shell else "undirected=True")
        indices = (it for it in self.last.dataset.attributes if it.endswith("_index"))
        notes += [f"Not counted as edges: {it}." for it in sorted(indices) if "label" not in it]
        yield lines([heading, *notes])
        if not self.given:
            yield "No graph has two nodes, so none has a cut."
            return
        yield self.figures()
        yield lines([*self.remarks(), *self.remarks_on_transforms()])
        if len(self.given) > 1 and self.last.worst:
            at = f" at {self.last_title}" * bool(self.last_title)
            yield f"Worst graphs{at}, by unrolled capacity per node:"
            yield self.worst()
        yield lines([LEGEND])
        yield lines([*self.decision()])

    def figures(self) -> Rows:
        """Networks side by side, with rows for each transform; or the transforms of one network."""
        names = [*FIGURES]
        if not any(
            it.directed for graphs in self.stages[self.last_title].values() for it in graphs
        ):
            names.remove("unrolled_back")

        def rows(columns: list[list[Measures]], indent: str = "") -> Iterator[list[str]]:
            for name in names:
                title, shown = FIGURES[name]
                yield [indent + title, *(typical(values_of(name, it), shown) for it in columns)]

        corner = "Median (range)" if len(self.given) > 1 else ""
        if len(self.stages) == 1:
            titles = ["as given", *(f"with {label}" for label in self.labels)]
            return [[corner, *titles], *rows([*self.stages[self.last_title].values()])]
        table = [[corner, *self.stages]]
        for label in [NO_TRANSFORM, *self.labels]:
            if label in self.labels:
                table += [[""], [f"With {label}"]]
            table += rows([by_label[label] for by_label in self.stages.values()])
        return table

    def remarks(self) -> Iterator[str]:
        cuts, exact = len(self.given), sum(it.exact for it in self.given)
        if cuts == 1:
            (only,) = self.given
            status = "exact" if exact else "the best found; a thinner one may exist"
            small, large = sorted([len(only.side), only.nodes - len(only.side)])
            yield f"The cut is {status}. Its sides have {small:,} and {large:,} nodes."
        elif exact == cuts:
            yield "All cuts are exact."
        else:
            yield f"Cuts: {exact:,} exact, {cuts - exact:,} the best found."
        apart = Counter(it.directed for it in self.given if it.cut_edges == 0)
        if apart[False]:
            yield f"Disconnected: {self.where(apart[False])}no edge leads across the cut."
        if apart[True]:
            yield f"Blocked: {self.where(apart[True])}no arc leads across the cut one way."
        if apart and self.last.worst:
            yield "Those graphs are not ranked among the worst."
        if too_small := len(self.last.per_graph) - cuts:
            yield f"Left out: {counted(too_small, 'graph')} of fewer than two nodes."

    def remarks_on_transforms(self) -> Iterator[str]:
        for found in self.findings:
            if found.architecture != self.last.architecture or not found.transformed:
                continue
            label, results = found.transform, found.per_graph
            if keys := dict.fromkeys(key for it in found.transformed for key in it.more_arcs):
                yield f"With {label}, the arcs in {' and '.join(keys)} count as messages too."
            if keys := dict.fromkeys(key for it in found.transformed for key in it.uncounted):
                yield f"With {label}, {' and '.join(keys)} joins other nodes, and is not counted."
            if made := sum(it.directed and not (it.before or it).directed for it in results):
                yield f"{label} makes {counted(made, 'graph')} directed, so edges count one way."
            if moved := sum(it.cut_edges != (it.same_sides or it).cut_edges for it in results):
                yield (
                    f"With {label}, {self.where(moved)}another cut is now thinner. "
                    "The figures keep to the same two sides."
                )

    def where(self, graphs: int) -> str:
        return f"in {counted(graphs, 'graph')} " * (len(self.last.per_graph) > 1)

    def worst(self) -> Rows:
        dataset, by_label = self.last.dataset, stages(self.findings, self.last.architecture)
        header = [dataset.unit, "nodes", "cut edges", "out of reach", "unrolled"]
        table = [header + [f"with {label}" for label in self.labels]]
        for index in self.last.worst:
            it = self.last.as_given[index]
            edges = "≤" * (not it.exact) + f"{it.cut_edges:,}"
            row = [str(dataset.positions[index]), f"{it.nodes:,}", edges, percent(it.out_of_reach)]
            table.append(row + [f"{graphs[index].unrolled:,}" for graphs in by_label.values()])
        return table

    def decision(self) -> Iterator[str]:
        yield f"The sides {self.reaching(self.given)}."
        if self.has_global_state:
            yield "That counts edges only. A global state joins all nodes at depth 1."
        for label in self.labels:
            gains = []
            for title, by_label in self.stages.items():
                pairs = zip(by_label[NO_TRANSFORM], by_label[label], strict=True)
                rises = [(new.unrolled or 0) - (old.unrolled or 0) for old, new in pairs]
                gains.append(typical(rises, signed) + f" at {title}" * bool(title))
            reach = self.reaching(self.stages[self.last_title][label])
            yield f"What {label} buys in unrolled capacity: {'; '.join(gains)}."
            yield f"With it the sides {reach}."

    def reaching(self, graphs: list[Measures]) -> str:
        joined = [it for it in graphs if it.reach_depth is not None]
        if not (depths := spread(values_of("reach_depth", joined))):
            return "reach each other at no depth"
        text = f"reach each other at depth {number(depths['median'])}"
        if depths["min"] < depths["max"]:
            text += f" in the median graph, and at {number(depths['max'])} in the slowest"
        if strays := sum(it.unreached for it in joined):
            text += f". No path from the other side leads to {counted(strays, 'node')}"
        if never := len(graphs) - len(joined):
            text += f". In {counted(never, 'graph')} the sides never reach each other"
        return text


def lines(sentences: list[str]) -> str:
    return "\n".join(fill(it, LINE, break_on_hyphens=False) for it in sentences)


def values_of(name: str, graphs: list[Measures]) -> list[float]:
    return [getattr(each, name) for each in graphs]


def typical(values: Sequence[float], shown: Shown) -> str:
    """The median, and the range if there is one."""
    found = spread(values)
    assert found is not None
    span = f" ({shown(found['min'])} to {shown(found['max'])})"
    return shown(found["median"]) + span * (found["min"] < found["max"])


def listed(sizes: tuple[int, ...]) -> int | str:
    """One size, or one for each layer as the command takes them."""
    return ",".join(map(str, sizes)) if len(set(sizes)) > 1 else max(sizes, default=0)


def described(networks: list[Architecture]) -> tuple[str, list[str]]:
    """What all networks share, and what sets each apart."""
    plain = len(networks) > 1 and all(it.message_sizes == it.widths for it in networks)
    traits = [
        [
            f"depth {len(it.widths)}",
            f"width {listed(it.widths)}",
            *([] if plain else [f"message size {listed(it.message_sizes)}"]),
            f"global size {listed(it.global_sizes)}" if any(it.global_sizes) else "no global state",
        ]
        for it in networks
    ]
    shared = [trait for trait in traits[0] if all(trait in others for others in traits)]
    return ", ".join(shared), [", ".join(it for it in own if it not in shared) for own in traits]
