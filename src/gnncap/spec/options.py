"""The keywords that a user passes on to their own factory."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gnncap._support.errors import InputError, require

FACTORY_KEYWORDS = ("in_channels", "out_channels", "depth", "width")


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """A copy that a record can hold, with nothing changed but NumPy's scalars."""

    def plain(value: Any, key: str) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, list | tuple):
            entries = [plain(entry, key) for entry in value]
            return entries if isinstance(value, list) else tuple(entries)
        if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
            return {name: plain(entry, key) for name, entry in value.items()}
        finite = isinstance(value, float) and np.isfinite(value)
        if value is None or finite or isinstance(value, int | str):
            return value
        raise InputError(
            f"option {key}: {value!r} is not a finite number, text, or a list or a mapping with "
            "text keys of those"
        )

    for key in options:
        usable = isinstance(key, str) and key.isidentifier() and key not in FACTORY_KEYWORDS
        require(usable, f"{key!r} cannot be an option")
    return {key: plain(value, key) for key, value in options.items()}


def shown_option(value: Any) -> str:
    """Text is quoted where it could be taken for another value."""
    bare = isinstance(value, str) and value.isidentifier()
    return value if bare and value not in ("True", "False", "None") else repr(value)
