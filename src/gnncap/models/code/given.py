"""A model as a caller gives it: a name, a factory, or a module that is already built."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gnncap._support.errors import require
from gnncap.models.code.fingerprint import fingerprint
from gnncap.models.code.lookup import IN_MEMORY, load_factory, locate

Model = str | Callable[..., Any]


@dataclass(frozen=True)
class GivenModel:
    name: str  # what a run records
    value: Any = None  # unless the name finds it

    @classmethod
    def of(cls, model: Model) -> "GivenModel":
        if isinstance(model, str):
            module = model.partition(":")[0]
            fileless = ":" in model and module in sys.modules and not locate(module, [])
            return cls.of(load_factory(model)) if fileless else cls(model)
        require(
            callable(model), f"model must be a name, a factory or a torch module, got {model!r}"
        )
        name = getattr(model, "__name__", type(model).__name__)
        return cls(f"{IN_MEMORY}:" + re.sub(r"\W", "", name), model)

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
