"""Your models on the frozen suite of relay tasks, beside the published baselines."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from gnncap._support.errors import answering_for, require
from gnncap._support.files import picture_path
from gnncap._support.settings import check, settings_of, typed
from gnncap.api.comparison import Entry, Planning, listed
from gnncap.api.job import folder_path
from gnncap.api.trials import Trial, assign_folders, results
from gnncap.report.bench.published import published
from gnncap.report.bench.tables import chosen_runs
from gnncap.spec import KEYWORDS, ModelSpec
from gnncap.tasks.keywords import Location
from gnncap.training.bench import CASE_NAMES, Extent
from gnncap.training.suite import RATES, SEEDS, STEPS

SIZES = {"depth", "width", "layer_widths", "parameters"}
FIXED = KEYWORDS.keys() - {it.keyword for it in settings_of(ModelSpec).values()} | SIZES


@typed
def bench(
    models: Mapping[str, Entry] | Entry | None = None,
    *,
    plot: Location | None = None,
    out: Location | None = None,
    device: Literal["cpu", "cuda", "auto"] = "cpu",
    cores: int | None = None,
    progress: bool = True,
    cases: Sequence[str] = CASE_NAMES,
    seeds: Iterable[int] = SEEDS,
    steps: int = STEPS,
) -> pd.DataFrame:
    """Measure the bits that each model delivers on the frozen suite; see docs/bench.md.

    Other `cases`, `seeds` or `steps` make a trial, which cannot be cited: its column `suite` is
    empty.

    Args:
        models: One factory, or labelled entries as in `compare`. Each must give one row a node.
            With none, the result has just the baselines.
        plot: A PNG, PDF or SVG file for the figure of bits against distance.
        out: A folder that keeps the runs. A later call trains only what is missing or has changed.
        device: Where to train.
        cores: How many runs train at once; by default one for each core.
        progress: Whether to show a progress bar.
        cases: The names of the cases to run.
        seeds: Each case is trained once with each.
        steps: The optimiser steps of each run.

    Returns:
        A row for each model, case and seed, at the rate that is best on validation data. The
        baselines' rows follow, with `published` true. A model's score is the mean of its
        `certified_bits`.
    """
    require(cores is None or cores > 0, f"cores must be at least 1, got {cores}")
    cases = check("cases", cases, tuple[str, ...])
    require(cases, "cases is empty")
    extent = Extent(cases, listed("seeds", seeds, "seed"), steps)
    picture = None if plot is None else picture_path(plot)
    entries, baselines = labelled(models), published(extent).assign(published=True)
    if entries:
        own = measured(entries, extent, device, out, cores, progress).assign(published=False)
        baselines["model"] = [it + " (published)" * (it in entries) for it in baselines.model]
        runs = pd.concat([own, baselines] if len(baselines) else [own], ignore_index=True)
    else:
        require(
            len(baselines), "no baselines are published for this suite and budget; give a model"
        )
        runs = baselines.reset_index(drop=True)
    if picture:
        from gnncap.report.bench.figure import save  # a second to import

        save(runs, entries, picture)
    return runs


def labelled(models: Any) -> dict[str, dict[str, Any]]:
    """Each model's keywords of `train`."""
    if models is None:
        return {}
    require(
        not isinstance(models, list | tuple), 'several models must be as in {"label": model, …}'
    )
    if not isinstance(models, Mapping):
        models = {
            models if isinstance(models, str) else getattr(models, "__name__", "Yours"): models
        }
    require(models, "models is empty")
    return {
        check("a label", label, str): dict(it) if isinstance(it, Mapping) else {"model": it}
        for label, it in models.items()
    }


def measured(
    entries: dict[str, dict[str, Any]],
    extent: Extent,
    device: str,
    out: Location | None,
    cores: int | None,
    progress: bool,
) -> pd.DataFrame:
    root = None if out is None else folder_path("out", out)
    planning, described = Planning(), list[dict[str, Any]]()
    for label, entry in entries.items():
        with answering_for(f"model {label}"):
            fixed = sorted(FIXED & entry.keys())
            require(not fixed, f"the suite sets {', '.join(fixed)}; to vary that, use compare")
            for settings, columns in extent.budgets(longer=False):
                settings |= entry | {"learning_rate": RATES, "device": device}
                planning.add(settings.pop("task"), label, settings, extent.seeds)
                require(not planning.axes, "a setting cannot be a list; give each its own label")
                described += [columns] * (len(planning.rows) - len(described))
    trials = list(planning.trials.values())
    if root is not None:
        assign_folders(trials, root)
    done = results(trials, cores, progress, work)
    rows = zip(planning.rows, described, strict=True)
    return chosen_runs(pd.DataFrame(done[trial] | own | case for (trial, own), case in rows))


def work(trial: Trial) -> int:
    """Roughly in proportion to its time. On small graphs that goes into calls, layer by layer."""
    recipe = trial.candidate.recipe
    return (recipe.spec.model.depth + 1) * (recipe.nodes + 40)
