"""Runs a stage with its output in a log. If it fails, Snakemake shows the end of that log."""

import gc
import os
import sys
import traceback
from importlib import import_module
from pathlib import Path

from gnncap._support.errors import InputError


def main(stage: str, log: str, *arguments: str) -> None:
    console = os.dup(2)
    with Path(log).open("w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    try:
        import_module(f"gnncap.workflow.stages.{stage}").run(*map(Path, arguments))
    except Exception as error:
        known = isinstance(error, InputError)
        message = f"gnncap: {error}\n" if known else traceback.format_exc()
        os.write(console, "".join(message.splitlines(keepends=True)[-5:]).encode())
        sys.exit(message)
    finally:
        gc.freeze()  # at exit, collecting torch's objects would only take time


if __name__ == "__main__":
    main(*sys.argv[1:])
