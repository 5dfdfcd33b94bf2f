"""What each kind of task gives the torch engine: its batches, its loss, its answers, its cut."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from gnncap.batches.inputs import Inputs
from gnncap.models.body import Body
from gnncap.models.user import UserModule
from gnncap.traffic.account import Traffic
from gnncap.training.engines.torch.feeds.glued import GluedFeed
from gnncap.training.engines.torch.feeds.relay import RelayFeed
from gnncap.training.recipe import Recipe
from gnncap.user_code.transform import Transform


class Feed(Protocol):
    glue: Any  # makes `codes` of samples, and a batch of codes or `from_samples`
    exact: bool  # whether predictions need double precision

    def set_up(self, transform: Transform | None, trial: Any) -> Inputs:
        """`trial` has some samples."""

    def require_sound(self, user: UserModule, trial: Any, inputs: Inputs) -> None: ...

    def targets(self, samples: Any) -> Tensor: ...

    def arcs(self, samples: Any, order: np.ndarray) -> list[int]:
        """What `glue` must know of each batch without asking the device."""

    def losses(
        self, features: Tensor, heads: list[list[Tensor]], targets: Tensor, progress: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The cross-entropy, which the curve shows, and what is minimised.

        Each head is a weight and a bias. With none, `features` are a user's own scores.
        """

    def answers(self, scores: list[Tensor]) -> np.ndarray:
        """The votes that the readout scores."""

    def traffic(self, body: Body, samples: Any) -> Traffic: ...


FEEDS: dict[str, Callable[[Recipe, Any, torch.device], Feed]] = {
    "glued": GluedFeed,
    "relay": RelayFeed,
}
