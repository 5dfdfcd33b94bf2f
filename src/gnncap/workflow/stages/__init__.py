"""One module for each rule of the workflow, run as `python -m gnncap.workflow.stages.NAME`.

A stage's stamp covers exactly the modules that it imports, so keep their imports narrow.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gnncap._support.errors import one_line_errors


def run_stage(stage: Callable[..., None]) -> None:
    with one_line_errors():
        stage(*sys.argv[1:])


def read_stamp(path: str) -> dict[str, Any]:
    return json.loads(Path(path).read_bytes())


def listed_files(stamp: str) -> list[Path]:
    return [Path(stamp).parents[1] / name for name in read_stamp(stamp)["files"]]
