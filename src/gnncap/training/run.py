"""A trained network, as users hold it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gnncap._support.errors import require
from gnncap._support.settings import check
from gnncap.graphs.convert import GraphSource, as_graph_list
from gnncap.models.readouts import READOUTS
from gnncap.tasks.dataset import MAX_SEED
from gnncap.training.engines.interface import Engine
from gnncap.training.predictions import Predictions, classify
from gnncap.training.record import Record
from gnncap.training.restoration import HeldCode, restored_engine
from gnncap.training.summary import summary
from gnncap.user_code.given import GivenTransform, Model


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Record):
    """A trained network, as `train`, `evaluate` and `load_run` return it.

    Its attributes are the columns of a run in docs/results.md, the learning `curve`, the `weights`
    and the torch `module`. Print it for a summary.
    """

    code: HeldCode = field(default_factory=HeldCode, repr=False)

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
        self,
        graphs: GraphSource,
        seed: int = 0,
        transform: Model | None = None,
        undirected: bool = False,
    ) -> Predictions:
        """Name the class of your own graphs. The run's transform is applied to them.

        Args:
            graphs: A file, or networkx or PyG graphs, as for `audit`.
            seed: It draws the nodes' ids.
            transform: As for `load_run`.
            undirected: Give each arc that has no reverse one.

        Returns:
            `Predictions`, with the `predicted` and the `true` class and the `outcome` of each
            graph.
        """
        if transform is not None:
            code = replace(self.code, transform=GivenTransform.of(transform), just_trained=False)
            return replace(self, code=code).predict(graphs, seed, undirected=undirected)
        self.spec.task.require_glued()
        require(self.status != "diverged", "the run diverged, so it has no usable weights")
        seed = check("seed", seed, int, ge=0, le=MAX_SEED)
        listed, _ = as_graph_list(graphs, undirected=check("undirected", undirected, bool))
        return classify(self.restored(None), READOUTS[self.readout], self.universe, listed, seed)

    @cached_property
    def module(self) -> Any:
        """A torch module of its own with the trained weights: your model, or the built-in one."""
        engine: Any = self.restored("torch")
        return engine.network.as_module().eval()

    def restored(self, engine_name: Any) -> Engine:
        return restored_engine(self, self.code, engine_name)
