"""`gnncap bottleneck`: the report for a person."""

import json as json_format
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import gnncap
from gnncap._support.files import picture_path
from gnncap._support.words import counted
from gnncap.cli.output import Output, table
from gnncap.theory.capacities import Architecture

if TYPE_CHECKING:
    from gnncap.analysis.bottleneck.results import Bottleneck, Measures


def number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def percent(share: float) -> str:
    """Only none and all are shown as such.

    >>> percent(0), percent(1e-5), percent(0.25), percent(0.99999)
    ('0%', '<0.1%', '25.0%', '>99.9%')
    """
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "cut_edges": ("cut edges", number),
    "one_way": ("Lemma 2.1", number),
    "unrolled": ("unrolled", number),
    "out_of_reach": ("out of reach", percent),
}
LEGEND = """\
The cut is the thinnest with a quarter of the nodes on each side. Lemma 2.1 bounds the symbols that
cross it one way; unrolled also counts their time to arrive and the nodes' room to hold them.
Out of reach: the pairs of nodes more than {edges} apart{unless}."""
SAME_SIDES = "Same sides: the old cut in the new graph, which shows what the transform buys."


def bottleneck(
    file: str,
    transform: str | None = None,
    plot: str | None = None,
    json: bool = False,
    **sizes: Any,
) -> Output:
    architecture = Architecture.of(**sizes)
    if plot is not None:
        picture_path(plot)
    result = gnncap.bottleneck(file, architecture, transform, progress=True)
    yield json_format.dumps(result.as_dict()) if json else "\n\n".join(report(result))
    if plot is not None:
        result.plot(plot)


def report(result: Bottleneck) -> Iterator[str]:
    summary, sizes = result.summary, result.architecture
    yield f"{counted(summary['graphs'], 'graph')}; {described(sizes)}"
    if not result.worst:
        yield "No graph has two nodes, so none has a cut."
        return
    yield figures(summary)
    yield "\n".join(remarks(result))
    if len(result.worst) > 1:
        yield "Worst graphs, by unrolled capacity per node:\n" + worst(result)
    unless = ", though the global state joins all" if any(sizes.global_sizes) else ""
    same_sides = f"\n{SAME_SIDES}" if result.transformed else ""
    yield LEGEND.format(edges=counted(len(sizes.widths), "edge"), unless=unless) + same_sides


def described(sizes: Architecture) -> str:
    def listed(values: tuple[int, ...]) -> str:
        return ",".join(map(str, values if len(set(values)) > 1 else values[:1]))

    shared = listed(sizes.global_sizes)
    return (
        f"depth {len(sizes.widths)}, width {listed(sizes.widths)}, message size "
        f"{listed(sizes.message_sizes)}, "
        + ("no global state" if shared == "0" else f"global size {shared}")
    )


def figures(summary: dict[str, Any]) -> str:
    several = summary["graphs"] - summary["too_small"] > 1
    columns = {"": summary}
    if "before" in summary:
        columns = {
            "before": summary["before"],
            "after, same sides": summary["same_sides"],
            "after, thinnest cut": summary,
        }

    def cell(spread: dict[str, float], shown: Callable[[float], str]) -> str:
        span = f" ({shown(spread['min'])} to {shown(spread['max'])})"
        return shown(spread["median"]) + span * (spread["min"] < spread["max"])

    rows = [
        (title, *(cell(column[name], shown) for column in columns.values()))
        for name, (title, shown) in FIGURES.items()
    ]
    header = ("Median (range)" * several, *columns)
    return table([header, *rows] if any(header) else rows)


def remarks(result: Bottleneck) -> Iterator[str]:
    summary = result.summary
    cuts = summary["graphs"] - summary["too_small"]
    stages = {"": summary}
    if "before" in summary:
        stages = {" before": summary["before"], " after": summary}
    for when, stage in stages.items():
        if cuts == 1:
            status = "exact" if stage["exact"] else "the best found; a thinner one may exist"
            yield f"The cut{when} is {status}."
        elif stage["exact"] == cuts:
            yield f"All cuts{when} are exact."
        else:
            yield f"Cuts{when}: {stage['exact']:,} exact, {cuts - stage['exact']:,} the best found."
    if cuts == 1:
        only = result.per_graph[result.worst[0]]
        yield f"Its sides have {len(only.side):,} and {only.nodes - len(only.side):,} nodes."
    if summary["disconnected"]:
        yield f"In {counted(summary['disconnected'], 'graph')} no edge leads across the cut."
    if summary["too_small"]:
        yield f"Left out: {counted(summary['too_small'], 'graph')} of fewer than two nodes."
    if directed := sum(each.directed for each in result.per_graph):
        yield f"The transform made {counted(directed, 'graph')} directed: edges count one way."


def worst(result: Bottleneck) -> str:
    def cell(measures: Measures, name: str) -> str:
        mark = "≤" * (name == "cut_edges" and not measures.exact)
        now = mark + FIGURES[name][1](getattr(measures, name))
        return f"{cell(measures.before, name)} → {now}" if measures.before else now

    unit = result.originals[0].place.split()[-2]  # "line", or "graph" in a folder
    rows: list[list[object]] = [[unit, "nodes", *(title for title, _ in FIGURES.values())]]
    rows[0] += ["unrolled, same sides"] if result.transformed else []
    for index in result.worst:
        it = result.per_graph[index]
        rows.append(
            [result.positions[index], f"{it.nodes:,}", *(cell(it, name) for name in FIGURES)]
        )
        rows[-1] += [cell(it.same_sides, "unrolled")] if it.same_sides else []
    return table(rows)
