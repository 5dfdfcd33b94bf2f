"""Training, evaluating and loading runs from Python."""

import copy
import inspect
import textwrap
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tqdm import tqdm

from gnncap._support.errors import naming, require
from gnncap._support.settings import typed
from gnncap.api.job import Job, folder_path
from gnncap.spec import KEYWORDS, ModelSpec
from gnncap.tasks.keywords import GivenTask, Location
from gnncap.training.candidate import Candidate
from gnncap.training.conclusion import conclude
from gnncap.training.experiment import make_engine, prepare, train_run
from gnncap.training.folder import Folder
from gnncap.training.loop import History
from gnncap.training.record import Record
from gnncap.training.restoration import HeldCode
from gnncap.training.run import Run
from gnncap.user_code.given import GivenModel, GivenTransform, Model
from gnncap.user_code.packed import UserCode


def showing_settings[Function: Callable[..., Any]](function: Function) -> Function:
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
    task: GivenTask,
    model: Model = ModelSpec.name,
    *,
    out: Location | None = None,
    progress: bool = False,
    **settings: Any,
) -> Run:
    """Train and evaluate one network.

    Args:
        task: A name such as "graph8" or "relay3", the path of a task's file, or a `Relay`.
        model: "gin", "textbook", "module:factory", a factory, or a module, which is trained in
            place.
        out: A folder to store the run in. If it holds this very run, that one is returned or
            resumed.
        progress: Whether to show a progress bar.
        settings: Any of those below.

    Returns:
        The `Run`, with its scores and its weights.

    >>> run = train("graph8", depth=3, width=4)
    >>> run.capacity, run.test_accuracy > 0.95
    (24, True)
    """
    job = Job.of(task, model, **settings)
    recipe, data = prepare(job.spec, job.universe)
    bar = tqdm(total=recipe.steps, unit="step", disable=not progress, delay=1e-9)
    with bar, naming(job.spec.title):

        def report(history: History) -> None:
            for point in history.curve[-1:]:
                shown = {"loss": point["loss"], "validation": point["validation_accuracy"]}
                bar.set_postfix(shown, refresh=False)
            bar.update(history.steps - bar.n)

        folder = None
        if out is not None:
            path, code = folder_path("out", out), UserCode.to_train(job.spec.model, job.objects)
            folder = Folder(path, Candidate(recipe, data.universe, code))
        record, engine = train_run(recipe, data, folder, job.objects, report)
    if engine is None and job.model.is_built:  # it ends as if it had been trained again
        engine = make_engine(recipe, data.universe, job.objects)
        engine.load_weights(record.weights)
    return as_run(record, job, engine)


@showing_settings
def evaluate(task: GivenTask, module: Any, **settings: Any) -> Run:
    """Score a torch module that you trained yourself, and leave it unchanged.

    Args:
        task: As for `train`.
        module: The trained module. It is called with a PyG `Batch`.
        settings: Any of those below. Give `depth` and `width`, from which its capacity follows.

    Returns:
        A `Run` with the status "evaluated".
    """
    from gnncap.models.network import carried_heads
    from gnncap.models.user import clone

    require(GivenModel("", module).is_built, "evaluate takes a trained torch module")
    job = Job.of(task, clone(module), **settings)
    require(
        job.spec.model.head != "halves" or carried_heads(module),
        "the halves head must be trained too, so evaluate the `module` of a run that had it",
    )
    recipe, data = prepare(job.spec, job.universe)
    with naming(job.spec.title):
        engine = make_engine(recipe, data.universe, job.objects)
        return as_run(conclude(engine, recipe, data, History(status="evaluated")), job, engine)


@typed
def load_run(
    path: Location,
    model: Model | None = None,
    allow_changed_model: bool = False,
    transform: Model | None = None,
) -> Run:
    """Open a stored run.

    Args:
        path: The run's folder.
        model: The run's factory or module, if that was given as a Python object.
        allow_changed_model: Let `predict` and `module` go on if your code has changed since
            training.
        transform: The run's transform, if that was given as a Python object.

    Returns:
        The `Run`.
    """
    given = None if model is None else GivenModel.of(model)
    code = HeldCode(given, GivenTransform.of(transform), may_have_changed=allow_changed_model)
    return Run.load(folder_path("path", path), code=code)


def as_run(record: Record, job: Job, engine: Any) -> Run:
    network = None
    if engine is not None and not record.spec.model.built_in:
        from gnncap.models.user import clone

        network = clone(engine.network)
    transform = job.transform
    with suppress(TypeError, RuntimeError):  # a copy, so that the caller may change theirs
        transform = copy.deepcopy(transform)
    code = HeldCode(job.model, transform, just_trained=engine is not None, network=network)
    return Run(**vars(record), code=code)
