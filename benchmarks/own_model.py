"""A user's model under gnncap, beside their own DataLoader loop: python benchmarks/own_model.py

Wall time on one core for the same steps, batch size and graphs. The loop transforms each graph
once, as `pre_transform` would, and only trains. gnncap's time also has its checks, its 20
validations and the final evaluation. A second table sets a brief call beside its training alone,
and gives the share of a step that goes into batching graphs that are transformed already. Exits
with status 1 if gnncap is the slower, or if a target is missed.
"""

import sys
import time
import timeit
from collections.abc import Callable
from itertools import count, islice

import numpy as np
import torch
import torch_geometric.transforms as T
from tabulate import tabulate
from torch_geometric.loader import DataLoader

import gnncap
from gnncap.api.job import Job
from gnncap.examples import GIN, PNA, GraphTransformer
from gnncap.training.blocks import draw_block
from gnncap.training.experiment import make_engine, prepare

STEPS = 1_000
CASES = [
    ("graph8", GIN, 2, 4, None),
    ("graph10", GIN, 4, 16, T.VirtualNode()),
    ("tree14", GIN, 4, 16, T.AddRandomWalkPE(4, attr_name=None)),
    ("graph10", PNA, 2, 8, None),
    ("graph10", GraphTransformer, 2, 16, None),
]
BRIEF = {"depth": 4, "width": 16, "steps": 300, "early_stop": False}
BRIEF_CASES = {
    "A node readout": ("graph10", {"readout": "node"}),
    "VirtualNode": ("graph10", {"transform": T.VirtualNode()}),
    "Both, with AddRandomWalkPE": ("tree14", {"readout": "node", "transform": CASES[2][-1]}),
}
MOST_OVER_TRAINING, MOST_BATCHING = 1.3, 0.1


def own_loop(task: str, factory: type, depth: int, width: int, transform: object) -> None:
    data = gnncap.TaskDataset(task, transform=transform)
    graphs = list(data)
    model = factory(data.num_features, data.num_classes, depth, width, train_graphs=graphs)
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    loader = DataLoader(graphs, 128, shuffle=True, drop_last=True)
    for batch in islice((batch for _ in count() for batch in loader), STEPS):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(batch), batch.y).backward()
        optimiser.step()


def call_over_training(task: str, settings: dict) -> float:
    start = time.perf_counter()
    run = gnncap.train(task, GIN, **BRIEF, **settings)
    return (time.perf_counter() - start) / run.train_seconds


def batching_share(task: str, settings: dict) -> float:
    job = Job.of(task, GIN, **BRIEF, **settings)
    recipe, data = prepare(job.spec, job.universe)
    engine = make_engine(recipe, data.universe, job.objects)
    block = draw_block(engine, recipe, data, range(40), np.random.default_rng(0))

    def batches() -> None:
        for _ in engine.batches(block.samples, block.order):
            engine.graphs().shown().to_pyg()

    batches()  # which transforms its graphs
    return seconds(batches) / seconds(lambda: engine.train(block))


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3))


def brief_calls() -> bool:
    """Whether a target is missed."""
    rows = [
        (name, call_over_training(*case), batching_share(*case))
        for name, case in BRIEF_CASES.items()
    ]
    columns = ["GIN, 300 steps", "Call over training", "Batching's share of a step"]
    print(tabulate(rows, columns, "github", floatfmt=(None, ".2f", ".0%")))
    return any(ratio > MOST_OVER_TRAINING or share > MOST_BATCHING for _, ratio, share in rows)


def beside_own_loops() -> bool:
    """Whether gnncap is ever the slower."""
    rows = []
    for task, factory, depth, width, transform in CASES:
        calls = count()
        counted = transform and (
            lambda graph, it=transform, calls=calls: (next(calls), it(graph))[1]
        )
        start = time.perf_counter()
        own_loop(task, factory, depth, width, transform)
        middle = time.perf_counter()
        sizes = {"depth": depth, "width": width, "steps": STEPS, "early_stop": False}
        gnncap.train(task, factory, transform=counted, **sizes)
        theirs, ours = middle - start, time.perf_counter() - middle
        name = factory.__name__ + f" with {type(transform).__name__}" * bool(transform)
        rows.append((f"{name} on {task}", theirs, ours, theirs / ours, next(calls) or None))
    columns = ["Model", "Own loop, s", "gnncap, s", "Ratio", "Calls of the transform"]
    print(tabulate(rows, columns, "github", floatfmt=".1f", intfmt=","), "\n")
    return min(row[3] for row in rows) < 1


if __name__ == "__main__":
    torch.set_num_threads(1)
    sys.exit(any([beside_own_loops(), brief_calls()]))
