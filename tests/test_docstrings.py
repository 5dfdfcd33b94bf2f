"""Each public function and class explains its arguments and its result."""

import inspect
import re
from annotationlib import Format

import pytest

import gnncap
from gnncap import theory
from gnncap.tasks.bounds import Bounds
from gnncap.training.predictions import Predictions

NAMES = [getattr(home, name) for home in (gnncap, theory) for name in home.__all__]
METHODS = [
    *(gnncap.Architecture.of, gnncap.Architecture.capacity, gnncap.Run.predict),
    *(Bounds.ceiling, Bounds.verdict, Predictions.same, Predictions.summary, theory.Protocol.run),
]
MADE_BY_GNNCAP = (gnncap.InputError, gnncap.Run)  # so users give them no arguments


@pytest.mark.parametrize("public", dict.fromkeys(NAMES + METHODS), ids=lambda it: it.__qualname__)
def test_a_docstring_names_the_arguments_and_the_result(public):
    prose = re.sub(r">>>.*?(\n\n|$)", "", public.__doc__ or "", flags=re.DOTALL)
    assert prose.strip() and not prose.startswith(f"{public.__name__}(")  # as a dataclass makes it
    if public not in MADE_BY_GNNCAP:
        arguments = inspect.signature(public, annotation_format=Format.FORWARDREF).parameters
        listed = " ".join(re.findall(r"^ *([\w, *]+):", prose, re.MULTILINE))
        explained = {*re.findall(r"`(\w+)`", prose), *re.findall(r"\w+", listed)}
        assert arguments.keys() - {"self"} <= explained
    assert inspect.isclass(public) or re.search(r"\bReturns\b", prose)
