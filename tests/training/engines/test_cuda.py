"""The GPU path. The fixture `gpu` is a real one if there is one; `simulate` never is."""

import gc
import threading
import weakref
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import prepared, same_weights
from simulation.simulated_cuda import Machine
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch_geometric.nn import GraphConv, global_add_pool
from torch_geometric.transforms import ToDevice, VirtualNode

import gnncap
from gnncap.examples import GIN
from gnncap.spec import RunSpec
from gnncap.training import devices, loop
from gnncap.training.blocks import draw_block
from gnncap.training.engines.torch import cuda
from gnncap.training.engines.torch.engine import TorchEngine
from gnncap.training.engines.torch.optimiser import Optimiser
from gnncap.training.recipe import ADAM_EPSILON, BETAS, CLIP_NORM

pytestmark = pytest.mark.usefixtures("few_graphs", "small_batches")
VARIANTS = [
    ("graph8", {}),
    ("graph12", {}),
    ("graph8", {"head": "halves"}),
    ("graph8", {"bridge_bits": 2}),
    ("relay3", {"global_size": 1}),
    ("graph8", {"bridges": 3, "message_bits": (1, 0), "global_bits": 1}),
    (
        "graph8",
        {"readout": "majority", "global_size": 2, "message_size": 2, "adaptive_depth": True},
    ),
    ("relay2", {"symbol_bits": 2, "global_size": 1}),
]
SMALL = {"depth": 2, "width": 4, "engine": "torch", "graphs_per_class": 1, "min_graphs": 200}
BRIEF = SMALL | {"steps": 4, "batch_size": 64}


def three_blocks(task="graph8", device="cuda", **settings):
    """The last loss and the weights. One graph serves two blocks, and the third needs its own."""
    recipe, data = prepared(task, device=device, steps=16, **SMALL | settings)
    engine, rng = TorchEngine(recipe, data.universe), np.random.default_rng(0)
    for steps in (range(6), range(6, 10), range(10, 16)):
        block = draw_block(engine, recipe, data, steps, rng)
        loss = engine.train(replace(block, frozen_norms=steps.stop == 16))
        engine.calibrate(block.samples, block.order[:1])
        engine.load_weights(engine.weights())
    return loss, engine.weights()


@pytest.mark.parametrize(("task", "settings"), VARIANTS)
def test_replayed_steps_equal_eager_ones(task, settings, gpu, monkeypatch):
    replayed = three_blocks(task, **settings)
    if gpu:  # the processor's steps are eager, and the simulation must match them exactly
        assert gpu.replays == 10
        np.testing.assert_equal(replayed, three_blocks(task, "cpu", **settings))
    else:  # real kernels sum in any order
        monkeypatch.setattr(cuda, "EAGER_STEPS", 10**6)
        assert replayed[0] == pytest.approx(three_blocks(task, **settings)[0], rel=1e-3)


def count_on_the_host(optimiser, step):
    optimiser.count = getattr(optimiser, "count", -1) + 1
    optimiser.steps.fill_(optimiser.count)
    step(optimiser)


def read_the_rate(optimiser, step):
    optimiser.rate.fill_(float(optimiser.rate))
    step(optimiser)


def test_the_simulation_shows_a_step_counter_that_replays_freeze(simulate, monkeypatch):
    simulate("shared")
    right, step = three_blocks(), Optimiser.step
    monkeypatch.setattr(Optimiser, "step", lambda self: count_on_the_host(self, step))
    np.testing.assert_equal(three_blocks(device="cpu"), right)
    assert three_blocks()[0] != pytest.approx(right[0], rel=1e-3)


def test_the_simulation_refuses_a_rate_that_is_read_on_the_host(simulate, monkeypatch):
    simulate("shared")
    step = Optimiser.step
    monkeypatch.setattr(Optimiser, "step", lambda self: read_the_rate(self, step))
    with pytest.raises(RuntimeError, match="not permitted when stream is capturing"):
        three_blocks()


def test_the_simulation_refuses_targets_that_are_left_on_the_host(simulate, monkeypatch):
    simulate("shared")
    upload = TorchEngine.upload
    monkeypatch.setattr(TorchEngine, "upload", lambda *it: (upload(*it)[0], upload(*it)[1].cpu()))
    with pytest.raises(RuntimeError, match="on the same device"):
        three_blocks()


