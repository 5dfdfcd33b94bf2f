"""AdamW with clipping, and row-wise Adagrad for a sampled head. No step waits for the device."""

from itertools import chain

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from gnncap.training.recipe import ADAM_EPSILON, BETAS, CLIP_NORM, Recipe


class Optimiser:
    """torch's fused AdamW, as a function. Its class takes seconds to import torch's compiler, and
    `clip_grad_norm_` takes longer over its lists than a small network over its arithmetic."""

    def __init__(
        self, clipped: list[Tensor], others: list[Tensor], rate: Tensor, decay: float
    ) -> None:
        self.rate, self.decay, self.steps = rate, decay, torch.zeros_like(rate)
        self.counts = rate.new_zeros(len(clipped + others))  # torch wants one for each parameter
        counts = iter(self.counts)
        self.groups = [
            [(it, torch.zeros_like(it), torch.zeros_like(it), next(counts)) for it in group]
            for group in (clipped, others)
        ]

    def zero_grad(self) -> None:
        for parameter, *_ in chain(*self.groups):
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        self.counts.copy_(self.steps)
        self.steps += 1
        for group, clips in zip(self.groups, (True, False), strict=True):
            if not (used := [(*it, it[0].grad) for it in group if it[0].grad is not None]):
                continue
            parameters, means, squares, counts, gradients = map(list, zip(*used, strict=True))
            adamw(
                parameters,
                gradients,
                means,
                squares,
                [],
                counts,
                fused=True,
                grad_scale=excess(gradients) if clips else None,
                lr=self.rate,
                beta1=BETAS[0],
                beta2=BETAS[1],
                weight_decay=self.decay,
                eps=ADAM_EPSILON,
                amsgrad=False,
                maximize=False,
            )

    def state(self) -> dict[str, Tensor]:
        moments = (moment for _, *both, _ in chain(*self.groups) for moment in both)
        return {"steps": self.steps} | {str(index): it for index, it in enumerate(moments)}


def excess(gradients: list[Tensor]) -> Tensor:
    """What clipping divides them by."""
    norm = torch.cat([it.flatten() for it in gradients]).norm()
    return ((norm + 1e-6) / CLIP_NORM).clamp(min=1).float()


class SampledHeads:
    """Scores and moves only some rows of linear heads, each a weight and a bias."""

    def __init__(self, heads: list[list[Tensor]], recipe: Recipe) -> None:
        self.heads = [[each.detach() for each in head] for head in heads]
        self.boost, self.decay = recipe.head_boost, recipe.spec.training.weight_decay
        self.energy = heads[0][0].new_zeros(len(heads), recipe.outputs)
        self.places = torch.arange(recipe.scored, device=self.energy.device)
        self.candidates = torch.zeros_like(self.places)
        self.slots = self.places.new_zeros(recipe.outputs)

    def gather(self, targets: Tensor) -> tuple[list[list[Tensor]], Tensor]:
        """The candidates' rows of each head, and each target's place among them."""
        rows = [[whole[self.candidates].requires_grad_() for whole in head] for head in self.heads]
        return rows, self.slots.scatter_(0, self.candidates, self.places)[targets]

    @torch.no_grad()
    def step(self, gathered: list[list[Tensor]], rate: Tensor) -> None:
        for head, (weight, bias), energy in zip(self.heads, gathered, self.energy, strict=True):
            assert weight.grad is not None and bias.grad is not None
            for whole in head if self.decay else ():
                whole.mul_(1 - rate * self.decay)
            energy.index_add_(0, self.candidates, weight.grad.square().sum(1) + bias.grad.square())
            rates = rate * self.boost / (energy[self.candidates].sqrt() + ADAM_EPSILON)
            head[0].index_add_(0, self.candidates, weight.grad * rates[:, None], alpha=-1)
            head[1].index_add_(0, self.candidates, bias.grad * rates, alpha=-1)
