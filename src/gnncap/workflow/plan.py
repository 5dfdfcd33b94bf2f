"""What the Snakefile asks of the package: every job's files, settings and resources.

Each stage has a stamp among its inputs: a small file of its settings and a digest of its sources,
rewritten only when that changes. So reruns do not depend on what .snakemake/ remembers.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gnncap._support.errors import InputError
from gnncap._support.files import write_text
from gnncap.spec import RunSpec, short_hash, to_json
from gnncap.tasks.task import Task
from gnncap.theory.counts import class_count
from gnncap.training.recipe import Recipe
from gnncap.training.record import RECORD
from gnncap.training.sources import digest, stage_sources, training_sources
from gnncap.workflow.config import parse_config
from gnncap.workflow.studies import Studies, blaming

# Floors of the rates in docs/performance.md, so that a slow cluster node still finishes in time.
FLOPS = {"native": 10e9, "torch": 3e9}
STEP_SECONDS = {"native": 0.0002, "torch": 0.02}
BASE_MB = {"native": 400, "torch": 1200}
CUDA_MB = 3000


class Plan:
    def __init__(self, raw_config: Mapping[str, Any]) -> None:
        self.config = parse_config(raw_config)
        self.root = Path(self.config.results_dir).expanduser()
        studies = Studies(self.config)
        self.studies = {
            name: {spec.name: spec for spec in getattr(studies, name)()}
            for name in ("paper", "controls", "ceiling", "scale")
        }
        self.runs = {name: spec for study in self.studies.values() for name, spec in study.items()}
        self.sizes = studies.sizes
        with blaming("tasks"):
            self.recipes = {
                name: Recipe(spec, *self.sizes[spec.task]) for name, spec in self.runs.items()
            }
        self.datasets = {spec.data_name: self.recipes[name] for name, spec in self.runs.items()}
        self.tasks = {halves_name(spec.task): spec.task for spec in self.runs.values()}
        with blaming("models"):
            trainers = {(spec.engine, spec.model.name): spec for spec in self.runs.values()}
            self.code = {
                trainer_name(spec): digest(training_sources(*key)) for key, spec in trainers.items()
            }

    def stamp(self, name: str) -> str:
        return f"{self.root}/stamps/{name}.json"

    def records(self, study: str) -> list[str]:
        return [f"{self.root}/runs/{name}/{RECORD}" for name in self.studies[study]]

    def data_files(self, study: str) -> list[str]:
        names = dict.fromkeys(spec.data_name for spec in self.studies[study].values())
        return [f"{self.root}/data/{name}.npz" for name in names]

    def halves_file(self, data: str) -> str:
        return f"{self.root}/halves/{halves_name(self.datasets[data].spec.task)}.npz"

    def data_file(self, run: str) -> str:
        return f"{self.root}/data/{self.runs[run].data_name}.npz"

    def training_stamps(self, run: str) -> list[str]:
        """The code's, and the halves', which shows a changed file of halves to a checkpoint."""
        spec = self.runs[run]
        return [self.stamp(trainer_name(spec)), self.stamp(f"halves/{halves_name(spec.task)}")]

    def write_stamps(self) -> None:
        code = {
            stage: digest(stage_sources(stage))
            for stage in ("halves", "data", "tasks", "runs", "figure", "summary")
        }
        stamps: dict[str, dict[str, Any]] = {name: {"code": it} for name, it in self.code.items()}
        for name, task in self.tasks.items():
            file = digest([] if task.family else [Path(task.name)])
            stamps[f"halves/{name}"] = {
                "code": code["halves"],
                "task": asdict(task),
                "file": file,
            }
        for name, recipe in self.datasets.items():
            stamps[f"data/{name}"] = {
                "code": code["data"],
                "sampling": asdict(recipe.spec.sampling),
            }
        # Only the tables know the grid's lists: a longer list trains just the new networks.
        stamps["tasks"] = {"code": code["tasks"], "files": self.relative(self.data_files("paper"))}
        for study in self.studies:
            stamps[study] = {"code": code["runs"], "files": self.relative(self.records(study))}
        stamps |= {stage: {"code": code[stage]} for stage in ("figure", "summary")}
        for name, content in stamps.items():
            path, text = Path(self.stamp(name)), to_json(content)
            try:
                if not path.exists() or path.read_bytes() != text.encode():
                    write_text(path, text)
            except OSError as error:
                raise InputError(f"config key results_dir: {path}: {error.strerror}") from None

    def relative(self, files: Iterable[str]) -> list[str]:
        return [str(Path(file).relative_to(self.root)) for file in files]

    def training_seconds(self, run: str) -> float:
        """A generous estimate."""
        recipe, engine = self.recipes[run], self.runs[run].engine
        model, nodes = recipe.spec.model, 2 * recipe.half_nodes
        heads = recipe.softmaxes * recipe.scored * recipe.rows
        products = nodes * model.depth * (2 * model.width + nodes) + heads
        flops = 6 * recipe.batch_size * products * (model.width + 2)
        return 30 + recipe.steps * (STEP_SECONDS[engine] + flops / FLOPS[engine])

    def training_minutes(self, run: str) -> int:
        return math.ceil(self.training_seconds(run) / 60)

    def training_mb(self, run: str) -> int:
        base = BASE_MB[self.runs[run].engine] + CUDA_MB * (self.config.device == "cuda")
        return base + (2 * self.recipes[run].step_bytes >> 20)

    def halves_mb(self, name: str) -> int:
        count, nodes = self.sizes[self.tasks[name]]
        return 200 + (count * nodes * 40 >> 20)

    def data_mb(self, data: str) -> int:
        recipe = self.datasets[data]
        graphs = sum(recipe.spec.sampling.split_sizes(class_count(recipe.halves)))
        return 300 + ((graphs + recipe.halves) * 2 * recipe.half_nodes * 40 >> 20)


def halves_name(task: Task) -> str:
    return f"{task.label}-{short_hash(asdict(task))}"


def trainer_name(spec: RunSpec) -> str:
    return f"train/{spec.engine}-{spec.model.name.replace(':', '-')}"
