"""The training recipe: the constants and defaults that both engines share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import require
from gnncap.graphs.gluing import pair_class
from gnncap.spec import RunSpec
from gnncap.tasks.universe import Samples
from gnncap.theory.counts import class_count

BETAS = (0.9, 0.99)
ADAM_EPSILON = 1e-8
CLIP_NORM = 1.0
WARM_UP, DECAY = 0.03, 0.7  # shares of the steps
FROZEN = 0.4  # the last share of the steps, in which batch norm keeps its statistics
SAMPLED_CLASSES = 2048  # or 8 for each graph of a large batch
HEAD_BOOST = 6.0  # a sampled head's Adagrad rate, over Adam's
TWO_PARTY_WIDTH = 32
MAX_OUTPUTS = 2_000_000
MAX_BYTES = 16 * 2**30
STEPS = {2_000: 10_000, 10_000: 20_000, np.inf: 25_000}  # by the most classes that they serve


@dataclass(frozen=True)
class Recipe:
    """A spec with its defaults filled in, for a task of `halves` halves of `half_nodes` nodes."""

    spec: RunSpec
    halves: int
    half_nodes: int

    def __post_init__(self) -> None:
        name, head = self.spec.task.name, self.spec.model.head
        require(
            self.softmaxes * self.outputs <= MAX_OUTPUTS,
            f"{name} needs {self.softmaxes * self.outputs:,} outputs with the {head} head; "
            f"the limit is {MAX_OUTPUTS:,}"
            + (", so try the halves head" if head == "pairs" else ""),
        )
        require(
            self.step_bytes <= MAX_BYTES,
            f"one step on {name} needs about {self.step_bytes >> 30} GiB; the limit is "
            f"{MAX_BYTES >> 30} GiB, so lower the batch size, depth or width",
        )

    @property
    def two_party(self) -> bool:
        return self.spec.model.bridge_bits is not None

    @property
    def steps(self) -> int:
        classes = class_count(self.halves)
        default = next(steps for most, steps in STEPS.items() if classes <= most)
        return self.spec.training.steps or (1_500 if self.two_party else default)

    @property
    def batch_size(self) -> int:
        return self.spec.training.batch_size or (64 if self.two_party else 128)

    @property
    def learning_rate(self) -> float:
        default = {"gin": 0.02, "textbook": 0.001}.get(self.spec.model.name, 0.01)
        return self.spec.training.learning_rate or (0.01 if self.two_party else default)

    @property
    def softmaxes(self) -> int:
        """The paper's head names the class; the halves head names each half."""
        return 1 if self.spec.model.head == "pairs" else 2

    @property
    def outputs(self) -> int:
        """The classes of one softmax."""
        return class_count(self.halves) if self.softmaxes == 1 else self.halves

    @property
    def rows(self) -> int:
        """The rows of scores for one graph."""
        return 1 if self.spec.model.readout == "sum" else 2 * self.half_nodes

    @cached_property
    def scored(self) -> int:
        """The classes that a training step scores: all, or the batch's labels and some others."""
        may_sample = self.spec.model.name == "gin" and self.softmaxes == 1
        sample = max(SAMPLED_CLASSES, 8 * self.batch_size)
        full = self.spec.training.full_softmax or not may_sample
        return self.outputs if full else min(sample, self.outputs)

    @property
    def sampled(self) -> bool:
        return self.scored < self.outputs

    @property
    def step_bytes(self) -> int:
        """Roughly what the activations, the scores and the head with its moments take."""
        model, nodes = self.spec.model, 2 * self.half_nodes
        for_each_graph = 3 * nodes * sum(model.architecture().widths)
        if self.spec.engine == "torch":
            scores = self.scored * self.softmaxes * self.rows
            for_each_graph = 4 * (for_each_graph + scores)
        head = 4 * self.softmaxes * self.outputs * (model.width + 1)
        return 4 * (self.batch_size * for_each_graph + head)

    def rates(self, start: int, stop: int) -> NDArray[np.float32]:
        """A linear warm-up, a plateau, and a linear decay towards zero."""
        step = np.arange(start, stop)
        rising = (step + 1) / max(1, WARM_UP * self.steps)
        falling = (self.steps - step) / (DECAY * self.steps)
        return (self.learning_rate * np.minimum(rising, falling).clip(max=1)).astype(np.float32)

    def frozen_norms(self, step: int) -> bool:
        """A batch's own statistics are noise that blurs close classes, so the end does without."""
        return step >= (1 - FROZEN) * self.steps and self.spec.model.name != "textbook"

    def targets(self, samples: Samples) -> NDArray[np.int32]:
        """[samples, softmaxes]"""
        return samples.labels.astype(np.int32)[:, None] if self.softmaxes == 1 else samples.pairs

    def classes_of(self, winners: np.ndarray) -> np.ndarray:
        """From each softmax's best output, in the last axis, to the whole class."""
        return winners[..., 0] if self.softmaxes == 1 else pair_class(winners)
