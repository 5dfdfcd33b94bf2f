"""A seeded sample of a universe, split 90/5/5, and its file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from gnncap._support.files import load_arrays, reading, save_arrays
from gnncap._support.settings import setting
from gnncap.graphs._bits import number
from gnncap.graphs._nauty import canonical
from gnncap.tasks.universe import Samples, Universe

Split = Literal["train", "validation", "test"]
SPLITS = get_args(Split)
MAX_STORED = 2_000_000
MAX_EVALUATED = 20_000
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Sampling:
    """How many graphs a data set has, and which."""

    seed: int = setting(0, "Seed of the data set.", keyword="data_seed", ge=0, le=MAX_SEED)
    graphs_per_class: int = setting(
        30, "Size of the data set, for each class.", ge=0, le=MAX_STORED
    )
    min_graphs: int = setting(10_000, "The least size of a data set.", ge=20, le=MAX_STORED)

    def size(self, classes: int) -> int:
        return max(self.min_graphs, self.graphs_per_class * classes)

    def split_sizes(self, classes: int) -> list[int]:
        size = self.size(classes)
        held_out = size // 20
        return (
            [MAX_EVALUATED] * 3 if size > MAX_STORED else [size - 2 * held_out, held_out, held_out]
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    """Past `MAX_STORED` graphs it is `streamed`: training draws fresh graphs, and each split is a
    sample of `MAX_EVALUATED`."""

    universe: Universe
    sampling: Sampling
    train: Samples
    validation: Samples
    test: Samples

    @property
    def streamed(self) -> bool:
        return self.sampling.size(self.universe.classes) > MAX_STORED

    @classmethod
    def draw(cls, universe: Universe, sampling: Sampling) -> "Dataset":
        sizes, rng = sampling.split_sizes(universe.classes), np.random.default_rng(sampling.seed)
        return cls(universe, sampling, *(universe.sample(count, rng) for count in sizes))

    def constant_guess(self, test: Samples) -> float:
        """The accuracy of always naming the commonest class in training."""
        return float((test.labels == self.train.commonest_label()).mean())

    def check_labels(self) -> None:
        """Labels must be equal if and only if nauty finds the whole graphs isomorphic."""
        splits = [getattr(self, split) for split in SPLITS]
        forms = np.vstack([canonical(self.universe.graphs(samples)) for samples in splits])
        labels = np.concatenate([samples.labels for samples in splits])
        # Both are numbered by first appearance, so equal partitions give equal numbers.
        wrong = np.flatnonzero(number(forms) != number(labels.astype(np.uint64)[:, None]))
        if len(wrong):
            name = self.universe.task.name
            raise RuntimeError(f"{name}: nauty disagrees with the label of graph {wrong[0]}")

    def save(self, path: Path) -> None:
        header, arrays = self.universe.stored()
        index_type = np.min_scalar_type(len(self.universe.halves))
        for split in SPLITS:
            samples = getattr(self, split)
            arrays[f"{split}_pairs"] = samples.pairs.astype(index_type)
            arrays[f"{split}_ids"] = samples.ids
        header["sampling"] = asdict(self.sampling)
        save_arrays(path, "data set", header, arrays, compress=True)

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        with reading(path, "data set"):
            header, arrays = load_arrays(path, "data set")
            universe = Universe.restored(header, arrays)
            splits = []
            for split in SPLITS:
                pairs, ids = arrays[f"{split}_pairs"], arrays[f"{split}_ids"]
                inside = pairs.min() >= 0 and pairs.max() < len(universe.halves)
                shaped = ids.shape == (len(pairs), universe.nodes)
                if not (inside and shaped and ids.max() < universe.nodes):
                    raise ValueError  # the kernels index with these unchecked
                splits.append(universe.labelled(pairs, ids))
            return cls(universe, Sampling(**header["sampling"]), *splits)
