"""Speed and memory of `gnncap audit`, beside nauty's programs: python benchmarks/audit.py [WORD…]

Words choose the rows that contain them. Times are processor seconds of a whole process, the best of
three runs, or one run where that takes over two seconds. Traces is stopped after three seconds,
which makes its ratio stricter. Exits with status 1 if a target is missed.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from tabulate import tabulate

PATIENCE = 120  # processor seconds, after which a program is stopped
TRACES_PATIENCE = 3
GNNCAP = f"{sys.executable} -m gnncap"


def hard_graphs() -> dict[str, Callable]:
    """Makers of a networkx graph or a dense matrix, or of several that differ."""
    import networkx as nx
    import numpy as np

    ring, union = nx.cycle_graph, nx.disjoint_union_all

    torus = partial(nx.grid_2d_graph, periodic=True)

    def complement(graph: nx.Graph) -> np.ndarray:
        return ~nx.to_numpy_array(graph, dtype=bool, nonedge=False)

    def multipartite(*sizes: int) -> np.ndarray:
        part = np.repeat(np.arange(len(sizes)), sizes)
        return part[:, None] != part

    def hung(base: nx.Graph, piece: nx.Graph, times: int = 1) -> nx.Graph:
        """Copies of the piece on each node, each by an edge to its node 0."""
        graph = union([base, *[piece] * (times * len(base))])
        starts = range(len(base), len(graph), len(piece))
        graph.add_edges_from((i % len(base), start) for i, start in enumerate(starts))
        return graph

    def paley(prime: int) -> np.ndarray:
        nodes = np.arange(prime)
        return np.isin((nodes[:, None] - nodes) % prime, nodes[1:] ** 2 % prime)

    def regular(degree: int, nodes: int, seed: int = 0) -> nx.Graph:
        return nx.random_regular_graph(degree, nodes, seed)

    return {
        "path": lambda: nx.path_graph(20_000),
        "star": lambda: nx.star_graph(19_999),
        "binary tree": lambda: nx.balanced_tree(2, 13),
        "random tree": lambda: nx.random_labeled_tree(20_000, seed=0),
        "no edges": lambda: nx.empty_graph(20_000),
        "union of rings of 3 to 14": lambda: union(map(ring, range(3, 15))),
        "union of rings of 3 to 199": lambda: union(map(ring, range(3, 200))),
        "union of Petersen graphs": lambda: union([nx.petersen_graph()] * 2000),
        "union of cubic graphs": lambda: union(regular(3, 100, seed) for seed in range(200)),
        "ring": lambda: ring(20_000),
        "wheel": lambda: nx.wheel_graph(20_000),
        "random cubic, 2,000 nodes": lambda: regular(3, 2000),
        "random cubic": lambda: regular(3, 20_000),
        "random 4-regular": lambda: regular(4, 20_000),
        "random 10-regular": lambda: regular(10, 20_000),
        "random 50-regular, 2,000 nodes": lambda: regular(50, 2000),
        "circulant": lambda: nx.circulant_graph(20_000, [1, 7, 100]),
        "hypercube": lambda: nx.hypercube_graph(14),
        "rook's graph, 70 × 70": lambda: nx.line_graph(nx.complete_bipartite_graph(70, 70)),
        "Paley graph, 1,009 nodes": lambda: paley(1009),
        "crown, 2,000 nodes": lambda: np.kron(multipartite(1, 1), multipartite(*[1] * 1000)),
        "grid": lambda: nx.grid_2d_graph(141, 141),
        "cubic grid": lambda: nx.grid_graph([27, 27, 27]),
        "torus": lambda: torus(141, 141),
        "prism": lambda: nx.circular_ladder_graph(10_000),
        "complete, 5,000 nodes": lambda: multipartite(*[1] * 5000),
        "complete bipartite, 5,000 nodes": lambda: multipartite(2500, 2500),
        "complete multipartite, 4,950 nodes": lambda: multipartite(*range(1, 100)),
        "complement of rings, 3,237 nodes": lambda: complement(union(map(ring, range(3, 81)))),
        "complement of a path, 3,000 nodes": lambda: complement(nx.path_graph(3000)),
        "ring of twins": lambda: nx.lexicographic_product(ring(4000), nx.empty_graph(5)),
        "cubic graph of cliques": lambda: nx.lexicographic_product(
            regular(3, 5000), nx.complete_graph(4)
        ),
        "ring of cliques": lambda: nx.ring_of_cliques(2000, 10),
        "windmill": lambda: nx.windmill_graph(6000, 4),
        "ring with trees": lambda: hung(ring(1200), nx.balanced_tree(2, 3)),
        "ring with a hexagon on each node": lambda: hung(ring(2800), ring(6)),
        "ring with 600 hexagons on each node": lambda: hung(ring(5), ring(6), 600),
        "two tori": lambda: (torus(100, 200), torus(50, 400)),
        "two circulants": lambda: tuple(nx.circulant_graph(20_000, [1, k]) for k in (100, 102)),
        "two random cubic graphs": lambda: (regular(3, 20_000), regular(3, 20_000, seed=1)),
        "prism and Möbius ladder": lambda: (
            nx.circular_ladder_graph(10_000),
            nx.circulant_graph(20_000, [1, 10_000]),
        ),
        "two unions of paths": lambda: tuple(
            union(map(nx.path_graph, (k, 20_000 - k))) for k in (9999, 10_000)
        ),
        "ring of pentagons": lambda: nx.lexicographic_product(ring(4000), ring(5)),
    }


def write_copies(name: str, path: Path) -> int:
    """Two copies of each graph, numbered at random. Returns the number of classes."""
    import numpy as np

    made, rng = hard_graphs()[name](), np.random.default_rng(0)
    graphs = made if isinstance(made, tuple) else (made,)
    path.write_bytes(b"".join(line(graph, rng.permutation(len(graph))) for graph in 2 * graphs))
    return len(graphs)


def line(graph: Any, order: Any) -> bytes:
    import networkx as nx
    import numpy as np

    if isinstance(graph, nx.Graph):
        names = dict(zip(graph, order.tolist(), strict=True))
        return nx.to_sparse6_bytes(nx.relabel_nodes(graph, names), header=False)
    bits = graph[order][:, order][np.tri(len(graph), k=-1, dtype=bool)]
    sixes = np.pad(bits, (0, -len(bits) % 6)).reshape(-1, 6)
    size = [63, *(len(graph) >> shift & 63 for shift in (12, 6, 0))]
    return (np.append(size, np.packbits(sixes, axis=1) >> 2) + 63).astype(
        np.uint8
    ).tobytes() + b"\n"


def hard_names() -> list[str]:
    return list(hard_graphs())


def nauty(program: str) -> str:
    return shutil.which(f"nauty-{program}") or program  # Debian's names


LARGE_FILES = {
    "connected graphs of 9 nodes": f"{GNNCAP} enumerate graph 9",
    "connected graphs of 10 nodes": f"{GNNCAP} enumerate graph 10",
    "1,000,000 samples of tree22": f"{GNNCAP} sample tree22 --count 1e6",
    "3,000,000 samples of graph12": f"{GNNCAP} sample graph12 --count 3e6",
    "500,000 random cubic graphs of 20 nodes": f"{nauty('genrang')} -q -g -S1 -r3 20 500000",
    "5,000 random cubic graphs of 1,000 nodes": f"{nauty('genrang')} -q -S1 -r3 1000 5000",
    "50,000 random graphs of 100 nodes": f"{nauty('genrang')} -q -g -S1 -P1/2 100 50000",
}
ONE_GRAPH = {"citations, directed": "", "citations, undirected": "--undirected"}
LARGE = 10 * 2**20  # bytes: in a smaller file, the memory is mostly Python's own


def measure(
    command: str, out: Path = Path(os.devnull), patience: int = PATIENCE
) -> tuple[float, float]:
    """Seconds and peak bytes. A program that was stopped counts with the time that it got."""
    runs: list[tuple[float, float]] = []
    while len(runs) < (1 if runs and runs[0][0] > 2 else 3):
        limited = f"ulimit -t {patience}; exec {command} > {out}"
        _, status, usage = os.wait4(os.posix_spawnp("sh", ["sh", "-c", limited], os.environ), 0)
        if os.waitstatus_to_exitcode(status) not in (0, -signal.SIGKILL, -signal.SIGXCPU):
            sys.exit(f"{command} failed")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 2**10)
        runs.append((usage.ru_utime + usage.ru_stime, peak))
    return min(runs)


def hard_row(name: str, file: Path, maker: ProcessPoolExecutor) -> tuple:
    classes = maker.submit(write_copies, name, file).result()
    answer = file.with_suffix(".json")
    ours, _ = measure(f"{GNNCAP} audit {file} --json", answer)
    traces, _ = measure(f"{nauty('labelg')} -qt {file}", patience=TRACES_PATIENCE)
    right = ours < PATIENCE - 1 and json.loads(answer.read_text())["classes"] == classes
    ratio = ours / (traces + 0.1)
    return name, ours, traces, ratio, right and ratio <= 10


def large_row(name: str, file: Path) -> tuple:
    subprocess.run(f"{LARGE_FILES[name]} | cut -f 1 > {file}", shell=True, check=True)
    ours, peak = measure(f"{GNNCAP} audit {file}")
    traces = " -t" * ("1,000 nodes" in name)  # dense nauty would take hours
    theirs, _ = measure(f"{nauty('labelg')} -q{traces} {file}")
    size = file.stat().st_size
    met = ours <= 2 * theirs and (size < LARGE or peak < 15 * size)
    return name, ours, theirs, ours / theirs, size / 2**20, peak / 2**20, peak / size, met


def write_citations(folder: Path) -> None:
    """An edge list of the size of ogbn-arxiv, in which early nodes are hubs, and nodes' classes."""
    import numpy as np

    rng, nodes, arcs = np.random.default_rng(0), 170_000, 1_200_000
    tails = rng.integers(1, nodes, 2 * arcs)
    pairs = np.unique(np.c_[tails, (tails * rng.random(2 * arcs) ** 3).astype(int)], axis=0)
    np.savetxt(folder / "citations.txt", rng.permutation(pairs)[:arcs], "%d")
    np.savetxt(folder / "classes.txt", rng.integers(40, size=nodes), "%d")


