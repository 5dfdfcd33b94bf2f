"""The native engine against its definition in torch."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from gnncap.models.losses import cross_entropy
from gnncap.spec import ModelSpec, RunSpec, TrainingSpec
from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.training.blocks import draw_block
from gnncap.training.engines.native.engine import NativeEngine
from gnncap.training.engines.native.kernels import VARIANTS
from gnncap.training.engines.torch.engine import TorchEngine
from gnncap.training.recipe import Recipe

CASES = {
    "width 1": ("graph8", {"width": 1}, {"batch_size": 37}),
    "width 2": ("tree10", {"width": 2, "depth": 1}, {"batch_size": 64}),
    "width 3": ("graph10", {"width": 3}, {"batch_size": 5}),
    "width 8, no bridge": ("tree14", {"width": 8, "bridge": False}, {"batch_size": 33}),
    "width 16": ("graph10", {"width": 16}, {"batch_size": 70}),
    "width 21, anonymous": ("graph8", {"width": 21, "anonymous": True}, {"batch_size": 19}),
    "width 64, halves head": ("graph10", {"width": 64, "head": "halves"}, {"batch_size": 9}),
    "sampled softmax": ("graph12", {"width": 5}, {"batch_size": 50}),
    "scores past the cache": ("tree22", {"width": 4}, {"batch_size": 45, "full_softmax": True}),
}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.fixture(autouse=True)
def exact_reference():
    """torch's float32 batch norm rounds more than the kernels do, so the reference is float64."""
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def engines(case, variant, device):
    task, model, training = CASES[case]
    data = Dataset.draw(Universe.of(Task(task)), Sampling(graphs_per_class=0, min_graphs=2000))
    spec = RunSpec(
        Task(task),
        ModelSpec(**{"depth": 3, **model}),
        TrainingSpec(10, learning_rate=2e-4, device=device, **training),
    )
    recipe = Recipe(spec, *data.universe.halves.shape)
    native, reference = (
        NativeEngine(recipe, data.universe.halves, variant),
        TorchEngine(recipe, data.universe.halves),
    )
    rng = np.random.default_rng(1)
    # Away from the start, where zeros and ones would hide errors.
    weights = {
        name: value + 0.1 * rng.normal(size=value.shape) for name, value in native.weights().items()
    }
    native.load_weights(weights)
    reference.load_weights(native.weights())
    return (
        native,
        reference,
        data,
        replace(draw_block(native, recipe, data, range(10), rng), frozen_norms=False),
    )


def native_logits(native, count):
    pooled = native.kernel.pooled.transpose(0, 2, 1).reshape(-1, native.kernel.width)
    weights = native.weights()
    pooled = pooled[:count, : native.model.width]
    return [
        pooled @ weights[f"heads.{i}.weight"].T + weights[f"heads.{i}.bias"]
        for i in range(native.recipe.softmaxes)
    ]


def assert_close(ours, theirs, tolerance, name=""):
    theirs = theirs.detach().cpu().numpy() if torch.is_tensor(theirs) else theirs
    np.testing.assert_allclose(
        ours, theirs, rtol=tolerance, atol=tolerance * np.abs(theirs).max(), err_msg=name
    )


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("case", [case for case in CASES if case != "sampled softmax"])
def test_logits_loss_and_every_gradient(case, variant, frozen):
    native, reference, data, block = engines(case, variant, "cpu")
    still = replace(block, order=block.order[:1], rates=0 * block.rates[:1], frozen_norms=frozen)
    loss = native.train(still)

    batch = data.train[block.order[0]]
    network = reference.network.train(not frozen)
    logits = network(reference.glue.from_samples(batch))
    targets = torch.from_numpy(native.recipe.targets(batch)).long().T
    expected = sum(map(cross_entropy, logits, targets))
    expected.backward()

    for ours, theirs in zip(native_logits(native, len(batch)), logits, strict=True):
        assert_close(ours, theirs, 1e-4)
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    gradients = native.named(native.kernel.gradient)
    assert set(gradients) == set(dict(network.named_parameters()))
    largest = max(parameter.grad.abs().max().item() for parameter in network.parameters())
    for name, parameter in network.named_parameters():
        np.testing.assert_allclose(
            gradients[name], parameter.grad, rtol=1e-3, atol=2e-5 * largest, err_msg=name
        )


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("case", CASES)
def test_ten_steps_then_calibration_and_prediction(case, variant, device, monkeypatch):
    # Adam divides by the gradient's size, so where that is zero it would amplify rounding.
    for module in ("native", "torch"):
        monkeypatch.setattr(f"gnncap.training.engines.{module}.engine.ADAM_EPSILON", 1e-3)
    native, reference, data, block = engines(case, variant, device)
    before = native.weights()
    assert native.train(block) == pytest.approx(reference.train(block), rel=1e-3)
    for engine in (native, reference):
        engine.calibrate(data.train, block.order)
    theirs = reference.weights()
    for name, ours in native.weights().items():
        np.testing.assert_allclose(
            ours - before[name],
            theirs[name] - before[name],
            rtol=2e-3,
            atol=1e-5 * max(1, np.abs(ours).max()),
            err_msg=name,
        )
    native.load_weights(theirs)
    assert (native.predict(data.test) == reference.predict(data.test)).mean() >= 0.99
