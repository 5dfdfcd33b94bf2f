"""From a spec and its data to a record: choose the engine, fit, evaluate, store."""

from collections.abc import Callable
from dataclasses import replace

from gnncap.spec import RunSpec
from gnncap.tasks.dataset import Dataset
from gnncap.tasks.kinds import AnyUniverse, universe_for
from gnncap.tasks.universe import Outline
from gnncap.training.conclusion import conclude
from gnncap.training.engines.interface import Engine
from gnncap.training.engines.native.engine import NativeEngine
from gnncap.training.folder import Folder, log
from gnncap.training.loop import History, fit
from gnncap.training.recipe import Recipe
from gnncap.training.record import Record
from gnncap.user_code.given import Objects

Report = Callable[[History], None]


def universe_of(spec: RunSpec) -> AnyUniverse:
    spec.task.require_enumerable()
    if spec.task.family and spec.task.bridges == 1:
        Recipe(spec, Outline.of(spec.task))  # refuses a run past the limits before any enumeration
    return universe_for(spec.task)


def prepare(spec: RunSpec, universe: AnyUniverse = None) -> tuple[Recipe, Dataset]:
    """`universe` is needed where the task's name does not lead to it."""
    universe = universe or universe_of(spec)
    return Recipe(spec, universe.outline), Dataset.draw(universe, spec.sampling)


def make_engine(recipe: Recipe, universe: AnyUniverse, objects: Objects = Objects()) -> Engine:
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
        return train_into(folder, recipe, data, objects, report)


def train_into(
    folder: Folder, recipe: Recipe, data: Dataset, objects: Objects, report: Report
) -> tuple[Record, Engine]:
    """Each result is on the disk before anything runs that might fail."""
    # A module that trains in place has other first weights after an interruption.
    resumable = folder.candidate.can_be_recognised and not objects.in_place
    engine = make_engine(recipe, data.universe, objects)
    with folder.room_for(stored_size(engine, recipe, data.universe)):
        history = fit(engine, recipe, data, folder if resumable else None, report)
    if resumable and recipe.spec.model.user_code:
        folder.save(engine, history)
    identity = folder.candidate.trained(engine.weights())

    def keep(unprobed: Record) -> None:
        folder.store(replace(unprobed, identity=identity))

    record = replace(conclude(engine, recipe, data, history, keep), identity=identity)
    if recipe.spec.model.user_code:
        record.save_beside_weights(folder.path)
    else:
        folder.store(record)
    return record, engine


def stored_size(engine: Engine, recipe: Recipe, universe: AnyUniverse) -> int:
    """More than the run's files will take."""
    arrays = [*engine.weights().values(), *universe.stored()[1].values()]
    curve = 100 * recipe.steps * max(recipe.batch_size, 128) // 200_000
    return sum(array.nbytes + 512 for array in arrays) + curve + 2**15
