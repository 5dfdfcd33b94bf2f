from numpy.random import Generator

from gnncap.analysis.cuts.weighted import Weighted
from gnncap.theory.flows import Mask

def refine(weighted: Weighted, quota: int, side: Mask, rng: Generator) -> Mask: ...
