"""What `bottleneck` returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from gnncap._support.errors import require
from gnncap._support.settings import check
from gnncap.analysis.bottleneck.figures import Findings, architectures_in, stages
from gnncap.analysis.bottleneck.report import Report, described, listed
from gnncap.analysis.display import Printable, Rows

if TYPE_CHECKING:
    import pandas as pd

PICTURED = 3
MAY_LACK = ("cut_edges", "one_way", "unrolled", "unrolled_back", "reach_depth")
COLUMNS = (
    *("nodes", "added_nodes", "edges", "directed", "cut_edges", "exact", "one_way", "unrolled"),
    *("unrolled_back", "out_of_reach", "reach_depth", "unreached"),
)


class Result(Printable):
    """What can be done with one or several findings on the same graphs."""

    @property
    def findings(self) -> Sequence[Findings]:
        raise NotImplementedError

    def blocks(self, shell: bool) -> Iterable[str | Rows]:
        return Report(self.findings).blocks(shell)

    def to_frame(self) -> pd.DataFrame:
        """Returns a row for each graph, architecture and transform, all on the same two sides.

        The graphs as given have the transform "none". `gain` is the rise in `unrolled` over them.
        """
        import pandas as pd

        frames = []
        for sizes in architectures_in(self.findings):
            network = {
                "depth": len(sizes.widths),
                "width": listed(sizes.widths),
                "message_size": listed(sizes.message_sizes),
                "global_size": listed(sizes.global_sizes),
            }
            for label, graphs in stages(self.findings, sizes).items():
                frame = pd.DataFrame(
                    {"graph": range(len(graphs)), "transform": label}
                    | network
                    | {name: [getattr(each, name) for each in graphs] for name in COLUMNS}
                )
                frames.append(frame.astype(dict.fromkeys(MAY_LACK, "Int64")))
        table = pd.concat(frames, ignore_index=True)
        as_given = table.groupby(["graph", *network], sort=False).unrolled.transform("first")
        return table.assign(gain=table.unrolled - as_given)

    def plot(self, path: str | PathLike[str], graph: int | None = None) -> None:
        """Draws graphs with their cuts, and beside each what the transforms make of it.

        Args:
            path: A PNG, PDF or SVG file.
            graph: The index of the one graph to draw. By default, the worst three.
        """
        from gnncap.analysis.bottleneck.picture import draw

        last = self.findings[-1]
        with_cut = [i for i, it in enumerate(last.per_graph) if it.cut_edges is not None]
        chosen = (last.worst or with_cut)[:PICTURED]
        if graph is not None:
            chosen = [check("graph", graph, int, ge=0, le=len(last.per_graph) - 1)]
        require(
            chosen and chosen[0] in with_cut,
            f"{path}: a graph of fewer than two nodes has no cut to draw",
        )
        shown = stages(self.findings, last.architecture)
        graphs = {it.transform: it.transformed for it in self.findings}
        rows = [
            [(name, (graphs.get(name) or last.dataset.graphs)[i], shown[name][i]) for name in shown]
            for i in chosen
        ]
        draw(path, described([last.architecture])[0], rows)


class Bottleneck(Findings, Result):
    """The result of `bottleneck` for one `architecture` and at most one `transform`.

    `per_graph` has each graph's figures, `summary` their ranges, and `worst` the indices of the
    worst graphs.
    """

    @property
    def findings(self) -> Sequence[Findings]:
        return [self]

    def as_dict(self) -> dict[str, Any]:
        """Returns all figures, as `--json` prints them."""
        return {
            "architecture": {name: list(sizes) for name, sizes in vars(self.architecture).items()},
            "transform": self.transform,
            "summary": self.summary,
            "worst": self.worst,
            "per_graph": [each.as_dict() for each in self.per_graph],
        }


@dataclass(frozen=True, eq=False, repr=False)
class Bottlenecks(Result):
    """Its `results` have a `Bottleneck` for each architecture, and within that each transform."""

    results: list[Bottleneck]

    @property
    def findings(self) -> Sequence[Findings]:
        return self.results

    def as_dict(self) -> dict[str, Any]:
        """Returns all figures, as `--json` prints them."""
        return {"results": [result.as_dict() for result in self.results]}
