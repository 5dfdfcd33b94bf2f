"""Time and peak memory of everything that users call: python benchmarks/interfaces.py

Each row is a whole process on one thread, start-up included: the best of three runs, or one run
where that takes over two seconds. The comparisons need nauty's programs on the PATH. The workflow's
no-op run needs finished results, so run `make` first. Exits with status 1 if a target is missed.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[1]
PEER_AUDIT = """
import collections, networkx as nx, pynauty
classes, groups = set(), collections.Counter()
for graph in map(nx.from_graph6_bytes, open("nine.g6", "rb").read().split()):
    lists = {node: list(graph[node]) for node in graph}
    classes.add(pynauty.certificate(pynauty.Graph(len(graph), adjacency_dict=lists)))
    groups[nx.weisfeiler_lehman_graph_hash(graph, iterations=5)] += 1
"""
LABELLING = """
import time, numpy as np, pynauty
from gnncap.graphs._nauty import canonical
from gnncap.graphs.graph_list import adjacency_matrices
upper = np.triu(np.random.default_rng(0).integers(2, size=(50_000, 12, 12)), 1)
rows = ((upper + upper.transpose(0, 2, 1)) << np.arange(12)).sum(axis=2).astype(np.uint64)
lists = [dict(enumerate(np.flatnonzero(r).tolist() for r in g)) for g in adjacency_matrices(rows)]
start = time.perf_counter()
for graph in lists:
    pynauty.certificate(pynauty.Graph(12, adjacency_dict=graph))
