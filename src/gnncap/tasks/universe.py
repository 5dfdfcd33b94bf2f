"""The glued graphs of a task, and samples of them."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap._support.files import Arrays, load_arrays, reading, save_arrays
from gnncap.graphs import Rows
from gnncap.graphs._bits import relabel
from gnncap.graphs.gluing import glue, pair_class
from gnncap.tasks.task import Task
from gnncap.theory.counts import class_count
from gnncap.theory.laws import Law, random_graph_law


@dataclass(frozen=True, eq=False)
class Samples:
    """Labelled graphs, each as its two halves and the ids of their nodes."""

    pairs: NDArray[np.int32]  # [samples, 2]: Alice's half, then Bob's
    ids: NDArray[np.uint8]  # [samples, nodes]: Alice's are a permutation of 0 … v-1, Bob's follow

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: slice | np.ndarray) -> "Samples":
        return Samples(self.pairs[index], self.ids[index])

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        return pair_class(self.pairs)


@dataclass(frozen=True, eq=False)
class Universe:
    task: Task
    halves: Rows
    law: Law | None  # None if the halves are uniform

    @classmethod
    def of(cls, task: Task) -> "Universe":
        halves, chance = task.halves(), task.edge_probability
        law = None if chance is None else random_graph_law(halves, chance, task.rooted)
        return cls(task, halves, law)

    @property
    def half_nodes(self) -> int:
        return self.halves.shape[1]

    @property
    def nodes(self) -> int:
        return 2 * self.half_nodes

    @property
    def classes(self) -> int:
        return class_count(len(self.halves))

    def sample(self, count: int, rng: np.random.Generator) -> Samples:
        """Independent halves. Sorting the sides would tell each one about the other."""
        pairs = rng.choice(len(self.halves), (count, 2), p=self.law)
        return self.with_ids(pairs, rng)

    def with_ids(self, pairs: np.ndarray, rng: np.random.Generator) -> Samples:
        ordered = np.arange(self.nodes, dtype=np.uint8).reshape(2, -1)
        ids = rng.permuted(np.tile(ordered, (len(pairs), 1, 1)), axis=2)
        return Samples(pairs.astype(np.int32), ids.reshape(len(pairs), self.nodes))

    def grids(self, repeats: int, rng: np.random.Generator) -> Samples:
        """Complete k × k grids: one labelled half of each class on each side, in every pairing."""
        count, half = self.halves.shape
        ids = self.with_ids(np.zeros((repeats * count, 2)), rng).ids.reshape(repeats, count, -1)
        repeat, alice, bob = np.indices((repeats, count, count)).reshape(3, -1)
        pairs = np.stack([alice, bob], axis=1).astype(np.int32)
        return Samples(pairs, np.hstack([ids[repeat, alice, :half], ids[repeat, bob, half:]]))

    def graphs(self, samples: Samples, bridge: bool = True) -> Rows:
        """The glued graphs, with each node numbered by its id."""
        return relabel(glue(self.halves[samples.pairs], bridge), samples.ids)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """The header and arrays that let a file stand alone, with its own class numbers."""
        law = {} if self.law is None else {"law": self.law}
        return {"task": asdict(self.task)}, {"halves": self.halves, **law}

    @classmethod
    def restored(cls, header: dict[str, Any], arrays: Arrays) -> "Universe":
        return cls(Task(**header["task"]), arrays.pop("halves"), arrays.pop("law", None))

    def save(self, path: Path) -> None:
        save_arrays(path, "halves", *self.stored(), compress=True)

    @classmethod
    def load(cls, path: Path) -> "Universe":
        with reading(path, "halves"):
            return cls.restored(*load_arrays(path, "halves"))
