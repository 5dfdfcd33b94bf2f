"""Labelled models on tasks, over a grid of settings and seeds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from os import PathLike
from types import GenericAlias
from typing import Any, get_origin

import numpy as np
import pandas as pd

from gnncap._support.errors import answering_for, require
from gnncap._support.settings import check, members, typed
from gnncap.api.job import Job, folder_path
from gnncap.api.trials import Trial, assign_folders, results
from gnncap.report.comparison.table import comparison_table
from gnncap.spec import KEYWORDS
from gnncap.tasks.keywords import GivenTask, Location, task_of
from gnncap.tasks.kinds import AnyUniverse
from gnncap.tasks.relay import Relay
from gnncap.tasks.task import Task
from gnncap.training.candidate import Candidate
from gnncap.training.comparison import RATES, at_rates
from gnncap.training.experiment import make_engine, universe_of
from gnncap.training.recipe import Recipe
from gnncap.user_code.given import Model
from gnncap.user_code.packed import UserCode

Entry = Model | Mapping[str, Any]
MAX_RUNS = 100_000
SIZING = {"width", "parameters"}
ALWAYS_SHOWN = ("payload", "parameters")  # axes for which the rows have a column anyway


@typed
def compare(
    tasks: GivenTask | Sequence[GivenTask],
    models: Mapping[str, Entry],
    *,
    seeds: Iterable[int] = (0, 1, 2),
    learning_rate: float | Sequence[float] = RATES,
    out: Location | None = None,
    cores: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """Train each model on each task, for each seed and learning rate.

    Args:
        tasks: One task or a list of them, as `train` takes them.
        models: By label, a model's name or factory, or a mapping of `train`'s keywords, such as
            `{"model": MyGNN, "transform": VirtualNode()}`.
        seeds: Every model is trained once with each.
        learning_rate: The rates to try. A row shows the one that is best on validation data.
        out: A folder that keeps the runs. A later call trains only what is missing or has changed.
        cores: How many runs train at once; by default one for each core.
        progress: Whether to show a progress bar.
        settings: Keywords of `train`, for all models. A list of values is an axis of the grid. For
            equal budgets, give `parameters` in place of `width`.

    Returns:
        A row for each task, model and point of the grid, with means and deviations over the seeds.
        docs/compare.md lists the columns.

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
    planning = Planning()
    names = [tasks] if isinstance(tasks, str | PathLike | Relay) else list(tasks)
    require(names, "tasks is empty")
    shared = settings | {"learning_rate": learning_rate}
    has_relay = any(task_of(task).kind == "relay" for task in names)
    for task, (label, entry) in product(names, models.items()):
        with answering_for(f"model {check('a label', label, str)}"):
            own = dict(entry) if isinstance(entry, Mapping) else {"model": entry}
            given = overridden(shared, own)
            if has_relay and task_of(task).kind != "relay":
                given.pop("payload", None)
            planning.add(task, label, given, seeds)
    trials = list(planning.trials.values())
    if root is not None:
        assign_folders(trials, root)
    done = results(trials, cores, progress)
    rows = [
        done[trial] | trial.candidate.recipe.spec.values(planning.axes) | columns
        for trial, columns in planning.rows
    ]
    return comparison_table(pd.DataFrame(rows), planning.axes)


def overridden(shared: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A model's own width or budget takes the place of either."""
    replaced = SIZING if SIZING & own.keys() else set()
    return {key: value for key, value in shared.items() if key not in replaced} | own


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

    def __init__(self) -> None:
        self.trials: dict[Any, Trial] = {}  # by the settings and the very objects
        self.rows: list[tuple[Trial, dict[str, Any]]] = []  # with the columns that tell them apart
        self.axes: list[str] = []
        self.tasks: dict[str, str] = {}
        self.universes: dict[Task, AnyUniverse] = {}

    def add(
        self, task: GivenTask, label: str, settings: dict[str, Any], seeds: Sequence[int]
    ) -> None:
        require(not {"task", "seed"} & set(settings), "tasks and seeds are the same for all models")
        settings.setdefault("model", settings.pop("name", KEYWORDS["model"].default))
        rates = listed("learning_rate", settings.pop("learning_rate"), "learning_rate")
        axes = {key: value for key, value in settings.items() if is_axis(key, value)}
        self.axes += [key for key in axes if key not in (*self.axes, *ALWAYS_SHOWN)]
        runs = len(self.rows) + len(seeds) * len(rates) * np.prod([*map(len, axes.values())])
        require(runs <= MAX_RUNS, f"that makes {runs:,.0f} runs or more; the limit is {MAX_RUNS:,}")
        given = (settings["model"], settings.get("transform"))
        objects = [it if isinstance(it, str) else id(it) for it in given]
        seen: set[str] = set()
        for values in product(*axes.values()):
            job = Job.of(task, **settings | dict(zip(axes, values, strict=True)))
            require(not job.model.is_built, "each run needs a new module, so give its factory")
            name = self.tasks.setdefault(job.spec.task.label, job.spec.task.name)
            require(name == job.spec.task.name, f"two tasks are called {job.spec.task.label}")
            if job.spec.key in seen:
                continue
            if job.spec.task not in self.universes:
                self.universes[job.spec.task] = job.universe or universe_of(job.spec)
            universe = self.universes[job.spec.task]
            if not seen or "model_files" in axes:
                code = tried_out(job, universe)
            seen.add(job.spec.key)
            for seed in seeds:
                for spec, columns in at_rates(replace(job.spec, seed=seed), label, rates):
                    candidate = Candidate(Recipe(spec, universe.outline), universe, code)
                    trial = self.trials.setdefault((spec.key, *objects), Trial(candidate))
                    trial.labels.append(label)
                    self.rows.append((trial, columns))


def tried_out(job: Job, universe: AnyUniverse) -> UserCode | None:
    """The job's code, once a copy of it has been built."""
    code = UserCode.to_train(job.spec.model, job.objects)
    if code:
        with code.parcel.opened() as objects:
            make_engine(Recipe(job.spec, universe.outline), universe, objects)
    return code
