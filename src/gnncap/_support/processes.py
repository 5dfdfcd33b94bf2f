"""Independent pieces of work on all cores."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")
INHERITED: dict[str, Any] = {}  # in a worker


def in_processes(
    work: Callable[[Item], Result], items: Sequence[Item], cores: int | None, progress: bool
) -> list[Result]:
    """`work` on each item, on one thread each. With 0 `cores` it stays in this process.

    The workers are forked, so they run the very objects that the caller holds, even those of a
    notebook, and need no imports. An error or an interrupt ends all of them at once.
    """
    shown = {"total": len(items), "unit": "run", "disable": not progress, "smoothing": 0}
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):  # a log needs few lines
        shown |= {"mininterval": 30, "maxinterval": 60}
    if cores == 0 or not items:
        return [work(item) for item in tqdm(items, **shown | {"disable": not (progress and items)})]
    workers, others = min(cores or usable_cores(), len(items)), multiprocessing.active_children()
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, fork, start_worker, (work, items)) as pool:
        try:
            with warnings.catch_warnings():  # idle thread pools, which no worker uses
                warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
                futures = [pool.submit(run_item, index) for index in range(len(items))]
            for future in tqdm(as_completed(futures), **shown):
                future.result()
        except BaseException:
            for worker in set(multiprocessing.active_children()) - set(others):
                worker.kill()
            raise
    return [future.result() for future in futures]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def start_worker(work: Callable[[Any], Any], items: Sequence[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    INHERITED.update(work=work, items=items)
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)


def end_with_parent() -> None:
    """Even with one that was killed, as a notebook's kernel is."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def run_item(index: int) -> Any:
    return INHERITED["work"](INHERITED["items"][index])
