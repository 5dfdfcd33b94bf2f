"""Declaring a setting once, and checking values against their declared type.

A setting is a dataclass field made by `setting`. Python's keywords, the command line, the config
and the docs all read that declaration. pydantic does the checking. It is imported on first use,
since a workflow's job gets values that are already checked.
"""

import inspect
import os
import re
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from difflib import get_close_matches
from functools import cache, reduce, wraps
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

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
    if text and hint is int and not limits and re.fullmatch("[0-9]{1,18}", str(value)):
        return int(value)
    if not limits and plainly_fits(value, hint):
        return value
    from pydantic import ValidationError

    try:
        return adapter(hint, text, **limits).validate_python(value)
    except ValidationError:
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


def plainly_fits(value: Any, hint: Any) -> bool:
    """True for most calls within the package, which then need no pydantic."""
    for kind in members(hint):
        if get_origin(kind) is tuple and type(value) is tuple:
            return all(type(entry) is get_args(kind)[0] for entry in value)
        if get_origin(kind) is Literal and type(value) is str:
            return value in get_args(kind)
    return type(value) in [get_origin(kind) or kind for kind in members(hint)]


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
def adapter(hint: Any, text: bool, **limits: float) -> Any:
    from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter

    def constrained(kind: Any) -> Any:
        if get_origin(kind) is tuple:
            entries = tuple[constrained(get_args(kind)[0]), ...]  # type: ignore[misc, valid-type]
            return Annotated[entries, BeforeValidator(lambda value: as_tuple(value, text))]
        number = {"allow_inf_nan": False} if kind is float else {}
        rules = Field(**limits, **number) if kind in (int, float) else None  # type: ignore[call-overload]
        return Annotated[kind, rules, BeforeValidator(lambda value: as_scalar(value, kind, text))]

    kinds = sorted(members(hint), key=lambda kind: kind is not NoneType)
    strict = ConfigDict(strict=True, arbitrary_types_allowed=True)
    return TypeAdapter(reduce(or_, map(constrained, kinds)), config=strict)


def as_tuple(value: Any, text: bool) -> tuple[Any, ...]:
    if text and isinstance(value, str):
        return tuple(part.strip() for part in value.split(","))
    listed = isinstance(value, list | tuple | range) or getattr(value, "ndim", False)
    return tuple(value) if listed else (value,)


def as_scalar(value: Any, kind: Any, text: bool) -> Any:
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        return value.item()
    if isinstance(value, list | tuple) and get_origin(kind) is np.ndarray:
        return np.array(value, float)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str) and kind is str:
        return str(value)
    if not (text and isinstance(value, str | float)) or kind is str:
        return value
    word = str(value).strip().lower()
    if kind is NoneType:
        return None if word in NULL_WORDS else value
    if kind is int:  # 2e3 is a whole number too
        return lax(int).validate_python(lax(int | float).validate_python(word))
    return lax(kind).validate_python(word) if kind in (float, bool) else word


@cache
def lax(hint: Any) -> Any:
    """pydantic's reading of text."""
    from pydantic import TypeAdapter

    return TypeAdapter(hint)
