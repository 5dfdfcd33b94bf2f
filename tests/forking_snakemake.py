"""Snakemake, imported once and forked for each call, since its import is most of a short call.

Each line of input is a call, and is answered with its exit status. Only libraries are loaded here:
each call imports gnncap from its own project, and its jobs start as they always do.
"""

import gc
import json
import os
import signal
import sys
from contextlib import suppress

import numpy  # noqa: F401
import pydantic  # noqa: F401
import smart_open  # noqa: F401
import snakemake.cli


def forked_call():
    """It returns in each child."""
    for line in sys.stdin:
        if not (child := os.fork()):
            return json.loads(line)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == -signal.SIGALRM:
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
        print(status, flush=True)
    sys.exit()


snakemake.cli.get_argument_parser()  # it loads the plugins
assert "gnncap" not in sys.modules
gc.freeze()
arguments, folder, environment, output, seconds = forked_call()
os.setsid()
signal.alarm(seconds)
os.chdir(folder)
os.environ.clear()
os.environ.update(environment)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(os.open(output, os.O_WRONLY), 1)
os.dup2(1, 2)
sys.argv[1:] = arguments
sys.path[:1] = [folder, *environment["PYTHONPATH"].split(os.pathsep)]  # as under `python -m`
snakemake.cli.main()
