"""A seeded sample of a universe, split 90/5/5, and its file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from gnncap._support.files import load_arrays, reading, save_arrays
from gnncap._support.settings import setting
from gnncap.tasks.kinds import AnyUniverse, restored_universe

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
    min_graphs: int = setting(
        10_000,
        "The least size of a data set. A relay task always trains on fresh payloads; "
        "it is validated on a fifth of this number, and tested on two fifths.",
        ge=20,
        le=MAX_STORED,
    )

    def size(self, classes: int) -> int:
        return max(self.min_graphs, self.graphs_per_class * classes)

    def split_sizes(self, classes: int) -> list[int]:
        size = self.size(classes)
        held_out = size // 20
        return (
            [MAX_EVALUATED] * 3 if size > MAX_STORED else [size - 2 * held_out, held_out, held_out]
        )

    def endless_sizes(self) -> list[int]:
        return [self.min_graphs * fifths // 5 for fifths in (5, 1, 2)]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Past `MAX_STORED` graphs it is `streamed`: training draws fresh graphs, and each split is a
    sample of `MAX_EVALUATED`."""

    universe: AnyUniverse
    sampling: Sampling
    train: Any  # each is the universe's own kind of samples
    validation: Any
    test: Any

    @property
    def streamed(self) -> bool:
        return self.universe.is_endless or self.sampling.size(self.universe.classes) > MAX_STORED

    @classmethod
    def draw(cls, universe: AnyUniverse, sampling: Sampling) -> Dataset:
        sizes, seed = sampling.split_sizes(universe.classes), [sampling.seed]
        if universe.is_endless:  # a third number, so that no training block shares its stream
            sizes, seed = sampling.endless_sizes(), [sampling.seed, 0, 1]
        rng = np.random.default_rng(seed)
        return cls(universe, sampling, *(universe.sample(count, rng) for count in sizes))

    def constant_guess(self, test: Any) -> float:
        """The accuracy of always naming the commonest class in training."""
        return float((test.labels == self.train.commonest_label()).mean())

    def check_labels(self) -> None:
        self.universe.check_labels([getattr(self, split) for split in SPLITS])

    def save(self, path: Path) -> None:
        header, arrays = self.universe.stored()
        for split in SPLITS:
            packed = self.universe.packed(getattr(self, split))
            arrays |= {f"{split}_{name}": values for name, values in packed.items()}
        header["sampling"] = asdict(self.sampling)
        save_arrays(path, "data set", header, arrays, compress=True)

    @classmethod
    def load(cls, path: Path) -> Dataset:
        with reading(path, "data set"):
            header, arrays = load_arrays(path, "data set")
            universe = restored_universe(header, arrays)
            splits = (
                universe.unpacked({it.removeprefix(f"{split}_"): arrays[it] for it in arrays})
                for split in SPLITS
            )
            return cls(universe, Sampling(**header["sampling"]), *splits)
