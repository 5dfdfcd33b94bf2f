from gnncap.analysis.cuts.weighted import Weighted
from gnncap.theory.flows import Mask

def eliminate(weighted: Weighted, quota: int, budget: int) -> Mask | None: ...
