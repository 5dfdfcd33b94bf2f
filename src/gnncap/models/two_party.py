"""Puts any node encoder under a true ceiling: only one of 2^bits symbols crosses each way."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor, nn

from gnncap.models.batch import DenseBatch
from gnncap.models.mpnn import Channel

EncoderFactory = Callable[[int, int], nn.Module]  # (in_channels, depth), to states of `width`


class TwoParty(nn.Module):
    """Encode each half, swap one hard symbol between the endpoints, and encode again.

    The encoders get each half as a graph of its own, so even one that reads a whole graph at once
    cannot see the other half. Their inputs end in a channel that marks the endpoint.
    """

    def __init__(
        self, encoder: EncoderFactory, ids: int, depth: int, width: int, bits: int, halves: int
    ) -> None:
        super().__init__()
        self.bits = bits
        self.before = encoder(ids + 1, depth // 2)
        self.speak = nn.Sequential(
            nn.Linear(width, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, 2**bits),
            nn.BatchNorm1d(2**bits),
        )
        self.channel = Channel(bits)
        self.listen = nn.Linear(2**bits, width, bias=False)
        nn.init.normal_(self.listen.weight)
        self.after = encoder(2 * width + 1, depth - depth // 2)
        self.name_own_half = nn.Linear(width, halves)

    def forward(self, graphs: DenseBatch) -> Tensor:
        halves = graphs.halves()
        mark = halves.endpoint[..., None].float()
        state = self.before(replace(halves, x=torch.cat([halves.x, mark], dim=2)))
        speaker = (state * mark).sum(dim=1)
        scores = self.speak(speaker)
        sent = torch.zeros_like(scores).scatter_(1, scores.argmax(dim=1, keepdim=True), 1.0)
        if self.training:  # straight through: the value is hard, the gradient is the softmax's
            chances = scores.softmax(dim=1)
            sent = sent + (chances - chances.detach())
            self.spoken = (speaker, scores)
        heard = self.channel(sent.unflatten(0, (-1, 2)).flip(1).flatten(0, 1))
        inputs = torch.cat([state, mark * self.listen(heard)[:, None], mark], dim=2)
        return self.after(replace(halves, x=inputs)).reshape(*graphs.side.shape, -1)

    def guidance(self, pairs: Tensor) -> Tensor:
        """Training-only losses for the last batch, which use the halves' own classes.

        The endpoint should know its half, and send that class's number modulo 2^bits. Any code
        that uses all symbols is as good; left to find one, training often leaves some unused.
        """
        (speaker, scores), own = self.spoken, pairs.flatten()
        del self.spoken
        naming = nn.functional.cross_entropy(self.name_own_half(speaker), own)
        return naming + nn.functional.cross_entropy(scores, own % 2**self.bits)
