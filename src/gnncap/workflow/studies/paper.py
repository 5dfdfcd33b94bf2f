"""The paper's experiment: a grid of depths and widths on each task."""

from collections.abc import Iterator

from gnncap.workflow.config import Config
from gnncap.workflow.studies.study import DATA_SETS, Figure, Row, Study, Table


def grid(config: Config) -> Iterator[Row]:
    grids = config.model_grids()
    for task in config.tasks:
        for label, models in grids.items():
            for spec in config.specs([task], models):
                yield spec, {"label": label} if config.labelled else {}


STUDY = Study(
    "paper",
    grid,
    table="runs",
    caption="One row for each network. test_low and test_high are Wilson's 95% interval.",
    claims="paper.claims:CLAIMS",
    products=(
        Table(
            "tasks",
            "paper.tasks:task_table",
            (DATA_SETS,),
            "Each task's classes, mean degree and diameter, data set size, the share of test "
            "graphs that are also training graphs, the accuracy of a constant guess, and its "
            "bounds in bits: repaired, as printed, and exact.",
        ),
        Table(
            "thresholds",
            "paper.thresholds:threshold_table",
            ("runs", "tasks"),
            "The smallest capacity whose median test accuracy over seeds reaches 50% and 99%, and "
            "the best network by validation accuracy, with Wilson's 95% intervals and the accuracy "
            "of a constant guess. _min and _max are the thresholds of the best and the worst "
            "single seed.",
        ),
        Table(
            "ids",
            "paper.ids:id_table",
            (DATA_SETS, "runs"),
            "For each task and depth, the best width by validation accuracy, beside the exact "
            "ceiling (1-WL) on networks of that depth without node ids.",
        ),
        Figure(
            "figure3",
            "paper.figures:figure3",
            ("runs", "tasks"),
            "Test accuracy by capacity and task, as in the paper's Figure 3. Each marker is one "
            "network (the median over seeds); networks of equal capacity stand side by side, "
            "deeper to the right. The grey region lies below the exact expected cost, in bits, of "
            "telling both halves the class. It does not bind a network that sums float states over "
            "all nodes, as the paper's does.",
        ),
        Figure(
            "figure3_train",
            "paper.figures:figure3_train",
            ("runs", "tasks"),
            "Figure 3 with training accuracy in place of test accuracy.",
        ),
        Figure(
            "depth_width",
            "maps:depth_width",
            ("runs",),
            "Test accuracy in percent, rounded down, by depth and width: the median over seeds, "
            "and below it their range if that is a point or more.",
        ),
        Figure(
            "examples",
            "paper.examples:examples",
            (DATA_SETS,),
            "One training graph of each task, with its two halves, its bridges and its node ids.",
        ),
    ),
)
