"""Which source files a piece of work depends on, found by following its import statements."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from gnncap._support.compiled import PACKAGE, cython_sources
from gnncap._support.errors import InputError
from gnncap.models.lookup import module_file
from gnncap.spec import RunSpec

TORCH_ONLY = (
    PACKAGE / "training/engines/torch/engine.py",
    PACKAGE / "training/engines/torch/cuda.py",
)


def stage_sources(stage: str, without: Iterable[Path] = ()) -> set[Path]:
    return closure(PACKAGE / "workflow/stages" / f"{stage}.py", PACKAGE.parent, without)


def training_sources(engine: str, model: str) -> set[Path]:
    """A user's model brings its own file, and those that it imports from its folder or package."""
    files = stage_sources("train", TORCH_ONLY if engine == "native" else ())
    if ":" in model and (file := module_file(model)):
        levels = model.partition(":")[0].count(".") + (file.name == "__init__.py")
        files |= closure(file, file.parents[levels])
    return files


def run_digest(spec: RunSpec) -> str:
    """Of the code behind a run, and of its file of halves."""
    halves = [] if spec.task.family or spec.task.name == "-" else [Path(spec.task.name)]
    return digest([*training_sources(spec.engine, spec.model.name), *halves])


def digest(files: Iterable[Path]) -> str:
    """Of the contents alone, so that moving the project changes nothing."""
    hashes = sorted(hashlib.sha256(file.read_bytes()).digest() for file in files)
    return hashlib.sha256(b"".join(hashes)).hexdigest()


def closure(start: Path, root: Path, without: Iterable[Path] = ()) -> set[Path]:
    """`start` and all modules under `root` that it imports, directly or not."""
    found, waiting, excluded = set(), [start], set(without)
    while waiting:
        file = waiting.pop()
        if file in found or file in excluded:
            continue
        found.add(file)
        if file.suffix == ".py":
            waiting += imports(file, root, file.stat().st_mtime_ns)
        elif file.suffix == ".pyx":
            found.update(cython_sources(file.parent))
    return found


@cache
def imports(file: Path, root: Path, modified: int) -> list[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}") from None
    return [
        candidate
        for module in imported_modules(tree, file, root)
        for candidate in (module / "__init__.py", Path(f"{module}.py"), Path(f"{module}.pyx"))
        if candidate.is_file()
    ]


def imported_modules(tree: ast.AST, file: Path, root: Path) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (root.joinpath(*alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = file.parents[node.level - 1] if node.level else root
            module = base.joinpath(*(node.module or "").split("."))
            yield from [module, *(module / alias.name for alias in node.names)]
