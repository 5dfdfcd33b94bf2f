"""The torch engine: any network, on CPU or CUDA.

Data stays on the device, and a step reads only fixed tensors and never waits for the device, so a
built-in network's step can be replayed as a CUDA graph.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gnncap._support.errors import require
from gnncap._support.files import Arrays
from gnncap.batches.inputs import Inputs
from gnncap.models.network import Network, build, unshared
from gnncap.models.user import UserModule, clone
from gnncap.probes.leaks import PROBED_GRAPHS
from gnncap.tasks.kinds import AnyUniverse
from gnncap.tasks.universe import Samples
from gnncap.traffic.account import Traffic
from gnncap.training.engines.interface import Block
from gnncap.training.engines.torch import cuda
from gnncap.training.engines.torch.feeds import FEEDS
from gnncap.training.engines.torch.optimiser import Optimiser, SampledHeads
from gnncap.training.recipe import Recipe
from gnncap.user_code.given import Objects
from gnncap.user_code.seeding import seeded

EVALUATION_BATCH = 512
EXACT_BATCH = 96  # in float64, more would not fit the cache
EVALUATION_SCORES = 2**24  # the most class scores held at once


class TorchEngine:
    def __init__(
        self,
        recipe: Recipe,
        universe: AnyUniverse,
        objects: Objects = Objects(),
        checks: bool = True,
    ) -> None:
        """Without `checks` it is ready sooner, and serves only to watch a model for a few steps."""
        self.recipe, self.model, self.universe = recipe, recipe.spec.model, universe
        self.on_gpu = recipe.on_gpu
        self.device = cuda.usable_device() if self.on_gpu else torch.device("cpu")
        self.feed = FEEDS[recipe.spec.task.kind](recipe, universe, self.device)
        self.on_device = lru_cache(maxsize=1)(self.upload)
        trial = universe.sample(PROBED_GRAPHS if checks else 6, np.random.default_rng(0))
        objects = objects.found(self.model)
        with self.seeded():
            inputs = self.feed.set_up(objects.transform, trial)
        self.glue = self.feed.glue
        self.network = self.built(objects, inputs).to(self.device)
        if not self.model.built_in:
            self.try_out(trial, inputs, checks and not isinstance(objects.model, Network))

        # What one step reads and writes.
        self.codes, self.targets = self.upload(trial[np.zeros(recipe.batch_size, int)])
        self.arcs = 0
        self.rate = torch.zeros((), dtype=torch.float32, device=self.device)
        self.loss = torch.zeros((), device=self.device)
        self.progress = torch.zeros((), device=self.device)  # the share of the steps that is done
        self.heads: list[list[Tensor]] = [[*head.parameters()] for head in self.network.heads]
        self.sampled = SampledHeads(self.heads, recipe) if recipe.sampled else None

    def seeded(self, *key: int) -> AbstractContextManager[None]:
        """For dropout, random transforms and the like."""
        seeds = np.random.SeedSequence([self.recipe.spec.seed, *key])
        return seeded(
            int(seeds.generate_state(1)[0]) if key else self.recipe.spec.seed, self.device
        )

    def built(self, objects: Objects, inputs: Inputs) -> Network:
        def make() -> Network:
            with self.seeded():
                return build(self.recipe.spec, self.recipe.task, objects.model, inputs)

        if isinstance(objects.model, Network):
            return objects.model
        return make() if self.model.built_in or objects.in_place else unshared(make)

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
        with self.mode(False, False):
            for user in self.network.modules() if check else []:
                if isinstance(user, UserModule):
                    self.feed.require_sound(user, trial, inputs)
        with self.mode(False, False, 0, 0):
            self.network(self.glue.from_samples(trial[:3]))
        for name, value in self.network.state_dict().items():
            require(
                isinstance(value, Tensor),
                f"{self.model.name}: only tensors can be stored, but its state_dict has a "
                f"{type(value).__name__} as {name.removeprefix('body.module.')}",
            )

    @cached_property
    def optimiser(self) -> Optimiser:
        body: list[Tensor] = [p for p in self.network.body.parameters() if p.requires_grad]
        require(body, f"{self.model.name} has no parameters to train")
        heads: list[Tensor] = [] if self.sampled else [*self.network.heads.parameters()]
        return Optimiser(body, heads, self.rate, self.recipe.spec.training.weight_decay)

    def upload(self, samples: Samples) -> tuple[Tensor, Tensor]:
        """Their codes and their targets."""
        return self.glue.codes(samples), self.feed.targets(samples).to(self.device)

    def batches(self, samples: Samples, order: NDArray[np.int32]) -> Iterator[None]:
        """Load one batch after another into the tensors that a step reads."""
        codes, targets = self.on_device(samples)
        arcs = self.feed.arcs(samples, order)
        for count, picks in zip(arcs, torch.from_numpy(order).to(self.device), strict=True):
            self.arcs = count
            torch.index_select(codes, 0, picks, out=self.codes)
            torch.index_select(targets, 0, picks, out=self.targets)
            yield

    def graphs(self) -> Any:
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
                self.progress.fill_((block.steps_before + index) / self.recipe.steps)
                if self.sampled:
                    self.sampled.candidates.copy_(candidates[index])
                step()
        return self.loss.item() / len(block.order)

    def step(self) -> None:
        self.optimiser.zero_grad()
        self.network.body.anneal(self.progress)
        features = self.network.features(self.graphs())
        targets, heads = self.targets, self.heads
        if self.sampled:
            heads, targets = self.sampled.gather(targets)
        shown, loss = self.feed.losses(features, heads, targets, self.progress)
        self.loss += shown.detach()
        penalty = self.network.body.penalty(self.progress)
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
        exact = self.feed.exact
        most = EXACT_BATCH if exact and not self.on_gpu else EVALUATION_BATCH
        size, answers = max(1, min(most, EVALUATION_SCORES // scores)), []
        with self.mode(False, False):
            network = clone(self.network).double() if exact else self.network
            for start in range(0, len(samples), size):
                # The last batch is filled up, since a user's model may depend on its size.
                batch = samples[np.arange(start, start + size) % len(samples)]
                graphs = self.glue.from_samples(batch)
                answers.append(self.feed.answers(network(graphs.double() if exact else graphs)))
        return np.concatenate(answers)[: len(samples)]

    def traffic(self, samples: Samples) -> Traffic:
        with self.mode(False, False):
            return self.feed.traffic(self.network.body, samples)

    def sights(self, samples: Samples) -> tuple[np.ndarray, np.ndarray] | None:
        from gnncap.probes.sights import sights  # it imports PyG

        if not self.glue.transformer or self.glue.transformer.random:
            return None
        starts = range(0, len(samples), EVALUATION_BATCH)
        batches = (self.glue.from_samples(samples[it : it + EVALUATION_BATCH]) for it in starts)
        hashes, bits = zip(*(sights(it, self.model) for it in batches), strict=True)
        return np.concatenate(hashes), np.concatenate(bits)

    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())

    def weights(self) -> Arrays:
        return as_arrays(self.network.state_dict())

    def load_weights(self, weights: Arrays) -> None:
        state = {name: torch.tensor(value) for name, value in weights.items()}
        for name, own in self.network.state_dict().items():
            if own.layout != torch.strided and name in state:
                state[name] = state[name].to_sparse(layout=own.layout)
        self.network.load_state_dict(state)

    def state(self) -> dict[str, Tensor]:
        return self.optimiser.state() | ({"energy": self.sampled.energy} if self.sampled else {})

    def optimiser_state(self) -> Arrays:
        return as_arrays(self.state())

    def load_optimiser_state(self, state: Arrays) -> None:
        for name, value in self.state().items():
            value.copy_(torch.tensor(state[name]))


def as_arrays(tensors: dict[str, Tensor]) -> Arrays:
    """NumPy has no sparse arrays and no bfloat16; dense float32 ones hold the same values."""
    dense = {name: value.detach().cpu().to_dense() for name, value in tensors.items()}
    return {
        name: (value.float() if value.dtype == torch.bfloat16 else value).numpy().copy()
        for name, value in dense.items()
    }
