import pytest

import gnncap
from gnncap.training.suite import BASELINES

# At depth 4 a hub passes on its 4 channels twice; with three hops a layer, it fills all receivers.
EXPECTED = {
    "Virtual node": ("global state", 8 + 4 * 4),
    "Multi-hop": ("edges", 8 * 4),
    "GPS": ("beyond the edges", 8),
}


@pytest.mark.parametrize("label", BASELINES)
def test_a_baseline_says_truly_which_routes_it_takes(label):
    run = gnncap.train("relay3", depth=4, width=4, steps=1, min_graphs=20, **BASELINES[label])
    assert (run.routes, run.unrolled_capacity) == EXPECTED.get(label, ("edges", 8))
