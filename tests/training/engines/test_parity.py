"""The native engine against its definition in torch."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import graph6, prepared

from gnncap.training.blocks import draw_block
from gnncap.training.engines.native.engine import NativeEngine
from gnncap.training.engines.native.kernels import VARIANTS
from gnncap.training.engines.torch.engine import TorchEngine

ALL = {"readout_layers": "all"}
CASES = {
    "width 1": ("graph8", {"width": 1}, {"batch_size": 37}),
    "width 2": ("tree10", {"width": 2, "depth": 1}, {"batch_size": 64}),
    "width 3": ("graph10", {"width": 3}, {"batch_size": 5}),
    "width 8, no bridge": ("tree14", {"width": 8, "bridge": False}, {"batch_size": 33}),
    "width 16": ("graph10", {"width": 16}, {"batch_size": 70}),
    "width 21, anonymous": ("graph8", {"width": 21, "anonymous": True}, {"batch_size": 19}),
    "width 64, halves head": ("graph10", {"width": 64, "head": "halves"}, {"batch_size": 9}),
    "3 bridges": ("graph10", {"width": 4, "bridges": 3}, {"batch_size": 21}),
    "a bridge at every node": ("graph8", {"width": 2, "bridges": 4}, {"batch_size": 40}),
    "sampled softmax": ("graph12", {"width": 5}, {"batch_size": 50}),
    "sampled halves head": ("tree28", {"width": 4, "head": "halves"}, {"batch_size": 20}),
    "groups and a ragged end": ("graph6", {"width": 2}, {"batch_size": 300}),
    "scores past the cache": ("tree22", {"width": 4}, {"batch_size": 45, "full_softmax": True}),
    "all layers, width 1": ("graph8", ALL | {"width": 1}, {"batch_size": 37}),
    "all layers, width 3": ("graph10", ALL | {"width": 3}, {"batch_size": 21}),
    "all layers, width 16": ("graph10", ALL | {"width": 16}, {"batch_size": 40}),
    "all layers, depth 1": ("tree10", ALL | {"width": 3, "depth": 1}, {"batch_size": 64}),
    "all layers, sampled softmax": ("graph12", ALL | {"width": 5}, {"batch_size": 50}),
    "all layers, halves head": ("graph10", ALL | {"width": 7, "head": "halves"}, {"batch_size": 9}),
}
STEPS = 10
# Float32 rounding, with a margin.
LOSS_TOLERANCE = 2e-6  # relative
TOLERANCE = 1e-4  # of logits, gradients and statistics, relative to the largest of their kind
STEP_TOLERANCE = 5e-7  # of weights after an Adam step of up to 0.02: two units in the last place
SAMPLED_STEP_TOLERANCE = 2e-5  # a sampled head steps 15 times as far, along its own gradient
KINK_MARGIN = 1e-5  # a leaky ReLU's input this near 0 may have the other sign in float32
# Without ids the first layer sees only degrees, so some of its channels are nearly constant and its
# sums cancel. torch in float32 loses the same digit.
ANONYMOUS_SLACK = 10


def engines(case, variant, device="cpu", seed=1):
    """Both engines with equal weights, the data, and ten steps at the recipe's own rates."""
    task, model, training = CASES[case]
    sampling = {"graphs_per_class": 0, "min_graphs": 2000}
    settings = {"depth": 3, "steps": STEPS, "device": device} | sampling | model | training
    recipe, data = prepared(task, **settings)
    native, reference = (
        NativeEngine(recipe, data.universe, variant),
        TorchEngine(recipe, data.universe),
    )
    rng = np.random.default_rng(seed)
    # Away from the start, where zeros and ones would hide errors.
    native.load_weights(
        {name: value + 0.1 * rng.normal(size=value.shape) for name, value in native.views().items()}
    )
    reference.load_weights(native.weights())
    return native, reference, data, draw_block(native, recipe, data, range(STEPS), rng)


@pytest.fixture(autouse=True)
def exact_reference():
    """torch's float32 batch norm rounds more than the kernels do, so the reference is float64."""
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def single_step(block, step, frozen=False):
    only = slice(step, step + 1)
    return replace(
        block,
        order=block.order[only],
        rates=block.rates[only],
        candidates=None if block.candidates is None else block.candidates[only],
        steps_before=step,
        frozen_norms=frozen,
    )


def native_logits(native, count):
    pooled = native.kernel.pooled.transpose(0, 2, 1).reshape(-1, native.kernel.features)
    weights = native.weights()
    pooled = pooled[:count, : native.model.head_inputs]
    return [
        pooled @ weights[f"heads.{i}.weight"].T + weights[f"heads.{i}.bias"]
        for i in range(native.softmaxes)
    ]


def native_gradients(native, step):
    """By torch's names. The kernels pack a sampled head's gradient by candidate."""
    gradient = native.kernel.gradient.copy()
    if step.candidates is not None:
        (candidates,), width = step.candidates, native.kernel.features
        for weight, bias in native.heads(gradient):
            packed = weight.ravel()[: len(candidates) * (width + 1)].copy()
            weight[:], bias[:] = 0, 0
            weight[candidates] = packed[: -len(candidates)].reshape(-1, width)
            bias[candidates] = packed[-len(candidates) :]
    return native.named(gradient)


