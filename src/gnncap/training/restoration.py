"""From a run's record, and the user's code, back to an engine with its weights."""

from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from gnncap._support.errors import InputError, require
from gnncap.spec import TrainingSpec
from gnncap.training.engines.interface import Engine
from gnncap.training.experiment import make_engine
from gnncap.training.provenance import changes_since
from gnncap.training.recipe import Recipe
from gnncap.training.record import Record
from gnncap.user_code.given import GivenModel, GivenTransform, Objects
from gnncap.user_code.lookup import IN_MEMORY


@dataclass(frozen=True)
class HeldCode:
    """What a run holds of the user's code, beyond the names in its spec."""

    model: GivenModel | None = None
    transform: GivenTransform = field(default_factory=GivenTransform)
    may_have_changed: bool = False  # the user has allowed that
    just_trained: bool = False  # so with this very code
    network: Any = None  # a private copy, if a user's model just trained


def restored_engine(run: Record, code: HeldCode, engine_name: Any) -> Engine:
    """An engine with the weights, on the CPU. It shares nothing with a module of the user's."""
    spec = replace(run.spec, training=TrainingSpec(engine=engine_name))
    recipe, objects = Recipe(spec, run.universe.outline), objects_of(run, code)

    @cache
    def engine() -> Engine:
        made = make_engine(recipe, run.universe, buildable(run, code, recipe, objects))
        try:
            made.load_weights(run.weights)
        except (KeyError, ValueError, RuntimeError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"the stored weights do not fit {run.model}: {cause}") from None
        return made

    if not (code.just_trained or code.may_have_changed):
        require(
            not (changes := changes_since(run, objects, engine)),
            f"{' or '.join(run.spec.model.user_code)} has changed: the run was trained with "
            f"{' and '.join(changes)}. To use it all the same, pass --allow-changed-model, or "
            "load_run(allow_changed_model=True)",
        )
    return engine()


def objects_of(run: Record, code: HeldCode) -> Objects:
    """The model and the transform that were given, or else those that the run names."""
    model, transform = run.spec.model, code.transform
    names = {"name": code.model.name if code.model and not model.built_in else model.name}
    names |= {"transform": transform.name} if transform.name else {}
    require(
        model.transform or not transform.name,
        f"the run was trained with no transform, so {transform.name} does not apply",
    )
    model = replace(model, **names)  # type: ignore[arg-type]
    factory = code.model.factory if code.model and not model.built_in else None
    require(
        factory or not model.name.startswith(f"{IN_MEMORY}:"),
        f"{run.model} was given as a Python object; pass it again, as load_run(path, model)",
    )
    require(
        transform.value or not (model.transform or "").startswith(f"{IN_MEMORY}:"),
        f"{model.transform} was given as a Python object; pass it again, as transform",
    )
    import_seed = 0 if run.format_version > 2 else run.seed
    return Objects(factory, transform.value).found(model, import_seed)


def buildable(run: Record, code: HeldCode, recipe: Recipe, objects: Objects) -> Objects:
    """With a whole network in place of the factory, where that would not make the run's."""
    if recipe.engine == "native":
        return objects
    from gnncap.models import format1, network, user

    if code.network is not None:
        return objects._replace(model=user.clone(code.network))
    if run.format_version == 1 and run.bridge_bits is not None:
        make = partial(format1.build, run.spec.model, recipe.task, objects.model)
        return objects._replace(model=network.unshared(make))
    return objects
