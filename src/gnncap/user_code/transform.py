"""A user's transform as code: from a name or an object to a function of one PyG graph."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from gnncap._support.errors import InputError, require
from gnncap._support.settings import signature_of
from gnncap.spec import CODE_NAME
from gnncap.user_code.lookup import load_factory

Transform = Callable[[Any], Any]


def load_transform(transform: str | Callable[..., Any]) -> Transform:
    """`transform` maps a graph to a graph, or is "module:callable" for something that does.

    A class, or a function of no arguments, is called first to make the transform.
    """
    name, found = transform, transform
    if isinstance(transform, str):
        require(
            re.fullmatch(CODE_NAME, transform), f"transform must be module:callable, got {name!r}"
        )
        found = load_factory(transform, "transform")
    if not callable(found):
        raise InputError(f"transform must be callable, got {found!r}")
    if isinstance(found, type) or (inspect.isfunction(found) and not accepts(found, "a graph")):
        require(
            accepts(found),
            f"transform {name} needs arguments; name an instance of it, or a function of no "
            "arguments that makes one",
        )
        return load_transform(found())
    return found


def accepts(function: Callable[..., Any], *arguments: Any) -> bool:
    try:
        signature_of(function).bind(*arguments)
    except TypeError:
        return False
    return True
