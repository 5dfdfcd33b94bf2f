"""A trained network, as users hold it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gnncap._support.errors import InputError, require
from gnncap._support.settings import check
from gnncap.graphs.convert import GraphSource, as_graph_list
from gnncap.models.code.given import GivenModel
from gnncap.models.code.lookup import IN_MEMORY
from gnncap.models.readouts import READOUTS
from gnncap.spec import TrainingSpec
from gnncap.tasks.dataset import MAX_SEED
from gnncap.training.engines.interface import Engine
from gnncap.training.experiment import make_engine
from gnncap.training.predictions import Predictions, classify
from gnncap.training.recipe import Recipe
from gnncap.training.record import Record


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Record):
    """A trained network. The columns of runs.csv are attributes, as are `curve` and `weights`."""

    given: GivenModel | None = field(default=None, repr=False)
    network: Any = field(default=None, repr=False)  # a private copy, if a user's model just trained
    allow_changed_model: bool = field(default=False, repr=False)

    def predict(self, graphs: GraphSource, seed: int = 0) -> Predictions:
        """Classify a graph6 or sparse6 file, or networkx or PyG graphs; `seed` draws their ids."""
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
        engine = make_engine(recipe, self.universe, self.source(recipe))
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
        if not self.spec.model.built_in:
            self.require_same_model()
            factory = copying(self.spec.model, self.given.factory if self.given else None)
        if self.format_version == 1 and self.bridge_bits is not None:
            return format1.build(self.spec.model, recipe.task, factory)
        return factory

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
        require(
            not changes,
            f"{self.model} has changed: the run was trained with {' and '.join(changes)}. To use "
            "it all the same, pass --allow-changed-model, or load_run(allow_changed_model=True)",
        )
