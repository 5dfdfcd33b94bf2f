import pytest
import torch

from gnncap.models.losses import cross_entropy, linear_cross_entropy


@pytest.mark.parametrize("rows", [(5,), (5, 3)])
def test_the_fused_head_matches_autograd(rows):
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in [(*rows, 4), (7, 4), (7,)]]
    targets = torch.randint(7, (5,))
    ours = linear_cross_entropy(*inputs, targets, torch.empty(inputs[0].numel() // 4, 7))
    theirs = cross_entropy(torch.nn.functional.linear(*inputs), targets)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(3 * loss, inputs) for loss in (ours, theirs)))
