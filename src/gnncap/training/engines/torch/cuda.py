"""All that needs a GPU: finding one, sharing it, and replaying a step as a CUDA graph.

A process that computes on a card has a context there until it ends. That takes memory, and in
exclusive mode it keeps all other processes out. So only a process that trains opens one.
"""

import os
import re
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import product
from pathlib import Path
from weakref import WeakMethod

import torch
from filelock import FileLock, Timeout

from gnncap._support.errors import InputError

JOBS_PER_GPU = 4  # one network leaves a card idle while it starts, validates and stores
EAGER_STEPS = 3  # the optimiser and cuBLAS allocate their state before a capture
BUSY = "busy or unavailable"  # CUDA's words for a card in exclusive mode that another process has
OPENED: set[int] = set()  # the card on which this process has run jobs


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, AssertionError) as error:
        cause = str(error).strip().partition("\n")[0]
        message = f"device is cuda, but torch {torch.__version__} cannot use it: {cause}"
        raise InputError(message) from None


@explained()
def usable_gpus() -> list[int]:
    """The cards that are not too old for this build of torch. It opens no context."""
    if not (cards := range(torch.cuda.device_count())):
        raise RuntimeError("it finds no GPU on this machine")
    built_for = re.findall(r"sm_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    oldest = min(((int(major), int(minor)) for major, minor in built_for), default=(0, 0))
    if usable := [card for card in cards if torch.cuda.get_device_capability(card) >= oldest]:
        return usable
    raise RuntimeError("it needs a GPU of compute capability {}.{} or more".format(*oldest))


@explained()
def usable_device(card: int | None = None) -> torch.device:
    """Opens a context on the current card, or on `card`, which becomes current."""
    usable = usable_gpus()
    if card is None:
        card = torch.cuda.current_device()
    torch.cuda.set_device(card if card in usable else usable[0])
    torch.ones(1, device="cuda").add(1).item()
    return torch.device("cuda")


@contextmanager
def place_on_gpu() -> Iterator[None]:
    """Make a card current, once one has room. They fill evenly, and a process keeps its first."""
    cards = [*OPENED] or usable_gpus()
    if not (place := free_place(cards)):
        print("Waiting for a GPU that has room and admits another process", flush=True)
    while not place:
        time.sleep(0.2)
        place = free_place(cards)
    with place:
        yield


def free_place(cards: list[int]) -> ExitStack | None:
    """It is held by a lock, which a killed holder frees. Fails only if waiting cannot help."""
    broken: dict[int, InputError] = {}
    for slot, card in product(range(JOBS_PER_GPU), cards):
        name = f"gnncap-{os.getuid()}-{torch.cuda.get_device_properties(card).uuid}-{slot}.lock"
        with ExitStack() as place:
            try:
                place.enter_context(FileLock(Path(tempfile.gettempdir()) / name, timeout=0))
                usable_device(card)
            except Timeout:
                continue
            except InputError as error:
                if BUSY not in str(error):
                    broken[card] = error
                continue
            OPENED.add(card)
            return place.pop_all()
    if len(broken) == len(cards):
        raise broken[cards[0]]
    return None


def replayed(step: Callable[[], None], mode: Hashable) -> Callable[[], None]:
    """`step` is a method that works on fixed tensors, and makes the same calls in one `mode`."""
    return partial(replayer(torch.cuda.current_device()).run, step, (WeakMethod(step), mode))


class Replayer:
    """Runs a step eagerly at first, and then as a CUDA graph, until another step comes.

    It alone holds the graph. One that was left to the garbage collector could be destroyed during
    the next capture, which spoils that capture.
    """

    def __init__(self, card: int) -> None:
        self.stream = torch.cuda.Stream(card)  # torch keeps memory for each that has been used
        self.graph, self.calls = torch.cuda.CUDAGraph(), 0
        self.key: Hashable = None

    def run(self, step: Callable[[], None], key: Hashable) -> None:
        if key != self.key:
            self.graph.reset()
            self.graph, self.calls, self.key = torch.cuda.CUDAGraph(), 0, key
        if self.calls < EAGER_STEPS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                step()
            torch.cuda.current_stream().wait_stream(self.stream)
        else:
            if self.calls == EAGER_STEPS:
                with torch.cuda.graph(self.graph, stream=self.stream):  # records, but runs nothing
                    step()
            self.graph.replay()
        self.calls += 1


replayer = cache(Replayer)  # one for each card
