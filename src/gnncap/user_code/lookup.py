"""Finds "module:factory". The working folder is searched first."""

import sys
from collections.abc import Iterable
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from typing import Any

from gnncap._support.errors import InputError, require
from gnncap._support.libraries import FRAMEWORKS, is_library
from gnncap._support.sources import lineage
from gnncap.spec import ModelSpec

IN_MEMORY = "python"  # stands for the module of a model that was given as an object


def users_file(module: Any) -> Path | None:
    """The source of a loaded module, if the user wrote it and can import it."""
    name, file = map(getattr(module, "__dict__", {}).get, ("__name__", "__file__"))
    if not isinstance(file, str) or not file.endswith(".py") or is_library(file):
        return None
    return None if str(name).partition(".")[0] in (*FRAMEWORKS, "__main__") else Path(file)


def is_stock(model: ModelSpec) -> bool:
    """Whether it runs only gnncap's code and its libraries', and reads no file of the user's."""
    packages = {name.partition(":")[0].partition(".")[0] for name in model.user_code}
    return packages <= {*FRAMEWORKS} and not model.model_files


def require_data_files(names: Iterable[str]) -> None:
    for name in names:
        require(Path(name).is_file(), f"model_files: {name}: no such file")


def search_path() -> list[str]:
    here = str(Path.cwd())
    return sys.path if here in sys.path else [here, *sys.path]


def locate(module: str, search: list[str]) -> Path | None:
    """The file that importing the module would run. Nothing is imported, not even its package."""
    if module in sys.modules:
        file = getattr(sys.modules[module], "__file__", None)
        return Path(file).absolute() if file else None
    top, *below = lineage(module)
    found = PathFinder.find_spec(top, search) or find_spec(top)
    for name in below:
        folders = list(found.submodule_search_locations or []) if found else []
        found = PathFinder.find_spec(name.rpartition(".")[2], folders)
    return Path(found.origin).absolute() if found and found.has_location and found.origin else None


def model_file(name: str, what: str = "model") -> Path:
    module = name.partition(":")[0]
    require(not module.endswith(".py"), f"{what} {name}: name the module without .py")
    file = locate(module, search_path())
    if file is None:
        raise InputError(f"{what} {name}: no module {module!r} in {Path.cwd()} or installed")
    return file


def load_factory(name: str, what: str = "model") -> Any:
    module, _, factory = name.partition(":")
    if module not in sys.modules:
        model_file(name, what)
        sys.path[:] = search_path()
    try:
        loaded = import_module(module)
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    try:
        return attrgetter(factory)(loaded)
    except AttributeError:
        raise InputError(f"{what} {name}: {module} has no {factory!r}") from None
