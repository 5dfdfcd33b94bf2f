"""Whether a user's code is still what a stored run was trained with.

It may come in another form, such as a built module in place of its factory. So unlike for reuse,
only what can be compared counts, and only a disagreement is a change.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from gnncap.tasks.dataset import Dataset
from gnncap.training.behaviour import OTHER_BEHAVIOUR
from gnncap.training.candidate import Candidate
from gnncap.training.engines.interface import Engine
from gnncap.training.loop import QUICK_VALIDATION
from gnncap.training.recipe import Recipe
from gnncap.training.record import Record
from gnncap.user_code.given import Objects
from gnncap.user_code.packed import UserCode

TOLERANCE = 1e-4  # a module that is already built has its constants in single precision


def changes_since(record: Record, objects: Objects, restored: Callable[[], Engine]) -> list[str]:
    """What the run was trained with, unlike the `objects`. Format 1 kept nothing to tell by."""
    if not record.identity or not (code := UserCode.of(record.spec.model, objects)):
        return []
    stored, then = record.identity.texts, record.identity.behaviour
    if found := code.changed_texts(stored, stored.keys() & code.texts.keys()):
        return found
    recipe = Recipe(record.spec, record.universe.outline)
    if then and then.answers:
        now = Candidate(recipe, record.universe, code).behaviour(record.weights)
        if now.tolerance == then.tolerance:
            return [] if replace(then, tolerance=TOLERANCE).answers_like(now) else [OTHER_BEHAVIOUR]
    return [] if validates_alike(record, recipe, restored()) else [OTHER_BEHAVIOUR]


def validates_alike(record: Record, recipe: Recipe, restored: Engine) -> bool:
    """For a random model, or a run of format 2: is its last accuracy met within chance?"""
    if not record.curve:
        return True
    graphs = Dataset.draw(record.universe, record.spec.sampling).validation
    graphs = graphs[: QUICK_VALIDATION // recipe.schedule.thrift]
    now = recipe.readout.accuracy(restored.predict(graphs), graphs.labels)
    then = record.curve[-1]["validation_accuracy"]
    mean = (now + then) / 2
    return abs(now - then) <= 4 * math.sqrt(2 * mean * (1 - mean) / len(graphs))
