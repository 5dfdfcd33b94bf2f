"""The exact cost of naming one half's class. One party must learn one half; both, twice that."""

from collections import deque

from gnncap._support.errors import require
from gnncap._support.settings import typed
from gnncap.theory.laws import Law


def require_alphabet(alphabet: int) -> None:
    require(alphabet >= 2, f"the alphabet needs at least 2 symbols, got {alphabet}")


@typed
def worst_case_symbols(halves: int, alphabet: int = 2) -> int:
    """Returns ⌈log_s k⌉: the symbols that name one of k `halves`, with an `alphabet` of size s.

    >>> worst_case_symbols(112), worst_case_symbols(125, alphabet=5)
    (7, 3)
    """
    require_alphabet(alphabet)
    length = 0
    while alphabet**length < halves:
        length += 1
    return length


@typed
def expected_symbols(halves: int | Law, alphabet: int = 2) -> float:
    """Returns the mean length of an optimal prefix code, in symbols of an `alphabet` of this size.

    `halves` is the number of equally likely halves, or their law.
    """
    if not isinstance(halves, int):
        return sum((weight for weight, _ in huffman_merges(halves, alphabet)), 0.0)
    longest = worst_case_symbols(halves, alphabet)
    shortened = (alphabet**longest - halves) // (alphabet - 1)
    return longest - shortened / halves


def huffman_merges(law: Law, alphabet: int) -> list[tuple[float, list[int]]]:
    """The weight and children of each inner node of Huffman's tree; node k + i is merge i."""
    require_alphabet(alphabet)
    order = law.argsort(kind="stable")
    leaves = deque(zip(law[order].tolist(), order.tolist(), strict=True))
    inner: deque[tuple[float, int]] = deque()
    merges: list[tuple[float, list[int]]] = []
    count = 2 + (len(law) - 2) % (alphabet - 1)  # so that every later merge is full
    while len(leaves) + len(inner) > 1:
        lightest = [
            (leaves if leaves and (not inner or leaves[0] <= inner[0]) else inner).popleft()
            for _ in range(count)
        ]
        weight = sum(weight for weight, _ in lightest)
        inner.append((weight, len(law) + len(merges)))
        merges.append((weight, [node for _, node in lightest]))
        count = alphabet
    return merges
