import pytest

import gnncap
from gnncap.spec import RunSpec
from gnncap.training.convergence import still_improving
from gnncap.training.experiment import universe_of
from gnncap.training.loop import History
from gnncap.training.recipe import Recipe


@pytest.mark.parametrize(
    ("task", "losses", "accuracy", "expected"),
    [
        ("graph8", [2.0, 1.6, 1.4, 1.25, 1.25], 0.7, True),  # flat only at its end
        ("graph8", [2.0, 1.4, 1.30, 1.28, 1.25], 0.7, False),
        ("graph8", [2.0, 1.0, 0.5, 0.2, 0.1], 0.995, False),
        ("relay3", [0.68, 0.66, 0.645, 0.64, 0.635], 0.6, True),  # small, but so is all progress
        ("relay3", [0.70, 0.695, 0.694, 0.693, 0.693], 0.5, False),
    ],
)
def test_the_rule(task, losses, accuracy, expected):
    spec = RunSpec.of(task=task)
    curve = [{"loss": loss, "validation_accuracy": accuracy} for loss in losses]
    history = History(status="completed", curve=curve)
    assert still_improving(history, Recipe(spec, universe_of(spec).outline)) is expected


def test_a_flagged_run_gains_from_more_steps_and_one_that_stopped_is_not_flagged(tmp_path):
    short = gnncap.train("graph10", depth=2, width=2, steps=500, out=tmp_path)
    long = gnncap.train("graph10", depth=2, width=2, steps=2000)
    assert gnncap.load_run(tmp_path).still_improving is True
    assert long.validation_accuracy > short.validation_accuracy + 0.05
    solved = gnncap.train("graph8", depth=3, width=4)
    assert (solved.status, solved.still_improving) == ("stopped_early", False)
