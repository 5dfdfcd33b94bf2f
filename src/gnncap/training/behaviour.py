"""What a user's model and transform did on a few fixed graphs, in a few numbers."""

from dataclasses import dataclass, replace

import numpy as np

Sketch = list[list[float]]  # for each tensor its norm, and some projections of about that size
OTHER_BEHAVIOUR = "a model or transform that behaved differently"


@dataclass(frozen=True)
class Behaviour:
    """A sketch is None where it could not be taken, or came out differently a second time."""

    layout: str | None = None  # a digest of the names and shapes of its state
    first_steps: Sketch | None = None  # its first weights, and outputs and gradients as it learns
    answers: Sketch | None = None  # its outputs with the trained weights
    tolerance: float = 0.0  # for the rounding of another processor
    failure: str | None = None  # why nothing could be seen

    @property
    def doubt(self) -> str | None:
        """Why it tells no model from another."""
        if self.failure:
            return f"a copy of it failed on the processor with {self.failure}"
        return None if self.first_steps else "the seed does not fix what it does"

    def confirmed_by(self, again: Behaviour) -> Behaviour:
        return replace(
            self,
            first_steps=self.first_steps if self.starts_like(again) else None,
            answers=self.answers if self.answers_like(again) else None,
        )

    def allows(self, other: Behaviour) -> bool:
        """Whether nothing speaks against their being of the same code."""
        if self.first_steps:
            return self.starts_like(other)
        return not self.failure and self.layout == other.layout

    def starts_like(self, other: Behaviour) -> bool:
        return self.layout == other.layout and self.close(self.first_steps, other.first_steps)

    def answers_like(self, other: Behaviour) -> bool:
        return self.close(self.answers, other.answers)

    def close(self, one: Sketch | None, other: Sketch | None) -> bool:
        if one is None or other is None or len(one) != len(other):
            return False
        return bool((abs(np.subtract(one, other)) <= self.tolerance * np.array(one)[:, :1]).all())
