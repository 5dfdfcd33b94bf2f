"""A trained network, as users hold it."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

from gnncap._support.errors import InputError, require
from gnncap._support.settings import check
from gnncap.graphs.convert import GraphSource, as_graph_list
from gnncap.models.readouts import READOUTS
from gnncap.spec import TrainingSpec
from gnncap.tasks.dataset import MAX_SEED
from gnncap.training.engines.interface import Engine
from gnncap.training.experiment import make_engine
from gnncap.training.predictions import Predictions, classify
from gnncap.training.provenance import changes_since
from gnncap.training.recipe import Recipe
from gnncap.training.record import Record
from gnncap.training.summary import summary
from gnncap.user_code.given import GivenModel, GivenTransform, Model, Objects
from gnncap.user_code.lookup import IN_MEMORY


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Record):
    """A trained network, as `train`, `evaluate` and `load_run` return it.

    Its attributes are the columns of a run in docs/results.md, the learning `curve`, the `weights`
    and the torch `module`. Print it for a summary.
    """

    given: GivenModel | None = field(default=None, repr=False)
    given_transform: GivenTransform = field(default=GivenTransform(), repr=False)
    network: Any = field(default=None, repr=False)  # a private copy, if a user's model just trained
    just_trained: bool = field(default=False, repr=False)  # so with the code that it holds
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
        """Name the class of your own graphs. The run's transform is applied to them.

        Args:
            graphs: A graph6 or sparse6 file, or networkx or PyG graphs.
            seed: It draws the nodes' ids.
            transform: As for `load_run`.

        Returns:
            `Predictions`, with the `predicted` and the `true` class and the `outcome` of each
            graph.
        """
        if transform is not None:
            given = GivenTransform.of(transform)
            return replace(self, given_transform=given, just_trained=False).predict(graphs, seed)
        self.spec.task.require_glued()
        require(self.status != "diverged", "the run diverged, so it has no usable weights")
        seed = check("seed", seed, int, ge=0, le=MAX_SEED)
        listed, _ = as_graph_list(graphs)
        return classify(self.restored(None), READOUTS[self.readout], self.universe, listed, seed)

    @cached_property
    def module(self) -> Any:
        """A torch module of its own with the trained weights: your model, or the built-in one."""
        engine: Any = self.restored("torch")
        return engine.network.as_module().eval()

    def restored(self, engine_name: Any) -> Engine:
        """An engine with the weights, on the CPU. It shares nothing with a module of the user's."""
        spec = replace(self.spec, training=TrainingSpec(engine=engine_name))
        recipe, objects = Recipe(spec, self.universe.outline), self.objects()

        @cache
        def engine() -> Engine:
            made = make_engine(recipe, self.universe, self.buildable(recipe, objects))
            try:
                made.load_weights(self.weights)
            except (KeyError, ValueError, RuntimeError) as error:
                cause = " ".join(str(error).split())
                raise InputError(f"the stored weights do not fit {self.model}: {cause}") from None
            return made

        if not (self.just_trained or self.allow_changed_model):
            require(
                not (changes := changes_since(self, objects, engine)),
                f"{' or '.join(self.spec.model.user_code)} has changed: the run was trained with "
                f"{' and '.join(changes)}. To use it all the same, pass --allow-changed-model, or "
                "load_run(allow_changed_model=True)",
            )
        return engine()

    def objects(self) -> Objects:
        """The model and the transform that were given, or else those that the run names."""
        model, transform = self.spec.model, self.given_transform
        names = {"name": self.given.name if self.given and not model.built_in else model.name}
        names |= {"transform": transform.name} if transform.name else {}
        require(
            model.transform or not transform.name,
            f"the run was trained with no transform, so {transform.name} does not apply",
        )
        model = replace(model, **names)  # type: ignore[arg-type]
        factory = self.given.factory if self.given and not model.built_in else None
        require(
            factory or not model.name.startswith(f"{IN_MEMORY}:"),
            f"{self.model} was given as a Python object; pass it again, as load_run(path, model)",
        )
        require(
            transform.value or not (model.transform or "").startswith(f"{IN_MEMORY}:"),
            f"{model.transform} was given as a Python object; pass it again, as transform",
        )
        import_seed = 0 if self.format_version > 2 else self.seed
        return Objects(factory, transform.value).found(model, import_seed)

    def buildable(self, recipe: Recipe, objects: Objects) -> Objects:
        """With a whole network in place of the factory, where that would not make the run's."""
        if recipe.engine == "native":
            return objects
        from gnncap.models import format1, network, user

        if self.network is not None:
            return objects._replace(model=user.clone(self.network))
        if self.format_version == 1 and self.bridge_bits is not None:
            make = partial(format1.build, self.spec.model, recipe.task, objects.model)
            return objects._replace(model=network.unshared(make))
        return objects
