"""The native engine: the default GIN with a sum readout, on fused SIMD kernels."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gnncap._support.files import Arrays
from gnncap.graphs import Rows
from gnncap.graphs.graph_list import adjacency_matrices
from gnncap.models.initial import initialise
from gnncap.models.presets import NORM_EPSILON
from gnncap.tasks.universe import Samples, Universe
from gnncap.traffic.account import Traffic
from gnncap.training.engines.interface import Block
from gnncap.training.engines.native.kernels import VARIANTS, kernel_class
from gnncap.training.recipe import ADAM_EPSILON, BETAS, CLIP_NORM, Recipe

NEVER = -1e30  # the bias of a padding class


def as_words(octets: NDArray[np.uint8]) -> NDArray[np.int32]:
    return np.pad(octets, [(0, 0), (0, -octets.shape[1] % 4)]).view("<i4")


def link_words(halves: Rows) -> NDArray[np.int32]:
    """A bit for each pair of nodes, in the kernels' order: whether it is an edge."""
    high, low = np.tril_indices(halves.shape[1], -1)
    present = np.ascontiguousarray(adjacency_matrices(halves)[:, high, low])
    return as_words(np.packbits(present, axis=1, bitorder="little"))


class NativeEngine:
    def __init__(self, recipe: Recipe, universe: Universe, variant: str = VARIANTS[-1]) -> None:
        self.recipe, self.model = recipe, recipe.spec.model
        self.cut, self.softmaxes = universe.cut, recipe.head.softmaxes
        self.links = link_words(universe.halves)
        constants = {
            "slope": recipe.preset.slope,
            "norm_epsilon": NORM_EPSILON,
            "beta1": BETAS[0],
            "beta2": BETAS[1],
            "adam_epsilon": ADAM_EPSILON,
            "clip_norm": CLIP_NORM,
            "head_boost": recipe.head_boost,
        }
        self.kernel = kernel_class(variant)(
            universe.half_nodes,
            recipe.spec.bridges,
            constants,
            self.model.depth,
            self.model.width,
            self.model.layers_read,
            self.softmaxes,
            recipe.outputs,
            max(recipe.batch_size, 128),  # prediction wants full vectors
            recipe.scored,
        )
        self.inputs = lru_cache(maxsize=1)(self.records)
        for _, bias in self.heads(self.kernel.parameters):
            bias[recipe.outputs :] = NEVER
        initialise(self.views(), recipe.head.id_noise, recipe.spec.seed, recipe.nodes)

    def heads(self, flat: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each softmax's padded weights and biases."""
        size = self.kernel.classes * self.kernel.features
        heads = flat[self.kernel.body_size :].reshape(self.softmaxes, -1)
        return [(head[:size].reshape(-1, self.kernel.features), head[size:]) for head in heads]

    def named(self, flat: np.ndarray) -> Arrays:
        """Views into the parameters or the gradient, without padding, under torch's names."""
        width, padded, nodes = self.model.width, self.kernel.width, self.recipe.nodes
        matrix = flat[: self.kernel.body_size // padded * padded].reshape(-1, padded)[:, :width]
        views = {"body.embedding.weight": matrix[:nodes].T}
        row = nodes
        for layer in range(self.model.depth):
            for linear in ("conv.nn.0", "conv.nn.2"):
                views[f"body.layers.{layer}.{linear}.weight"] = matrix[row : row + width]
                views[f"body.layers.{layer}.{linear}.bias"] = matrix[row + padded]
                row += padded + 1
            views[f"body.layers.{layer}.norm.weight"] = matrix[row]
            views[f"body.layers.{layer}.norm.bias"] = matrix[row + 1]
            row += 2
        for index, (weight, bias) in enumerate(self.heads(flat)):
            views[f"heads.{index}.weight"] = weight[: self.recipe.outputs, : self.model.head_inputs]
            views[f"heads.{index}.bias"] = bias[: self.recipe.outputs]
        return views

    def views(self) -> Arrays:
        views = self.named(self.kernel.parameters)
        for layer, (mean, variance) in enumerate(self.kernel.statistics[..., : self.model.width]):
            views[f"body.layers.{layer}.norm.running_mean"] = mean
            views[f"body.layers.{layer}.norm.running_var"] = variance
        return views

    def records(self, samples: Samples) -> NDArray[np.int32]:
        """The samples as kernels/batch.pxi reads them."""
        links = [self.links.take(halves, axis=0) for halves in samples.pairs.T]
        by_row = np.arange(self.recipe.nodes).reshape(2, -1).T.ravel()
        ids = samples.ids.take(by_row, axis=1) * np.uint8(not self.model.anonymous)
        parts = [self.recipe.head.targets(samples, self.cut), *links, as_words(ids)]
        return np.hstack(parts, dtype=np.int32)

    def train(self, block: Block) -> float:
        return self.kernel.train(
            self.inputs(block.samples),
            block.order,
            block.candidates,
            block.rates,
            block.steps_before,
            not block.frozen_norms,
        )

    def calibrate(self, samples: Samples, order: NDArray[np.int32]) -> None:
        total = np.zeros(self.kernel.statistics.shape)
        for batch in order:
            self.kernel.measure(self.inputs(samples), batch)
            total += self.kernel.statistics
        rows = order.shape[1] * self.recipe.nodes
        total[:, 1] *= rows / (rows - 1)  # unbiased, as torch stores it
        self.kernel.statistics[:] = total / len(order)

    def predict(self, samples: Samples) -> np.ndarray:
        return self.recipe.head.classes(self.kernel.predict(self.records(samples)), self.cut)

    def traffic(self, samples: Samples) -> Traffic:
        return Traffic.of(self.model.architecture().capacity(self.recipe.spec.bridges))

    def sights(self, samples: Samples) -> None:
        """It takes no transform."""

    def parameter_count(self) -> int:
        return sum(view.size for view in self.named(self.kernel.parameters).values())

    def weights(self) -> Arrays:
        return {name: view.copy() for name, view in self.views().items()}

    def load_weights(self, weights: Arrays) -> None:
        for name, view in self.views().items():
            view[:] = weights[name].reshape(view.shape)

    def optimiser_state(self) -> Arrays:
        # The padded parameters are part of it, so that a resumed run is the same to the last bit.
        return {name: getattr(self.kernel, name) for name in ("parameters", "moments", "energy")}

    def load_optimiser_state(self, state: Arrays) -> None:
        for name, buffer in self.optimiser_state().items():
            buffer[:] = state[name]
