"""YAML as people type it. Unquoted values stay text, so that each is read as its declared type."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from gnncap._support.errors import InputError, blaming, require

NUMBER = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class Unquoted(str):
    """Text that was typed with no quotes, and so may stand for a number or a truth value."""


class Loader(yaml.SafeLoader):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag = super().resolve(kind, value, implicit)
        unquoted = kind is yaml.ScalarNode and implicit[0] and tag not in KEPT_TAGS
        return "!unquoted" if unquoted else tag

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key, _ in node.value:
            line = key.start_mark.line + 1
            require(keys.count(key.value) == 1, f"line {line}: the key {key.value} is there twice")
        return super().construct_mapping(node, deep)


Loader.add_constructor("!unquoted", lambda _, node: Unquoted(node.value))


def load_yaml(text: str) -> Any:
    with suppress(ValueError, RecursionError):  # JSON, which may have tabs where YAML may not
        if isinstance(settings := json.loads(text), dict):
            return settings
    try:
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None


def load_value(text: str) -> Any:
    """What follows KEY= on a command line. It is YAML only if it starts as such."""
    return load_yaml(text) if text.startswith(tuple("[{\"'")) else Unquoted(text)


def option_value(value: Any) -> Any:
    """A model's option has no declared type, so its spelling decides. Quoted text stays text.

    >>> option_value(load_yaml("[MLP, none, 007, '12', 12, 1e-3, False, None]"))
    ['MLP', 'none', '007', '12', 12, 0.001, False, None]
    """
    if isinstance(value, dict):
        return {str(key): option_value(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [option_value(entry) for entry in value]
    if not isinstance(value, Unquoted):
        return value
    require(
        value.lower() not in ("yes", "no", "on", "off"),
        f'the option value {value} is ambiguous; write true or false, or "{value}" for text',
    )
    if NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    truth = {"true": True, "false": False}
    return None if value in ("None", "null") else truth.get(value.lower(), str(value))


def read_config_file(path: Path) -> dict[str, Any]:
    with blaming(str(path)):
        try:
            settings = load_yaml(path.read_text(encoding="utf-8"))
        except OSError as error:
            raise InputError(error.strerror) from None
        except UnicodeError:
            raise InputError("not UTF-8 text; save it as UTF-8") from None
        require(isinstance(settings, dict | None), "expected lines of key: value")
    return settings or {}


def as_typed(files: Iterable[Path], overrides: Iterable[str]) -> dict[str, Any] | None:
    """The config, read again from its files and from --config; None if it is made by a template.

    Snakemake's own reading turns 1.10 into 1.1 and 010 into 8, and forgets what was in quotes.
    """
    from snakemake.utils import update_config

    merged: dict[str, Any] = {}
    for file in files:
        update_config(merged, read_config_file(file))
    for key, _, text in (override.partition("=") for override in overrides):
        with blaming(f"--config {key}"):
            update_config(merged, {key: load_value(text) if text else None})
    return None if "__use_yte__" in merged else merged
