"""From a spec and its data to a record: choose the engine, fit, evaluate, store."""

import platform
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import gnncap
from gnncap.graphs import Rows
from gnncap.spec import RunSpec
from gnncap.tasks.dataset import MAX_EVALUATED, Dataset
from gnncap.training.engines.interface import Engine
from gnncap.training.engines.native.engine import NativeEngine
from gnncap.training.engines.native.kernels import VARIANTS
from gnncap.training.evaluation import evaluate
from gnncap.training.loop import Checkpoint, History, fit
from gnncap.training.recipe import Recipe
from gnncap.training.record import CHECKPOINT, Record


def make_engine(recipe: Recipe, halves: Rows, factory: Any = None) -> Engine:
    if recipe.spec.engine == "native":
        return NativeEngine(recipe, halves)
    from gnncap.training.engines.torch.engine import TorchEngine  # seconds to import

    return TorchEngine(recipe, halves, factory)


def train_run(
    spec: RunSpec,
    data: Dataset,
    folder: Path | None = None,
    code: str | None = None,
    factory: Any = None,
    report: Callable[[History], None] = lambda history: None,
) -> Record:
    """Store the run in `folder`, if any. With `code`, a digest of the sources, keep a checkpoint
    there too, and resume from one that has the same digest and spec."""
    recipe = Recipe(spec, *data.universe.halves.shape)
    engine = make_engine(recipe, data.universe.halves, factory)
    checkpoint = Checkpoint(folder / CHECKPOINT, spec.to_json() + code) if folder and code else None
    record = conclude(engine, recipe, data, fit(engine, recipe, data, checkpoint, report))
    if folder:
        record.save(folder)
        (folder / CHECKPOINT).unlink(missing_ok=True)
    return record


def conclude(engine: Engine, recipe: Recipe, data: Dataset, history: History) -> Record:
    spec, model = recipe.spec, recipe.spec.model
    traffic = engine.traffic(data.test[:MAX_EVALUATED])
    columns: dict[str, Any] = asdict(traffic)
    del columns["bits_each_way"]
    if history.status != "diverged":
        columns |= evaluate(engine, model, data, traffic)
    shared = ("readout", "depth", "width", "head", "anonymous", "bridge", "bridge_bits")
    settings = ("steps", "batch_size", "learning_rate", "scored")
    return Record(
        **columns,
        **{name: getattr(model, name) for name in shared},
        task=spec.task.label,
        gluing=spec.task.gluing,
        model=model.name,
        variant=model.variant,
        seed=spec.seed,
        graphs_seen=history.steps * recipe.batch_size,
        train_seconds=history.train_seconds,
        status=history.status,
        engine=spec.engine,
        spec=spec,
        recipe={name: getattr(recipe, name) for name in settings},
        versions=versions(spec.engine),
        curve=history.curve,
        universe=data.universe,
        weights=engine.weights(),
    )


def versions(engine: str) -> dict[str, str]:
    found = {"gnncap": gnncap.__version__, "python": platform.python_version()}
    libraries = ["numpy", "pynauty"] + ["torch", "torch_geometric"] * (engine == "torch")
    found |= {name: str(sys.modules[name].__version__) for name in libraries}
    return found | ({"kernels": VARIANTS[-1]} if engine == "native" else {})
