"""The glued graphs of a task, and samples of them."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnncap._support.files import Arrays, load_arrays, reading, save_arrays
from gnncap._support.sources import digest
from gnncap.graphs import Rows
from gnncap.graphs._bits import relabel
from gnncap.graphs.gluing import class_pair, glue
from gnncap.tasks.cut import Cut
from gnncap.tasks.task import Task
from gnncap.theory.ceilings import NodeReadout, answer_law, ceiling
from gnncap.theory.counts import class_count
from gnncap.theory.laws import Law, class_law, random_graph_law


@dataclass(frozen=True, eq=False)
class Samples:
    """Labelled graphs, each as its two halves and the ids of their nodes."""

    pairs: NDArray[np.int32]  # [samples, 2]: Alice's half, then Bob's
    ids: NDArray[np.uint8]  # [samples, nodes]: Alice's are a permutation of 0 … v-1, Bob's follow
    labels: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: slice | np.ndarray) -> "Samples":
        return Samples(self.pairs[index], self.ids[index], self.labels[index])

    def commonest_label(self) -> int:
        labels, counts = np.unique(self.labels, return_counts=True)
        return int(labels[counts.argmax()])


class Outline(NamedTuple):
    """What planning needs to know of a task."""

    halves: int
    half_nodes: int
    classes: int
    content: str  # differs whenever a file's halves do; a built-in task's follow from its name

    @classmethod
    def of(cls, task: Task) -> "Outline":
        """With no enumeration where a formula gives the counts."""
        if task.family is None or task.bridges > 1:
            return Universe.of(task).outline
        halves = task.counted_halves()
        return cls(halves, task.half_nodes, class_count(halves), task.name)


@dataclass(frozen=True, eq=False)
class Universe:
    task: Task
    halves: Rows
    law: Law | None  # None if the halves are uniform

    @classmethod
    def of(cls, task: Task) -> "Universe":
        halves, chance = task.halves(), task.edge_probability
        law = None if chance is None else random_graph_law(halves, chance, task.free_roots)
        return cls(task, halves, law)

    @cached_property
    def cut(self) -> Cut:
        return Cut.of(self.halves, self.task.bridges)

    @property
    def half_nodes(self) -> int:
        return self.halves.shape[1]

    @property
    def nodes(self) -> int:
        return 2 * self.half_nodes

    @property
    def classes(self) -> int:
        return self.cut.classes

    @property
    def outline(self) -> Outline:
        content = self.task.name if self.task.family else digest(self.halves.tobytes())
        return Outline(len(self.halves), self.half_nodes, self.classes, content)

    @cached_property
    def answers(self) -> int | Law:
        """The labels that one side cannot choose between: their number, or else their law."""
        count, table = len(self.halves), self.cut.table
        if table is None or (np.diff(np.sort(table)) > 0).all():
            return count if self.law is None else self.law
        return answer_law(table, np.full(count, 1 / count) if self.law is None else self.law)

    def labelled(self, pairs: np.ndarray, ids: NDArray[np.uint8]) -> Samples:
        return Samples(pairs.astype(np.int32), ids, self.cut.labels(pairs))

    def sample(self, count: int, rng: np.random.Generator) -> Samples:
        """Independent halves. Sorting the sides would tell each one about the other."""
        pairs = rng.choice(len(self.halves), (count, 2), p=self.law)
        return self.labelled(pairs, self.draw_ids(count, rng))

    def draw_ids(self, count: int, rng: np.random.Generator) -> NDArray[np.uint8]:
        ordered = np.arange(self.nodes, dtype=np.uint8).reshape(2, -1)
        return rng.permuted(np.tile(ordered, (count, 1, 1)), axis=2).reshape(count, self.nodes)

    def grids(self, repeats: int, rng: np.random.Generator) -> Samples:
        """Complete k × k grids: one labelled half of each class on each side, in every pairing."""
        count, half = self.halves.shape
        ids = self.draw_ids(repeats * count, rng).reshape(repeats, count, -1)
        repeat, alice, bob = np.indices((repeats, count, count)).reshape(3, -1)
        paired = np.hstack([ids[repeat, alice, :half], ids[repeat, bob, half:]])
        return self.labelled(np.stack([alice, bob], axis=1), paired)

    def all_pairs(self) -> tuple[Samples, Law]:
        """Each unordered pair of halves once, and weights in proportion to their chances."""
        pairs = class_pair(np.arange(class_count(len(self.halves))))
        ids = np.tile(np.arange(self.nodes, dtype=np.uint8), (len(pairs), 1))
        law = np.ones(len(self.halves)) if self.law is None else self.law
        return self.labelled(pairs, ids), class_law(law, pairs)

    def floor(self, readout: NodeReadout) -> float:
        """The accuracy of nodes that know their own half and hear nothing. Each names the likeliest
        class; where both sides must be right, they take the other half to equal their own."""
        if readout == "node":
            return ceiling(self.answers, transcripts=1)
        return 1 / len(self.halves) if self.law is None else float(self.law @ self.law)

    def graphs(self, samples: Samples) -> Rows:
        """The glued graphs, with each node numbered by its id."""
        return relabel(glue(self.halves[samples.pairs], self.task.bridges), samples.ids)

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
