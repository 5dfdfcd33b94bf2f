"""Code as a caller gives it: by name, or as a factory, a built module or a transform."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from gnncap._support.errors import require
from gnncap.spec import ModelSpec
from gnncap.user_code.lookup import IN_MEMORY, load_factory, locate
from gnncap.user_code.transform import Transform, load_transform

Model = str | Callable[..., Any]


class Objects(NamedTuple):
    """What stands for the names in a spec."""

    model: Any = None  # a factory, or a whole network that is already built
    transform: Transform | None = None
    in_place: bool = False  # whether to train the very module that the factory returns

    def found(self, model: ModelSpec, seed: int = 0) -> Objects:
        """With those that only the spec names. What their import draws comes from the `seed`."""
        if not model.user_code:
            return self
        from gnncap.user_code.seeding import seeded  # imports torch

        factory, transform = self.model, self.transform
        if transform is None and model.transform:
            with seeded(seed):
                transform = load_transform(model.transform)
        if factory is None and not model.built_in:
            with seeded(seed):
                factory = load_factory(model.name)
        return self._replace(model=factory, transform=transform)


@dataclass(frozen=True)
class GivenModel:
    name: str  # what a run records
    value: Any = None  # unless the name finds it

    @classmethod
    def of(cls, model: Model) -> GivenModel:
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


@dataclass(frozen=True)
class GivenTransform:
    name: str | None = None
    value: Transform | None = None  # unless the name finds it

    @classmethod
    def of(cls, transform: Model | None) -> GivenTransform:
        if transform is None or (isinstance(transform, str) and not is_fileless(transform)):
            return cls(transform)
        function = load_transform(transform)
        return cls(object_name(function), function)


def is_fileless(name: str) -> bool:
    """Whether it names something in a module that has no file, such as a notebook."""
    module, colon, _ = name.partition(":")
    return bool(colon) and module in sys.modules and not locate(module, [])


def object_name(value: Any) -> str:
    return f"{IN_MEMORY}:" + re.sub(r"\W", "", getattr(value, "__name__", type(value).__name__))
