"""Digests of the source text of a user's model and transform, by the name of each piece.

A module counts whole, with those of the user's that it imports. A script or a notebook also holds
the experiment, so there only the functions count that the model leads to.
"""

import ast
import linecache
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from gnncap._support.errors import require
from gnncap._support.libraries import FRAMEWORKS, is_library
from gnncap._support.sources import code_digest, digest, file_digest, imported_names, lineage
from gnncap.spec import ModelSpec
from gnncap.user_code.lookup import locate, search_path, users_file

# A file may be edited while its code runs, so each text is read once.
MODULES: dict[Path, tuple[Any, str]] = {}  # with the spec of the import, which a reload replaces
FUNCTIONS: WeakKeyDictionary[FunctionType, list[ast.AST]] = WeakKeyDictionary()


def texts_of(model: ModelSpec, definitions: list[Any]) -> tuple[dict[str, str], list[str]]:
    """The digests, and the names of the files that have been edited since they were imported.

    `definitions` are the functions, classes and modules that the model and the transform lead to.
    """
    entries = [name.partition(":")[0] for name in model.user_code]
    modules, scripted = [*entries], defaultdict(set)
    functions = [it for it in definitions if isinstance(it, FunctionType)]
    for each in definitions:
        home = each.__name__ if isinstance(each, ModuleType) else each.__module__
        if users_file(sys.modules.get(home)):
            modules.append(home)
        elif isinstance(each, FunctionType) and not is_library(each.__code__.co_filename):
            for tree in trees_of(each):
                text = [code_digest(ast.unparse(tree).encode()), constants(each, tree)]
                scripted[each.__qualname__].add(digest(text))
                modules += imported_names(tree, "")
    texts = {name: digest(sorted(digests)) for name, digests in scripted.items()}
    texts |= {name: file_digest(Path(name)) for name in model.model_files if Path(name).is_file()}
    edited = []
    for module, file in imported_files(modules, entries).items():
        name = "/".join([*module.split(".")[: None if file.stem == "__init__" else -1], file.name])
        texts[name] = as_imported(module, file, functions)
        edited += [name] * (texts[name] != file_digest(file))
    return texts, edited


def imported_files(modules: Iterable[str], entries: list[str]) -> dict[str, Path]:
    """The user's modules among these, and all that they import. An installed entry is one too."""
    installed = {entry.partition(".")[0] for entry in entries} - {*FRAMEWORKS}
    found: dict[str, Path] = {}
    seen, waiting = {"__main__"}, [parent for it in modules for parent in lineage(it)]
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in seen or top in FRAMEWORKS or not (file := locate(name, search_path())):
            continue
        seen.add(name)
        generated = file.stem.startswith(f"{name}_")  # PyG writes one for each class of layer
        if file.is_file() and not generated and (top in installed or not is_library(file)):
            found[name] = file
            package = name if file.stem == "__init__" else name.rpartition(".")[0]
            with suppress(SyntaxError, ValueError):  # it is compiled, or fails when it is imported
                names = imported_names(ast.parse(file.read_bytes()), package)
                waiting += [parent for it in names for parent in lineage(it)]
    return found


def as_imported(name: str, file: Path, functions: list[FunctionType]) -> str:
    spec = getattr(sys.modules.get(name), "__spec__", None)
    seen_with, text = MODULES.get(file, (None, ""))
    if spec is None or type(spec.loader) is not SourceFileLoader:
        MODULES[file] = None, file_digest(file)
    elif seen_with is None and text:  # the run itself has imported it since
        MODULES[file] = spec, text
    elif seen_with is not spec:
        scope = vars(sys.modules[name])
        own = [it for it in functions if Path(it.__code__.co_filename) == file]
        require(
            all(defines(file.read_bytes(), it) for it in own if it.__globals__ is scope),
            f"{file} was edited after it was imported; reload it, or restart Python",
        )
        MODULES[file] = spec, file_digest(file)
    return MODULES[file][1]


def trees_of(function: FunctionType) -> list[ast.AST]:
    """Its definition, if Python has the text. Lambdas that start on one line come together."""
    code = function.__code__
    if function not in FUNCTIONS:
        linecache.checkcache(code.co_filename)
        text = "".join(linecache.getlines(code.co_filename))
        current = text and (not Path(code.co_filename).exists() or defines(text, function))
        FUNCTIONS[function] = [
            node
            for node in ast.walk(ast.parse(text if current else ""))
            if isinstance(node, ast.FunctionDef | ast.Lambda)
            and getattr(node, "name", "<lambda>") == code.co_name
            and [*getattr(node, "decorator_list", []), node][0].lineno == code.co_firstlineno
        ]
    return FUNCTIONS[function]


def defines(text: str | bytes, function: FunctionType) -> bool:
    def nested(code: CodeType) -> Iterator[CodeType]:
        yield code
        for constant in code.co_consts:
            yield from nested(constant) if isinstance(constant, CodeType) else []

    with suppress(SyntaxError):
        return function.__code__ in nested(compile(text, "", "exec", dont_inherit=True))
    return False


def constants(function: FunctionType, tree: ast.AST) -> dict[str, str]:
    """The numbers and words that it names. They stand for lines such as `DROPOUT = 0.1`."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    local = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
    local |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    local |= {*function.__code__.co_freevars, "__file__", "__name__"}
    values = {it.id: function.__globals__.get(it.id) for it in names if it.id not in local}
    return {name: repr(it) for name, it in values.items() if isinstance(it, int | float | str)}
