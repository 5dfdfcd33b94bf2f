"""What the Snakefile asks of the package: every job's files. Making a plan writes nothing."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gnncap._support.errors import blaming, require
from gnncap.spec import settings_key
from gnncap.tasks.task import Task
from gnncap.training.recipe import Recipe
from gnncap.user_code.lookup import model_file, require_data_files
from gnncap.workflow.config import parse_config
from gnncap.workflow.studies import STUDIES
from gnncap.workflow.studies.study import DATA_SETS, Study, Table
from gnncap.workflow.widths import found_widths

SUMMARY = ["summary.md", "tables/claims.csv"]
FINDINGS = "findings.txt"  # made with the summary, and printed at the end of a run
UNPLANNED = "unplanned studies"  # a key that the Snakefile adds to the config
FOUND_WIDTHS = "found_widths"  # in the config that jobs inherit, so that they need not search


class Plan:
    """Files are named relative to `root`, and `paths` completes them."""

    def __init__(self, raw_config: Mapping[str, Any]) -> None:
        sections = {name: study.settings for name, study in STUDIES.items() if study.settings}
        raw = dict(raw_config)
        inherited, unplanned = raw.pop(FOUND_WIDTHS, None), raw.get(UNPLANNED, ())
        self.studies = [study for study in STUDIES.values() if study.name not in unplanned]
        settings = {key: value for key, value in raw.items() if key != UNPLANNED}
        self.config = config = parse_config(settings, sections)
        self.root = Path(config.grid.results_dir).expanduser()
        if any(entry.get("parameters") for entry in config.models):
            raw[FOUND_WIDTHS] = inherited or found_widths(config, self.root / "stamps/runs")
            config.found_widths.update(raw[FOUND_WIDTHS])
        # For jobs that make the plan again. The models' options are typed by now.
        self.config_text = json.dumps({**raw, "models": config.models}, default=str)
        self.recipes: dict[str, Recipe] = {}  # by the run's name
        self.rows: dict[str, dict[str, dict[str, Any]]] = {it.name: {} for it in self.studies}
        for study in self.studies:
            for row in study.runs(config):
                spec, columns = row if isinstance(row, tuple) else (row, {})
                self.rows[study.name].setdefault(name := spec.name, columns)
                with blaming("config key tasks"):
                    self.recipes[name] = Recipe(spec, config.outline(spec.task))
        self.data_sets = {recipe.spec.data_name: recipe for recipe in self.recipes.values()}
        self.halves = {halves_name(it.spec.task): it for it in self.data_sets.values()}
        models = (recipe.spec.model for recipe in self.recipes.values())
        with blaming("config key models"):
            for model in {(*it.user_code, it.model_files): it for it in models}.values():
                for name in model.user_code:
                    model_file(name, "model" if name == model.name else "transform")
                require_data_files(model.model_files)

    def path(self, file: str) -> str:
        return f"{self.root}/{file}"

    def paths(self, files: Iterable[str]) -> list[str]:
        return list(map(self.path, files))

    def stamp(self, job: str) -> str:
        return self.path(f"stamps/{job}.json")

    def halves_file(self, data: str) -> str:
        return f"halves/{halves_name(self.data_sets[data].spec.task)}.npz"

    def data_file(self, run: str) -> str:
        return f"data/{self.recipes[run].spec.data_name}.npz"

    def runs(self, study: Study) -> list[str]:
        require(study in self.studies, f"to plan {study.name}, name it among the targets")
        return list(self.rows[study.name])

    def data_files(self, runs: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(map(self.data_file, runs)))

    def glued_data(self, study: Study) -> list[str]:
        runs = self.runs(study)
        return self.data_files(it for it in runs if self.recipes[it].spec.task.kind == "glued")

    def receipts(self, study: Study) -> list[str]:
        return [receipt(run) for run in self.runs(study)]

    def inputs(self, study: Study, product: Table) -> list[str | list[str]]:
        """One for each argument of the product's maker."""
        return [self.glued_data(study) if it == DATA_SETS else table(it) for it in product.inputs]

    def input_files(self, study: Study, product: Table) -> list[str]:
        inputs = self.inputs(study, product)
        return [file for each in inputs for file in ([each] if isinstance(each, str) else each)]

    def results(self, study: Study) -> list[str]:
        idle = study.claims and not self.config.glued and not self.glued_data(study)
        return [table(study.table)] if idle else results(study)

    @property
    def summary(self) -> list[str]:
        return SUMMARY if self.config.glued else []

    def targets(self, study: Study) -> list[str]:
        """With the files on the way, so that a deleted one is made again."""
        data = self.data_files(self.runs(study))
        halves = {self.halves_file(Path(file).stem) for file in data}
        return [*self.results(study), *sorted(halves), *data, *self.receipts(study)]

    def in_all(self) -> list[Study]:
        return [study for study in STUDIES.values() if study.in_all(self.config)]

    def published(self) -> list[Study]:
        """Those of `all`, and the others that have been run."""
        run = (it for it in self.studies if Path(self.path(table(it.table))).exists())
        return list(dict.fromkeys([*self.in_all(), *run]))


def unplanned(arguments: Iterable[str]) -> list[str]:
    """The large studies that a command line does not ask for, by a rule's name or a file's.

    Snakemake tells a Snakefile its targets only after reading it.

    >>> unplanned(["--cores", "2", "paper"]), unplanned(["results/figures/bench.png"])
    (['bench'], [])
    """
    names = [Path(word).name for word in arguments]
    large = (it.name for it in STUDIES.values() if it.large and "publish" not in names)
    return [study for study in large if not any(study in name for name in names)]


def table(name: str) -> str:
    return f"tables/{name}.csv"


def results(study: Study) -> list[str]:
    return [table(study.table), *(file for product in study.products for file in product.files)]


def summarised() -> list[str]:
    """The tables that the claims may read."""
    files = (file for study in STUDIES.values() if study.claims for file in results(study))
    return [file for file in files if file.endswith(".csv")]


def receipt(run: str) -> str:
    """Stands for a finished run. Snakemake deletes a job's outputs when it starts or fails, and
    when a neighbour in its group fails, so the run's own files are not declared to it."""
    return f"stamps/runs/{run}.done"


def halves_name(task: Task) -> str:
    return f"{task.label}-{settings_key(task)}"
