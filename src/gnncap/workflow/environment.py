"""What the workflow tells its jobs through the environment.

Snakemake reruns a job when its command or parameters change. These must not have that effect, or
moving the project would rerun everything.
"""

import json
import os
import sys
import time
from typing import Any

from gnncap._support.compiled import PACKAGE

CONFIG, FORCED_AT = "GNNCAP_CONFIG", "GNNCAP_FORCED_AT"
MAIN = "main"


def export(config_text: str, in_conda: bool, owner: str) -> None:
    """A conda environment holds the dependencies; the package is always the one that is running.

    `owner` tells apart the copies of the workflow that one Snakefile uses as modules.
    """
    searched = [str(PACKAGE.parent) * in_conda, os.environ.get("PYTHONPATH", "")]
    os.environ["GNNCAP_PYTHONPATH"] = os.pathsep.join(filter(None, searched))
    os.environ["GNNCAP_PYTHON"] = "python" if in_conda else sys.executable
    os.environ[f"{CONFIG}_{owner}"] = config_text


def stage(name: str, arguments: str = "") -> str:
    """A rule's shell command, which runs `gnncap.workflow.stages.NAME`."""
    python = 'PYTHONPATH="$GNNCAP_PYTHONPATH" "$GNNCAP_PYTHON"'
    return f"{python} -m gnncap.workflow.job {name} {{log:q}} {arguments}"


def inherited_config(owner: object = MAIN) -> Any:
    """That with which the workflow started, whatever has become of its files since."""
    return json.loads(os.environ.get(f"{CONFIG}_{owner}", "null"))


def export_forcing(forced: bool) -> None:
    os.environ[FORCED_AT] = str(time.time() if forced else 0)


def forced_at() -> float:
    """A finished run that is older than this is trained again."""
    return float(os.environ.get(FORCED_AT, 0))
