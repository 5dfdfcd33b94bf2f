"""A user's objects, packed so that each run gets a copy of its own, here or in another process.

The user's functions and classes go by value, with the closures and globals that they use, so a copy
is what the caller holds now, whatever its files say. The bytes are never stored.
"""

import io
import marshal
import pickle
import sys
from annotationlib import Format, get_annotations
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from gnncap.user_code.lookup import users_file

CACHED: Any = type(lru_cache(print))


class Parcel:
    def __init__(self, value: Any) -> None:
        packer = Packer(buffer := io.BytesIO())
        try:
            with users_modules_by_value():
                packer.dump(value)
        except pickle.PicklingError, RecursionError:
            packer.shared = [value]
            pickle.dump(Shared(0), buffer := io.BytesIO())
        self.content = buffer.getvalue()
        self.definitions = packer.definitions  # the functions, classes and modules that it leads to
        self.shared = packer.shared  # what cannot be copied, such as a lock or an open file
        classes = [it for it in self.definitions if isinstance(it, type)]
        self.homes = {it.__module__ for it in classes if hasattr(it, "propagate")}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"definitions": []}

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """A fresh copy."""
        with ExitStack() as undo:
            # In the process that packed it, cloudpickle fills the class itself with the copies.
            for kind in self.definitions:
                if isinstance(kind, type):
                    undo.callback(restore, kind, dict(vars(kind)))
            for name in self.homes - sys.modules.keys():  # PyG looks up each layer's module
                sys.modules[name] = ModuleType(name)
                undo.callback(sys.modules.pop, name)
            yield Unpacker(self.content, self.shared).load()


class Shared:
    """Stands for an object that is not copied."""

    def __init__(self, index: int) -> None:
        self.index = index

    def __reduce__(self) -> tuple[Any, ...]:
        return Shared, (self.index,)


class Packer(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.definitions: list[Any] = []
        self.shared: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and users_file(value):
            self.definitions.append(value)
        if isinstance(value, CodeType):  # cloudpickle would drop its file, which errors must name
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, CACHED) and self.goes_by_value(value.__wrapped__):
            return with_cache, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, FunctionType) and self.goes_by_value(value):
            settle_annotations(value)
        if isinstance(value, FunctionType | type):
            reduced = super().reducer_override(value)
            if reduced is not NotImplemented:
                self.definitions.append(value)
            return reduced
        try:
            reducer = self.dispatch_table.get(type(value))
            return reducer(value) if reducer else value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        except Exception:  # each library refuses in its own way
            self.shared.append(value)
            return Shared(len(self.shared) - 1).__reduce__()

    def goes_by_value(self, function: Any) -> bool:
        home = getattr(function, "__module__", None)
        return home == "__main__" or bool(users_file(sys.modules.get(home or "")))


def settle_annotations(function: FunctionType) -> None:
    """cloudpickle evaluates them, which fails for a name that only a type checker imports."""
    try:
        get_annotations(function)
    except NameError:
        function.__annotations__ = get_annotations(function, format=Format.STRING)


def with_cache(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


class Unpacker(pickle.Unpickler):
    def __init__(self, content: bytes, shared: list[Any]) -> None:
        super().__init__(io.BytesIO(content))
        self.shared = shared

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self.shared.__getitem__ if found is Shared else found


@contextmanager
def users_modules_by_value() -> Iterator[None]:
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as undo:
        for name, module in list(sys.modules.items()):
            if name not in registered and users_file(module) and module.__name__ == name:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def restore(kind: type, members: dict[str, Any]) -> None:
    for name in vars(kind).keys() - members.keys():
        delattr(kind, name)
    for name, member in members.items():
        if vars(kind).get(name) is not member:
            setattr(kind, name, member)
