"""The training recipe: the constants and defaults that both engines share."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import require
from gnncap.models.heads import Head, head_of
from gnncap.models.presets import Preset, preset_of
from gnncap.models.readouts import READOUTS, RECEIVERS, Readout
from gnncap.spec import RunSpec
from gnncap.tasks.universe import Outline
from gnncap.traffic.schedule import capacity_of, exchanges
from gnncap.training.engine_choice import engine_for

BETAS = (0.9, 0.99)
ADAM_EPSILON = 1e-8
CLIP_NORM = 1.0
WARM_UP, DECAY = 0.03, 0.7  # shares of the steps
SAMPLED_CLASSES = {10_000: 1024, np.inf: 2048}  # by the most classes that they serve
HEAD_BOOST = 6.0  # a sampled head's Adagrad rate for each weight, over Adam's
DIVERGED_LOSS = 3.0  # times (1 + the loss of a uniform guess)
TOLERATED_JUMP = 1.0  # nats
BRIEF = 0.1  # of the default steps
MAX_OUTPUTS = 2_000_000
MAX_BYTES = 16 * 2**30


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    validations: int  # the fewest in a run
    thrift: int = 1  # validation and batch norm's statistics read so many times fewer graphs


# By the most classes that they serve.
ORDINARY = {
    2_000: Schedule(10_000, 128, 20),
    10_000: Schedule(20_000, 128, 20),
    np.inf: Schedule(25_000, 128, 20),
}
UNDER_BITS = {
    300: Schedule(600, 64, 5),
    2_000: Schedule(1_200, 64, 5),
    np.inf: Schedule(1_500, 128, 5),
}
FOR_AGREEMENT = Schedule(2_000, 128, 5)
FOR_BITS = Schedule(600, 32, 5, thrift=4)
WITH_SYMBOLS = {"glued": Schedule(3_000, 64, 5), "relay": replace(FOR_BITS, steps=2_000)}


def serving[Value](by_most_classes: dict[float, Value], classes: int) -> Value:
    return next(value for most, value in by_most_classes.items() if classes <= most)


@dataclass(frozen=True)
class Recipe:
    """A spec with its defaults filled in, for one task."""

    spec: RunSpec
    task: Outline

    def __post_init__(self) -> None:
        name, head = self.spec.task.name, self.spec.model.head
        outputs = self.head.softmaxes * self.outputs
        require(
            outputs <= MAX_OUTPUTS,
            f"{name} needs {outputs:,} outputs with the {head} head; the limit is {MAX_OUTPUTS:,}"
            + (", so try the halves head" if head == "pairs" else ""),
        )
        require(
            self.step_bytes <= MAX_BYTES,
            f"one step on {name} needs about {self.step_bytes >> 30} GiB; the limit is "
            f"{MAX_BYTES >> 30} GiB, so lower the batch size, depth or width",
        )

    @cached_property
    def engine(self) -> str:
        return engine_for(self.spec)

    @property
    def on_gpu(self) -> bool:
        return self.spec.training.device == "cuda"

    @cached_property
    def preset(self) -> Preset:
        return preset_of(self.spec.model)

    @cached_property
    def head(self) -> Head:
        return head_of(self.spec.model)

    @property
    def readout(self) -> Readout:
        return RECEIVERS if self.spec.model.head == "bits" else READOUTS[self.spec.model.readout]

    @cached_property
    def needs_agreement(self) -> bool:
        """Whether the sides must guess, and guess alike. With enough bits nobody need guess, and
        cross-entropy already is -log of the chance that all nodes are right."""
        model = self.spec.model
        bits = capacity_of(exchanges(model, self.spec.task.bridges)).one_way
        return self.readout.needs_both_sides and model.under_bits and 2**bits < self.task.halves

    @cached_property
    def schedule(self) -> Schedule:
        """The default one."""
        model, classes = self.spec.model, self.task.classes
        if model.symbol_bits:
            return WITH_SYMBOLS[self.spec.task.kind]
        if model.head == "bits":
            return FOR_BITS
        if self.needs_agreement:
            return FOR_AGREEMENT
        if model.under_bits and not model.built_in:  # they lack our start, and learn more slowly
            classes = max(classes, 2_000)
        schedule = serving(UNDER_BITS if model.under_bits else ORDINARY, classes)
        if any(model.bits().global_sizes):  # the nodes must also learn to decode it
            return replace(schedule, steps=schedule.steps * 3 // 2)
        return schedule

    @property
    def steps(self) -> int:
        return self.spec.training.steps or self.schedule.steps

    @property
    def is_brief(self) -> bool:
        """Measuring so short a run as closely as others would take longer than training it."""
        return self.steps < BRIEF * self.schedule.steps

    @property
    def batch_size(self) -> int:
        return self.spec.training.batch_size or self.schedule.batch_size

    @property
    def learning_rate(self) -> float:
        return self.spec.training.learning_rate or self.preset.learning_rate

    @property
    def head_boost(self) -> float:
        """A sampled head's Adagrad rate for a whole row, over Adam's."""
        return HEAD_BOOST * (self.spec.model.head_inputs + 1) ** 0.5

    @property
    def outputs(self) -> int:
        """The classes of one softmax."""
        return self.head.outputs(self.task)

    @property
    def nodes(self) -> int:
        return self.task.nodes

    @property
    def rows(self) -> int:
        """The rows of scores for one graph."""
        return self.nodes if self.readout.per_node else 1

    @cached_property
    def scored(self) -> int:
        """The classes that a training step scores: all, or the batch's labels and some others."""
        may_sample = self.preset.sampled_softmax and self.head.can_sample
        sample = max(serving(SAMPLED_CLASSES, self.outputs), 8 * self.batch_size)
        full = self.spec.training.full_softmax or not may_sample or self.outputs <= 2 * sample
        return self.outputs if full else sample

    @property
    def sampled(self) -> bool:
        return self.scored < self.outputs

    @property
    def step_bytes(self) -> int:
        """Roughly what the activations, the scores and the head with its moments take."""
        model, softmaxes = self.spec.model, self.head.softmaxes
        activations = 3 * self.nodes * sum(model.architecture().widths)
        for_each_graph = activations + self.scored
        if self.engine == "torch":
            for_each_graph = 4 * (activations + self.scored * softmaxes * self.rows)
        head = 4 * softmaxes * self.outputs * (model.head_inputs + 1)
        return 4 * (self.batch_size * for_each_graph + head)

    def rates(self, start: int, stop: int) -> NDArray[np.float32]:
        """A linear warm-up, a plateau, and a linear decay towards zero."""
        step = np.arange(start, stop)
        rising = (step + 1) / max(1, WARM_UP * self.steps)
        falling = (self.steps - step) / (DECAY * self.steps)
        return (self.learning_rate * np.minimum(rising, falling).clip(max=1)).astype(np.float32)

    def frozen_norms(self, step: int) -> bool:
        """A batch's own statistics are noise that blurs close classes, so the end does without."""
        return step >= (1 - self.preset.frozen_share) * self.steps

    @property
    def diverged_loss(self) -> float:
        return DIVERGED_LOSS * (1 + self.head.softmaxes * math.log(self.outputs))

    @property
    def tolerated_jump(self) -> float:
        """How far frozen statistics may raise the loss from one block to the next.

        On the built-in tasks, narrow built-in networks recover from a large jump and end better.
        """
        recovers = self.spec.task.family and not self.spec.model.user_code
        return self.diverged_loss if recovers else TOLERATED_JUMP
