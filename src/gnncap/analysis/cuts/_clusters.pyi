import numpy as np
from numpy.typing import NDArray

from gnncap.analysis.cuts.weighted import Numbers, Weighted
from gnncap.theory.flows import Mask

def partners(
    weighted: Weighted, order: Numbers, side: NDArray[np.uint8], heaviest: int
) -> Numbers: ...
def inseparable(weighted: Weighted, arcs: int) -> Mask: ...
