"""Runs a copy of a user's model on graphs, in evaluation mode and in double precision."""

import re
from collections.abc import Callable, Sized
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Batch

from gnncap._support.errors import InputError, cause_of, require
from gnncap._support.progress import Progress
from gnncap._support.settings import check
from gnncap.analysis.audit.model_inputs import Batcher
from gnncap.analysis.audit.random_gin import RandomGIN
from gnncap.analysis.audit.separation import Floats
from gnncap.batches.inputs import Inputs
from gnncap.batches.transforms.attributes import EDGE_FEATURES, channels
from gnncap.batches.transforms.transformer import encodings_of
from gnncap.graphs.graph_list import GraphList, Graphs, parts
from gnncap.graphs.pairs import Numbers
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

    def __init__(
        self,
        model: Model,
        transform: str | Callable[..., Any] | None,
        graphs: Graphs,
        attributes: set[str],
        depth: int | None,
        width: int | None,
    ) -> None:
        """`attributes` are those of the graphs that 1-WL is not given."""
        depth = check("depth", depth, int | None, **KEYWORDS["depth"].limits)
        width = check("width", width, int | None, **KEYWORDS["width"].limits)
        given = GivenModel.of(find_model(model) if isinstance(model, str) else model)
        self.name = model if isinstance(model, str) else given.name.removeprefix(f"{IN_MEMORY}:")
        self.graphs, self.rng, sample = graphs, np.random.default_rng(0), first_graphs(graphs)
        if given.is_built:
            require(width is None, "a module that is already built takes no width")
            module = clone(given.value)
            taken = getattr(module, "in_channels", None)
            taken = taken if type(taken) is int and taken > 0 else None
            self.inputs = Batcher(graphs, sample, attributes, transform, True, taken)
        else:
            require(depth and width, f"model {self.name} needs a depth and a width to be built")
            attributes = set() if self.name in BUILT_IN else attributes
            self.inputs = Batcher(graphs, sample, attributes, transform, as_stored=False)
            with self.seeded():
                module = self.built(given.value, sample, depth, width)
        self.module = module.to("cpu", torch.float64).eval()
        self.depth = depth or stated_depth(module)

    def built(
        self, factory: Any, sample: GraphList, depth: int | None, width: int | None
    ) -> nn.Module:
        """The sample stands for its training graphs."""
        examples = self.inputs.singles(sample)
        batch = Batch.from_data_list(examples)
        require("x" in batch, "the transform must leave an x")
        encodings = {  # stored masks, ids and coordinates are none
            key: count
            for key, count in encodings_of(examples).items()
            if key not in self.inputs.kept or (key != "pos" and batch[key].is_floating_point())
        }
        edges = {key: channels(batch, [key]).shape[1] for key in EDGE_FEATURES if key in batch}
        inputs = Inputs(channels(batch, ["x"]).shape[1], 0, encodings, edges, examples)
        sizes = {"in_channels": inputs.channels, "out_channels": width}
        return UserModule(
            self.name, factory, inputs, False, **sizes, depth=depth, width=width
        ).module

    def seeded(self) -> AbstractContextManager[None]:
        return seeded(int(self.rng.integers(2**31)))

    def outputs(self, indices: Numbers, relabel: bool, progress: Progress) -> Floats:
        """A row for each graph. Relabelled graphs also meet other graphs in their batches.

        The model never sees an empty graph. Its row is 0, the sum over no nodes.
        """
        order = self.rng.permutation(len(indices)) if relabel else np.arange(len(indices))
        indices, rows, filled = indices[order], [], []
        with self.seeded(), torch.no_grad():
            for part in parts(self.graphs, indices, BATCH):
                unpacked = self.graphs.take(indices[part])
                some = np.flatnonzero(unpacked.sizes)  # a file's bytes say little of these sizes
                for batch in (unpacked.take(some[it]) for it in parts(unpacked, some, BATCH)):
                    rows.append(self.run(batch, self.rng if relabel else None))
                filled.append(order[part][some])
                progress.advance(len(unpacked))
        require(
            len({row.shape[1] for row in rows}) == 1,
            f"model {self.name} must return equally many numbers for all graphs",
        )
        outputs = np.zeros((len(indices), rows[0].shape[1]))
        outputs[np.concatenate(filled)] = np.concatenate(rows)
        return outputs

    def run(self, graphs: GraphList, rng: np.random.Generator | None) -> Floats:
        batch = self.inputs.batch(graphs, rng)
        try:
            with InDoublePrecision():
                output = call(self.module, batch)
        except (RuntimeError, TypeError, ValueError, AttributeError, LookupError) as error:
            tensors = {key: value for key, value in batch.items() if isinstance(value, Tensor)}
            fields = ", ".join(f"{key} {list(value.shape)}" for key, value in tensors.items())
            raise InputError(
                f"model {self.name} failed on a batch of {fields}: {cause_of(error)}"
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


def first_graphs(graphs: Graphs) -> GraphList:
    """The first few that have a node."""
    for start in range(0, len(graphs), SAMPLE):
        taken = graphs.take(np.arange(start, min(len(graphs), start + SAMPLE)))
        if taken.sizes.any():
            return taken.take(np.flatnonzero(taken.sizes))
    raise InputError("all graphs are empty, so a model has nothing to run on")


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
    if "edge_index" not in batch and "adj_t" in batch:  # PyG's layers take either
        fields["edge_index"] = batch.adj_t
    return module(**{names[0]: batch.x} | fields)


def stated_depth(module: nn.Module) -> int | None:
    if isinstance(sizes := getattr(module, "message_sizes", None), Sized):
        return len(sizes)
    layers = getattr(module, "num_layers", None)
    return layers if type(layers) is int and layers >= 0 else None
