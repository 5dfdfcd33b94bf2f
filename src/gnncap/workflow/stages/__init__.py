"""One module for each rule, with a function `run` of the rule's files.

A stage's stamp covers exactly the modules that it imports, so keep their imports narrow.
"""

import faulthandler
import json
import os
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gnncap._support.compiled import PACKAGE
from gnncap._support.errors import InputError, require
from gnncap._support.files import writing
from gnncap._support.sources import files_digest


def run_stage(stage: str, log: str, *arguments: str) -> str | None:
    """With all output in the log. If it fails, the last lines of the error."""
    console = os.dup(2)
    faulthandler.enable()  # so that a crash leaves a traceback
    try:
        with writing(Path(log)), Path(log).open("w") as file:
            redirect(file.fileno())
        import_module(f"gnncap.workflow.stages.{stage}").run(*map(Path, arguments))
    except (Exception, SystemExit) as error:
        known = isinstance(error, InputError)
        message = f"gnncap: {error}" if known else traceback.format_exc()
        with suppress(OSError):  # the disk may be full
            if known and error.__cause__:
                traceback.print_exception(error.__cause__)
            print(message, file=sys.stderr)
        return "\n".join(message.splitlines()[-5:])
    finally:
        redirect(console)
        os.close(console)
    return None


def redirect(descriptor: int) -> None:
    for number, stream in enumerate((sys.stdout, sys.stderr), start=1):
        with suppress(OSError):
            stream.flush()
        os.dup2(descriptor, number)


def read_stamp(path: Path) -> dict[str, Any]:
    """The job's settings, once it is sure that the stamp names the code that is about to run."""
    stamp = json.loads(path.read_bytes())
    files = [PACKAGE / name for name in stamp["job"]["sources"]]
    untouched = all(file.stat().st_ctime < stamp["written"] - 2 for file in files)
    require(
        untouched or files_digest(files) == stamp["job"]["code"],
        "gnncap's own code changed while the workflow ran; start it again",
    )
    return stamp["job"]


def from_report(name: str) -> Any:
    return resolve_name(f"gnncap.report.{name}")
