import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]

def supported_variants() -> list[str]: ...

class Kernel:
    width: int  # padded
    features: int  # the inputs of a head, padded
    classes: int  # of one softmax, padded
    body_size: int
    parameters: Floats
    gradient: Floats  # of the last step, before clipping
    moments: Floats
    energy: Floats
    statistics: Floats  # [layer, (mean, variance), channel]
    pooled: Floats  # [block, feature, lane], of the last batch

    def __init__(
        self,
        half: int,
        bridges: int,
        constants: dict[str, float],
        depth: int,
        width: int,
        pooled_layers: int,
        softmaxes: int,
        classes: int,
        batch_size: int,
        scored: int,
    ) -> None:
        """Heads see the last `pooled_layers` layers. A training step scores `scored` classes."""

    def train(
        self,
        records: Ints,
        order: Ints,
        candidates: Ints | None,
        rates: Floats,
        steps_before: int,
        batch_statistics: bool,
    ) -> float:
        """One step for each row of `order`; returns the mean loss.

        Batch norm uses each batch's own statistics, or else the frozen ones in `statistics`.
        """

    def measure(self, records: Ints, order: Ints) -> None:
        """Set `statistics` to those of one batch."""

    def predict(self, records: Ints) -> Ints: ...
