"""The benchmark in bits: its cases, its training budget and its baselines.

The suite is frozen. Scores are comparable only under one NUMBER, so any change needs a new one.
"""

from dataclasses import dataclass
from typing import Any

NUMBER = 1
SEEDS = (0, 1, 2)
RATES = (0.003, 0.015)  # every model tries each, and its validation bits choose
STEPS = 400


@dataclass(frozen=True)
class Case:
    name: str
    group: str  # what it varies: distance, cut, width, depth or shape
    task: str
    distance: int  # from each sender to its receiver
    depth: int
    width: int
    payload: int


CASES = (
    Case("distance2", "distance", "relay2", 2, depth=3, width=16, payload=128),
    Case("distance3", "distance", "relay3", 3, depth=4, width=16, payload=128),
    Case("distance5", "distance", "relay5", 5, depth=6, width=16, payload=128),
    Case("distance8", "distance", "relay8", 8, depth=9, width=16, payload=128),
    Case("distance32", "distance", "relay32", 32, depth=33, width=16, payload=128),
    Case("lanes4", "cut", "relay2-lanes4", 2, depth=3, width=16, payload=128),
    Case("width8", "width", "relay2", 2, depth=3, width=8, payload=128),
    Case("width32", "width", "relay2", 2, depth=3, width=32, payload=128),
    Case("depth8", "depth", "relay2", 2, depth=8, width=16, payload=128),
    Case("tree", "shape", "relay4-tree", 4, depth=5, width=16, payload=128),
    Case("ring", "shape", "relay5-ring", 5, depth=6, width=16, payload=128),
    Case("barbell", "shape", "relay3-barbell", 3, depth=4, width=16, payload=128),
)
LONGER = ("distance2", "distance3")  # the baselines also run these at four times the steps

# By label, the keywords of `gnncap.train`.
BASELINES: dict[str, dict[str, Any]] = {
    "GCN": {"model": "gnncap.baselines:GCN"},
    "GIN": {"model": "gnncap.baselines:GIN"},
    "GraphSAGE": {"model": "gnncap.baselines:GraphSAGE"},
    "Gated": {"model": "gnncap.baselines:Gated"},
    "Virtual node": {"model": "gnncap.baselines:VirtualNode"},
    "Multi-hop": {"model": "gnncap.baselines:MultiHop"},
    "GPS": {"model": "gnncap.baselines:GPS"},
    "Linear": {"model": "gnncap.baselines:Linear"},
}
