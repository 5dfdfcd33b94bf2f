import json
import os
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def few_graphs(monkeypatch):
    """For tests that are about neither the accuracy nor batch norm's statistics."""
    monkeypatch.setattr("gnncap.training.evaluation.GRID_GRAPHS", 1)
    monkeypatch.setattr("gnncap.training.loop.CALIBRATION_GRAPHS", 128)


@pytest.fixture
def small_batches(monkeypatch):
    """The torch engine fills up a batch that it evaluates, however few the graphs."""
    monkeypatch.setattr("gnncap.training.engines.torch.engine.EVALUATION_BATCH", 128)


@pytest.fixture
def simulate(tmp_path_factory, monkeypatch):
    """Call it with some cards to give them to this process and to those that it starts."""
    from simulation.simulated_cuda import Machine

    from gnncap.training.engines.torch import cuda

    def install(*cards):
        folder = str(tmp_path_factory.mktemp("cards"))
        monkeypatch.setenv("SIMULATED_CARDS", json.dumps([folder, cards]))
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "simulation"), os.pathsep)
        monkeypatch.setenv("TMPDIR", folder)  # for the locks of their places
        monkeypatch.setattr(tempfile, "tempdir", folder)
        monkeypatch.setattr(cuda, "OPENED", set())
        monkeypatch.setattr(cuda, "replayer", cache(cuda.Replayer))
        return installed.enter_context(Machine(folder, cards).installed())

    with ExitStack() as installed:
        yield install


@pytest.fixture
def gpu(simulate):
    """The real one, or else a simulated one."""
    import torch

    return None if torch.cuda.is_available() else simulate("shared")


@pytest.fixture
def device(request):
    """For a test with this indirect parameter."""
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param
