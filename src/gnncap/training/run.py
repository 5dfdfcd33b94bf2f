"""A trained network, as users hold it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gnncap._support.errors import InputError, require
from gnncap._support.settings import check
from gnncap.graphs.convert import GraphSource, as_graph_list
from gnncap.models.code.fingerprint import fingerprint
from gnncap.models.code.given import GivenModel, GivenTransform, Model, Objects
from gnncap.models.code.lookup import IN_MEMORY
from gnncap.models.code.transform import load_transform
from gnncap.models.readouts import READOUTS
from gnncap.spec import TrainingSpec
from gnncap.tasks.dataset import MAX_SEED
from gnncap.training.engines.interface import Engine
from gnncap.training.experiment import make_engine
from gnncap.training.predictions import Predictions, classify
from gnncap.training.recipe import Recipe
from gnncap.training.record import Record
from gnncap.training.summary import summary


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Record):
    """A trained network. The columns of runs.csv are attributes, as are `curve` and `weights`."""

    given: GivenModel | None = field(default=None, repr=False)
    given_transform: GivenTransform = field(default=GivenTransform(), repr=False)
    network: Any = field(default=None, repr=False)  # a private copy, if a user's model just trained
    allow_changed_model: bool = field(default=False, repr=False)

    def __repr__(self) -> str:
        accuracy = (
            self.status if self.test_accuracy is None else f"accuracy {self.test_accuracy:.1%}"
        )
        return (
            f"<Run {self.model} on {self.task}, depth {self.depth}, width {self.width}: {accuracy}>"
        )

    def __str__(self) -> str:
        return summary(self)

    def predict(
        self, graphs: GraphSource, seed: int = 0, transform: Model | None = None
    ) -> Predictions:
        """Classify a graph6 or sparse6 file, or networkx or PyG graphs; `seed` draws their ids.

        The run's own transform is applied. `transform` is as for `load_run`.
        """
        if transform is not None:
            return replace(self, given_transform=GivenTransform.of(transform)).predict(graphs, seed)
        require(self.status != "diverged", "the run diverged, so it has no usable weights")
        seed = check("seed", seed, int, ge=0, le=MAX_SEED)
        listed, _ = as_graph_list(graphs)
        return classify(self.restored(None), READOUTS[self.readout], self.universe, listed, seed)

    @cached_property
    def module(self) -> Any:
        """A torch module of its own with the trained weights: your model, or the built-in one."""
        engine: Any = self.restored("torch")
        return getattr(engine.network.body, "module", engine.network).eval()

    def restored(self, engine_name: Any) -> Engine:
        """An engine with the weights, on the CPU. It shares nothing with a module of the user's."""
        spec = replace(self.spec, training=TrainingSpec(engine=engine_name))
        recipe = Recipe(spec, self.universe.outline)
        engine = make_engine(
            recipe, self.universe, Objects(self.source(recipe), self.same_transform())
        )
        try:
            engine.load_weights(self.weights)
        except (KeyError, ValueError, RuntimeError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"the stored weights do not fit {self.model}: {cause}") from None
        return engine

    def source(self, recipe: Recipe) -> Any:
        """What the torch engine builds on."""
        if recipe.engine == "native":
            return None
        from gnncap.models import format1, user
        from gnncap.models.network import copying

        if self.network is not None:
            return user.clone(self.network)
        factory = None
        if self.spec.model.user_code:
            self.require_same_model()
        if not self.spec.model.built_in:
            factory = copying(self.spec.model, self.given.factory if self.given else None)
        if self.format_version == 1 and self.bridge_bits is not None:
            return format1.build(self.spec.model, recipe.task, factory)
        return factory

    def same_transform(self) -> Any:
        """The one that was given, once it is sure to be the run's."""
        name, given = self.spec.model.transform, self.given_transform
        in_memory = name is not None and name.startswith(f"{IN_MEMORY}:")
        if given.name is None or (given.name == name and not in_memory):
            require(
                not in_memory, f"{name} was given as a Python object; pass it again, as transform"
            )
            return None
        function = given.value or load_transform(given.name)
        require(name, f"the run was trained with no transform, so {given.name} does not apply")
        if self.identity and not self.allow_changed_model:
            trained = self.identity.transform_object or fingerprint(load_transform(name or ""))
            require(
                (given.fingerprint or fingerprint(function)) == trained,
                changed(given.name, f"another transform, {name}"),
            )
        return function

    def require_same_model(self) -> None:
        require(
            (self.given and self.given.factory) or not self.model.startswith(f"{IN_MEMORY}:"),
            f"{self.model} was given as a Python object; pass it again, as load_run(path, model)",
        )
        if self.identity is None or self.allow_changed_model:  # format 1 kept no identity
            return
        named = self.given is None or self.identity.model_object is None
        code = None if named or not self.given else self.given.fingerprint()
        changes = self.identity.model_changes(self.spec.model, code)
        require(not changes, changed(" or ".join(self.spec.model.user_code), " and ".join(changes)))


def changed(code: str, trained_with: str) -> str:
    return (
        f"{code} has changed: the run was trained with {trained_with}. To use it all the same, "
        "pass --allow-changed-model, or load_run(allow_changed_model=True)"
    )