class Counter:
    """Like an engine, it lives in a cycle."""

    def __init__(self):
        self.total, self.calls, self.me = torch.zeros((), device="cuda"), 0, self

    def step(self):
        self.total.add_(1)
        self.calls += 1
        if self.calls > cuda.EAGER_STEPS:
            gc.collect()

    def counted(self, mode=None):
        step = cuda.replayed(self.step, mode)
        for _ in range(7):
            step()
        return self.total.item(), self.calls


def test_a_graph_serves_block_after_block_until_its_mode_changes(gpu):
    counter, calls = Counter(), cuda.EAGER_STEPS + 1
    found = [counter.counted(mode) for mode in "aab"]
    assert found == [(7, calls), (14, calls), (21, 2 * calls)]


def test_a_dead_engine_is_freed_and_spoils_no_capture(gpu, request):
    request.addfinalizer(gc.enable)
    gc.disable()  # so that the first is collected during the second's capture
    counters = [Counter(), Counter()]
    first = weakref.ref(counters[0])
    assert [counters.pop(0).counted()[0] for _ in range(2)] == [7, 7]
    assert first() is None
    if gpu:
        assert len(gpu.graphs) == 1


class Mixed(nn.Module):
    def __init__(self, in_channels, out_channels, depth, width):
        super().__init__()
        self.conv, self.head = GraphConv(in_channels, width), nn.Linear(width, out_channels)
        self.scale = nn.Parameter(torch.ones(width, dtype=torch.float64))

    def forward(self, batch):
        states = (self.conv(batch.x, batch.edge_index) * self.scale).float().tanh()
        return self.head(global_add_pool(states, batch.batch))


def test_parameters_of_mixed_dtypes_move_as_in_torchs_own_optimiser(request):
    def ones(device):
        return [torch.ones(3, dtype=it, device=device) for it in (torch.float32, torch.float64)]

    def steps(parameters):
        for sizes in ([30, 1], [-0.1, 20], [0.2, -0.1]):  # each in turn makes the other be clipped
            for parameter, size in zip(parameters, sizes, strict=True):
                parameter.grad = torch.full_like(parameter, size)
            yield

    theirs = ones("cpu")
    reference = torch.optim.AdamW(theirs, 0.125, BETAS, ADAM_EPSILON, 0.5, foreach=False)
    for _ in steps(theirs):
        nn.utils.clip_grad_norm_(theirs, CLIP_NORM)
        reference.step()
    request.getfixturevalue("gpu")  # only now, since torch's class asks any card's real driver
    ours = ones("cuda")
    optimiser = Optimiser(ours, [], torch.tensor(0.125, device="cuda"), 0.5)
    for _ in steps(ours):
        optimiser.step()
    np.testing.assert_allclose(torch.cat(ours).tolist(), torch.cat(theirs).tolist(), rtol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": Mixed},
        {"model": GIN, "transform": VirtualNode(), "readout": "node"},
        {"model": "gnncap.examples:GraphTransformer"},
        {"transform": ToDevice("cuda")},
    ],
    ids=["mixed dtypes", "model and transform", "attention", "ToDevice"],
)
@sdpa_kernel(SDPBackend.MATH)  # each device has its own fused attention, which rounds otherwise
def test_users_code_trains_as_on_the_processor(settings, gpu):
    run = gnncap.train("graph6", device="cuda", **BRIEF, **settings)
    if isinstance(settings.get("transform"), ToDevice):
        settings = {"transform": ToDevice("cpu")}
    expected = gnncap.train("graph6", **BRIEF, **settings)
    assert run.curve[0]["loss"] == pytest.approx(expected.curve[0]["loss"], rel=1e-3)
    assert (run.capacity, run.leak_source) == (expected.capacity, expected.leak_source)
    if gpu:
        assert run.curve == expected.curve


def test_a_users_model_learns_on_the_gpu(gpu):
    settings = {"depth": 2, "width": 8, "steps": 100, "min_graphs": 400, "device": "cuda"}
    assert gnncap.train("graph6", "user_models:Small", **settings).test_accuracy > 0.9


