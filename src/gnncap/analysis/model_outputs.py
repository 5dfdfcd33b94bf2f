"""Runs a copy of a user's model on graphs, in evaluation mode and in double precision."""

import re
from collections.abc import Callable, Sized
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Batch

from gnncap._support.errors import InputError, require
from gnncap._support.progress import Progress
from gnncap._support.settings import check
from gnncap.analysis.model_inputs import Batcher, relabelled
from gnncap.analysis.pairs import Numbers
from gnncap.analysis.random_gin import RandomGIN
from gnncap.analysis.separation import Floats
from gnncap.batches.inputs import Inputs
from gnncap.graphs.graph_list import GraphList, Graphs, parts
from gnncap.models.user import UserModule, clone, parameters_of
from gnncap.spec import CODE_NAME, KEYWORDS
from gnncap.user_code.given import GivenModel, Model
from gnncap.user_code.lookup import IN_MEMORY, load_factory
from gnncap.user_code.precision import InDoublePrecision
from gnncap.user_code.seeding import seeded

BUILT_IN = {"gin": RandomGIN}
BATCH = 2**14  # roughly its nodes and edges
SAMPLE = 200


class Probe:
    """A model that is ready to run on these graphs."""

    def __init__(self, model: Model, graphs: Graphs, depth: int | None, width: int | None) -> None:
        depth = check("depth", depth, int | None, **KEYWORDS["depth"].limits)
        width = check("width", width, int | None, **KEYWORDS["width"].limits)
        given = GivenModel.of(find_model(model) if isinstance(model, str) else model)
        self.name = model if isinstance(model, str) else given.name.removeprefix(f"{IN_MEMORY}:")
        self.graphs, example = graphs, graphs.take(np.arange(1))
        self.rng = np.random.default_rng(0)
        if given.is_built:
            require(width is None, "a module that is already built takes no width")
            module = clone(given.value)
            channels = getattr(module, "in_channels", 1)
            self.inputs = Batcher(example, True, max(1, channels) if type(channels) is int else 1)
        else:
            require(depth and width, f"model {self.name} needs a depth and a width to be built")
            self.inputs = Batcher(example, as_stored=False)
            with self.seeded():
                module = self.built(given.value, depth, width)
        self.module = module.to("cpu", torch.float64).eval()
        self.depth = depth or stated_depth(module)

    def built(self, factory: Any, depth: int | None, width: int | None) -> nn.Module:
        """The first of the graphs stand for its training graphs."""
        sample = self.inputs.batch(self.graphs.take(np.arange(min(len(self.graphs), SAMPLE))))
        edges = {"edge_attr": sample.edge_attr.shape[1]} if "edge_attr" in sample else {}
        inputs = Inputs(sample.x.shape[1], 0, {}, edges, sample.to_data_list())
        sizes = {"in_channels": inputs.channels, "out_channels": width}
        return UserModule(
            self.name, factory, inputs, False, **sizes, depth=depth, width=width
        ).module

    def seeded(self) -> AbstractContextManager[None]:
        return seeded(int(self.rng.integers(2**31)))

    def outputs(self, indices: Numbers, relabel: bool, progress: Progress) -> Floats:
        """A row for each graph. Relabelled graphs also meet other graphs in their batches."""
        order = self.rng.permutation(len(indices)) if relabel else np.arange(len(indices))
        indices, rows = indices[order], []
        with self.seeded(), torch.no_grad():
            for part in parts(self.graphs, indices, BATCH):
                unpacked = self.graphs.take(indices[part])
                every = np.arange(len(unpacked))  # a file's bytes say little of the nodes in them
                for batch in (unpacked.take(every[it]) for it in parts(unpacked, every, BATCH)):
                    rows.append(self.run(relabelled(batch, self.rng) if relabel else batch))
                    progress.advance(len(batch))
        require(
            len({row.shape[1] for row in rows}) == 1,
            f"model {self.name} must return equally many numbers for all graphs",
        )
        return np.concatenate(rows)[np.argsort(order)]

    def run(self, graphs: GraphList) -> Floats:
        batch = self.inputs.batch(graphs)
        try:
            with InDoublePrecision():
                output = call(self.module, batch)
        except (RuntimeError, TypeError, AttributeError, IndexError) as error:
            fields = ", ".join(f"{key} {list(value.shape)}" for key, value in batch.items())
            raise InputError(
                f"model {self.name} failed on a batch of {fields}: {str(error).splitlines()[0]}. "
                "It gets only the node and edge labels that you name"
            ) from error
        rows = self.pooled(output, batch).numpy()
        if len(wrong := np.flatnonzero(~np.isfinite(rows).all(axis=1))):
            raise InputError(f"{graphs.place(wrong[0])}: model {self.name} gives NaN or infinity")
        return rows

    def pooled(self, output: Any, batch: Batch) -> Tensor:
        """One row a graph: the rows of its nodes are summed."""
        graphs, nodes = batch.num_graphs, len(batch.batch)
        found = list(output.shape) if isinstance(output, Tensor) else type(output).__name__
        if isinstance(output, Tensor) and graphs == 1 and output.shape[:1] != (nodes,):
            output = output.reshape(1, -1)  # it may have been squeezed
        require(
            isinstance(output, Tensor) and output.shape[:1] in ((graphs,), (nodes,)),
            f"model {self.name} must return a tensor with one row a graph or one row a node; "
            f"got {found} for {graphs} graph(s) of {nodes} nodes in all",
        )
        rows = output.double().unsqueeze(-1).flatten(1)
        if len(rows) == graphs:
            return rows
        return rows.new_zeros(graphs, rows.shape[1]).index_add_(0, batch.batch, rows)


def find_model(name: str) -> Callable[..., Any]:
    if name in BUILT_IN:
        return BUILT_IN[name]
    require(re.fullmatch(CODE_NAME, name), f"model must be gin or module:factory, got {name!r}")
    return load_factory(name)


def call(module: nn.Module, batch: Batch) -> Any:
    """With the batch, or with its fields where `forward` names them, as PyG's own models do."""
    names = list(parameters_of(module.forward))
    if "edge_index" not in names:
        return module(batch)
    fields = {name: batch[name] for name in names if name in batch}
    return module(**{names[0]: batch.x} | fields)


def stated_depth(module: nn.Module) -> int | None:
    if isinstance(sizes := getattr(module, "message_sizes", None), Sized):
        return len(sizes)
    layers = getattr(module, "num_layers", None)
    return layers if type(layers) is int and layers >= 0 else None
