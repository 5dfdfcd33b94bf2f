"""Finds "module:factory". The working directory is searched too. No torch is needed to look."""

import sys
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gnncap._support.errors import InputError, require


def module_file(name: str) -> Path | None:
    """Where the module's source is, without running it."""
    module = name.partition(":")[0]
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    require(not module.endswith(".py"), f"model {name}: name the module without .py")
    try:
        found = find_spec(module)
    except ImportError:
        found = None
    if found is None:
        raise InputError(f"model {name}: no module {module!r} in {Path.cwd()} or installed")
    return Path(found.origin) if found.has_location and found.origin else None


def load_factory(name: str) -> Any:
    if name.partition(":")[0] not in sys.modules:
        module_file(name)
    module = resolve_name(name.partition(":")[0] + ":")
    try:
        return resolve_name(name)
    except AttributeError:
        raise InputError(f"model {name}: {module.__name__} has no {name.split(':')[1]!r}") from None
