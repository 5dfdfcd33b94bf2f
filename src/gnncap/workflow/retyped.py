"""The config as it was typed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from snakemake.utils import update_config

from gnncap._support.errors import blaming
from gnncap._support.typed_text import load_yaml, read_config_file


def as_typed(files: Iterable[Path], overrides: Iterable[str]) -> dict[str, Any] | None:
    """The config, read again from its files and from --config; None if it is made by a template.

    Snakemake's own reading turns 1.10 into 1.1 and 010 into 8, and forgets what was in quotes.
    """
    merged: dict[str, Any] = {}
    for file in files:
        update_config(merged, read_config_file(file))
    for key, _, text in (override.partition("=") for override in overrides):
        with blaming(f"--config {key}"):
            update_config(merged, {key: load_yaml(text) if text[:1] in "[{\"'" else text})
    return None if "__use_yte__" in merged else merged