def one_graph_row(name: str, folder: Path, maker: ProcessPoolExecutor) -> tuple:
    if not (folder / "citations.txt").exists():
        maker.submit(write_citations, folder).result()
    options = f"--node-target {folder}/classes.txt {ONE_GRAPH[name]}"
    seconds, peak = measure(f"{GNNCAP} audit {folder}/citations.txt {options}")
    return name, seconds, peak / 2**20, seconds <= 10 and peak < 4 * 10**9


def enumeration_row(name: str) -> tuple:
    ours, theirs = measure(f"{GNNCAP} {name}")[0], measure(f"{nauty('geng')} -clq 9")[0]
    return name, ours, theirs, ours / theirs, ours <= theirs


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    missed = False
    # Graphs are made in another process, since a child's peak memory starts at its parent's.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as maker:
        file = Path(folder) / "graphs"
        tables = [
            (
                ["Two copies", "Seconds", "Traces", "Over Traces + 0.1 s (at most 10)"],
                maker.submit(hard_names).result(),
                partial(hard_row, file=file, maker=maker),
            ),
            (
                ["File", "Seconds", "labelg", "Ratio (2)", "MB", "Peak MB", "Ratio (15)"],
                LARGE_FILES,
                partial(large_row, file=file),
            ),
            (
                ["170,000 nodes and 1.2 million edges", "Seconds (10)", "Peak MB (4 GB)"],
                ONE_GRAPH,
                partial(one_graph_row, folder=Path(folder), maker=maker),
            ),
            (["", "Seconds", "geng -cl", "Ratio (1)"], ["enumerate graph 9"], enumeration_row),
        ]
        for header, names, make_row in tables:
            rows = []
            for name in names:
                if any(word in name for word in sys.argv[1:] or [""]):
                    rows.append(make_row(name))
                    print(*rows[-1], file=sys.stderr)
            if rows:
                print(tabulate(rows, [*header, "Met"], "github", floatfmt=".2f"), "\n")
            missed |= not all(row[-1] for row in rows)
    sys.exit(missed)


if __name__ == "__main__":
    main()
