"""All that needs a GPU: finding one, sharing it, and replaying a step as a CUDA graph."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from gnncap._support.errors import require

JOBS_PER_GPU = 4  # one network leaves a card idle while it starts, validates and stores
EAGER_STEPS = 3  # the optimiser and cuBLAS allocate their state before a capture


def flaw(index: int | None = None) -> str | None:
    """Why torch cannot compute on a GPU. The driver may list one that this build cannot use."""
    if not torch.cuda.device_count():
        return "it finds no GPU on this machine"
    try:
        torch.ones(1, device="cuda" if index is None else index).add(1).item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0]
    return None


def require_usable(index: int | None = None) -> None:
    cause = flaw(index)
    require(not cause, f"device is cuda, but torch {torch.__version__} cannot use it: {cause}")


def usable_device() -> torch.device:
    require_usable()
    return torch.device("cuda")


def usable_gpus() -> list[int]:
    usable = [index for index in range(torch.cuda.device_count()) if not flaw(index)]
    if not usable:
        require_usable(0)
    return usable


@contextmanager
def first_free(names: Sequence[str], folder: Path) -> Iterator[int]:
    """Wait until one of the named locks is free, and hold it. A killed holder frees its lock."""
    while True:
        for index, name in enumerate(names):
            try:
                lock = FileLock(folder / f"gnncap-{os.getuid()}-{name}.lock").acquire(timeout=0)
            except Timeout:
                continue
            with lock:
                yield index
            return
        time.sleep(0.2)


@contextmanager
def place_on_gpu() -> Iterator[None]:
    """Make current a usable GPU, once one has room. The cards fill evenly."""
    places = list(product(range(JOBS_PER_GPU), usable_gpus()))
    names = [f"{torch.cuda.get_device_properties(card).uuid}-{slot}" for slot, card in places]
    with (
        first_free(names, Path(tempfile.gettempdir())) as place,
        torch.cuda.device(places[place][1]),
    ):
        yield


@contextmanager
def replayed(step: Callable[[], None]) -> Iterator[Callable[[], None]]:
    """For one block of steps."""
    yield Replay(step)


class Replay:
    """Calls a step that works on fixed tensors: eagerly at first, then as a captured graph."""

    def __init__(self, step: Callable[[], None]) -> None:
        self.step, self.calls = step, 0
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self) -> None:
        self.calls += 1
        if self.calls <= EAGER_STEPS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.step()
            torch.cuda.current_stream().wait_stream(self.stream)
            return
        if self.calls == EAGER_STEPS + 1:
            with torch.cuda.graph(self.graph, stream=self.stream):  # records, but does not run
                self.step()
        self.graph.replay()
