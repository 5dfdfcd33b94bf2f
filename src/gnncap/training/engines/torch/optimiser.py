"""AdamW with clipping, and row-wise Adagrad for a sampled head. No step waits for the device."""

from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor

from gnncap.training.recipe import ADAM_EPSILON, BETAS, CLIP_NORM, Recipe


class Optimiser:
    """torch's fused AdamW kernel, called directly. For networks this small, `torch.optim` and
    `clip_grad_norm_` take longer over their lists than over the arithmetic."""

    def __init__(
        self, clipped: list[Tensor], others: list[Tensor], rate: Tensor, decay: float
    ) -> None:
        self.groups = [
            [(each, torch.zeros_like(each), torch.zeros_like(each)) for each in group]
            for group in (clipped, others)
        ]
        self.rate, self.decay, self.steps = rate, decay, torch.zeros_like(rate)

    def zero_grad(self) -> None:
        for parameter, _, _ in chain(*self.groups):
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        self.steps += 1
        for group, clips in zip(self.groups, (True, False), strict=True):
            if not (used := [(*it, it[0].grad) for it in group if it[0].grad is not None]):
                continue
            excess = None
            if clips:
                norm = torch._utils._flatten_dense_tensors([it[-1] for it in used]).norm()
                excess = ((norm + 1e-6) / CLIP_NORM).clamp(min=1).float()
            for dtype in dict.fromkeys(it[0].dtype for it in used):  # CUDA's kernel takes only one
                self.update([it for it in used if it[0].dtype == dtype], excess)

    def update(self, used: Sequence[tuple[Tensor, ...]], excess: Tensor | None) -> None:
        parameters, means, squares, gradients = zip(*used, strict=True)
        torch._fused_adamw_(
            parameters,
            gradients,
            means,
            squares,
            [],
            [self.steps] * len(used),
            lr=self.rate,
            beta1=BETAS[0],
            beta2=BETAS[1],
            weight_decay=self.decay,
            eps=ADAM_EPSILON,
            amsgrad=False,
            maximize=False,
            grad_scale=excess,
        )

    def state(self) -> dict[str, Tensor]:
        moments = (moment for _, *both in chain(*self.groups) for moment in both)
        return {"steps": self.steps} | {str(index): it for index, it in enumerate(moments)}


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