middle = time.perf_counter()
canonical(rows)
print((middle - start) / (time.perf_counter() - middle))
"""
LARGE_GRAPHS = """
import networkx as nx
trees = [nx.random_labeled_tree(1000, seed=seed) for seed in range(200)]
regular = [nx.random_regular_graph(3, 1000, seed) for seed in range(5)]
open("large.s6", "wb").writelines(map(nx.to_sparse6_bytes, trees + trees[:5] + regular))
"""
PYG_EPOCH = """
import gnncap
from torch_geometric.loader import DataLoader
for batch in DataLoader(gnncap.TaskDataset("{}"), 128): pass
"""
COMPARE = """
import gnncap
models = {"ids": "gin", "anonymous": {"anonymous": True}}
gnncap.compare(["graph8", "tree14"], models, depth=3, width=[2, 4, 8], cores=1)
"""
ASSEMBLE = """
from pathlib import Path
from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.universe import Task, Universe
data = Dataset.draw(Universe.of(Task("{}")), Sampling())
data.check_labels()
data.save(Path("data.npz"))
"""


def python(code: str) -> str:
    return shlex.join(["python", "-W", "ignore", "-c", code])


def train(settings: str) -> str:
    return f"gnncap train {settings} --no-early-stop"


WORKFLOW = shlex.join(["snakemake", "-s", f"{ROOT}/Snakefile", "-d", str(ROOT), "--cores", "2"])
OWN_MODEL = "gnncap workflow results/tables/runs.csv --cores 2 --configfile own.yaml"
OWN_FILES = """
open("mine.py", "w").write("from gnncap.examples import StockGNN")
settings = "{tasks: graph6, depths: 2, models: 'mine:StockGNN', training: {steps: 5}}"
open("own.yaml", "w").write(settings)
"""
COMMANDS = {
    "--help": "gnncap --help",
    "bounds graph8": "gnncap bounds graph8",
    "bounds graph100": "gnncap bounds graph100 --gluing any",
    "bounds graph18 under G(v, p)": "gnncap bounds graph18 --edge-probability 0.3",
    "bounds graph14, 3 bridges": "gnncap bounds graph14 --bridges 3",
    "enumerate graph 9": "gnncap enumerate graph 9 > nine.g6",
    "nauty-geng -cl 9": "geng -clq 9",
    "enumerate graph 9 --rooted": "gnncap enumerate graph 9 --rooted",
    "enumerate tree 18": "gnncap enumerate tree 18",
    "sample 100,000 of tree22": "gnncap sample tree22 --count 1e5 > small.g6",
    "sample 1,000,000 of tree22": "gnncap sample tree22 --count 1e6 > large.g6",
    "assemble and check graph8": python(ASSEMBLE.format("graph8")),
    "assemble and check tree22": python(ASSEMBLE.format("tree22")),
    "audit 261,080 graphs of 9 nodes": "gnncap audit nine.g6",
    "nauty-labelg on them": "labelg -q nine.g6",
    "networkx and pynauty on them": python(PEER_AUDIT),
    "audit 100,000 of tree22": "gnncap audit small.g6",
    "audit 1,000,000 of tree22": "gnncap audit large.g6",
    "audit 210 graphs of 1,000 nodes": "gnncap audit large.s6",
    "train graph8, d 3, w 4": train("graph8 --depth 3 --width 4"),
    "train tree18, d 5, w 13, batch 100": train("tree18 --depth 5 --width 13 --batch-size 100"),
    "the same in torch, 1,000 steps": train(
        "tree18 --depth 5 --width 13 --batch-size 100 --engine torch --steps 1000"
    ),
    "train tree18, d 5, w 13, all layers": train(
        "tree18 --depth 5 --width 13 --readout-layers all"
    ),
    "train graph10, 2 bridges of 2 bits": train(
        "graph10 --bridges 2 --depth 7 --message-bits 0,0,0,2,0,0,0"
    ),
    "train graph10 with a virtual node, 1,000 steps": train(
        "graph10 --depth 4 --steps 1000 --transform torch_geometric.transforms:VirtualNode"
    ),
    "compare 108 native runs on one core": python(COMPARE),
    "evaluate tree22, d 8, w 16 (1 step)": "rm -rf run; " + train("tree22 --steps 1 --out run"),
    "predict 100,000 of tree22": "gnncap predict run small.g6",
    "PyG data set, an epoch of graph8": python(PYG_EPOCH.format("graph8")),
    "PyG data set, an epoch of graph12": python(PYG_EPOCH.format("graph12")),
    "snakemake, dry run from nothing": f'{WORKFLOW} --dry-run --config results_dir="$PWD/results"',
    "snakemake, no-op run": WORKFLOW,
    "no-op run with a model of one's own": OWN_MODEL,
}
# (row, the row that it is divided by, the most that the result may be)
TARGETS = [
    ("--help", None, 0.5),
    ("bounds graph100", None, 0.5),
    ("snakemake, no-op run", None, 5),
    ("no-op run with a model of one's own", None, 8),
    ("enumerate graph 9", "nauty-geng -cl 9", 1),
    ("audit 261,080 graphs of 9 nodes", "nauty-labelg on them", 2),
    ("audit 261,080 graphs of 9 nodes", "networkx and pynauty on them", 1 / 20),
    ("audit 1,000,000 of tree22", "audit 100,000 of tree22", 12),
]


def measure(command: str) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, shell=True, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    if "Nothing to be done" not in subprocess.getoutput(f"{WORKFLOW} --dry-run"):
        sys.exit("The results are not up to date; run `make` first.")
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for preparation in (python(LARGE_GRAPHS), python(OWN_FILES), OWN_MODEL):
            measure(preparation)
        for name, command in COMMANDS.items():
            if shutil.which(f"nauty-{command.split()[0]}"):  # Debian's names
                command = f"nauty-{command}"
            first = measure(command)
            results[name] = (
                first if first[0] > 2 else min(first, measure(command), measure(command))
            )
            print(name, *results[name], file=sys.stderr)
        labelling = float(subprocess.getoutput(python(LABELLING)))

    table = [(name, *result) for name, result in results.items()]
    print(tabulate(table, ["", "Seconds", "Peak MB"], "github", floatfmt=("", ".2f", ".0f")), "\n")
    print(f"Labelling 12-node graphs: {labelling:.1f}× as fast as a pynauty loop (target 10×)")
    missed = labelling < 10
    for name, over, most in TARGETS:
        value = results[name][0] / (results[over][0] if over else 1)
        missed |= value > most
        unit = f"over {over}" if over else "in seconds"
        print(f"{name} {unit}: {value:.3g} (target at most {most:.3g})")
    sys.exit(missed)


if __name__ == "__main__":
    main()
