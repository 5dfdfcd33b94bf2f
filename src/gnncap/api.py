"""Training, evaluating and loading runs from Python."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from tqdm import tqdm

from gnncap._support.errors import InputError, require, require_range
from gnncap.graphs.convert import GraphSource, as_graph_list
from gnncap.spec import ModelSpec, RunSpec, TrainingSpec
from gnncap.tasks.dataset import MAX_SEED, Dataset, Sampling
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.training.engines.interface import Engine
from gnncap.training.experiment import conclude, make_engine, train_run
from gnncap.training.loop import History
from gnncap.training.predictions import Predictions, classify
from gnncap.training.recipe import TWO_PARTY_WIDTH, Recipe
from gnncap.training.record import RECORD, Record
from gnncap.training.sources import run_digest

Location = str | PathLike[str]
Model = str | Callable[..., Any]  # a name, a factory or a torch module
IN_MEMORY = "python"  # stands for the module of a model that cannot be imported by name


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Record):
    """A trained network. The columns of runs.csv are attributes, as are `curve` and `weights`."""

    factory: Any = field(default=None, repr=False)

    def predict(self, graphs: GraphSource, seed: int = 0) -> Predictions:
        """Classify a graph6 or sparse6 file, or networkx or PyG graphs; `seed` draws their ids."""
        require(self.status != "diverged", "the run diverged, so it has no usable weights")
        require_range("seed", seed, 0, MAX_SEED)
        listed, _ = as_graph_list(graphs)
        return classify(self.restored(None), self.readout, self.universe, listed, seed)

    @cached_property
    def module(self) -> Any:
        """The torch module with the trained weights: your own, or the built-in network."""
        engine: Any = self.restored("torch")
        return getattr(engine.network.body, "module", engine.network)

    def restored(self, engine_name: str | None) -> Engine:
        require(
            self.factory or not self.model.startswith(f"{IN_MEMORY}:"),
            f"{self.model} was given as a Python object; pass it again, as load_run(path, model)",
        )
        spec = replace(self.spec, training=TrainingSpec(engine=engine_name))
        halves = self.universe.halves
        engine = make_engine(Recipe(spec, *halves.shape), halves, self.factory)
        try:
            engine.load_weights(self.weights)
        except (KeyError, ValueError, RuntimeError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"the stored weights do not fit {self.model}: {cause}") from None
        return engine


def train(
    task: Location,
    model: Model = "gin",
    *,
    out: Location | None = None,
    progress: bool = False,
    **settings: Any,
) -> Run:
    """Train and evaluate one network, and store the run in the folder `out` if one is given.

    `model` is "gin", "textbook", "module:factory", a factory, or a module, which is trained in
    place. docs/python.md lists the settings.

    >>> run = train("graph8", depth=3, width=4)
    >>> run.capacity, run.test_accuracy > 0.95
    (24, True)
    """
    spec, factory = make_spec(task, model, settings)
    folder = None if out is None else claim(Path(out), spec)
    recipe, data = prepare(spec)
    # Without its source, nothing shows that a checkpoint comes from the same model.
    code = run_digest(spec) if folder and not spec.model.name.startswith(f"{IN_MEMORY}:") else None
    with tqdm(total=recipe.steps, unit="step", disable=not progress, delay=1e-9) as bar:

        def report(history: History) -> None:
            for point in history.curve[-1:]:
                shown = {"loss": point["loss"], "validation": point["validation_accuracy"]}
                bar.set_postfix(shown, refresh=False)
            bar.update(history.steps - bar.n)

        return Run(**vars(train_run(spec, data, folder, code, factory, report)), factory=factory)


def evaluate(task: Location, module: Any, **settings: Any) -> Run:
    """Evaluate a torch module that you trained yourself, and leave it unchanged."""
    require(hasattr(module, "state_dict"), "evaluate takes a trained torch module")
    spec, factory = make_spec(task, module, settings)
    recipe, data = prepare(spec)
    engine = make_engine(recipe, data.universe.halves, factory)
    return Run(**vars(conclude(engine, recipe, data, History(status="evaluated"))), factory=factory)


def load_run(path: Location, model: Model | None = None) -> Run:
    """Open a stored run. `model` is needed only for one that cannot be imported by name."""
    return Run.load(Path(path), factory=None if model is None else name_model(model)[1])


def prepare(spec: RunSpec) -> tuple[Recipe, Dataset]:
    spec.task.require_enumerable()
    if spec.task.family:  # refuse a run past the limits before enumerating for it
        Recipe(spec, *spec.task.size())
    universe = Universe.of(spec.task)
    return Recipe(spec, *universe.halves.shape), Dataset.draw(universe, spec.sampling)


def claim(folder: Path, spec: RunSpec) -> Path:
    """Make sure, before training, that the folder can take the run and that none is lost."""
    if (folder / RECORD).exists():
        require(
            Record.load(folder).spec == spec,
            f"{folder} holds a run with other settings; choose another folder, or remove it",
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    return folder


def name_model(model: Model) -> tuple[str, Any]:
    """The name that a run records, and the factory if the name alone may not find it."""
    if isinstance(model, str):
        return model, None
    require(callable(model), f"model must be a name, a factory or a torch module, got {model!r}")
    is_module = hasattr(model, "state_dict") and not isinstance(model, type)
    name = getattr(model, "__name__", type(model).__name__)
    return f"{IN_MEMORY}:" + re.sub(r"\W", "", name), (lambda **_: model) if is_module else model


def make_spec(task: Location, model: Model, settings: dict[str, Any]) -> tuple[RunSpec, Any]:
    def take(kind: type, prefix: str = "") -> dict[str, Any]:
        names = [item.name for item in fields(kind) if item.name != "name"]
        keys = {prefix + name if name == "seed" else name: name for name in names}
        return {name: settings.pop(key) for key, name in keys.items() if key in settings}

    name, factory = name_model(model)
    two_party = settings.get("bridge_bits") is not None
    if factory not in (None, model):  # a module that is already built
        require(
            not two_party, "bridge_bits builds two encoders, so it needs a factory, not a module"
        )
        require(
            {"depth", "width"} <= set(settings),
            "give the module's depth and width, from which its nominal capacity follows",
        )
    if two_party:
        settings = {"width": TWO_PARTY_WIDTH, "readout": "consensus", **settings}
    spec = RunSpec(
        Task(fspath(task), **take(Task)),
        ModelSpec(name, **take(ModelSpec)),
        TrainingSpec(**take(TrainingSpec)),
        Sampling(**take(Sampling, "data_")),
        settings.pop("seed", 0),
    )
    require(not settings, f"unknown setting: {', '.join(settings)}")
    return spec, factory
