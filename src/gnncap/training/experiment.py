"""From a spec and its data to a record: choose the engine, fit, evaluate, store."""

from collections.abc import Callable
from dataclasses import replace

from gnncap.models.code.files import tracing, tracing_further
from gnncap.models.code.given import Objects
from gnncap.spec import RunSpec
from gnncap.tasks.dataset import Dataset
from gnncap.tasks.universe import Outline, Universe
from gnncap.training.conclusion import conclude
from gnncap.training.engines.interface import Engine
from gnncap.training.engines.native.engine import NativeEngine
from gnncap.training.folder import Folder, log
from gnncap.training.loop import History, fit
from gnncap.training.recipe import Recipe
from gnncap.training.record import Record

Report = Callable[[History], None]


def prepare(spec: RunSpec) -> tuple[Recipe, Dataset]:
    spec.task.require_enumerable()
    if spec.task.family and spec.task.bridges == 1:
        Recipe(spec, Outline.of(spec.task))  # refuses a run past the limits before any enumeration
    universe = Universe.of(spec.task)
    return Recipe(spec, universe.outline), Dataset.draw(universe, spec.sampling)


def make_engine(recipe: Recipe, universe: Universe, objects: Objects = Objects()) -> Engine:
    if recipe.engine == "native":
        return NativeEngine(recipe, universe)
    from gnncap.training.engines.torch.engine import TorchEngine  # seconds to import

    return TorchEngine(recipe, universe, objects)


def train_run(
    recipe: Recipe,
    data: Dataset,
    folder: Folder | None = None,
    objects: Objects = Objects(),
    report: Report = lambda history: None,
) -> tuple[Record, Engine | None]:
    """The record, and the engine that trained it: none if the folder held this run already."""
    if folder is None:
        engine = make_engine(recipe, data.universe, objects)
        return conclude(engine, recipe, data, fit(engine, recipe, data, None, report)), engine
    with folder.claimed():
        if folder.is_finished():
            log.info("%s holds this very run, so it is not trained again", folder.path)
            return Record.load(folder.path), None
        with tracing(recipe.spec.model) as files:
            engine = make_engine(recipe, data.universe, objects)
        folder = replace(folder, identity=replace(folder.identity, model_files=files))
        # A module that trains in place has other first weights after an interruption.
        checkpoint = None if folder.identity.first_weights else folder
        size = stored_size(engine, recipe, data.universe)
        with folder.room_for(size), tracing_further(recipe.spec.model, files):
            record = conclude(engine, recipe, data, fit(engine, recipe, data, checkpoint, report))
        record = replace(record, identity=folder.identity)
        folder.store(record)
        return record, engine


def stored_size(engine: Engine, recipe: Recipe, universe: Universe) -> int:
    """More than the run's files will take."""
    arrays = [*engine.weights().values(), *universe.stored()[1].values()]
    curve = 100 * recipe.steps * max(recipe.batch_size, 128) // 200_000
    return sum(array.nbytes + 512 for array in arrays) + curve + 2**15