def test_an_interrupted_run_resumes_and_is_stored(gpu, tmp_path, monkeypatch):
    settings = SMALL | {"steps": 100, "early_stop": False, "device": "cuda"}
    unbroken, train, starts = gnncap.train("graph8", **settings), TorchEngine.train, []

    def interrupted_once(engine, block):
        starts.append(block.steps_before)
        if len(starts) == 3:
            raise KeyboardInterrupt
        return train(engine, block)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(TorchEngine, "train", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        gnncap.train("graph8", out=tmp_path, **settings)
    gnncap.train("graph8", out=tmp_path, **settings)
    assert starts[2] == starts[3] > 0
    resumed = gnncap.load_run(tmp_path)
    assert resumed.curve[-1]["loss"] == pytest.approx(unbroken.curve[-1]["loss"], rel=1e-3)
    if gpu:
        assert gpu.replays and same_weights(resumed, unbroken)


def test_models_are_compared_and_found_again(gpu, tmp_path):
    models, grid = {"built in": "gin", "own": GIN}, {"seeds": [0], "learning_rate": 0.01}
    settings = BRIEF | grid | {"device": "cuda", "out": tmp_path, "progress": False}
    table = gnncap.compare("graph6", models, **settings)
    stored = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("record.json")}
    assert [gnncap.load_run(it.parent).spec.training.device for it in stored] == ["cuda"] * 2
    assert gnncap.compare("graph6", models, **settings).equals(table)
    assert stored == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("record.json")}
    if gpu:
        assert list(gpu.folder.glob("*.context"))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "cpu"),
        ({"width": 128}, "cuda"),
        ({"width": 128, "engine": "native"}, "cpu"),
        ({"message_bits": 1}, "cuda"),
        ({"model": "mine:Model"}, "cuda"),
    ],
)
@pytest.mark.parametrize("found", [True, False])
def test_auto_takes_a_gpu_where_the_native_engine_does_not_serve(
    settings, expected, found, monkeypatch
):
    monkeypatch.setattr(devices, "has_gpu", lambda: found)
    chosen = devices.on_this_machine(RunSpec.of(task="graph8", device="auto", **settings))
    assert chosen == RunSpec.of(task="graph8", device=expected if found else "cpu", **settings)


@pytest.mark.parametrize(
    ("cards", "found"), [((), False), (("old",), False), (("old", "exclusive"), True)]
)
def test_looking_for_a_gpu_opens_no_context(cards, found, simulate):
    machine = simulate(*cards)
    assert devices.has_gpu() == found
    assert not machine.contexts


@pytest.mark.parametrize(
    ("cards", "cause"),
    [
        ((), "it finds no GPU on this machine"),
        (("old",), "it needs a GPU of compute capability 7.5 or more"),
        (("broken", "old"), "CUDA error: this card is broken"),
    ],
)
def test_with_no_usable_gpu_a_run_and_a_job_name_the_cause(cards, cause, simulate):
    simulate(*cards)
    for call in (cuda.place_on_gpu().__enter__, lambda: gnncap.train("graph6", device="cuda")):
        with pytest.raises(gnncap.InputError, match=f"cannot use it: {cause}$"):
            call()


def test_new_processes_fill_the_usable_cards_evenly(simulate):
    machine, taken = simulate("shared", "old", "broken", "shared"), []
    with ExitStack() as running:
        for _ in range(2 * cuda.JOBS_PER_GPU):
            cuda.OPENED.clear()
            running.enter_context(cuda.place_on_gpu())
            taken.append(machine.current)
        assert cuda.free_place([0, 3]) is None
    assert taken == [0, 3] * cuda.JOBS_PER_GPU


def test_a_process_opens_one_card_and_keeps_it(simulate):
    machine = simulate("exclusive", "shared", "shared")
    other = Machine(machine.folder, machine.cards)
    other.open(0)
    for _ in range(2):
        with cuda.place_on_gpu():
            three_blocks("graph6")
        other.contexts[0].close()
    assert list(machine.contexts) == [1]


def test_a_job_waits_for_a_card_that_another_process_has(simulate, capsys):
    machine = simulate("exclusive", "broken")
    other = Machine(machine.folder, machine.cards)
    other.open(0)
    threading.Timer(0.3, other.contexts[0].close).start()
    with cuda.place_on_gpu():
        assert list(machine.contexts) == [0]
    assert capsys.readouterr().out.count("Waiting for a GPU") == 1
