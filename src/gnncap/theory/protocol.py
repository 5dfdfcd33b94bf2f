"""An Alice-and-Bob protocol that attains the exact complexities on real graphs."""

from dataclasses import dataclass

import numpy as np

from gnncap._support.errors import require
from gnncap._support.settings import typed
from gnncap.graphs import Rows
from gnncap.graphs._bits import split
from gnncap.graphs.convert import GraphSource, as_graph_list
from gnncap.graphs.gluing import locate, pair_class
from gnncap.theory.complexity import huffman_merges
from gnncap.theory.laws import Law

Word = tuple[int, ...]


@dataclass(frozen=True)
class Transcript:
    """The words `from_alice` and `from_bob`, and then `alice_answer` and `bob_answer`."""

    from_alice: Word
    from_bob: Word
    alice_answer: int | None  # None where only Bob must know
    bob_answer: int

    @property
    def symbols(self) -> int:
        return len(self.from_alice) + len(self.from_bob)


class Protocol:
    """Each party finds the class of its own rooted half and sends that class's Huffman word.

    `halves` has one graph for each class, and `alphabet` is the number of values of a symbol. The
    code is optimal for the halves' `law`; with none, in the worst case and for uniform halves.
    """

    @typed
    def __init__(self, halves: Rows, alphabet: int = 2, law: Law | None = None) -> None:
        self.halves = halves
        merges = huffman_merges(np.ones(len(halves)) if law is None else law, alphabet)
        words: list[Word] = [()] * (len(halves) + len(merges))
        for node in reversed(range(len(halves), len(words))):
            for symbol, child in enumerate(merges[node - len(halves)][1]):
                words[child] = (*words[node], symbol)
        self.words = words[: len(halves)]
        self.meanings = {word: half for half, word in enumerate(self.words)}

    @typed
    def run(self, graphs: GraphSource, both: bool = True) -> list[Transcript]:
        """Returns a transcript for each of the glued `graphs`. Unless `both`, only Bob answers."""
        listed, _ = as_graph_list(graphs)
        listed.require_simple()
        nodes = 2 * self.halves.shape[1]
        require((listed.sizes == nodes).all(), f"every graph must have {nodes} nodes")
        sides, bridged = split(listed.rows(nodes))
        own = locate(sides, self.halves)
        outside = ~bridged | (own < 0).any(axis=1)
        require(not outside.any(), f"{listed.place(outside.argmax())}: not glued from these halves")
        return [self.exchange(alice, bob, both) for alice, bob in own.tolist()]

    def exchange(self, alice: int, bob: int, both: bool) -> Transcript:
        from_alice, from_bob = self.words[alice], self.words[bob] if both else ()
        alice_answer = self.answer(alice, from_bob) if both else None
        return Transcript(from_alice, from_bob, alice_answer, self.answer(bob, from_alice))

    def answer(self, own: int, heard: Word) -> int:
        return int(pair_class(np.array([own, self.meanings[heard]])))


@typed
def consensus_by_blocks(halves: int | Law, transcripts: int) -> float:
    """The best chance that both sides are right after one simultaneous exchange.

    The classes are put in blocks of `transcripts`, the likeliest first. Each side sends its place
    in its block, and takes the other to lie in the same block. So they are right together,
    exactly when the blocks agree. No protocol of one exchange does better.

    Args:
        halves: The number of equally likely halves, or their law.
        transcripts: The different words that a side can send.

    Returns:
        The accuracy of that protocol, which is also a ceiling.

    >>> consensus_by_blocks(8, 2), round(consensus_by_blocks(6, 4), 3)
    (0.25, 0.556)
    """
    require(transcripts >= 1, f"there is always at least 1 transcript, got {transcripts}")
    if isinstance(halves, int):
        blocks, rest = divmod(halves, transcripts)
        return (blocks * transcripts**2 + rest**2) / halves**2
    masses = np.add.reduceat(np.sort(halves)[::-1], range(0, len(halves), transcripts))
    return float(masses @ masses / masses.sum() ** 2)
