"""From a trained engine to its record."""

import platform
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import gnncap
from gnncap.tasks.dataset import MAX_EVALUATED, Dataset
from gnncap.training.engines.interface import Engine
from gnncap.training.engines.native.engine import VARIANTS
from gnncap.training.evaluation import evaluate
from gnncap.training.loop import History
from gnncap.training.recipe import Recipe
from gnncap.training.record import Record


def conclude(
    engine: Engine,
    recipe: Recipe,
    data: Dataset,
    history: History,
    keep: Callable[[Record], None] = lambda record: None,
) -> Record:
    """`keep` gets a record with the weights and the scores before any probe runs."""
    spec, model = recipe.spec, recipe.spec.model
    traffic = engine.traffic(data.test[:MAX_EVALUATED])
    columns: dict[str, Any] = asdict(traffic)
    if history.status != "diverged":
        columns |= evaluate(engine, spec, data, traffic.cut_bits)
    shared = ("readout", "depth", "width", "head", "anonymous", "bridge", "bridge_bits")
    settings = ("steps", "batch_size", "learning_rate", "scored")
    return Record(
        **columns,
        **{name: getattr(model, name) for name in shared},
        task=spec.task.label,
        gluing=spec.task.gluing,
        bridges=spec.task.bridges,
        model=model.name,
        variant=model.variant,
        seed=spec.seed,
        parameters=engine.parameter_count(),
        graphs_seen=history.steps * recipe.batch_size,
        train_seconds=history.train_seconds,
        status=history.status,
        engine=recipe.engine,
        spec=spec,
        recipe={name: getattr(recipe, name) for name in settings},
        versions=versions(recipe.engine),
        curve=history.curve,
        universe=data.universe,
        weights=engine.weights(),
    )


def versions(engine: str) -> dict[str, str]:
    found = {"gnncap": gnncap.__version__, "python": platform.python_version()}
    libraries = ["numpy", "pynauty"] + ["torch", "torch_geometric"] * (engine == "torch")
    found |= {name: str(sys.modules[name].__version__) for name in libraries if name in sys.modules}
    return found | ({"kernels": VARIANTS[-1]} if engine == "native" else {})