def assert_close(ours, theirs, tolerance=TOLERANCE):
    """Every tensor in the mapping `theirs`, to a share of the largest value in any."""
    theirs = {name: torch.as_tensor(value).numpy(force=True) for name, value in theirs.items()}
    largest = max(np.abs(value).max() for value in theirs.values())
    for name, value in theirs.items():
        np.testing.assert_allclose(
            ours[name], value, rtol=0, atol=tolerance * largest, err_msg=str(name)
        )


def has_adagrad(engine, name):
    return engine.recipe.sampled and name.startswith("heads.")


class Kinks:
    """Watches the leaky ReLUs. If rounding flips an input's sign, the gradient jumps."""

    def __init__(self, reference):
        self.nearest = torch.full_like(
            reference.loss, torch.inf
        )  # changed in place, for CUDA graphs
        for module in reference.network.modules():
            if isinstance(module, torch.nn.LeakyReLU):
                module.register_forward_pre_hook(self.watch)

    def watch(self, module, inputs):
        self.nearest.clamp_(max=inputs[0].detach().abs().min())

    def forget(self):
        self.nearest.fill_(torch.inf)

    def touched(self):
        return self.nearest.item() < KINK_MARGIN


class GradientSwap:
    """Records autograd's gradients for comparison, and gives torch's Adam the kernels' instead.

    Where a channel's leaky ReLU stays on one side for a whole batch, batch norm cancels the bias
    before it, so that bias's gradient is exactly 0. In float32 it is noise of 1e-9 to 1e-6, which
    Adam (epsilon 1e-8) scales up to a full step; small true gradients suffer the same in part. Two
    correct engines thus part ways at once, unless their optimisers see the same noise.
    """

    def __init__(self, reference):
        self.autograd, self.replacement = {}, {}  # changed in place, for CUDA graphs
        for name, parameter in reference.network.named_parameters():
            if not has_adagrad(reference, name):
                self.autograd[name] = torch.zeros_like(parameter)
                self.replacement[name] = torch.zeros_like(parameter)
                parameter.register_hook(lambda gradient, name=name: self.swap(name, gradient))

    def swap(self, name, gradient):
        self.autograd[name].copy_(gradient)
        return self.replacement[name].clone()

    def load(self, gradients):
        for name, replacement in self.replacement.items():
            replacement.copy_(torch.from_numpy(gradients[name]))


def assert_same_parameters(native, reference):
    ours, theirs = native.weights(), reference.weights()
    for name, _ in reference.network.named_parameters():
        tolerance = SAMPLED_STEP_TOLERANCE if has_adagrad(reference, name) else STEP_TOLERANCE
        np.testing.assert_allclose(ours[name], theirs[name], rtol=0, atol=tolerance, err_msg=name)


def assert_same_calibration(native, reference, samples, order):
    native.calibrate(samples, order)
    reference.calibrate(samples, order)
    for name, theirs in reference.weights().items():
        if ".running_" in name:
            assert_close(native.weights(), {name: theirs})


def autograd_loss(logits, targets, candidates):
    """A sampled softmax is the full one with all other classes ruled out."""
    if candidates is not None:
        ruled_out = torch.from_numpy(~np.isin(np.arange(logits[0].shape[1]), candidates))
        logits = [scores.masked_fill(ruled_out, -torch.inf) for scores in logits]
    return sum(
        map(
            torch.nn.functional.cross_entropy,
            logits,
            torch.from_numpy(targets).long().T,
            strict=True,
        )
    )


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("case", CASES)
def test_logits_loss_and_every_gradient(case, variant, frozen):
    native, reference, data, block = engines(case, variant)
    network, kinks = reference.network.train(not frozen), Kinks(reference)
    for index in range(STEPS):  # until a batch stays clear of the kinks
        step = single_step(block, index, frozen)
        batch = data.train[step.order[0]]
        kinks.forget()
        logits = network(reference.glue.from_samples(batch))
        if not kinks.touched():
            break
    expected = autograd_loss(logits, native.recipe.head.targets(batch, native.cut), step.candidates)
    expected.backward()

    loss = native.train(replace(step, rates=0 * step.rates))
    assert loss == pytest.approx(expected.item(), rel=LOSS_TOLERANCE)
    assert_close(native_logits(native, len(batch)), dict(enumerate(logits)))
    ours = native_gradients(native, step)
    theirs = {name: parameter.grad for name, parameter in network.named_parameters()}
    assert set(ours) == set(theirs)
    for part in ("body.", "heads."):
        assert_close(ours, {name: theirs[name] for name in theirs if name.startswith(part)})


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("case", ["width 3", "sampled softmax"])
def test_scores_so_far_apart_that_their_exponentials_overflow(case, variant):
    native, reference, data, block = engines(case, variant)
    native.views()["heads.0.weight"][:] *= 200
    reference.load_weights(native.weights())
    step = single_step(block, 0)
    batch = data.train[step.order[0]]
    logits = reference.network(reference.glue.from_samples(batch))
    expected = autograd_loss(logits, batch.labels[:, None], step.candidates)
    expected.backward()
    assert expected > 100
    assert native.train(replace(step, rates=0 * step.rates)) == pytest.approx(expected.item(), 1e-5)
    theirs = {name: it.grad for name, it in reference.network.heads.named_parameters("heads")}
    assert_close(native_gradients(native, step), theirs)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("half", [1, 2, 13, 14, 32])
