"""AdamW with clipping, and row-wise Adagrad for a sampled head. No step waits for the device."""

from itertools import chain

import torch
from torch import Tensor, nn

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
            parameters, means, squares, gradients = zip(*used, strict=True)
            excess = None
            if clips:
                norm = torch._utils._flatten_dense_tensors(gradients).norm()
                excess = ((norm + 1e-6) / CLIP_NORM).clamp(min=1).float()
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


class SampledHead:
    """Scores only some rows of a linear head, and moves only those."""

    def __init__(self, head: nn.Module, recipe: Recipe) -> None:
        self.weight, self.bias = (each.detach() for each in head.parameters())
        self.boost, self.decay = recipe.head_boost, recipe.spec.training.weight_decay
        self.energy = torch.zeros_like(self.bias)
        self.places = torch.arange(recipe.scored, device=self.bias.device)
        self.candidates = torch.zeros_like(self.places)
        self.slots = torch.zeros_like(self.bias, dtype=torch.long)

    def gather(self, labels: Tensor) -> tuple[list[Tensor], Tensor]:
        """The candidates' weights and biases, and each label's place among them."""
        rows = [whole[self.candidates].requires_grad_() for whole in (self.weight, self.bias)]
        return rows, self.slots.scatter_(0, self.candidates, self.places)[labels]

    @torch.no_grad()
    def step(self, weight: Tensor, bias: Tensor, rate: Tensor) -> None:
        assert weight.grad is not None and bias.grad is not None
        for whole in (self.weight, self.bias) if self.decay else ():
            whole.mul_(1 - rate * self.decay)
        self.energy.index_add_(0, self.candidates, weight.grad.square().sum(1) + bias.grad.square())
        rates = rate * self.boost / (self.energy[self.candidates].sqrt() + ADAM_EPSILON)
        self.weight.index_add_(0, self.candidates, weight.grad * rates[:, None], alpha=-1)
        self.bias.index_add_(0, self.candidates, bias.grad * rates, alpha=-1)
