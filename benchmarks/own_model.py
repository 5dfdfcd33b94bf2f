"""A user's model under gnncap, beside their own DataLoader loop: python benchmarks/own_model.py

Wall time on one core for the same steps, batch size and graphs. The loop transforms each graph
once, as `pre_transform` would, and only trains. gnncap's time also has its checks, its 20
validations and the final evaluation. Exits with status 1 if gnncap is the slower.
"""

import sys
import time
from itertools import count, islice

import torch
import torch_geometric.transforms as T
from tabulate import tabulate
from torch_geometric.loader import DataLoader

import gnncap
from gnncap.examples import GIN, PNA, GraphTransformer

STEPS = 1_000
CASES = [
    ("graph8", GIN, 2, 4, None),
    ("graph10", GIN, 4, 16, T.VirtualNode()),
    ("tree14", GIN, 4, 16, T.AddRandomWalkPE(4, attr_name=None)),
    ("graph10", PNA, 2, 8, None),
    ("graph10", GraphTransformer, 2, 16, None),
]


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


def main() -> None:
    torch.set_num_threads(1)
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
    print(tabulate(rows, columns, "github", floatfmt=".1f", intfmt=","))
    sys.exit(min(row[3] for row in rows) < 1)


if __name__ == "__main__":
    main()
