"""The torch engine: any network, on CPU or CUDA.

Data stays on the device, and a step reads only fixed tensors and never waits for the device, so a
built-in network's step can be replayed as a CUDA graph.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gnncap._support.errors import require
from gnncap._support.files import Arrays
from gnncap.graphs import Rows
from gnncap.models.batch import BatchBuilder, DenseBatch
from gnncap.models.losses import cross_entropy, linear_cross_entropy
from gnncap.models.network import build
from gnncap.models.two_party import TwoParty
from gnncap.models.user import Factory
from gnncap.tasks.universe import Samples
from gnncap.training.engines.interface import Block, Traffic
from gnncap.training.engines.torch.cuda import Replay, gpu_count
from gnncap.training.engines.torch.traffic import read_traffic
from gnncap.training.recipe import ADAM_EPSILON, BETAS, CLIP_NORM, HEAD_BOOST, Recipe

EVALUATION_BATCH = 512
EVALUATION_SCORES = 2**24  # the most class scores held at once


class TorchEngine:
    def __init__(self, recipe: Recipe, halves: Rows, factory: Factory | None = None) -> None:
        self.recipe, self.model, self.halves = recipe, recipe.spec.model, halves
        self.device = torch.device(recipe.spec.training.device)
        self.on_gpu = self.device.type == "cuda" and gpu_count() > 0
        nodes = 2 * recipe.half_nodes
        torch.manual_seed(recipe.spec.seed)
        self.network = build(self.model, recipe.halves, nodes, factory).to(self.device)
        self.glue = BatchBuilder(halves, self.model.anonymous, self.model.bridge, self.device)
        self.on_device = lru_cache(maxsize=1)(self.upload)

        # What one step reads and writes.
        self.batch = self.zeros(recipe.batch_size, 2 + recipe.softmaxes + nodes, dtype=torch.long)
        self.arcs = 0
        self.rate, self.loss = self.zeros(dtype=torch.float32), self.zeros()
        self.candidates = self.zeros(recipe.scored, dtype=torch.long)
        self.slots = self.zeros(recipe.outputs, dtype=torch.long)
        self.energy = self.zeros(recipe.outputs)
        self.replays: dict[bool, Callable[[], None]] = {}

        # A trial batch shows a wrong output shape at once, and sizes lazy layers.
        trial = Samples(
            np.zeros((3, 2), np.int32), np.tile(np.arange(nodes, dtype=np.uint8), (3, 1))
        )
        with torch.no_grad():
            self.network.eval()(self.glue.from_samples(trial))
        self.body_parameters = [p for p in self.network.body.parameters() if p.requires_grad]

    def zeros(self, *shape: int, dtype: torch.dtype | None = None) -> Tensor:
        return torch.zeros(shape, dtype=dtype, device=self.device)

    @cached_property
    def optimiser(self) -> torch.optim.Adam:
        require(self.body_parameters, f"{self.model.name} has no parameters to train")
        heads = [] if self.recipe.sampled else list(self.network.heads.parameters())
        return torch.optim.Adam(
            self.body_parameters + heads,
            lr=self.rate,
            betas=BETAS,
            eps=ADAM_EPSILON,
            fused=True,
            capturable=self.on_gpu,
        )

    @cached_property
    def scores(self) -> Tensor:
        return self.zeros(self.recipe.batch_size * self.recipe.rows, self.recipe.scored)

    def upload(self, samples: Samples) -> Tensor:
        """One row a sample: its pair, its targets and its ids."""
        rows = np.hstack([samples.pairs, self.recipe.targets(samples), samples.ids])
        return torch.from_numpy(rows).to(self.device)

    def batches(self, samples: Samples, order: NDArray[np.int32]) -> Iterator[None]:
        """Load one batch after another into `self.batch`."""
        rows = self.on_device(samples)[torch.from_numpy(order).to(self.device)]
        for batch, arcs in zip(rows, self.glue.arcs(samples.pairs[order]).tolist(), strict=True):
            self.batch.copy_(batch)
            self.arcs = arcs
            yield

    def graphs(self) -> DenseBatch:
        return self.glue(self.batch[:, :2], self.batch[:, 2 + self.recipe.softmaxes :], self.arcs)

    def norms(self) -> list[nn.BatchNorm1d]:
        return [module for module in self.network.modules() if isinstance(module, nn.BatchNorm1d)]

    def train(self, block: Block) -> float:
        seeds = np.random.SeedSequence([self.recipe.spec.seed, block.steps_before])
        torch.manual_seed(seeds.generate_state(1)[0])  # for dropout and the like
        self.network.train()
        for norm in self.norms():
            norm.train(not block.frozen_norms)
        step: Callable[[], None] = self.step
        if self.on_gpu and self.model.built_in:  # a user's model gets edge lists of varying length
            step = self.replays.setdefault(block.frozen_norms, Replay(self.step))
        rates = torch.from_numpy(block.rates).to(self.device)
        if block.candidates is not None:
            candidates = torch.from_numpy(block.candidates).to(self.device)
        self.loss.zero_()
        for index, _ in enumerate(self.batches(block.samples, block.order)):
            self.rate.copy_(rates[index])
            if block.candidates is not None:
                self.candidates.copy_(candidates[index])
            step()
        return self.loss.item() / len(block.order)

    def step(self) -> None:
        self.optimiser.zero_grad()
        features = self.network.features(self.graphs())
        targets = self.batch[:, 2 : 2 + self.recipe.softmaxes].T
        heads: list[list[Tensor]] = [list(head.parameters()) for head in self.network.heads]
        if self.recipe.sampled:
            heads = [[whole.detach()[self.candidates].requires_grad_() for whole in heads[0]]]
            places = torch.arange(len(self.candidates), device=self.device)
            targets = self.slots.scatter_(0, self.candidates, places)[targets]
        if heads[0]:
            losses = [
                linear_cross_entropy(features, weight, bias, own, self.scores)
                for (weight, bias), own in zip(heads, targets, strict=True)
            ]
            loss = sum(losses[1:], losses[0])
        else:  # a user's model has its own head
            loss = cross_entropy(features, targets[0])
        self.loss += loss.detach()
        if isinstance(self.network.body, TwoParty):
            loss = loss + self.network.body.guidance(self.batch[:, :2])
        loss.backward()
        nn.utils.clip_grad_norm_(self.body_parameters, CLIP_NORM, foreach=True)
        self.optimiser.step()
        if self.recipe.sampled:
            self.adagrad(*heads[0])

    @torch.no_grad()
    def adagrad(self, weight: Tensor, bias: Tensor) -> None:
        """Row-wise Adagrad, on the rows of the head that the step scored."""
        assert weight.grad is not None and bias.grad is not None
        self.energy.index_add_(0, self.candidates, weight.grad.square().sum(1) + bias.grad.square())
        boost = HEAD_BOOST * (weight.shape[1] + 1) ** 0.5
        rates = self.rate * boost / (self.energy[self.candidates].sqrt() + ADAM_EPSILON)
        all_weights, all_biases = self.network.heads.parameters()
        all_weights.index_add_(0, self.candidates, weight.grad * rates[:, None], alpha=-1)
        all_biases.index_add_(0, self.candidates, bias.grad * rates, alpha=-1)

    @torch.no_grad()
    def calibrate(self, samples: Samples, order: NDArray[np.int32]) -> None:
        self.network.eval()
        norms = {norm.train(): norm.momentum for norm in self.norms()}
        for index, _ in enumerate(self.batches(samples, order) if norms else []):
            for norm in norms:
                norm.momentum = 1 / (index + 1)  # a running mean
            self.network.features(self.graphs())
        for norm, momentum in norms.items():
            norm.momentum = momentum

    @torch.no_grad()
    def predict(self, samples: Samples) -> np.ndarray:
        self.network.eval()
        size = max(
            1, min(EVALUATION_BATCH, EVALUATION_SCORES // (self.recipe.rows * self.recipe.outputs))
        )
        winners = []
        for start in range(0, len(samples), size):
            # The last batch is filled up, so that every graph meets the same arithmetic.
            batch = samples[np.arange(start, start + size) % len(samples)]
            scores = self.network(self.glue.from_samples(batch))
            winners.append(torch.stack([each.argmax(dim=-1) for each in scores], dim=-1))
        return self.recipe.classes_of(torch.cat(winners)[: len(samples)].cpu().numpy())

    def traffic(self, samples: Samples) -> Traffic:
        return read_traffic(self.network.body, self.model, self.halves, samples, self.device)

    def weights(self) -> Arrays:
        return as_arrays(self.network.state_dict())

    def load_weights(self, weights: Arrays) -> None:
        self.network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def optimiser_state(self) -> Arrays:
        state = self.optimiser.state_dict()["state"]
        flat = {f"{index}.{key}": value for index in state for key, value in state[index].items()}
        return as_arrays(flat | {"energy": self.energy})

    def load_optimiser_state(self, state: Arrays) -> None:
        self.energy.copy_(torch.tensor(state.pop("energy")))
        parameters = self.optimiser.param_groups[0]["params"]
        for name, value in state.items():
            index, key = name.split(".")
            self.optimiser.state[parameters[int(index)]][key] = torch.tensor(
                value, device=self.device
            )


def as_arrays(tensors: dict[str, Tensor]) -> Arrays:
    return {name: value.detach().cpu().numpy().copy() for name, value in tensors.items()}
