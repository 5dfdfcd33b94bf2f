"""Whether depth helps through the readout, or through communication."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from gnncap.spec import ModelSpec
from gnncap.workflow.config import Config
from gnncap.workflow.studies.study import Figure, Row, Study

TASKS = ("graph10", "tree18")
GRIDS: dict[str, dict[str, Any]] = {
    "last layer": {},
    "all layers": {"readout_layers": "all"},
    "all layers, no bridge": {"readout_layers": "all", "bridge": False},
}


def runs(config: Config) -> Iterator[Row]:
    tasks = [task for task in config.tasks if task.name in TASKS]
    for name, settings in GRIDS.items():
        sizes = product(config.grid.depths, config.grid.widths)
        models = [ModelSpec(depth=depth, width=width, **settings) for depth, width in sizes]
        for spec in config.specs(tasks, models):
            yield spec, {"grid": name}


STUDY = Study(
    "readout",
    runs,
    table="readout",
    caption="One row for each network. grid names its readout, and says if the bridge is deleted.",
    claims="readout:CLAIMS",
    products=(
        Figure(
            "readout",
            "readout:figure",
            ("readout",),
            "Test accuracy in percent, rounded down, by depth and width. Left: the sum of the last "
            "layer's states, as in the paper. Middle: the sums of all layers, joined. Right: the "
            "same with the bridge deleted, so at capacity 0. Each cell has the median over seeds, "
            "and below it their range if that is a point or more.",
        ),
    ),
)
