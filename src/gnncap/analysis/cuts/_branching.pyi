from gnncap.analysis.cuts.weighted import Weighted
from gnncap.theory.flows import Mask

def branch(weighted: Weighted, quota: int, below: int, steps: int) -> tuple[Mask | None, bool]: ...
