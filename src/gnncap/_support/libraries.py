"""Tells the user's own code from that of Python, of gnncap and of installed packages."""

import gc
import os
import sys
import warnings
from pathlib import Path

from gnncap._support.compiled import PACKAGE

FRAMEWORKS = ("gnncap", "torch", "torch_geometric")  # libraries, wherever they are installed
FOLDERS = (f"{Path(os.__file__).parent}/", f"{PACKAGE}/", "<frozen ")


def is_library(file: str | Path) -> bool:
    name = str(file)
    return name.startswith(FOLDERS) or "/site-packages/" in name or "/dist-packages/" in name


def quieten() -> None:
    """For our own processes. Importing PyG makes torch warn of what no user can change."""
    warnings.filterwarnings("ignore", "`torch.jit.script` is")


def skip_last_collection() -> None:
    """For a program's exit, where collecting torch's objects would only take time."""
    if "triton" not in sys.modules:  # it would report all of its own as leaks
        gc.freeze()
