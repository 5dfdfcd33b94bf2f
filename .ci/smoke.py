"""Uses each dependency as the product does. `.ci/oldest` runs it, in an empty folder."""

import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
from torch_geometric.transforms import VirtualNode

import gnncap
from gnncap.examples import GIN

TINY = Path(__file__).parents[1] / "tests/workflow/tiny.yaml"
SIZES = {"depth": 2, "width": 8, "min_graphs": 400}

graphs = [nx.path_graph(6), nx.barbell_graph(3, 0)]
for name, settings in {
    "native": {"engine": "native"},
    "torch": {"engine": "torch"},
    "own": {"model": "gnncap.examples:GIN", "transform": "torch_geometric.transforms:VirtualNode"},
}.items():
    run = gnncap.train("graph6", out=name, steps=200, **SIZES, **settings)
    assert run.test_accuracy > 0.9 and run.capacity, run
    assert "not checked" not in str(run), run  # a probe's failure costs no run
    stored = gnncap.load_run(name)
    np.testing.assert_array_equal(stored.predict(graphs).predicted, run.predict(graphs).predicted)
    print(run)

# 6,328 classes take the torch engine's path for large products.
gnncap.train("graph12", engine="torch", full_softmax=True, steps=2, graphs_per_class=1, **SIZES)


def local_model(in_channels, out_channels, depth, width):
    """As from a notebook: it reaches the workers by value."""
    return GIN(in_channels, out_channels, depth, width)


models = {"built in": "gin", "own": {"model": local_model, "transform": VirtualNode()}}
table = gnncap.compare(
    "graph6", models, seeds=[0, 1], learning_rate=0.01, steps=50, cores=2, out="runs", **SIZES
)
assert len(table) == 2 and (table.test_accuracy > 0.5).all(), table
gnncap.plot_comparison(table, "compare.png")

triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
graphs = [nx.cycle_graph(6), triangles, nx.grid_2d_graph(12, 12)]
audit = gnncap.audit(graphs, model="gin", depth=2, width=8)
assert (audit.classes, audit.wl_confused_pairs) == (3, [1]), audit

sizes = gnncap.Architecture.of(depth=5, width=8)
cuts = gnncap.bottleneck([nx.barbell_graph(20, 0)], sizes, VirtualNode())
assert (cuts.per_graph[0].before.unrolled, cuts.per_graph[0].unrolled) == (40, 72), cuts
cuts.plot("cut.png")

workflow = [sys.executable, "-m", "gnncap", "workflow", "--configfile", TINY, "--cores", "2"]
subprocess.run(workflow, check=True)
subprocess.run([*workflow, "--report", "report.html"], check=True)
assert Path("results/figures/figure3.png").stat().st_size
