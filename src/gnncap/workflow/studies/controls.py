"""What the paper's result owes to ids, to the bridge, and to our recipe."""

from collections.abc import Iterator
from dataclasses import replace

from gnncap.spec import ModelSpec
from gnncap.workflow.config import Config
from gnncap.workflow.studies.study import Figure, Row, Study

SMALL_HALVES = range(4, 22)  # the tasks on which the textbook network, which is slower, runs
TEXTBOOK_RATES = (0.001, 0.005, 0.02)  # the report takes the best on validation data


def controls(config: Config) -> Iterator[Row]:
    large = ModelSpec(depth=max(config.grid.depths), width=max(config.grid.widths))
    altered = [large, replace(large, anonymous=True), replace(large, bridge=False)]
    for spec in config.specs(config.glued, altered):
        yield spec, {"halves": config.outline(spec.task).halves}

    small = ModelSpec(depth=4, width=4)
    tasks = [task for task in config.glued if config.outline(task).halves in SMALL_HALVES]
    yield from config.specs(tasks, [small])
    for rate in TEXTBOOK_RATES:
        for spec in config.specs(tasks, [replace(small, name="textbook")], learning_rate=rate):
            yield spec, {"learning_rate": rate}


CAPTION = (
    "The grid's largest network as it is, without ids (beside its exact 1-WL ceiling), and with "
    "the bridge deleted; and one small cell under our recipe and "
    "under the textbook's at several rates."
)
STUDY = Study(
    "controls",
    controls,
    table="controls",
    caption=CAPTION,
    claims="controls:CLAIMS",
    products=(
        Figure(
            "controls",
            "controls:figure",
            ("controls",),
            "The grid's largest network with the bridge deleted. Its halves cannot communicate, so "
            "no node could be right more often than once in k. The sum over all nodes joins them "
            "outside the network. Whiskers span the seeds.",
        ),
    ),
)
