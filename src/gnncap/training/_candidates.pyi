import numpy as np
from numpy.typing import NDArray

def choose_candidates(
    labels: NDArray[np.int64], shuffled: NDArray[np.int64], starts: NDArray[np.int64], count: int
) -> NDArray[np.int32]:
    """For each step, `count` distinct classes: its labels, then `shuffled` from its start on."""
