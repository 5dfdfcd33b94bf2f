"""The speed of `bottleneck`, as a command and in Python: python benchmarks/thin_cuts.py [DEPTH]

Each figure is one whole process on one thread, start-up included, in CPU seconds. The width is 16,
and the depth 8 unless given. Exits with status 1 if a target is missed.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import networkx as nx
from tabulate import tabulate

NODES = 20_000
VIRTUAL_NODE = "torch_geometric.transforms:VirtualNode"
IN_PYTHON = """
import sys, gnncap, networkx as nx
file, depth, *transform = sys.argv[1:]
gnncap.bottleneck(nx.read_sparse6(file), gnncap.Architecture.of(int(depth), 16), *transform)
"""


def molecule(rng: random.Random) -> nx.Graph:
    """Chains, and rings of five or six that hang on an atom or share a bond. Degrees are 1 to 4."""
    nodes = min(105, round(rng.lognormvariate(3.25, 0.45)))
    graph = nx.path_graph(2)
    while len(graph) < nodes:
        free = [node for node, degree in graph.degree if degree < 3]
        atom, kind = rng.choice(free[-6:]), rng.random()
        bonded = [node for node in graph[atom] if graph.degree[node] < 4]
        new = range(len(graph), len(graph) + rng.choice([5, 6]))
        if kind < 0.1 and bonded:
            nx.add_path(graph, [atom, *new[:-2], rng.choice(bonded)])
        elif kind < 0.25:
            nx.add_path(graph, [atom, *new, new[0]])
        else:
            graph.add_edge(atom, new[0])
    return graph


def write_data_sets(folder: Path) -> dict[str, int]:
    """Returns each file's name, with its target in seconds."""
    rng = random.Random(0)
    large = {
        "grid, 125 × 160": nx.convert_node_labels_to_integers(nx.grid_2d_graph(125, 160)),
        "random 4-regular": nx.random_regular_graph(4, NODES, 0),
        "geometric, degree 10": nx.random_geometric_graph(NODES, 0.0127, seed=0),
        "random tree": nx.random_labeled_tree(NODES, seed=0),
        "power law, degree 6": nx.barabasi_albert_graph(NODES, 3, 0),
    }
    data_sets = {"4,000 molecules": [molecule(rng) for _ in range(4_000)]}
    data_sets |= {name: [graph] for name, graph in large.items()}
    for name, graphs in data_sets.items():
        (folder / name).write_bytes(b"".join(map(nx.to_sparse6_bytes, graphs)))
    return {name: 30 if name in large else 20 for name in data_sets}


def measure(*arguments: str) -> tuple[float, float, bytes]:
    """CPU seconds, peak megabytes and the output."""
    with tempfile.TemporaryFile() as out:
        process = subprocess.Popen(
            [sys.executable, *arguments], stdout=out, stderr=subprocess.DEVNULL
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            sys.exit(f"{' '.join(arguments)} failed")
        out.seek(0)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return usage.ru_utime + usage.ru_stime, megabytes, out.read()


def main(depth: str = "8") -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    rows, missed = [], False
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory is at least its parent's
            targets = apart.submit(write_data_sets, Path(folder)).result()
        for name, target in targets.items():
            file = Path(folder) / name
            command = ["-m", "gnncap", "bottleneck", str(file), "--json", "--width=16"]
            command += ["--depth", depth]
            for transform in ([], [VIRTUAL_NODE]):
                seconds, peak, out = measure(*command, *(f"--transform={it}" for it in transform))
                in_python, _, _ = measure("-c", IN_PYTHON, str(file), depth, *transform)
                summary = json.loads(out)["summary"]
                cut = summary["cut_edges"]["mean"], summary["exact"] / summary["graphs"]
                title = name + ", virtual node" * bool(transform)
                rows.append((title, seconds, in_python, target, peak, *cut))
                missed |= max(seconds, in_python) > target
                print(*rows[-1], file=sys.stderr)
    header = ["", "Command", "Python", "Target", "Peak MB", "Cut edges", "Exact"]
    print(tabulate(rows, header, "github", floatfmt=("", ".1f", ".1f", "", ".0f", "g", ".0%")))
    sys.exit(missed)


if __name__ == "__main__":
    main(*sys.argv[1:])
