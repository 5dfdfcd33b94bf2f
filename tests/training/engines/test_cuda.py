"""The GPU path: what a CPU can check, and the rest where there is a GPU."""

import tempfile
import threading
import time
from contextlib import ExitStack, nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import prepared
from torch.utils._python_dispatch import TorchDispatchMode

import gnncap
from gnncap.spec import RunSpec
from gnncap.training import devices
from gnncap.training.blocks import draw_block
from gnncap.training.engines.torch import cuda
from gnncap.training.engines.torch.cuda import first_free, place_on_gpu, usable_gpus
from gnncap.training.engines.torch.engine import TorchEngine

VARIANTS = [
    ("graph8", {}),
    ("graph12", {}),
    ("graph8", {"head": "halves"}),
    ("graph8", {"bridge_bits": 2}),
    ("graph8", {"bridges": 3, "message_bits": (1, 0), "global_bits": 1}),
    (
        "graph8",
        {"readout": "majority", "global_size": 2, "message_size": 2, "adaptive_depth": True},
    ),
]
SMALL = {"depth": 2, "width": 4, "steps": 200, "engine": "torch", "graphs_per_class": 1}
# These read a value on the host, make a tensor there, or have a data-dependent shape.
SYNCHRONISING = {
    "_local_scalar_dense",
    "nonzero",
    "masked_select",
    "lift_fresh",
    "_unique2",
    "equal",
}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


class Trace(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        described = [getattr(it, "shape", it) for it in args if not isinstance(it, list)]
        self.calls.append((operation.overloadpacket.__name__, described))
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize(("task", "settings"), VARIANTS)
def test_a_step_never_synchronises_and_always_makes_the_same_calls(task, settings):
    recipe, data = prepared(task, **SMALL | settings)
    engine, traces = TorchEngine(recipe, data.universe), []
    for start in (0, 50):
        engine.train(
            draw_block(engine, recipe, data, range(start, start + 2), np.random.default_rng(start))
        )
        with Trace() as trace:
            engine.step()
        traces.append([call for call in trace.calls if "record_function" not in call[0]])
    assert {name for name, _ in traces[0]} & SYNCHRONISING == set()
    assert traces[0] == traces[1]


def test_jobs_take_turns_on_the_devices(tmp_path):
    holding, overlaps = [], []

    def job():
        with first_free(["a", "b"], tmp_path) as index:
            holding.append(index)
            overlaps.append(sorted(holding))
            time.sleep(0.1)
            holding.remove(index)

    threads = [threading.Thread(target=job) for _ in range(5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(overlaps) == 5
    assert [0, 1] in overlaps
    assert all(len(set(held)) == len(held) for held in overlaps)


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


def test_jobs_share_the_cards_evenly(monkeypatch, tmp_path):
    taken = []
    monkeypatch.setattr(cuda, "usable_gpus", lambda: [0, 2])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda card: SimpleNamespace(uuid=card)
    )
    monkeypatch.setattr(torch.cuda, "device", lambda card: nullcontext(taken.append(card)))
    with ExitStack() as running:
        for _ in range(2 * cuda.JOBS_PER_GPU):
            running.enter_context(place_on_gpu())
    assert taken == [0, 2] * cuda.JOBS_PER_GPU


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_a_missing_gpu():
    with pytest.raises(gnncap.InputError, match="finds no GPU"):
        gnncap.train("graph6", device="cuda")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_gpu_that_is_listed_but_unusable_is_not_counted(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for call in (
        usable_gpus,
        place_on_gpu().__enter__,
        lambda: gnncap.train("graph6", device="cuda"),
    ):
        with pytest.raises(gnncap.InputError, match="cannot use it"):
            call()


@needs_gpu
@pytest.mark.parametrize(("task", "settings"), VARIANTS)
def test_replayed_steps_equal_eager_ones(task, settings, monkeypatch):
    with place_on_gpu():
        replayed = gnncap.train(task, device="cuda", **SMALL, **settings)
        monkeypatch.setattr("gnncap.training.engines.torch.cuda.EAGER_STEPS", 10**6)
        eager = gnncap.train(task, device="cuda", **SMALL, **settings)
    assert replayed.curve[-1]["loss"] == pytest.approx(eager.curve[-1]["loss"], rel=1e-3)


@needs_gpu
def test_a_users_model_learns_on_the_gpu():
    run = gnncap.train("graph6", "user_models:Small", depth=2, width=8, steps=300, device="cuda")
    assert run.test_accuracy > 0.9
