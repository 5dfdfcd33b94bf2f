"""What a network's last linear maps score, and how their winners name a class."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gnncap.models.readouts import READOUTS
from gnncap.spec import ModelSpec
from gnncap.tasks.cut import Cut
from gnncap.tasks.universe import Outline, Samples


class Head(Protocol):
    softmaxes: int
    id_noise: float  # how distinct the ids are at the start; see `initial`
    repeats_mistakes: bool  # whether a streamed run draws confused halves more often
    can_sample: bool  # whether its targets are one output for each softmax, as sampling needs

    def outputs(self, task: Outline) -> int:
        """Of one softmax."""

    def targets(self, samples: Samples, cut: Cut) -> NDArray[np.int32]:
        """What the loss reads: a row for each sample."""

    def classes(self, winners: np.ndarray, cut: Cut) -> np.ndarray:
        """From each softmax's best output, in the last axis."""

    def winners(self, classes: np.ndarray, cut: Cut) -> np.ndarray:
        """The inverse of `classes`, up to the order of the softmaxes."""


class PairsHead:
    """The paper's: one score for each class. Its tasks are learnt fastest by ignoring the ids."""

    softmaxes, id_noise, repeats_mistakes, can_sample = 1, 0.1, False, True

    def outputs(self, task: Outline) -> int:
        return task.classes

    def targets(self, samples: Samples, cut: Cut) -> NDArray[np.int32]:
        return samples.labels.astype(np.int32)[:, None]

    def classes(self, winners: np.ndarray, cut: Cut) -> np.ndarray:
        return winners[..., 0]

    def winners(self, classes: np.ndarray, cut: Cut) -> np.ndarray:
        return classes[..., None]


class HalvesHead:
    """One softmax for each half. It serves large tasks, which go beyond 1-WL and need the ids."""

    softmaxes, id_noise, repeats_mistakes, can_sample = 2, 5.0, True, True

    def outputs(self, task: Outline) -> int:
        return task.halves

    def targets(self, samples: Samples, cut: Cut) -> NDArray[np.int32]:
        return samples.pairs

    def classes(self, winners: np.ndarray, cut: Cut) -> np.ndarray:
        return cut.labels(winners)

    def winners(self, classes: np.ndarray, cut: Cut) -> np.ndarray:
        return cut.pairs(classes)


class NodeHalvesHead(HalvesHead):
    """Each node names two halves, in either order. Its loss is given the label and nothing else,
    so nobody tells a node which half is its own."""

    id_noise, repeats_mistakes, can_sample = PairsHead.id_noise, False, False

    def targets(self, samples: Samples, cut: Cut) -> NDArray[np.int32]:
        return cut.orderings(samples.labels).reshape(len(samples), -1).astype(np.int32)


class BitsHead:
    """A logit for each bit of a relay task's payload. It names no class."""

    softmaxes, id_noise, repeats_mistakes, can_sample = 1, PairsHead.id_noise, False, False

    def outputs(self, task: Outline) -> int:
        return task.classes


def head_of(model: ModelSpec) -> Head:
    halves = NodeHalvesHead if READOUTS[model.readout].per_node else HalvesHead
    heads: dict[str, Any] = {"pairs": PairsHead, "halves": halves, "bits": BitsHead}
    return heads[model.head]()
