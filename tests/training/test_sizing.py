import json

import pytest
import torch_geometric.transforms as T
from torch import nn
from user_models import Small

import gnncap
from gnncap.training.sizing import largest_within
from gnncap.workflow import plan as planning

QUICK = {"depth": 2, "steps": 2, "min_graphs": 400}


@pytest.mark.parametrize("step", [1, 3, 8, 64])
@pytest.mark.parametrize("hints", [(), (5,), (1, 24, 700, 1024)])
def test_the_search_agrees_with_trying_every_width(step, hints):
    def count(width):
        return None if width % step else (width // 2) ** 2 + 10

    for budget in (9, 10, 11, 50, 154, 155, 9_999, 10**9):
        fitting = [it for it in range(1, 1025) if count(it) and count(it) <= budget]
        assert largest_within(count, budget, hints) == max(fitting, default=0)


def test_the_search_stays_near_the_budget_and_a_right_hint_ends_it_at_once():
    tried = []
    for hints, most in (((), 2 * 40 + 1), ((40,), 41)):
        tried.clear()
        assert largest_within(lambda width: tried.append(width) or width, 40, hints) == 40
        assert max(tried) <= most
    assert set(tried) == {40, 41}


@pytest.mark.parametrize(
    "settings",
    [
        {"task": "graph8"},
        {"task": "relay2", "payload": 8, "steps": 1},
        {"task": "graph6", "model": Small, "transform": T.AddRandomWalkPE(3, attr_name=None)},
    ],
)
def test_the_run_is_that_of_the_largest_width_within_the_budget(settings):
    plain = gnncap.train(width=5, **QUICK | settings)
    run = gnncap.train(parameters=plain.parameters, **QUICK | settings)
    assert (run.width, run.engine) == (5, plain.engine)
    assert all((run.weights[name] == plain.weights[name]).all() for name in plain.weights)
    assert gnncap.train(parameters=plain.parameters - 1, **QUICK | settings).width == 4


def attending(**sizes):
    nn.MultiheadAttention(sizes["width"], 4)
    return Small(**sizes)


def test_refused_widths_are_passed_over():
    budget = gnncap.train("graph6", Small, width=11, **QUICK).parameters
    assert gnncap.train("graph6", attending, parameters=budget, **QUICK).width == 8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"width": 16}, "leave out width"),
        ({"layer_widths": [2, 2]}, "leave out layer_widths"),
        ({"parameters": 5}, r"too few: .* has \d+ at its smallest width, 1"),
        ({"parameters": 5, "model": attending}, "smallest width, 4"),
        ({"model": Small(6, 3, 2, 4)}, "needs a factory"),
        ({"model": lambda **sizes: 1 / 0}, "no width up to 64 builds.*ZeroDivisionError"),
    ],
)
def test_bad_budgets(settings, message):
    with pytest.raises(gnncap.InputError, match=message):
        gnncap.train("graph6", **QUICK | {"parameters": 500} | settings)


def test_a_plan_has_a_width_for_each_task_and_depth_and_its_jobs_inherit_them(
    tmp_path, monkeypatch
):
    models = [{"name": "gin", "parameters": 500, "label": "budget"}, "textbook"]
    config = {"tasks": ["graph6", "graph8"], "depths": [2, 3], "widths": [1, 2], "models": models}
    plan = planning.Plan(config | {"results_dir": str(tmp_path)})
    specs = [plan.recipes[run].spec for run in plan.rows["paper"]]
    budgeted = [spec for spec in specs if spec.model.parameters]
    assert (len(specs), len(budgeted)) == (12, 4)
    for spec in budgeted:
        run = gnncap.train(spec.task.name, parameters=500, **QUICK | {"depth": spec.model.depth})
        assert spec.model.width == run.width
    monkeypatch.delattr(planning, "found_widths")
    assert planning.Plan(json.loads(plan.config_text)).rows == plan.rows
