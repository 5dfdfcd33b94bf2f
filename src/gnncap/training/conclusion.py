"""From a trained engine to its record."""

import platform
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import gnncap
from gnncap._support.errors import require
from gnncap.tasks.dataset import MAX_EVALUATED, Dataset
from gnncap.traffic.account import Traffic
from gnncap.training.convergence import still_improving
from gnncap.training.engines.interface import Engine
from gnncap.training.engines.native.engine import VARIANTS
from gnncap.training.judges import JUDGES
from gnncap.training.loop import History
from gnncap.training.recipe import Recipe
from gnncap.training.record import Record
from gnncap.user_code.attempts import Failure, attempt


def conclude(
    engine: Engine,
    recipe: Recipe,
    data: Dataset,
    history: History,
    keep: Callable[[Record], None] = lambda record: None,
) -> Record:
    """`keep` gets a record with the weights and the scores before any probe of users' code runs."""
    model, test = recipe.spec.model, data.test[:MAX_EVALUATED]
    judge = JUDGES[recipe.spec.task.kind](recipe.spec, data)
    nominal = judge.nominal()
    scores = {} if history.status == "diverged" else judge.scores(engine)
    scored = scored_record(engine, recipe, data, history, asdict(nominal) | scores)
    with_ceilings = judge.ceilings(engine)

    def having(traffic: Traffic) -> Record:
        return with_ceilings(replace(scored, **asdict(traffic)))

    if not model.user_code:
        record = having(engine.traffic(test))
        passed = judge.excess(record)
        require(not passed, f"the model leaks across the cut: {passed}")
        return record

    keep(having(nominal.unchecked("the run ended before its probe did")))
    traffic = attempt(lambda: engine.traffic(test))
    if isinstance(traffic, Failure):
        return having(nominal.unchecked(f"measuring the cut failed with {traffic.cause}"))
    record = having(traffic)
    if passed := judge.excess(record):
        code = ["the model"] * (not model.built_in) + ["the transform"] * bool(model.transform)
        return having(traffic.leaking(f"{' or '.join(code)} ({passed})"))
    return record


def scored_record(
    engine: Engine, recipe: Recipe, data: Dataset, history: History, columns: dict[str, Any]
) -> Record:
    spec, model = recipe.spec, recipe.spec.model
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
        still_improving=still_improving(history, recipe),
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
