"""Code as a caller gives it: by name, or as a factory, a built module or a transform."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from gnncap._support.errors import require
from gnncap.models.code.fingerprint import fingerprint
from gnncap.models.code.lookup import IN_MEMORY, load_factory, locate
from gnncap.models.code.transform import Transform, load_transform

Model = str | Callable[..., Any]


class Objects(NamedTuple):
    """What stands for the names in a spec."""

    model: Any = None  # a factory, or a whole network that is already built
    transform: Transform | None = None


@dataclass(frozen=True)
class GivenModel:
    name: str  # what a run records
    value: Any = None  # unless the name finds it

    @classmethod
    def of(cls, model: Model) -> "GivenModel":
        if isinstance(model, str):
            return cls.of(load_factory(model)) if is_fileless(model) else cls(model)
        require(
            callable(model), f"model must be a name, a factory or a torch module, got {model!r}"
        )
        return cls(object_name(model), model)

    @property
    def is_built(self) -> bool:
        return hasattr(self.value, "state_dict") and not isinstance(self.value, type)

    @property
    def factory(self) -> Callable[..., Any] | None:
        return (lambda **_: self.value) if self.is_built else self.value

    def fingerprint(self) -> str | None:
        """Of its code. A module has that of its class, so either may be passed to `load_run`."""
        if self.is_built:
            return fingerprint(*map(type, self.value.modules()))
        return None if self.value is None else fingerprint(self.value)

    def first_weights(self) -> str | None:
        """Of a built module: its parts, their settings and their weights."""
        return fingerprint((self.value, self.value.state_dict())) if self.is_built else None


@dataclass(frozen=True)
class GivenTransform:
    name: str | None = None
    value: Transform | None = None  # unless the name finds it
    fingerprint: str | None = None  # of the value as it was given, since using it may change it

    @classmethod
    def of(cls, transform: Model | None) -> "GivenTransform":
        if transform is None or (isinstance(transform, str) and not is_fileless(transform)):
            return cls(transform)
        function = load_transform(transform)
        return cls(object_name(function), function, fingerprint(function))


def is_fileless(name: str) -> bool:
    """Whether it names something in a module that has no file, such as a notebook."""
    module, colon, _ = name.partition(":")
    return bool(colon) and module in sys.modules and not locate(module, [])


def object_name(value: Any) -> str:
    return f"{IN_MEMORY}:" + re.sub(r"\W", "", getattr(value, "__name__", type(value).__name__))
