import numpy as np
from numpy.typing import NDArray

def first_distinct(proposals: NDArray[np.int32], count: int, classes: int) -> NDArray[np.int32]:
    """The first `count` distinct values of each row, which must hold that many."""
