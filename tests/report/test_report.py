import pandas as pd
import pytest

from gnncap.report import controls as control_study
from gnncap.report.claims import claim_table
from gnncap.report.paper.claims import CLAIMS
from gnncap.report.paper.figures import depth_width, figure3
from gnncap.report.paper.tasks import task_table
from gnncap.report.paper.thresholds import threshold_table
from gnncap.report.summary import as_text
from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.training.record import COLUMNS

TASKS = task_table(
    Dataset.draw(Universe.of(Task(name)), Sampling()) for name in ("graph6", "tree16")
)


def runs(rows, **shared):
    """From (task, depth, width, test accuracy)."""
    table = pd.DataFrame(rows, columns=["task", "depth", "width", "test_accuracy"])
    defaults = {
        "model": "gin",
        "variant": "",
        "anonymous": False,
        "bridge": True,
        "test_graphs": 500,
        "capacity": 2 * table.depth * table.width,
        "status": table.test_accuracy.isna().map({True: "diverged", False: "completed"}),
        "train_accuracy": table.test_accuracy,
        "validation_accuracy": table.test_accuracy,
    }
    return table.assign(**defaults | shared).reindex(columns=COLUMNS)


def verdicts(accuracy):
    grid = runs([("tree16", d, w, accuracy(d, w)) for d in (1, 2, 4, 8) for w in (1, 2, 4, 8)])
    controls = runs([("tree16", 8, 8, accuracy(1, 1))], bridge=False, variant="bridge=False")
    tables = {"tasks": TASKS, "runs": grid, "thresholds": threshold_table(grid, TASKS)}
    table = claim_table(CLAIMS + control_study.CLAIMS, tables | {"controls": controls})
    return lambda words: table.verdict[table.claim.str.contains(words)].item()


def test_the_task_table():
    small, large = TASKS.itertuples()
    assert (small.classes, small.graphs, small.test_share_in_training) == (3, 10_000, 1)
    assert small.constant_guess_accuracy == pytest.approx(0.5, abs=0.07)
    assert small.mean_diameter == 3
    assert large.mean_degree == 2 * 15 / 16
    assert large.test_share_in_training == 0


def test_thresholds_take_the_median_and_skip_diverged_runs():
    scores = {1: [1.0, 0.2, 0.3], 2: [None, None, None], 4: [None, 0.99, 1.0], 8: [1.0, 1.0, 1.0]}
    grid = runs([("tree16", 2, width, score) for width in scores for score in scores[width]])
    grid.loc[grid.width == 8, "validation_accuracy"] = 0.9
    (row,) = threshold_table(grid, TASKS).itertuples()
    assert (row.capacity_50, row.capacity_99, row.diverged, row.width_best) == (16, 16, 4, 4)
    assert row.accuracy_low_99 < row.accuracy_99 == 0.995 < row.accuracy_high_99


def test_verdicts_follow_the_tables():
    by_capacity = verdicts(lambda depth, width: min(1, depth * width / 16))
    assert by_capacity("Depth or width alone") == by_capacity("inside the bounds") == "supported"
    assert by_capacity("sum readout escapes") == "not supported"
    assert by_capacity("Our recipe") == "not tested"
    by_width = verdicts(lambda depth, width: min(1, width / 4))
    assert by_width("Depth or width alone") == by_width("inside the bounds") == "not supported"
    assert by_width("receptive field") == "not supported"
    assert verdicts(lambda depth, width: 1)("sum readout escapes") == "supported"
    assert verdicts(lambda depth, width: 0.5)("Large enough") == "not supported"


@pytest.mark.parametrize("draw", [depth_width, lambda grid: figure3(grid, TASKS)])
def test_long_titles_stay_inside_the_figure_and_apart(draw):
    variant = " ".join(f"some_long_option_{index}=0.12345" for index in range(12))
    rows = [(task, 2, 2, 0.5) for task in TASKS.task]
    figure = draw(runs(rows, model="mine:Model", variant=variant))
    figure.draw_without_rendering()
    first, second = (axes.title.get_window_extent() for axes in figure.axes[:2])
    assert 0 <= first.x0 < first.x1 < second.x0 < second.x1 <= figure.bbox.x1


def test_users_text_stays_text_in_the_summary():
    assert as_text("<b>|[x](y)\n") == r"\<b\>\|\[x\](y)"
