"""The glued graphs of a task, and samples of them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap._support.files import Arrays
from gnncap._support.sources import digest
from gnncap.graphs import Rows
from gnncap.graphs._bits import number, relabel
from gnncap.graphs._nauty import canonical
from gnncap.graphs.gluing import class_pair, glue
from gnncap.graphs.graph_list import adjacency_matrices
from gnncap.graphs.views import aligned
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

    def __getitem__(self, index: slice | np.ndarray) -> Samples:
        return Samples(self.pairs[index], self.ids[index], self.labels[index])

    def commonest_label(self) -> int:
        labels, counts = np.unique(self.labels, return_counts=True)
        return int(labels[counts.argmax()])


@dataclass(frozen=True)
class Outline:
    """What planning needs to know of a task."""

    halves: int
    half_nodes: int
    classes: int  # the scores that an answer has
    content: str  # differs whenever a file's graphs do; a built-in task's follow from its name

    @property
    def nodes(self) -> int:
        return 2 * self.half_nodes

    @property
    def channels(self) -> tuple[int, int]:
        """Of a node's input; and how many of them, the first, are ids that say nothing."""
        return self.nodes, self.nodes

    @classmethod
    def of(cls, task: Task) -> Outline:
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
    is_endless = False  # whether no sample comes twice

    @classmethod
    def of(cls, task: Task) -> Universe:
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
        count, table = len(self.halves), self.merging
        if table is None:
            return count if self.law is None else self.law
        return answer_law(table, np.full(count, 1 / count) if self.law is None else self.law)

    @cached_property
    def merging(self) -> np.ndarray | None:
        """The label of each pair of halves [k, k], if one half has the same with two others."""
        table = self.cut.table
        return None if table is None or np.diff(np.sort(table)).all() else table

    def labelled(self, pairs: np.ndarray, ids: NDArray[np.uint8]) -> Samples:
        return Samples(pairs.astype(np.int32), ids, self.cut.labels(pairs))

    def sample(self, count: int, rng: np.random.Generator) -> Samples:
        """Independent halves. Sorting the sides would tell each one about the other."""
        pairs = rng.choice(len(self.halves), (count, 2), p=self.law)
        return self.labelled(pairs, self.draw_ids(count, rng))

    def draw_ids(self, count: int, rng: np.random.Generator) -> NDArray[np.uint8]:
        ordered = np.arange(self.nodes, dtype=np.uint8).reshape(2, -1)
        return rng.permuted(np.tile(ordered, (count, 1, 1)), axis=2).reshape(count, self.nodes)

    def grids(self, repeats: int, rng: np.random.Generator, radii: Iterable[int] = ()) -> Samples:
        """Complete k × k grids: one labelled half of each class on each side, in every pairing.

        Halves that look alike within one of the `radii` of their endpoints get the same ids there,
        or else chance would let the ids tell them apart.
        """
        count, half = self.halves.shape
        ids = self.draw_ids(repeats * count, rng).reshape(repeats, count, 2, half).swapaxes(1, 2)
        ids = aligned(ids, self.halves, self.task.bridges, radii)
        repeat, alice, bob = np.indices((repeats, count, count)).reshape(3, -1)
        paired = np.hstack([ids[repeat, 0, alice], ids[repeat, 1, bob]])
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
    def restored(cls, header: dict[str, Any], arrays: Arrays) -> Universe:
        return cls(Task(**header["task"]), arrays.pop("halves"), arrays.pop("law", None))

    def packed(self, samples: Samples) -> Arrays:
        index_type = np.min_scalar_type(len(self.halves))
        return {"pairs": samples.pairs.astype(index_type), "ids": samples.ids}

    def unpacked(self, arrays: Arrays) -> Samples:
        pairs, ids = arrays["pairs"], arrays["ids"]
        inside = pairs.min() >= 0 and pairs.max() < len(self.halves)
        if not (inside and ids.shape == (len(pairs), self.nodes) and ids.max() < self.nodes):
            raise ValueError  # the kernels index with these unchecked
        return self.labelled(pairs, ids)

    def check_labels(self, splits: list[Samples]) -> None:
        """Labels must be equal if and only if nauty finds the whole graphs isomorphic."""
        forms = np.vstack([canonical(self.graphs(samples)) for samples in splits])
        labels = np.concatenate([samples.labels for samples in splits])
        # Both are numbered by first appearance, so equal partitions give equal numbers.
        wrong = np.flatnonzero(number(forms) != number(labels.astype(np.uint64)[:, None]))
        if len(wrong):
            name = self.task.name
            raise RuntimeError(f"{name}: nauty disagrees with the label of graph {wrong[0]}")

    def example(self, sample: Samples) -> Arrays:
        """One sample, as the fields of a PyG graph."""
        arcs = np.array(adjacency_matrices(self.graphs(sample)[0]).nonzero())
        x, side = np.eye(self.nodes, dtype=np.float32), np.arange(self.nodes) // self.half_nodes
        return graph_fields(arcs, x, side) | {"y": sample.labels.copy()}


def graph_fields(arcs: np.ndarray, x: np.ndarray, side: np.ndarray) -> Arrays:
    """Copies, which a transform may change."""
    mask = side[arcs[0]] + side[arcs[1]] == 1
    return {
        "x": x.copy(),
        "edge_index": arcs.astype(np.int64, order="C"),
        "side": side.copy(),
        "bridge_mask": mask,
    }