def test_halves_of_every_size(half, variant, tmp_path):
    shapes = [nx.path_graph(half), nx.complete_graph(half), nx.wheel_graph(half)]
    (tmp_path / "halves.g6").write_bytes(graph6(shapes))
    recipe, data = prepared(str(tmp_path / "halves.g6"), depth=2, width=3, min_graphs=400)
    native = NativeEngine(recipe, data.universe, variant)
    reference = TorchEngine(recipe, data.universe)
    native.predict(data.test)
    logits = reference.network.eval()(reference.glue.from_samples(data.test))
    assert_close(native_logits(native, len(data.test)), dict(enumerate(logits)))


@pytest.mark.parametrize(
    ("variant", "device"),
    [*((variant, "cpu") for variant in VARIANTS), (VARIANTS[-1], "cuda")],
    indirect=["device"],
)
@pytest.mark.parametrize("case", CASES)
def test_ten_steps_of_the_real_recipe_then_prediction(case, variant, device):
    native, reference, data, block = engines(case, variant, device)
    kinks, swap, compared = Kinks(reference), GradientSwap(reference), 0
    slack = ANONYMOUS_SLACK if native.model.anonymous else 1
    for index in range(STEPS):
        step = single_step(block, index, native.recipe.frozen_norms(index))
        if step.frozen_norms and not native.recipe.frozen_norms(index - 1):
            assert_same_calibration(native, reference, data.train, block.order)
        # Each step starts from equal weights; each optimiser keeps its own state throughout.
        reference.load_weights(native.weights())
        kinks.forget()
        loss, gradients = native.train(step), native_gradients(native, step)
        swap.load(gradients)
        assert loss == pytest.approx(reference.train(step), rel=slack * LOSS_TOLERANCE)
        assert_same_parameters(native, reference)
        if not kinks.touched():
            assert_close(gradients, swap.autograd, slack * TOLERANCE)
            compared += 1
    assert compared >= STEPS // 2
    assert (native.predict(data.test) == reference.predict(data.test)).mean() >= 0.99


@pytest.mark.parametrize(
    "settings", [{"width": 1}, {"width": 5, "head": "halves", "seed": 3}, ALL | {"width": 3}]
)
def test_both_engines_start_from_the_same_weights(settings):
    recipe, data = prepared("graph8", depth=3, **settings)
    native, reference = (kind(recipe, data.universe) for kind in (NativeEngine, TorchEngine))
    theirs = {name: it for name, it in reference.weights().items() if "num_batches" not in name}
    assert native.weights().keys() == theirs.keys()
    for name, ours in native.weights().items():
        np.testing.assert_allclose(ours, theirs[name], rtol=3e-7, atol=0, err_msg=name)
    assert native.parameter_count() == reference.parameter_count()


@pytest.mark.parametrize("kinds", [(NativeEngine, TorchEngine), (TorchEngine, NativeEngine)])
def test_stored_weights_of_all_layers_predict_alike_in_the_other_engine(kinds, tmp_path):
    recipe, data = prepared("graph8", depth=3, width=3, steps=100, **ALL)
    trained, other = (kind(recipe, data.universe) for kind in kinds)
    trained.train(draw_block(trained, recipe, data, range(50), np.random.default_rng(0)))
    trained.calibrate(data.train, np.arange(512, dtype=np.int32).reshape(4, -1))
    np.savez(tmp_path / "weights.npz", **trained.weights())
    with np.load(tmp_path / "weights.npz") as stored:
        assert stored["heads.0.weight"].shape == (recipe.outputs, 3 * 3)
        other.load_weights(dict(stored))
    expected = trained.predict(data.test)
    assert len(set(expected)) > 3
    assert (other.predict(data.test) == expected).mean() >= 0.99


@pytest.mark.parametrize("case", ["all layers, width 3", "all layers, sampled softmax"])
def test_the_padding_of_a_head_stays_zero(case):
    native, _, _, block = engines(case, VARIANTS[-1])
    native.train(block)
    ((weight, _),) = native.heads(native.kernel.parameters)
    padding = weight[:, native.model.head_inputs :]
    assert padding.size
    assert not padding.any()


@pytest.mark.parametrize("case", ["width 3", "sampled softmax"])
def test_a_block_equals_its_single_steps(case):
    (whole, _, _, block), (stepwise, *_) = (engines(case, VARIANTS[-1]) for _ in range(2))
    losses = [stepwise.train(single_step(block, index)) for index in range(STEPS)]
    assert whole.train(block) == pytest.approx(np.mean(losses), rel=1e-12)
    np.testing.assert_equal(whole.weights(), stepwise.weights())
