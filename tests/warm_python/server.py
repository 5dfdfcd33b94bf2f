"""A Python that has imported the libraries, and forks for each call of `client.py`.

Importing them is most of the cost of a small workflow. gnncap is not loaded here, so each process
imports it from its own project. The server ends when its standard input closes.
"""

import atexit
import fcntl
import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
import threading
import traceback
from contextlib import ExitStack, suppress
from importlib import import_module

LIBRARIES = (
    "snakemake.cli smart_open pydantic seaborn matplotlib.backends.backend_pdf torch_geometric"
)
FOR_LIFE = ExitStack()


def serve(address):
    with socket.create_server(address, family=socket.AF_UNIX) as server:
        print("ready", flush=True)
        while sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
            with server.accept()[0] as link:
                if not os.fork():
                    try:
                        watch(link)
                    finally:
                        os._exit(0)
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass


def watch(link):
    """Run one call and send back its status. If the client is killed, so is the call."""
    received = socket.recv_fds(link, 1, 256)[1]
    arguments, folder, environment, numbers, parent = json.loads(link.makefile().readline())
    if not (child := os.fork()):
        os.setsid()
        take_files(received, numbers)
        take_surroundings(folder, environment, parent)
        os._exit(run(arguments))
    for file in received:
        os.close(file)

    def end_with_client():
        with suppress(OSError):
            link.recv(1)
            os.killpg(child, signal.SIGKILL)

    threading.Thread(target=end_with_client, daemon=True).start()
    link.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def take_files(received, numbers):
    aside = [fcntl.fcntl(file, fcntl.F_DUPFD, 256) for file in received]
    os.closerange(3, 256)
    for file, number in zip(aside, numbers, strict=True):
        os.dup2(file, number)
        os.close(file)


def take_surroundings(folder, environment, parent):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.getppid = lambda: parent
    tempfile.tempdir = None
    sys.dont_write_bytecode = bool(environment.get("PYTHONDONTWRITEBYTECODE"))
    sys.path[:1] = [folder, *environment["PYTHONPATH"].split(os.pathsep)]
    if cards := environment.get("SIMULATED_CARDS"):  # as its sitecustomize does
        machine = import_module("simulated_cuda").Machine(*json.loads(cards))
        FOR_LIFE.enter_context(machine.installed())


def run(arguments):
    """As `python -m` does, but for tearing the libraries down."""
    sys.argv, status = arguments, 0
    try:
        runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        status = stop.code or 0
    except BaseException:
        status = traceback.format_exc()
    if isinstance(status, str):
        print(status, file=sys.stderr)
    atexit._run_exitfuncs()
    sys.stdout.flush()
    return 1 if isinstance(status, str) else status


os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # else a fork could not use a GPU
for name in LIBRARIES.split():
    import_module(name)
assert "gnncap" not in sys.modules
atexit._clear()
gc.freeze()
address, sys.executable = sys.argv[1:]
serve(address)
os._exit(0)
