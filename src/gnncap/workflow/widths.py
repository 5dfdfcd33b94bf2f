"""The widths of the config's models that give `parameters`.

Only building a model shows its size, and its code may have changed since the last call. So workers
search afresh each time, starting from the widths that earlier runs had.
"""

import re
from contextlib import redirect_stdout
from itertools import chain, product
from pathlib import Path

from gnncap._support.errors import answering_for
from gnncap._support.processes import in_processes, usable_cores
from gnncap.spec import RunSpec, settings_key
from gnncap.training.experiment import universe_of
from gnncap.training.sizing import fitting_width
from gnncap.workflow.config import Config

SEARCHES_FOR_A_WORKER = 20  # fewer are not worth its start


def found_widths(config: Config, stamps: Path) -> dict[str, int]:
    """As `Config.found_widths` holds them. `stamps` is the folder of the runs' stamps."""
    models = [it for it in chain(*config.model_grids().values()) if it.parameters]
    searches = {}
    for task, model in product(config.tasks, models):
        spec = RunSpec(task, model, sampling=config.sampling)
        searches[settings_key(task, model)] = spec, earlier_widths(spec, stamps)
    cores = min(usable_cores(), 1 + len(searches) // SEARCHES_FOR_A_WORKER)
    found = dict(in_processes(search, searches, cores, PYTHONDONTWRITEBYTECODE="1"))
    return {key: found[key] for key in searches}


def earlier_widths(spec: RunSpec, stamps: Path) -> set[int]:
    paths = stamps.glob(f"{spec.name.rpartition('-w')[0]}-w*")
    return {int(width) for path in paths for width in re.findall(r"-w(\d+)-", path.name)}


def search(work: tuple[RunSpec, set[int]]) -> int:
    spec, hints = work
    with answering_for(f"config key models, {spec.model.name}"), redirect_stdout(None):
        return fitting_width(spec, universe_of(spec), hints=hints)
