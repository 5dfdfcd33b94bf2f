"""The files behind a user's model and transform: the code that really ran, and declared data."""

import ast
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypedDict

from gnncap._support.errors import require
from gnncap._support.sources import file_digest, imported_names, lineage
from gnncap.models.code.fingerprint import matches_source
from gnncap.models.code.lookup import IN_MEMORY, is_library, locate, model_file, search_path
from gnncap.spec import ModelSpec

FRAMEWORKS = ("gnncap", "torch", "torch_geometric")
CLOCK_LAG = 0.02  # seconds by which a file's time may trail the clock


class ModelFile(TypedDict):
    path: str  # relative to the model's own folder, so that a project can move
    module: str | None  # if it is found by this name, which a changed sys.path may redirect
    digest: str


LOADED: dict[Path, str] = {}  # each file's digest when this process ran it
HEARD: set[Path] = set()  # those of them that ran while we listened
RAN: defaultdict[tuple[str, ...], set[Path]] = defaultdict(set)  # by model and transform
WATCHERS: list[set[Path]] = []


@contextmanager
def tracing(model: ModelSpec) -> Iterator[list[ModelFile]]:
    """Import and build the model inside this block; afterwards the list holds its files."""
    files: list[ModelFile] = []
    if not model.user_code:
        yield files
        return
    require_data_files(model)
    root, search = home(model), list(search_path())
    entries = {(Path(name).absolute(), None): file_digest(Path(name)) for name in model.model_files}
    with executions() as ran:
        yield files
    named = [name.partition(":")[0] for name in named_code(model)]
    modules = {file: it for entry in named for file, it in reached_modules(entry).items()}
    earlier = RAN[tuple(model.user_code)]
    earlier |= ran
    code: dict[Path, str | None] = dict.fromkeys(earlier if named else ran)
    for file, module in modules.items():
        require(
            file in LOADED
            or type(module.__loader__) is not SourceFileLoader
            or matches_source(module),
            f"{file} was edited after it was imported; reload it, or restart Python",
        )
        places = [Path(folder, *module.__name__.split(".")).absolute() for folder in search]
        stem = file.parent if file.name == "__init__.py" else file.with_suffix("")
        by_name = module.__name__ in named or stem in places
        code[file] = module.__name__ if by_name else None
    found = {key: LOADED.setdefault(key[0], file_digest(key[0])) for key in code.items()}
    for (file, name), digest in (found | entries).items():
        files.append(ModelFile(path=os.path.relpath(file, root), module=name, digest=digest))
    files.sort(key=lambda file: file["path"])


@contextmanager
def tracing_further(model: ModelSpec, files: list[ModelFile]) -> Iterator[None]:
    """Adds to `files` those that the model first runs inside this block, as in training mode."""
    if not model.user_code:
        yield
        return
    root, known = home(model), {file["path"] for file in files}
    with executions() as ran:
        yield
    RAN[tuple(model.user_code)] |= ran
    later = {os.path.relpath(file, root): LOADED[file] for file in sorted(ran)}
    files += [ModelFile(path=it, module=None, digest=later[it]) for it in later if it not in known]


def changed_files(model: ModelSpec, files: Iterable[ModelFile]) -> list[str]:
    """Those that now differ, on disk or as this process has loaded them. Nothing is imported."""

    def changed(stored: ModelFile) -> bool:
        named = stored["module"] and locate(stored["module"], search_path())
        file = Path(named or os.path.normpath(home(model) / stored["path"]))
        now = file_digest(file) if file.is_file() else None
        return {now, LOADED.get(file, now)} != {stored["digest"]}

    return [stored["path"] for stored in files if changed(stored)]


def require_data_files(model: ModelSpec) -> None:
    for name in model.model_files:
        require(Path(name).is_file(), f"model_files: {name}: no such file")


def named_code(model: ModelSpec) -> list[str]:
    """Its model and transform, unless they were given as objects or are PyG's own."""
    return [
        it for it in model.user_code if not it.startswith((f"{IN_MEMORY}:", "torch_geometric."))
    ]


def home(model: ModelSpec) -> Path:
    """The folder of the user's own code, or else of an installed one."""
    files = [model_file(name) for name in named_code(model)]
    return min(files, key=is_library).parent if files else Path.cwd()


@contextmanager
def executions() -> Iterator[set[Path]]:
    """Collects the user's files that Python runs, whether by import, importlib or runpy."""
    listen()
    ran: set[Path] = set()
    began = time.time() - CLOCK_LAG
    WATCHERS.append(ran)
    try:
        yield ran
    finally:
        WATCHERS.pop()

    def generated(file: Path) -> bool:  # PyG writes each layer's code to a temporary file
        temporary = Path(tempfile.gettempdir()) in file.parents[:2]
        return not file.exists() or (temporary and file.stat().st_mtime > began)

    ran -= {file for file in ran if generated(file)}


@cache
def listen() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and getattr(arguments[0], "co_name", None) == "<module>":
            file = Path(arguments[0].co_filename).absolute()
            if (WATCHERS or file in LOADED) and not is_library(file) and file.is_file():
                LOADED[file] = file_digest(file)
                HEARD.add(file)
                for ran in WATCHERS:
                    ran.add(file)

    sys.addaudithook(hear)


def reached_modules(entry: str) -> dict[Path, ModuleType]:
    """The user's loaded modules that `entry` leads to. They may have run before we listened."""
    package = entry.partition(".")[0]
    found: dict[Path, ModuleType] = {}
    waiting: list[Any] = [sys.modules.get(name) for name in lineage(entry)]
    while waiting:
        module = waiting.pop()
        if not isinstance(module, ModuleType) or not vars(module).get("__file__"):
            continue
        name, file = module.__name__, Path(vars(module)["__file__"]).absolute()
        # A model that is itself installed still has its own package.
        own = name == entry or (lineage(name)[0] == package and package not in FRAMEWORKS)
        if file not in found and file.is_file() and (own or not is_library(file)):
            found[file] = module
            waiting += references(module, file)
    return found


def references(module: ModuleType, file: Path) -> Iterator[Any]:
    """The loaded modules that it holds, that its objects come from, or that it names.

    If it ran before we listened, and computes names to import, that can be any of the user's.
    """
    names: list[str] = []
    for value in list(vars(module).values()):
        if isinstance(value, ModuleType):
            yield value
        elif isinstance(value, type | FunctionType):
            names.append(value.__module__ or "")
    if file.suffix == ".py":
        tree = ast.parse(file.read_bytes())
        names += imported_names(tree, module.__package__ or "")
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args):
            if ast.unparse(call.func).endswith(("import_module", "__import__")):
                unknown = [] if file in HEARD else list(sys.modules)
                named = getattr(call.args[0], "value", None)
                names += [named] if isinstance(named, str) else unknown
    yield from (
        sys.modules.get(each) for name in names if name != "__main__" for each in lineage(name)
    )
