"""Independent pieces of work on all cores, in processes that share nothing of this one's past."""

import os
import re
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from gnncap._support.errors import InputError
from gnncap._support.libraries import quieten

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def in_processes[Result, Name](
    work: Callable[[Any], Result], items: Mapping[Name, Any], cores: int, **environment: str
) -> Generator[tuple[Name, Result]]:
    """`work` on each item, as they finish. An error, or closing this, ends all workers at once.

    Each worker is a pool of its own, so that the death of one names the item that it had.
    """
    from loky import BrokenProcessPool, ProcessPoolExecutor

    start = {"initializer": start_worker, "initargs": (os.getpid(),)}
    count, waiting = min(cores, len(items)), iter(items)
    pools = [ProcessPoolExecutor(1, env=ONE_THREAD | environment, **start) for _ in range(count)]
    running: dict[Future[Result], tuple[Name, Any]] = {}

    def employ(pool: Any) -> None:
        for name in waiting:
            running[pool.submit(work, items[name])] = name, pool
            return

    try:
        for pool in pools:
            employ(pool)
        while running:
            with warnings.catch_warnings():  # loky renews a worker that has grown, and says so
                warnings.filterwarnings("ignore", module="loky")
                done = wait(running, return_when=FIRST_COMPLETED).done
            for future in done:
                name, pool = running.pop(future)
                if isinstance(error := future.exception(), BrokenProcessPool):
                    code = re.search(r"exit codes.*\{(.*)\}", str(error))
                    cause = f"died with {code[1]}" if code else "failed"
                    raise InputError(f"{name}: its process {cause}") from error
                result = future.result()
                employ(pool)
                yield name, result
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def start_worker(parent: int) -> None:
    quieten()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with, args=[parent], daemon=True).start()


def end_with(parent: int) -> None:
    """Even with one that was killed, as a notebook's kernel is."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
