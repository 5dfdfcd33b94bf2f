"""What the paper's result owes to ids, to the bridge, and to our recipe."""

from dataclasses import replace

from gnncap.spec import ModelSpec, RunSpec
from gnncap.workflow.config import Config
from gnncap.workflow.studies.study import Figure, Study

SMALL_HALVES = range(4, 22)  # the tasks on which the textbook network, which is slower, runs


def controls(config: Config) -> list[RunSpec]:
    large = ModelSpec(depth=max(config.grid.depths), width=max(config.grid.widths))
    altered = [large, replace(large, anonymous=True), replace(large, bridge=False)]
    small = ModelSpec(depth=4, width=4)
    small_tasks = [task for task in config.tasks if config.outline(task).halves in SMALL_HALVES]
    return [
        *config.specs(config.tasks, altered),
        *config.specs(small_tasks, [small, replace(small, name="textbook")]),
    ]


CAPTION = (
    "The grid's largest network as it is, without ids (beside its exact 1-WL ceiling), and with "
    "the bridge deleted; and one small cell under our recipe and the textbook's."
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
            f"{CAPTION} Error bars are Wilson's 95% intervals.",
        ),
    ),
)
