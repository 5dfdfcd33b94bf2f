"""Processes that run one job after another, so that imports and a GPU's start are paid only once.

A job that finds no idle worker gets a new one, so Snakemake alone decides how many run at once.
"""

import atexit
import gc
import json
import os
import select
import shutil
import signal
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from gnncap.workflow.job import DONE, WORKERS

STAYS, LEAVES = b"+", b"-"  # a worker's answer starts with one of these
IDLE: dict[Any, float] = {}  # and since when
IDLE_SECONDS = 3  # then a worker ends: it may hold a GPU that admits no other process


def start() -> None:
    """Take jobs, in the background of this process, at an address that only this user can reach."""
    folder = tempfile.mkdtemp(prefix="gnncap-", dir="/tmp")  # a socket's path must be short
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ[WORKERS] = f"{folder}/workers"
    threading.Thread(target=Server(os.environ[WORKERS], Relay).serve_forever, daemon=True).start()


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads, request_queue_size = True, 1024

    def service_actions(self) -> None:
        for worker, since in IDLE.copy().items():
            # A job may have taken it meanwhile.
            if time.monotonic() > since + IDLE_SECONDS and IDLE.pop(worker, None) is not None:
                worker.communicate()


class Relay(socketserver.StreamRequestHandler):
    """Passes one job to a worker, and the answer back. If either end dies, so does the other."""

    def handle(self) -> None:
        request = self.rfile.readline()
        worker = idle_worker()
        worker.stdin.write(request)
        ready, _, _ = select.select([worker.stdout, self.connection], [], [])
        line = worker.stdout.readline() if worker.stdout in ready else b""
        if line.startswith(STAYS):
            IDLE[worker] = time.monotonic()
        else:
            if line or worker.stdout not in ready:  # else it is dying, with a status of its own
                worker.kill()
            worker.communicate()
        log = os.fsdecode(bytes.fromhex(request.decode()).split(b"\0")[1])
        died = f"gnncap: the job's process died with status {worker.returncode}; see {log}"
        with suppress(OSError):
            self.wfile.write(bytes.fromhex(line[1:].decode()) if line else died.encode())


def idle_worker() -> Any:
    with suppress(KeyError):
        while (worker := IDLE.popitem()[0]).poll() is not None:
            pass
        return worker
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    return subprocess.Popen([sys.executable, "-m", __name__], env=os.environ | one_thread, **pipes)


def runs_users_code(stage: str, log: str, stamp: str, *others: str) -> bool:
    from gnncap.spec import ModelSpec
    from gnncap.user_code.lookup import is_stock

    if stage != "train":
        return False
    return not is_stock(ModelSpec(**json.loads(Path(stamp).read_bytes())["job"]["spec"]["model"]))


def work() -> None:
    """A worker's life. It ends with the workflow, which closes its standard input."""
    from gnncap.workflow.stages import run_stage

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb", 0) as answers:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for request in requests:
            arguments = [*map(os.fsdecode, bytes.fromhex(request.decode()).split(b"\0"))]
            error = run_stage(*arguments)
            # A user's code may leave anything behind, so no job follows it.
            fate = LEAVES if error or runs_users_code(*arguments) else STAYS
            answer = error.encode(errors="replace") if error else DONE
            answers.write(fate + answer.hex().encode() + b"\n")
            gc.collect()  # engines hold their memory in cycles
            gc.freeze()  # so that the next collection skips the libraries
    os._exit(0)  # collecting torch's objects would only take time


if __name__ == "__main__":
    work()
