"""Labelled models on tasks, over a grid of settings and seeds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, product
from os import PathLike
from pathlib import Path
from types import GenericAlias
from typing import Any, get_origin

import numpy as np
import pandas as pd

from gnncap._support.errors import blaming, require
from gnncap._support.processes import in_processes
from gnncap._support.settings import check, members, typed
from gnncap._support.sources import digest
from gnncap.api.job import Job, folder_path
from gnncap.models.code.given import Model
from gnncap.report.comparison.table import comparison_table
from gnncap.spec import KEYWORDS, RunSpec
from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.keywords import Location
from gnncap.tasks.task import Task
from gnncap.training.comparison import RATES, at_rates
from gnncap.training.experiment import make_engine, prepare, train_run
from gnncap.training.folder import Folder
from gnncap.training.recipe import Recipe
from gnncap.training.record import RECORD, load_result

Entry = Model | Mapping[str, Any]
MAX_RUNS = 100_000


@dataclass(frozen=True)
class Trial:
    job: Job
    recipe: Recipe
    columns: dict[str, Any]  # that tell its row from the others
    folder: Folder | None


@typed
def compare(
    tasks: Location | Sequence[Location],
    models: Mapping[str, Entry],
    *,
    seeds: Iterable[int] = (0, 1, 2),
    learning_rate: float | Sequence[float] = RATES,
    out: Location | None = None,
    cores: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """Train each model on each task for each seed, and return a row for each task, model and size.

    A model is what `train` takes, or a mapping of `train`'s keywords, such as
    `{"model": MyGNN, "transform": VirtualNode()}`. `settings` are for all models, and a list of
    values is an axis of the grid. Every model is trained at each `learning_rate`, and its row
    shows the one with the best mean validation accuracy. With `out`, runs are kept in that folder,
    and a later call trains only what is missing or has changed. By default all `cores` are used.

    >>> table = compare("graph6", {"ours": "gin"}, depth=2, width=[1, 2], progress=False)
    >>> table[["model", "width", "seeds"]].values.tolist()
    [['ours', 1, 3], ['ours', 2, 3]]
    """
    require(isinstance(models, Mapping) and models, 'models must be as in {"label": model, …}')
    require("seed" not in settings, "compare takes seeds, a list, and not seed")
    require(cores is None or cores > 0, f"cores must be at least 1, got {cores}")
    require(isinstance(seeds, Iterable), f"seeds must be a list, such as range(3), got {seeds!r}")
    seeds = listed("seeds", seeds, "seed")
    root = None if out is None else folder_path("out", out)
    planning = Planning(root)
    names = [tasks] if isinstance(tasks, str | PathLike) else list(tasks)
    require(names, "tasks is empty")
    shared = settings | {"learning_rate": learning_rate}
    for task, (label, entry) in product(names, models.items()):
        with blaming(f"model {check('a label', label, str)}"):
            own = dict(entry) if isinstance(entry, Mapping) else {"model": entry}
            planning.add(task, label, shared | own, seeds)
    rows = results(planning, cores, progress)
    return comparison_table(pd.DataFrame(rows), planning.axes)


def listed(name: str, values: Any, keyword: str) -> tuple[Any, ...]:
    kind = GenericAlias(tuple, (members(KEYWORDS[keyword].hint)[0], ...))
    checked = check(name, values, kind, **KEYWORDS[keyword].limits)
    require(checked, f"{name} is empty")
    return tuple(dict.fromkeys(checked))


def is_axis(keyword: str, value: Any) -> bool:
    """A setting that is itself a list, such as `message_bits`, takes a list of lists."""
    lists = (list, tuple, range, np.ndarray)
    if keyword not in KEYWORDS or not isinstance(value, lists):
        return False
    require(
        keyword not in ("model", "transform", "options"),
        f"{keyword} cannot be a list; give each its own label in models",
    )
    takes_list = any(get_origin(kind) is tuple for kind in members(KEYWORDS[keyword].hint))
    require(takes_list or len(value), f"{keyword} is empty")
    return not takes_list or any(isinstance(entry, lists) for entry in value)


class Planning:
    """Lists the trials. Whatever is wrong with one shows here, before any is trained."""

    def __init__(self, root: Path | None) -> None:
        self.root = root
        self.trials: list[Trial] = []
        self.axes: list[str] = []
        self.tasks: dict[str, str] = {}
        self.data = lru_cache(maxsize=4)(draw)

    def add(
        self, task: Location, label: str, settings: dict[str, Any], seeds: Sequence[int]
    ) -> None:
        require(not {"task", "seed"} & set(settings), "tasks and seeds are the same for all models")
        settings.setdefault("model", settings.pop("name", KEYWORDS["model"].default))
        rates = listed("learning_rate", settings.pop("learning_rate"), "learning_rate")
        axes = {key: value for key, value in settings.items() if is_axis(key, value)}
        self.axes += [key for key in axes if key not in self.axes]
        runs = len(self.trials) + len(seeds) * len(rates) * np.prod([*map(len, axes.values())])
        require(runs <= MAX_RUNS, f"that makes {runs:,.0f} runs or more; the limit is {MAX_RUNS:,}")
        seen: set[str] = set()
        for values in product(*axes.values()):
            job = Job.of(task, **settings | dict(zip(axes, values, strict=True)))
            require(not job.model.is_built, "each run needs a new module, so give its factory")
            name = self.tasks.setdefault(job.spec.task.label, job.spec.task.name)
            require(name == job.spec.task.name, f"two tasks are called {job.spec.task.label}")
            if job.spec.key in seen:
                continue
            universe = self.data(job.spec.task, job.spec.sampling).universe
            recipe = Recipe(job.spec, universe.outline)
            if not seen and recipe.engine == "torch":  # the workers also inherit its imports
                make_engine(recipe, universe, job.objects)
            seen.add(job.spec.key)
            for seed in seeds:
                for spec, columns in at_rates(replace(job.spec, seed=seed), label, rates):
                    trial, recipe = replace(job, spec=spec), Recipe(spec, universe.outline)
                    self.trials.append(Trial(trial, recipe, columns, self.folder(trial, recipe)))

    def folder(self, job: Job, recipe: Recipe) -> Folder | None:
        """A run of other code keeps its folder, and this one takes the next."""
        if self.root is None:
            return None
        first = job.folder(self.root, recipe)
        stem = f"{self.root}/{job.spec.name}-{digest(job.digests())[:6]}"
        folders = (replace(first, path=Path(f"{stem}-{number}")) for number in count(1))
        return next(folder for folder in folders if folder.is_free())


def draw(task: Task, sampling: Sampling) -> Dataset:
    return prepare(RunSpec(task, sampling=sampling))[1]


def results(planning: Planning, cores: int | None, progress: bool) -> list[dict[str, Any]]:
    """A row for each trial. Two labels for one run share it."""

    def key(trial: Trial) -> Any:
        return trial.folder.path if trial.folder else (trial.job.spec.key, *map(id, codes(trial)))

    def codes(trial: Trial) -> tuple[Any, Any]:
        return trial.job.model.value, trial.job.transform.value

    def train(trial: Trial) -> dict[str, Any]:
        spec = trial.job.spec
        data = planning.data(spec.task, spec.sampling)
        with blaming(f"model {trial.columns['label']}"):
            return train_run(trial.recipe, data, trial.folder, trial.job.objects)[0].as_dict()

    distinct = {key(trial): trial for trial in planning.trials}
    rows = {
        name: load_result(trial.folder.path / RECORD).as_dict()
        for name, trial in distinct.items()
        if trial.folder and trial.folder.is_finished()
    }
    missing = {name: trial for name, trial in distinct.items() if name not in rows}
    on_gpu = any(trial.recipe.on_gpu for trial in missing.values())
    trained = in_processes(train, list(missing.values()), 0 if on_gpu else cores, progress)
    rows |= dict(zip(missing, trained, strict=True))
    return [
        rows[key(trial)] | trial.job.spec.values(planning.axes) | trial.columns
        for trial in planning.trials
    ]
