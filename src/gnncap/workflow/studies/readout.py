"""Whether depth helps through the readout, or through communication."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from gnncap.spec import ModelSpec
from gnncap.workflow.config import Config
from gnncap.workflow.studies.study import Row, Study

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


STUDY = Study("readout", runs, "readout", "One row for each network of the three grids.")
