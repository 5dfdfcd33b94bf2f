"""Whether a learning curve says that more steps would help."""

import math

from gnncap.training.loop import History
from gnncap.training.recipe import Recipe

NEARLY_PERFECT = 0.99  # past this accuracy the loss falls mostly by confidence
LATE_SHARE = 0.05
NOISE = 0.002  # nats


def still_improving(history: History, recipe: Recipe) -> bool | None:
    """Whether the second half of training made a fair share of all progress over a uniform guess.

    The last steps alone say nothing, since the rate decays to zero and every curve flattens.
    """
    if history.status in ("diverged", "evaluated"):
        return None
    if history.status == "stopped_early":
        return False
    middle, last = history.curve[len(history.curve) // 2], history.curve[-1]
    choices = 2 if recipe.spec.model.head == "bits" else recipe.outputs
    progress = recipe.head.softmaxes * math.log(choices) - last["loss"]
    late = middle["loss"] - last["loss"]
    return last["validation_accuracy"] < NEARLY_PERFECT and late > max(LATE_SHARE * progress, NOISE)
