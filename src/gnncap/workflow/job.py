"""A rule's command: `python -m gnncap.workflow.job STAGE LOG ARGUMENTS…`.

On one machine it hands the stage to the workflow's `workers`, which have their libraries loaded
already. On a cluster or under conda it runs the stage itself.
"""

import atexit
import os
import socket
import sys

WORKERS = "GNNCAP_WORKERS"  # the address at which they take jobs
DONE = b"done"


def main(arguments: list[str]) -> str | None:
    """The error, if there is one."""
    if WORKERS not in os.environ:
        from gnncap._support.libraries import skip_last_collection
        from gnncap.workflow.stages import run_stage

        atexit.register(skip_last_collection)
        return run_stage(*arguments)
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(os.environ[WORKERS])
        link.sendall(b"\0".join(map(os.fsencode, arguments)).hex().encode() + b"\n")
        answer = link.makefile("rb").read()
    return None if answer == DONE else answer.decode() or "gnncap: the workflow has ended"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
