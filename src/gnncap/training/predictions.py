"""A trained network's class for users' graphs, beside nauty's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap.graphs.graph_list import NOT_SIMPLE, GraphList
from gnncap.graphs.pairs import pair_counts
from gnncap.models.readouts import NO_ANSWER, Readout
from gnncap.tasks.cut import INSIDE
from gnncap.tasks.universe import Universe
from gnncap.training.engines.interface import Engine

RIGHT, WRONG, UNDECIDED, OUTSIDE = "right", "wrong", "undecided", "outside: "


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each graph. A class is -1 where there is none: `outcome` says why."""

    predicted: NDArray[np.int64]
    true: NDArray[np.int64]
    outcome: list[str]
    positions: NDArray[np.int64]  # each graph's line, if read from a file

    def same(self, first: int, second: int) -> bool | None:
        """Returns whether the graphs at the indices `first` and `second` got the same class.

        That is the paper's isomorphism test. It is None if the network named no class for one.
        """
        classes = self.predicted[[first, second]]
        return None if NO_ANSWER in classes else bool(classes[0] == classes[1])

    def summary(self) -> dict[str, Any]:
        """Returns the counts of graphs, and of the pairs on which the isomorphism test errs."""
        named = self.predicted != NO_ANSWER
        both = (np.unique(it[named], return_inverse=True)[1] for it in (self.predicted, self.true))
        alike, isomorphic, agreed = pair_counts(*both)
        return {
            "graphs": len(self.true),
            "inside": int((self.true != NO_ANSWER).sum()),
            "right": self.outcome.count(RIGHT),
            "wrongly_merged_pairs": alike - agreed,
            "wrongly_split_pairs": isomorphic - agreed,
        }


def classify(
    engine: Engine, readout: Readout, universe: Universe, graphs: GraphList, seed: int
) -> Predictions:
    outcome = np.full(len(graphs), f"{OUTSIDE}wrong size", object)
    sized = np.flatnonzero(graphs.sizes == universe.nodes)
    pairs, reasons = universe.cut.take_apart(graphs.rows(universe.nodes))
    reasons = np.where(graphs.are_simple()[sized], reasons, NOT_SIMPLE)
    outcome[sized], known = OUTSIDE + reasons, reasons == INSIDE

    predicted, true = np.full((2, len(graphs)), NO_ANSWER, np.int64)
    if len(inside := sized[known]):
        # The network sees each graph's own structure with random sides and ids, as in training.
        # Canonical ids would let nauty do its work.
        rng = np.random.default_rng(seed)
        sides = rng.permuted(pairs[known], axis=1)
        samples = universe.labelled(sides, universe.draw_ids(len(sides), rng))
        predicted[inside], true[inside] = readout.decide(engine.predict(samples)), samples.labels
        cases = [predicted[inside] == samples.labels, predicted[inside] == NO_ANSWER]
        outcome[inside] = np.select(cases, [RIGHT, UNDECIDED], WRONG)
    return Predictions(predicted, true, outcome.tolist(), graphs.positions)
