"""The torch engine: any network, on CPU or CUDA.

Data stays on the device, and a step reads only fixed tensors and never waits for the device, so a
built-in network's step can be replayed as a CUDA graph.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gnncap._support.errors import require
from gnncap._support.files import Arrays
from gnncap.models.batch import BatchBuilder, DenseBatch
from gnncap.models.channel import apart
from gnncap.models.code.given import Objects
from gnncap.models.code.transform import load_transform
from gnncap.models.inputs import Inputs
from gnncap.models.leaks import PROBED_GRAPHS, probed_traffic
from gnncap.models.network import Network, build
from gnncap.models.seeding import seeded
from gnncap.models.soundness import require_sound
from gnncap.models.traffic import Traffic
from gnncap.models.user import UserModule, clone
from gnncap.tasks.universe import Samples, Universe
from gnncap.training.engines.interface import Block
from gnncap.training.engines.torch import cuda
from gnncap.training.engines.torch.objective import Objective
from gnncap.training.engines.torch.optimiser import Optimiser, SampledHeads
from gnncap.training.recipe import Recipe

EVALUATION_BATCH = 512
EXACT_BATCH = 96  # in float64, more would not fit the cache
EVALUATION_SCORES = 2**24  # the most class scores held at once


class TorchEngine:
    def __init__(self, recipe: Recipe, universe: Universe, objects: Objects = Objects()) -> None:
        self.recipe, self.model, self.universe = recipe, recipe.spec.model, universe
        self.on_gpu = recipe.on_gpu
        self.device = cuda.usable_device() if self.on_gpu else torch.device("cpu")
        self.glue = BatchBuilder(universe, self.model.anonymous, self.model.bridge, self.device)
        self.on_device = lru_cache(maxsize=1)(self.upload)
        trial = universe.sample(PROBED_GRAPHS, np.random.default_rng(0))
        with self.seeded():
            inputs = self.inputs(objects.transform or self.model.transform, trial)
        with self.seeded():
            built = objects.model
            if not isinstance(built, Network):
                built = build(recipe.spec, recipe.task, built, inputs)
        self.network = built.to(self.device)
        if not self.model.built_in:
            self.try_out(trial, inputs, check=built is not objects.model)

        # What one step reads and writes.
        self.codes, self.targets = self.upload(trial[np.zeros(recipe.batch_size, int)])
        self.arcs = 0
        self.rate = torch.zeros((), dtype=torch.float32, device=self.device)
        self.loss = torch.zeros((), device=self.device)
        self.objective = Objective(recipe, self.device)
        self.heads: list[list[Tensor]] = [[*head.parameters()] for head in self.network.heads]
        self.sampled = SampledHeads(self.heads, recipe) if recipe.sampled else None

    def seeded(self, *key: int) -> AbstractContextManager[None]:
        """For dropout, random transforms and the like."""
        seeds = np.random.SeedSequence([self.recipe.spec.seed, *key])
        return seeded(
            int(seeds.generate_state(1)[0]) if key else self.recipe.spec.seed, self.device
        )

    def given(self, samples: Samples) -> DenseBatch:
        """What the transform gets, or with none the first layer."""
        graphs = self.glue.from_samples(samples)
        return apart(graphs) if self.model.under_bits else graphs

    def inputs(self, transform: Any, trial: Samples) -> Inputs:
        """Sets the transform up, if there is one."""
        inputs = Inputs.ids_of(self.recipe.task)
        if transform:
            from gnncap.models.transforms.transformer import Transformer  # these import PyG

            function = load_transform(transform)
            self.glue.transformer = Transformer(function, self.given(trial), self.model.built_in)
            inputs = Inputs.after(self.glue.transformer)
        if self.model.built_in:
            return inputs
        from gnncap.models.train_graphs import TrainGraphs

        return replace(inputs, train_graphs=TrainGraphs(self.recipe.spec, self.universe, self.glue))

    @contextmanager
    def mode(self, training: bool, norms: bool, *key: int) -> Iterator[None]:
        """`norms` says whether batch norm uses each batch's own statistics."""
        before = {module: module.training for module in self.network.modules()}
        try:
            self.network.train(training)
            for norm in self.norms():
                norm.train(norms)
            with self.seeded(*key), torch.set_grad_enabled(training):
                yield
        finally:
            for module, was_training in before.items():
                module.training = was_training

    def try_out(self, trial: Samples, inputs: Inputs, check: bool) -> None:
        """Shows a broken model or a wrong output shape at once, and sizes lazy layers."""
        extras = [*inputs.encodings, *inputs.edge_channels]
        with self.mode(False, False):
            for user in self.network.modules() if check else []:
                if isinstance(user, UserModule):
                    require_sound(user, [self.given(trial[:3]), self.given(trial[3:6])], extras)
        with self.mode(False, False, 0, 0):
            self.network(self.glue.from_samples(trial[:3]))

    @cached_property
    def optimiser(self) -> Optimiser:
        body: list[Tensor] = [p for p in self.network.body.parameters() if p.requires_grad]
        require(body, f"{self.model.name} has no parameters to train")
        heads: list[Tensor] = [] if self.sampled else [*self.network.heads.parameters()]
        return Optimiser(body, heads, self.rate, self.recipe.spec.training.weight_decay)

    def upload(self, samples: Samples) -> tuple[Tensor, Tensor]:
        """Their codes and their targets."""
        targets = self.recipe.head.targets(samples, self.universe.cut)
        return self.glue.codes(samples), torch.from_numpy(targets).to(self.device, torch.long)

    def batches(self, samples: Samples, order: NDArray[np.int32]) -> Iterator[None]:
        """Load one batch after another into the tensors that a step reads."""
        codes, targets = self.on_device(samples)
        arcs = self.glue.arcs(samples.pairs[order]).tolist()
        for count, picks in zip(arcs, torch.from_numpy(order).to(self.device), strict=True):
            self.arcs = count
            torch.index_select(codes, 0, picks, out=self.codes)
            torch.index_select(targets, 0, picks, out=self.targets)
            yield

    def graphs(self) -> DenseBatch:
        return self.glue(self.codes, self.arcs)

    def norms(self) -> list[nn.BatchNorm1d]:
        return [module for module in self.network.modules() if isinstance(module, nn.BatchNorm1d)]

    def train(self, block: Block) -> float:
        fixed = self.on_gpu and not self.model.user_code  # that gets edge lists of varying length
        step = cuda.replayed(self.step, block.frozen_norms) if fixed else self.step
        rates = torch.from_numpy(block.rates).to(self.device)
        if block.candidates is not None:
            candidates = torch.from_numpy(block.candidates).to(self.device)
        self.loss.zero_()
        with self.mode(True, not block.frozen_norms, block.steps_before):
            for index, _ in enumerate(self.batches(block.samples, block.order)):
                self.rate.copy_(rates[index])
                self.objective.progress.fill_((block.steps_before + index) / self.recipe.steps)
                if self.sampled:
                    self.sampled.candidates.copy_(candidates[index])
                step()
        return self.loss.item() / len(block.order)

    def step(self) -> None:
        self.optimiser.zero_grad()
        features = self.network.features(self.graphs())
        targets, heads = self.targets, self.heads
        if self.sampled:
            heads, targets = self.sampled.gather(targets)
        shown, loss = self.objective(features, heads, targets)
        self.loss += shown.detach()
        penalty = self.network.body.penalty(self.objective.progress)
        (loss + penalty if isinstance(penalty, Tensor) else loss).backward()
        self.optimiser.step()
        if self.sampled:
            self.sampled.step(heads, self.rate)

    def calibrate(self, samples: Samples, order: NDArray[np.int32]) -> None:
        momenta = {norm: norm.momentum for norm in self.norms()}
        try:
            with self.mode(False, True):
                for index, _ in enumerate(self.batches(samples, order) if momenta else []):
                    for norm in momenta:
                        norm.momentum = 1 / (index + 1)  # a running mean
                    self.network.features(self.graphs())
        finally:
            for norm, momentum in momenta.items():
                norm.momentum = momentum

    def predict(self, samples: Samples) -> np.ndarray:
        scores = self.recipe.rows * self.recipe.outputs
        # Rounding depends on a graph's place in its batch. Where a node hedges between answers,
        # float32 could thus tip it differently for two graphs, and so past a proven ceiling.
        exact = self.model.built_in and self.recipe.readout.per_node
        most = EXACT_BATCH if exact and not self.on_gpu else EVALUATION_BATCH
        size, winners = max(1, min(most, EVALUATION_SCORES // scores)), []
        with self.mode(False, False):
            network = clone(self.network).double() if exact else self.network
            for start in range(0, len(samples), size):
                # The last batch is filled up, since a user's model may depend on its size.
                batch = samples[np.arange(start, start + size) % len(samples)]
                graphs = self.glue.from_samples(batch)
                each = network(graphs.double() if exact else graphs)
                winners.append(torch.stack([it.max(dim=-1).indices for it in each], dim=-1))
        best = torch.cat(winners)[: len(samples)].cpu().numpy()
        return self.recipe.head.classes(best, self.universe.cut)

    def traffic(self, samples: Samples) -> Traffic:
        with self.mode(False, False):
            return probed_traffic(self.network.body, self.model, self.universe, self.glue, samples)

    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())

    def weights(self) -> Arrays:
        return as_arrays(self.network.state_dict())

    def load_weights(self, weights: Arrays) -> None:
        self.network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def state(self) -> dict[str, Tensor]:
        return self.optimiser.state() | ({"energy": self.sampled.energy} if self.sampled else {})

    def optimiser_state(self) -> Arrays:
        return as_arrays(self.state())

    def load_optimiser_state(self, state: Arrays) -> None:
        for name, value in self.state().items():
            value.copy_(torch.tensor(state[name]))


def as_arrays(tensors: dict[str, Tensor]) -> Arrays:
    return {name: value.detach().cpu().numpy().copy() for name, value in tensors.items()}
