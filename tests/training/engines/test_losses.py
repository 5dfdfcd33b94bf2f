import numpy as np
import pytest
import torch

from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.training.engines.torch.losses import linear_cross_entropy, pair_likelihoods


@pytest.mark.parametrize(("graphs", "width", "classes"), [(5, 4, 7), (128, 16, 1000)])
def test_the_fused_head_matches_autograd(graphs, width, classes):
    torch.manual_seed(0)
    shapes = [(graphs, width), (classes, width), (classes,)]
    inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    targets = torch.randint(classes, (graphs,))
    ours = linear_cross_entropy(*inputs, targets)
    theirs = torch.nn.functional.cross_entropy(torch.nn.functional.linear(*inputs), targets)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(3 * loss, inputs) for loss in (ours, theirs)))


@pytest.mark.parametrize("bridges", [1, 4])
def test_two_softmaxes_give_each_label_the_chance_of_its_pairs(bridges):
    cut = Universe.of(Task("graph8", "any", bridges=bridges)).cut
    count, labels = len(cut.halves), np.arange(cut.classes)
    first, second = torch.randn(2, 1, 1, count, generator=torch.Generator().manual_seed(0))
    each = [scores.expand(len(labels), 1, -1) for scores in (first, second)]
    ours, _ = pair_likelihoods(*each, torch.from_numpy(cut.orderings(labels)).long())
    joint = first.softmax(2).flatten()[:, None] * second.softmax(2).flatten()
    table = cut.labels(np.moveaxis(np.indices((count, count)), 0, -1))
    np.testing.assert_allclose(ours.exp()[:, 0], np.bincount(table.ravel(), joint.flatten()), 1e-5)
