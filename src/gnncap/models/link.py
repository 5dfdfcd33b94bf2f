"""One exchange of hard bits: from the speakers' states to what the listeners add to theirs.

Halves come in pairs, Alice's before Bob's. A word is one-hot: [symbols, values, halves].
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnncap.models.body import Crossing
from gnncap.theory.timing import Exchange

MOST_SYMBOL_BITS = 8  # more are sent as several symbols
NEGATIVE_SLOPE = 0.1


class Speech(NamedTuple):
    scores: Tensor  # of each value that a half could have said, shaped as a word
    heard: Tensor


class Link(nn.Module):
    """Each speaker scores the 2^b values of a symbol with a small network, and says the best."""

    def __init__(self, exchange: Exchange, inputs: int, width: int) -> None:
        super().__init__()
        self.bridges, speakers = exchange.bridges, max(1, exchange.bridges)
        symbol_bits = max(b for b in range(1, MOST_SYMBOL_BITS + 1) if exchange.bits % b == 0)
        self.values = 2**symbol_bits
        scores, hidden = exchange.bits // symbol_bits * self.values, 2 * width

        def weights(rows: int, columns: int, fan_in: int) -> nn.Parameter:  # as torch's Linear
            return nn.Parameter((2 * torch.rand(speakers, rows, columns) - 1) / fan_in**0.5)

        self.first, self.bias = weights(inputs, hidden, inputs), weights(1, hidden, inputs)
        self.second = weights(hidden, scores, hidden)
        self.norm = nn.BatchNorm1d(speakers * scores, affine=False)  # gives every value a chance
        self.crossing = Crossing(exchange.total)
        self.meanings = nn.Parameter(torch.zeros(speakers, scores, width))

    def forward(self, states: Tensor, marks: Tensor, own: int) -> tuple[Tensor, Speech]:
        """From states [halves, nodes, inputs] and the endpoints' marks [halves, nodes, bridges].

        The global state reads the first `own` nodes, which are the task's.
        """
        marks = marks[..., : self.bridges]
        speakers = marks.mT @ states if self.bridges else states[:, :own].mean(dim=1, keepdim=True)
        scores = self.score(speakers)
        choice = scores.max(dim=1, keepdim=True).indices
        word = torch.zeros_like(scores).scatter_(1, choice, 1.0)
        if self.training:  # straight through: the value is hard, and the gradient is the softmax's
            chances = scores.softmax(dim=1)
            word = word + (chances - chances.detach())
        heard = self.crossing(swapped(word) if self.bridges else global_state(word, choice))
        meant = heard.reshape(len(self.meanings), -1, len(states)).mT @ self.meanings
        meant = meant.transpose(0, 1)  # [halves, speakers, width]
        return marks @ meant if self.bridges else meant, Speech(scores, heard.detach())

    def score(self, speakers: Tensor) -> Tensor:
        """[halves, speakers, inputs] → [symbols of all speakers, values, halves]"""
        hidden = torch.baddbmm(self.bias, speakers.transpose(0, 1), self.first)
        scores = nn.functional.leaky_relu(hidden, NEGATIVE_SLOPE) @ self.second
        scores = self.norm(scores.transpose(0, 1).flatten(1))
        return scores.T.reshape(-1, self.values, len(speakers))


def swapped(word: Tensor) -> Tensor:
    """What each half's partner said."""
    return word.unflatten(2, (-1, 2)).flip(3).flatten(2)


def global_state(word: Tensor, choice: Tensor) -> Tensor:
    """The exclusive or of both halves' symbols: one value, and the same for both.

    A side can recover the other's symbol from it and its own, so it informs both at once. The
    nodes must learn to do that.
    """
    values = torch.arange(word.shape[1], device=word.device)[:, None]
    own_part = word.gather(1, values ^ swapped(choice))
    return own_part + swapped(own_part - own_part.detach())
