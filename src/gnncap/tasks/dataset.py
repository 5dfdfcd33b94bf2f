"""A seeded sample of a universe, split 90/5/5, and its file."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from gnncap._support.errors import require_range
from gnncap._support.files import load_arrays, reading, save_arrays
from gnncap.graphs._bits import number
from gnncap.graphs._nauty import canonical
from gnncap.tasks.universe import Samples, Universe

SPLITS = ("train", "validation", "test")
MAX_STORED = 2_000_000
MAX_EVALUATED = 20_000
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Sampling:
    seed: int = 0
    graphs_per_class: int = 30
    min_graphs: int = 10_000

    def __post_init__(self) -> None:
        require_range("seed", self.seed, 0, MAX_SEED)
        require_range("graphs_per_class", self.graphs_per_class, 0, MAX_STORED)
        require_range("min_graphs", self.min_graphs, 20, MAX_STORED)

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
            splits = [
                Samples(arrays[f"{split}_pairs"].astype(np.int32), arrays[f"{split}_ids"])
                for split in SPLITS
            ]
            for samples in splits:  # the kernels index with these unchecked
                inside = samples.pairs.min() >= 0 and samples.pairs.max() < len(universe.halves)
                shaped = samples.ids.shape == (len(samples), universe.nodes)
                if not (inside and shaped and samples.ids.max() < universe.nodes):
                    raise ValueError
            return cls(universe, Sampling(**header["sampling"]), *splits)
