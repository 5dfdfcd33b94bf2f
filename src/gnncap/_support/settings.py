"""Declaring a setting once, and checking values against their declared type.

A setting is a dataclass field made by `setting`. Python's keywords, the command line, the config
and the docs all read that declaration. pydantic's validator does the checking. It is used without
pydantic's models, whose import would add a third to the time of a quick command.
"""

import inspect
import os
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from difflib import get_close_matches
from functools import cache, partial, wraps
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

from gnncap._support.errors import InputError

NOUNS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
LIMIT_WORDS = {"ge": "from", "gt": "above", "le": "to", "lt": "and below"}
NULL_WORDS = ("null", "none", "~")


@dataclass(frozen=True)
class Setting:
    name: str  # of the field, which is its key in the config
    keyword: str  # in Python; with dashes, on the command line
    hint: Any
    default: Any
    help: str
    limits: Mapping[str, Any]

    @property
    def expects(self) -> str:
        return describe(self.hint, **self.limits)


def setting(default: Any, help: str, keyword: str | None = None, **limits: float) -> Any:
    """A dataclass field. `limits` are pydantic's `ge`, `gt`, `le` and `lt`, for each number."""
    metadata = {"help": help, "keyword": keyword, "limits": limits}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@cache
def settings_of(kind: Any) -> dict[str, Setting]:
    return {
        item.name: Setting(
            item.name,
            item.metadata["keyword"] or item.name,
            item.type,
            item.default if item.default_factory is MISSING else item.default_factory(),
            item.metadata["help"],
            item.metadata["limits"],
        )
        for item in fields(kind)
        if item.metadata
    }


def changed_settings(settings: Any) -> dict[str, Any]:
    """Those that differ from their defaults."""
    declared = settings_of(settings.__class__).values()
    values = {each.name: getattr(settings, each.name) for each in declared}
    return {each.name: values[each.name] for each in declared if values[each.name] != each.default}


def check_settings(
    declared: Mapping[str, Setting], values: Mapping[str, Any], text: bool = False
) -> dict[str, Any]:
    for key in values:
        if key not in declared:
            close = get_close_matches(str(key).lower(), declared, n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise InputError(f"unknown setting: {key}{hint}")
    return {
        key: check(key, value, declared[key].hint, text, **declared[key].limits)
        for key, value in values.items()
    }


def check(name: str, value: Any, hint: Any, text: bool = False, **limits: float) -> Any:
    """`value` as a plain value of the type `hint`, which it must already have.

    With `text`, as on a command line or in a config, text is read as the type that is wanted.

    >>> check("steps", np.int64(5), int), check("steps", "2e3", int, text=True)
    (5, 2000)
    >>> check("anonymous", "false", bool)
    Traceback (most recent call last):
    gnncap._support.errors.InputError: anonymous must be true or false, got 'false'
    """
    if type(value) in members(hint) and not limits:
        return value
    from pydantic_core import ValidationError

    try:
        return validator(hint, text, **limits).validate_python(value)
    except ValidationError, TypeError:
        shown = " ".join(repr(value).split())[:80]
        raise InputError(f"{name} must be {describe(hint, **limits)}, got {shown}") from None


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Also where an annotation names what is not defined, or not yet."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def typed[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Checks the arguments that are annotated as numbers, truth values, text or choices."""
    signature = signature_of(function)
    hints = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if is_plain(parameter.annotation)
    }

    @wraps(function)
    def call(*args: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        bound = signature.bind(*args, **keywords)
        for name in hints.keys() & bound.arguments.keys():
            bound.arguments[name] = check(name, bound.arguments[name], hints[name])
        return function(*bound.args, **bound.kwargs)

    return call


def is_plain(hint: Any) -> bool:
    kinds = [get_origin(kind) or kind for kind in members(hint)]
    return all(kind in (*NOUNS, NoneType, Literal, tuple) for kind in kinds) or int in kinds


def members(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def describe(hint: Any, **limits: float) -> str:
    """In words.

    >>> describe(int | tuple[int, ...] | None, ge=0, le=1024)
    'a whole number from 0 to 1,024, or a list of them'
    """
    kinds = [each for each in members(hint) if each is not NoneType]
    if len(kinds) > 1:
        other = "a list of them" if get_origin(kinds[1]) is tuple else "an array"
        return f"{describe(kinds[0], **limits)}, or {other}"
    (kind,) = kinds
    if get_origin(kind) is Literal:
        return f"one of {', '.join(get_args(kind))}"
    if get_origin(kind) in (tuple, list):
        return f"a list, each entry {describe(get_args(kind)[0], **limits)}"
    bounds = [f"{LIMIT_WORDS[key]} {limit:,}" for key, limit in limits.items()]
    return " ".join([NOUNS.get(kind, "a mapping"), *bounds])


@cache
def validator(hint: Any, text: bool, **limits: Any) -> Any:
    from pydantic_core import SchemaValidator, core_schema

    before = core_schema.no_info_before_validator_function

    def schema(kind: Any) -> Any:
        origin, read = get_origin(kind) or kind, as_word if text else as_plain
        if origin is tuple:
            entries = core_schema.tuple_schema([schema(get_args(kind)[0])], variadic_item_index=0)
            return before(partial(as_tuple, text=text), entries)
        if origin is Literal:
            return before(read, core_schema.literal_schema([*get_args(kind)]))
        if origin is NoneType:
            return before(as_null if text else as_plain, core_schema.none_schema())
        if origin is bool:
            return before(read, core_schema.bool_schema(strict=not text))
        if origin is float:
            number = core_schema.float_schema(strict=not text, allow_inf_nan=False, **limits)
            return before(read, number)
        if origin is int:
            return before(
                as_number if text else read, core_schema.int_schema(strict=not text, **limits)
            )
        if origin in (str, dict):
            return before(as_plain, core_schema.is_instance_schema(origin))
        return before(as_array, core_schema.is_instance_schema(np.ndarray))

    kinds = sorted(members(hint), key=lambda kind: kind is not NoneType)
    return SchemaValidator(core_schema.union_schema([*map(schema, kinds)], mode="left_to_right"))


def as_plain(value: Any) -> Any:
    """Python's own number or text, in place of NumPy's or of a path."""
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        return value.item()
    return str(os.fspath(value)) if isinstance(value, str | os.PathLike) else value


def as_word(value: Any) -> str:
    return str(value).strip().lower()


def as_number(value: Any) -> str | float:
    """pydantic reads 2000 as a whole number, but 2e3 only once it is a float."""
    return float(as_word(value)) if "e" in as_word(value) else as_word(value)


def as_null(value: Any) -> Any:
    return None if as_word(value) in NULL_WORDS else value


def as_array(value: Any) -> Any:
    return np.array(value, float) if isinstance(value, list | tuple) else as_plain(value)


def as_tuple(value: Any, text: bool) -> tuple[Any, ...]:
    if text and isinstance(value, str):
        return tuple(part.strip() for part in value.split(","))
    listed = isinstance(value, list | tuple | range) or getattr(value, "ndim", False)
    return tuple(value) if listed else (value,)
