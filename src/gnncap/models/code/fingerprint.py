"""A digest of a model that was given as a Python object, and so may have no source file.

It covers the bytecode of the user's functions and classes that the model leads to, and the plain
values that they read. Comments, docstrings and installed libraries leave no trace in it.
"""

import dis
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from gnncap._support.sources import digest, file_digest
from gnncap.models.code.lookup import is_library, locate, search_path

PLAIN = (type(None), bool, int, float, complex, str, bytes, np.generic, Path)


def fingerprint(value: Any, *classes: type) -> str:
    """Of a value, and of those of the user's `classes` that it does not lead to anyway."""
    seen: dict[int, Any] = {}  # keeps each object alive, so that no id is used twice

    def describe(value: Any) -> Any:
        if isinstance(value, PLAIN):
            return repr(value)
        if id(value) in seen:
            return "seen"
        seen[id(value)] = value
        return [describe(part) for part in parts(value)]

    main = describe(value)
    return digest([main, *(describe(it) for it in classes if is_users(it) and id(it) not in seen)])


def parts(value: Any) -> Iterator[Any]:
    """What a value consists of."""
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list | tuple):
        yield from value
    elif isinstance(value, set | frozenset):
        yield from sorted(repr(each) for each in value if isinstance(each, PLAIN))
    elif isinstance(value, FunctionType | type):
        yield value.__name__
        if is_users(value):
            yield from class_parts(value) if isinstance(value, type) else function_parts(value)
    elif isinstance(value, partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, staticmethod | classmethod | property):
        yield value.fget if isinstance(value, property) else value.__func__
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif hasattr(type(value), "named_modules"):
        yield from module_parts(value)
    elif hasattr(type(value), "__array__") and "Uninitialized" not in type(value).__name__:
        array = value.detach().cpu().to_dense().double() if hasattr(value, "detach") else value
        array = np.asarray(array)
        yield digest(repr(array.tolist()).encode() if array.dtype == object else array.tobytes())
    else:
        yield type(value)
        kind = type(value)
        is_transform = callable(value) and "transforms" in kind.__module__
        if is_users(kind) or is_transform or kind.__name__.endswith("Namespace"):
            yield getattr(value, "__dict__", None)
        yield getattr(value, "__dict__", {}).get("__wrapped__")


def is_users(definition: FunctionType | type) -> bool:
    name = definition.__module__ or ""
    file = getattr(sys.modules.get(name), "__file__", None)
    return not is_library(file) if file else name.partition(".")[0] not in sys.stdlib_module_names


def class_parts(kind: type) -> Iterator[Any]:
    yield kind.__bases__
    for name, value in vars(kind).items():
        # PyG adds generated methods to a layer's class when the first such layer is built.
        written_here = getattr(value, "__qualname__", "").startswith(kind.__qualname__)
        generated = name.endswith(("propagate", "edge_updater", "collect")) and not written_here
        if not generated and (callable(value) or not name.startswith(("__", "_abc"))):
            yield name, value


def module_parts(module: Any) -> Iterator[Any]:
    for name, part in module.named_modules():
        public = {key: value for key, value in vars(part).items() if not key.startswith("_")}
        public.pop("training", None)
        settings = {
            key: value
            for key, value in public.items()
            if isinstance(value, PLAIN) or callable(value)
        }
        yield name, type(part), settings


def function_parts(function: FunctionType) -> Iterator[Any]:
    yield instructions(function.__code__)
    yield from (function.__defaults__, function.__kwdefaults__)
    yield from (cell.cell_contents for cell in function.__closure__ or () if cell != type(cell)())
    names = [name for code in nested(function.__code__) for name in code.co_names]
    scopes = [function.__globals__]
    for scope in scopes:  # it grows, so that `helpers.SCALE` is followed too
        for name in dict.fromkeys(names):
            if name in scope and not name.startswith("__"):
                yield name, (value := scope[name])
                file = vars(value).get("__file__") if isinstance(value, ModuleType) else None
                if file and not is_library(file) and not any(vars(value) is it for it in scopes):
                    scopes.append(vars(value))
    for step in (step for code in nested(function.__code__) for step in dis.get_instructions(code)):
        if step.opname == "IMPORT_NAME" and step.argval:  # it may not have run yet
            source = locate(step.argval, search_path())
            yield file_digest(source) if source and not is_library(source) else None


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def instructions(code: CodeType) -> str:
    def argument(value: Any) -> str:
        if isinstance(value, CodeType):
            return instructions(value)
        return repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)

    return digest([(step.opname, argument(step.argval)) for step in dis.get_instructions(code)])


def matches_source(module: ModuleType) -> bool:
    """Whether a loaded module's functions and methods are still those that its file defines."""
    file = vars(module)["__file__"]
    try:
        compiled = compile(Path(file).read_bytes(), file, "exec", dont_inherit=True)
    except SyntaxError:
        return False
    values = list(vars(module).values())
    values += [each for value in values if isinstance(value, type) for each in vars(value).values()]
    live = [value.__code__ for value in values if isinstance(value, FunctionType)]
    defined = set(map(instructions, nested(compiled)))
    return all(instructions(code) in defined for code in live if code.co_filename == file)
