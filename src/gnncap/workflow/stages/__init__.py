"""One module for each rule, run as `python -m gnncap.workflow.stages NAME LOG ARGUMENTS…`.

A stage's stamp covers exactly the modules that it imports, so keep their imports narrow.
"""

import json
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gnncap._support.compiled import PACKAGE
from gnncap._support.errors import require
from gnncap._support.sources import files_digest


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
