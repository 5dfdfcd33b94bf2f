import numpy as np
from numpy.typing import NDArray

from gnncap.analysis.cuts.weighted import Weighted

def pairs_within(weighted: Weighted, depth: int) -> NDArray[np.int64]: ...
