"""`gnncap audit`: its options as keywords, and its JSON."""

import json as json_format
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

import gnncap
from gnncap.cli.output import CHUNK, Output


def audit(file: str, json: bool = False, **more: Any) -> Output:
    for kind in ("node", "edge"):
        asked = [it for it in (f"{kind}_labels", f"{kind}_attributes") if more.pop(it, False)]
        more[f"{kind}_label"] = "+".join(asked) or None
    with nullcontext() if "model" in more else hidden("matplotlib"):
        result = gnncap.audit(file, **more, progress=True)
    yield from json_pieces(result.findings()) if json else [result.text(shell=True)]


@contextmanager
def hidden(module: str) -> Iterator[None]:
    """Lets imports of it fail. igraph imports pyplot if it can, which outlasts most audits."""
    loaded: dict[str, Any] = sys.modules
    loaded.setdefault(module, None)
    try:
        yield
    finally:
        if loaded[module] is None:
            del loaded[module]


def json_pieces(findings: dict[str, Any]) -> Output:
    """One object. Arrays are written bit by bit, since as Python lists they outweigh the graphs."""
    arrays = {name: value for name, value in findings.items() if isinstance(value, np.ndarray)}
    others = {name: value for name, value in findings.items() if name not in arrays}
    yield json_format.dumps(others).removesuffix("}").encode()
    for name, values in arrays.items():
        for start in range(0, len(values), CHUNK):
            numbers = json_format.dumps(values[start : start + CHUNK].tolist())[1:-1]
            yield (f", {numbers}" if start else f', "{name}": [{numbers}').encode()
        yield b"]"
    yield "}"
