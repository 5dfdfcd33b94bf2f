"""The speed of `bottleneck`, as a command and in Python: python benchmarks/thin_cuts.py [DEPTH]

Each figure is one whole process on one thread, start-up included, in CPU seconds. The width is 16,
and the depth 8 unless given. With `large` in place of a depth, it measures graphs of the size of
ogbn-arxiv at depth 4. Exits with status 1 if a target is missed.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.spatial import KDTree
from tabulate import tabulate

NODES = 20_000
LARGE_NODES, LARGE_EDGES = 170_000, 1_200_000
LARGE_SECONDS, LARGE_MEGABYTES = 120, 4_000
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


def citations(rng: np.random.Generator) -> np.ndarray:
    """Papers cite older ones, mostly of their own field and the much cited most. 1% cite back."""
    shares = 1 / np.arange(1, 41)
    fields = rng.choice(40, LARGE_NODES, p=shares / shares.sum()).tolist()
    lengths = rng.lognormal(0, 1, LARGE_NODES)
    lengths = rng.multinomial(LARGE_EDGES, lengths / lengths.sum())
    by_field, everywhere, arcs = [[0] for _ in shares], [0], []
    for paper, field in enumerate(fields):
        for near, place in rng.random((lengths[paper], 2)).tolist():
            pool = by_field[field] if near < 0.75 else everywhere
            arcs.append((paper, cited := pool[int(place * len(pool))]))
            by_field[fields[cited]].append(cited)
            everywhere.append(cited)
        by_field[field] += [paper] * 2
        everywhere += [paper] * 2
    return rng.permutation(LARGE_NODES)[arcs + [arc[::-1] for arc in arcs[::100]]]


def write_large(folder: Path) -> list[str]:
    """Edge lists with one-way arcs. Returns their names."""
    rng = np.random.default_rng(0)
    points = rng.random((LARGE_NODES, 3))
    nearest = KDTree(points).query(points, 8)[1]
    graphs = {
        "citations": citations(rng),
        "7 nearest neighbours": np.c_[nearest[:, 0].repeat(7), nearest[:, 1:].ravel()],
        "random": rng.integers(LARGE_NODES, size=(LARGE_EDGES, 2)),
    }
    for name, arcs in graphs.items():
        np.savetxt(folder / name, np.unique(arcs, axis=0), "%d")
    return list(graphs)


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


def large() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as apart:
            names = apart.submit(write_large, Path(folder)).result()
        for name, options in product(names, ([], ["--undirected"])):
            command = ["-m", "gnncap", "bottleneck", str(Path(folder) / name), *options]
            seconds, peak, out = measure(*command, "--json", "--width=16", "--depth=4")
            (graph,) = json.loads(out)["per_graph"]
            figures = graph["nodes"], graph["edges"], graph["cut_edges"]
            rows.append((" ".join([name, *options]), seconds, peak, *figures))
            print(*rows[-1], file=sys.stderr)
    header = ["", "Seconds", "Peak MB", "Nodes", "Edges", "Cut edges"]
    print(tabulate(rows, header, "github", floatfmt=".0f"))
    sys.exit(any(row[1] > LARGE_SECONDS or row[2] > LARGE_MEGABYTES for row in rows))


def main(depth: str = "8") -> None:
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
    os.environ["OMP_NUM_THREADS"] = "1"
    large() if sys.argv[1:] == ["large"] else main(*sys.argv[1:])
