"""What the loop asks of an engine."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gnncap._support.files import Arrays
from gnncap.tasks.universe import Samples
from gnncap.traffic.account import Traffic


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive optimiser steps. Step i trains on `samples[order[i]]` at `rates[i]`."""

    samples: Samples
    order: NDArray[np.int32]  # [steps, batch]
    rates: NDArray[np.float32]
    candidates: NDArray[np.int32] | None  # [steps, classes scored], for a sampled softmax
    steps_before: int
    frozen_norms: bool = False  # whether batch norm uses its stored statistics


class Engine(Protocol):
    def train(self, block: Block) -> float:
        """Take the steps, and return their mean loss."""

    def calibrate(self, samples: Samples, order: NDArray[np.int32]) -> None:
        """Set batch norm's statistics to their mean over these batches."""

    def predict(self, samples: Samples) -> np.ndarray:
        """The best class over all classes: [samples], or [samples, nodes] for a node readout."""

    def traffic(self, samples: Samples) -> Traffic: ...

    def sights(self, samples: Samples) -> tuple[np.ndarray, np.ndarray] | None:
        """After a fixed transform, for each node: a hash of all that can reach it, and the bits."""

    def parameter_count(self) -> int: ...

    def weights(self) -> Arrays:
        """Named as in the torch network's state_dict."""

    def load_weights(self, weights: Arrays) -> None: ...

    def optimiser_state(self) -> Arrays: ...

    def load_optimiser_state(self, state: Arrays) -> None: ...
