"""Training, evaluating and loading runs from Python."""

import inspect
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from gnncap._support.errors import require
from gnncap._support.settings import check, typed
from gnncap.models.code.given import GivenModel, Model
from gnncap.spec import KEYWORDS, ModelSpec, RunSpec
from gnncap.tasks.keywords import Location, task_name
from gnncap.training.experiment import conclude, make_engine, prepare, train_run
from gnncap.training.folder import Folder
from gnncap.training.identity import Identity
from gnncap.training.loop import History
from gnncap.training.record import Record
from gnncap.training.run import Run

Function = TypeVar("Function", bound=Callable[..., Any])


def showing_settings(function: Function) -> Function:
    """Puts the settings in place of `**settings`, for `help` and for completion."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    settings = [each for each in KEYWORDS.values() if each.keyword not in ("task", "model")]
    keyword = inspect.Parameter.KEYWORD_ONLY
    own += [
        inspect.Parameter(it.keyword, keyword, default=it.default, annotation=it.hint)
        for it in settings
    ]
    lines = [
        textwrap.fill(
            f"{it.keyword}: {it.help}", 92, initial_indent="    ", subsequent_indent=8 * " "
        )
        for it in settings
    ]
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Settings:", *lines])
    function.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    return function


@showing_settings
@typed
def train(
    task: Location,
    model: Model = ModelSpec.name,
    *,
    out: Location | None = None,
    progress: bool = False,
    **settings: Any,
) -> Run:
    """Train and evaluate one network.

    `task` is a name such as "graph8" or "tree12", or a file of halves. `model` is "gin",
    "textbook", "module:factory", a factory, or a module, which is trained in place. With `out` the
    run is stored in that folder; if the folder holds this very run, that one is returned.

    >>> run = train("graph8", depth=3, width=4)
    >>> run.capacity, run.test_accuracy > 0.95
    (24, True)
    """
    given = GivenModel.of(model)
    recipe, data = prepare(make_spec(task, given, settings))
    folder = None
    if out is not None:
        code = {"model_object": given.fingerprint(), "first_weights": given.first_weights()}
        folder = Folder(folder_path("out", out), Identity.of(recipe, **code), recipe.spec.model)
    with tqdm(total=recipe.steps, unit="step", disable=not progress, delay=1e-9) as bar:

        def report(history: History) -> None:
            for point in history.curve[-1:]:
                shown = {"loss": point["loss"], "validation": point["validation_accuracy"]}
                bar.set_postfix(shown, refresh=False)
            bar.update(history.steps - bar.n)

        record, engine = train_run(recipe, data, folder, given.factory, report)
    if engine is None and given.is_built:  # it ends as if it had been trained again
        engine = make_engine(recipe, data.universe, given.factory)
        engine.load_weights(record.weights)
    return as_run(record, given, engine)


@showing_settings
def evaluate(task: Location, module: Any, **settings: Any) -> Run:
    """Evaluate a torch module that you trained yourself, and leave it unchanged."""
    from gnncap.models.user import clone

    require(GivenModel("", module).is_built, "evaluate takes a trained torch module")
    given = GivenModel.of(clone(module))
    recipe, data = prepare(make_spec(task, given, settings))
    engine = make_engine(recipe, data.universe, given.factory)
    return as_run(conclude(engine, recipe, data, History(status="evaluated")), given, engine)


@typed
def load_run(path: Location, model: Model | None = None, allow_changed_model: bool = False) -> Run:
    """Open a stored run. `model` is needed only for one that was given as a Python object.

    If your model's code has changed since training, `predict` and `module` refuse to go on,
    unless `allow_changed_model` is true.
    """
    given = None if model is None else GivenModel.of(model)
    return Run.load(folder_path("path", path), given=given, allow_changed_model=allow_changed_model)


def make_spec(task: Location, given: GivenModel, settings: dict[str, Any]) -> RunSpec:
    spec = RunSpec.of(task=task_name(task), model=given.name, **settings)
    if given.is_built:
        require(
            not spec.model.under_bits, "bits need several encoders, so a factory and not a module"
        )
        require(
            {"depth", "width"} <= set(settings),
            "give the module's depth and width, from which its nominal capacity follows",
        )
    return spec


def folder_path(name: str, path: Location) -> Path:
    require(check(name, path, str), f"{name} is empty; it must name a folder")
    return Path(path).expanduser()


def as_run(record: Record, given: GivenModel, engine: Any) -> Run:
    if engine is None or record.spec.model.built_in:
        return Run(**vars(record), given=given)
    from gnncap.models.user import clone

    return Run(**vars(record), given=given, network=clone(engine.network))
