"""The five findings that open the summary and end the workflow. Each rests on one claim."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from gnncap.report.claims import NOT_JUDGED, SUPPORTED

WIDTH = 100


class Headline(NamedTuple):
    title: str  # it stands alone only if its claim is supported
    context: str
    figure: str


HEADLINES = {
    "paper_thresholds": Headline(
        "The paper's experiment reproduces, with no more capacity than it reports",
        "A network must name a graph that is glued from two halves by one edge, the bridge. Its "
        "capacity counts the numbers that can cross the bridge.",
        "figure3",
    ),
    "bridge_is_not_needed": Headline(
        "That experiment does not test the paper's theorem",
        "The theorem is about single nodes that must know the answer. The paper's networks add up "
        "all nodes' states, which joins the halves without any communication.",
        "controls",
    ),
    "width_decides": Headline(
        "In that experiment, width decides and depth hardly matters",
        "Capacity is twice depth times width, so by the theory the two should count alike.",
        "depth_width",
    ),
    "timing_is_foretold": Headline(
        "Where the theorem applies, a ceiling that knows time foretells trained networks",
        "Here every node must answer, and only a few bits cross, by a timetable. A node can use "
        "only the bits that reach it, and a speaker can tell only what it has seen.",
        "ceiling",
    ),
    "helps_are_needed": Headline(
        "To reach that ceiling in our few steps, networks can need two helps",
        "Nobody teaches them a code. But one loss spreads their messages over all possible words, "
        "and their random node ids are made faint.",
        "conditions",
    ),
}


def findings(claims: pd.DataFrame) -> Iterator[tuple[Headline, str]]:
    """Each headline as its verdict allows, and what was measured; nothing if it was not judged."""
    for name, headline in HEADLINES.items():
        (row,) = claims[claims.name == name].itertuples()
        if row.verdict == NOT_JUDGED:
            yield (
                headline._replace(title=f"Not judged: “{headline.title}”", figure=""),
                sentences(row.reason),
            )
            continue
        if row.verdict != SUPPORTED:
            headline = headline._replace(title=f"{row.verdict.capitalize()}: “{headline.title}”")
        yield headline, sentences(row.measured, row.reason, row.seeds)


def sentences(*parts: str) -> str:
    return " ".join(f"{it[0].upper()}{it[1:]}." for it in parts if it)


def findings_text(claims: pd.DataFrame) -> str:
    """For a terminal."""
    lines = []
    for number, (headline, measured) in enumerate(findings(claims), start=1):
        lines += textwrap.wrap(f"{number}. {headline.title}.", WIDTH, subsequent_indent="   ")
        lines += textwrap.wrap(measured, WIDTH, initial_indent="   ", subsequent_indent="   ")
    return "\n".join(lines) + "\n"
