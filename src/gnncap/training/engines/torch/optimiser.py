"""AdamW with clipping, and row-wise Adagrad for a sampled head. No step waits for the device."""

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from gnncap.training.recipe import ADAM_EPSILON, BETAS, CLIP_NORM, Recipe


class Optimiser:
    """torch's functional Adam, since making a `torch.optim.Adam` costs a second of imports."""

    def __init__(
        self, clipped: list[Tensor], others: list[Tensor], rate: Tensor, decay: float
    ) -> None:
        self.decay = decay
        self.clipped, self.parameters, self.rate = clipped, clipped + others, rate
        self.means = [torch.zeros_like(each) for each in self.parameters]
        self.squares = [torch.zeros_like(each) for each in self.parameters]
        self.steps = [torch.zeros_like(rate) for _ in self.parameters]

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        nn.utils.clip_grad_norm_(self.clipped, CLIP_NORM, foreach=True)
        used = [i for i, each in enumerate(self.parameters) if each.grad is not None]
        parameters, means, squares, steps = (
            [values[i] for i in used]
            for values in (self.parameters, self.means, self.squares, self.steps)
        )
        adam(
            parameters,
            [each.grad for each in parameters if each.grad is not None],
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            lr=self.rate,
            weight_decay=self.decay,
            decoupled_weight_decay=True,
            eps=ADAM_EPSILON,
            maximize=False,
        )

    def state(self) -> dict[str, Tensor]:
        kinds = {"mean": self.means, "square": self.squares, "step": self.steps}
        return {f"{i}.{kind}": it for kind, values in kinds.items() for i, it in enumerate(values)}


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
