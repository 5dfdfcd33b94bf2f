"""Which parts of our recipe matter to stock models: python benchmarks/recipe.py

PyG's GIN on graph10, at depth 4 and width 8, for 1,000 steps. Each row changes one thing, and gets
the best of three rates on validation data. The seeds are not those of the reference run.
"""

from contextlib import ExitStack
from dataclasses import replace
from unittest import mock

import torch
import torch_geometric.nn as pyg
from tabulate import tabulate
from torch import Tensor, nn
from torch_geometric.data import Batch

import gnncap
from gnncap.models import presets
from gnncap.training.engines.torch import engine, optimiser
from gnncap.training.recipe import Recipe


class Stock(nn.Module):
    def __init__(
        self, in_channels, out_channels, depth, width, residual=False, equal_ids=False, **gin
    ):
        super().__init__()
        self.embedding = nn.Linear(in_channels, width)
        settings = {"norm": "batch_norm", "jk": "last"} | gin
        depths = [1] * depth if residual else [depth]
        self.parts = nn.ModuleList(pyg.GIN(width, width, each, **settings) for each in depths)
        self.head, self.residual = nn.Linear(width, out_channels), residual
        if equal_ids:
            nn.init.zeros_(self.embedding.weight)

    def forward(self, batch: Batch) -> Tensor:
        states = self.embedding(batch.x)
        for part in self.parts:
            states = part(states, batch.edge_index) + self.residual * states
        return self.head(pyg.global_add_pool(states, batch.batch))


def constant_rates(recipe: Recipe, start: int, stop: int):
    return torch.full((stop - start,), recipe.learning_rate).numpy()


UNFROZEN = mock.patch.object(presets, "USERS", replace(presets.USERS, frozen_share=0))
UNCALIBRATED = mock.patch.object(engine.TorchEngine, "calibrate", lambda *_: None)
UNCLIPPED = mock.patch.object(optimiser, "CLIP_NORM", 1e9)
CONSTANT = mock.patch.object(Recipe, "rates", constant_rates)
ROWS = {  # the settings of `compare`, and what is taken out of the recipe
    "Our `gin`": ({"model": "gin"}, []),
    "PyG's GIN with batch norm, as gnncap trains it": ({}, []),
    "… at the rate 0.001": ({"learning_rate": 0.001}, []),
    "… with no warm-up or decay": ({}, [CONSTANT]),
    "… with no clipping": ({}, [UNCLIPPED]),
    "… with batch norm never frozen": ({}, [UNFROZEN]),
    "… with neither of these three, nor fresh statistics": (
        {},
        [CONSTANT, UNCLIPPED, UNFROZEN, UNCALIBRATED],
    ),
    "… with no batch norm": ({"options": {"norm": None}}, []),
    "… with no batch norm, but ids that start equal": (
        {"options": {"norm": None, "equal_ids": True}},
        [],
    ),
    "… with ids that start equal": ({"options": {"equal_ids": True}}, []),
    "… with leaky ReLU": ({"options": {"act": "leaky_relu"}}, []),
    "… with residual connections": ({"options": {"residual": True}}, []),
}


RATES = (0.002, 0.006, 0.02)


def main() -> None:
    shared = {"seeds": (100, 101, 102), "data_seed": 100, "depth": 4, "width": 8, "steps": 1000}
    rows = []
    for name, (settings, patches) in ROWS.items():
        with ExitStack() as changed:
            for patch in patches:
                changed.enter_context(patch)
            models = {name: {"model": Stock, "learning_rate": RATES} | settings}
            (row,) = gnncap.compare("graph10", models, **shared, progress=False).itertuples()
        accuracy = f"{100 * row.test_accuracy:.1f} ± {100 * row.test_accuracy_sd:.1f}"
        rows.append((name, row.learning_rate, accuracy))
    print(tabulate(rows, ["Model and training", "Rate", "Test accuracy, %"], "github"))


if __name__ == "__main__":
    main()
