import json
import re

import pytest
import yaml
from project import ROOT

from gnncap import InputError
from gnncap._support.typed_text import as_typed
from gnncap.workflow.plan import Plan


@pytest.fixture
def plan(tmp_path):
    def make(text="", *overrides):
        (tmp_path / "mine.yaml").write_text(text)
        return Plan(as_typed([ROOT / "config.yaml", tmp_path / "mine.yaml"], overrides))

    return make


def test_the_default_is_the_papers_grid(plan):
    default = plan()
    assert len(default.rows["paper"]) == 420
    assert {default.recipes[run].engine for run in default.rows["paper"]} == {"native"}


def test_the_default_ceiling_study_covers_the_ways_to_split_a_budget(plan):
    default = plan()
    rows = [(default.recipes[run].spec, own) for run, own in default.rows["ceiling"].items()]
    timely = [(spec, own) for spec, own in rows if own.get("timing") == "well timed"]
    assert len({own["split"] for spec, own in timely if spec.task.name == "graph10"}) >= 40
    assert {spec.task.name for spec, _ in timely if spec.task.bridges > 1} == {
        "graph8",
        "graph10",
        "tree14",
    }
    assert {spec.task.bridges for spec, _ in timely} == {1, 2, 3, 4}
    assert {spec.task for spec, _ in timely} >= set(default.config.tasks)
    assert {own.get("timing") for _, own in rows} >= {"too early", "too late"}


@pytest.mark.parametrize("preset", sorted((ROOT / "workflow/presets").iterdir()), ids=str)
def test_presets_are_valid(plan, preset):
    assert 0 < len(plan(preset.read_text()).rows["paper"]) < 420


def test_options_arrive_as_typed(plan):
    options = (
        """{a: "MLP", b: "none", c: "007", d: "1e-3", e: 1e-3, f: 2, g: [True, 010], device: GPU}"""
    )
    models = f"""[{{name: "user_models:Small", options: {options}}}]"""
    expected = {"a": "MLP", "b": "none", "c": "007", "d": "1e-3", "e": 0.001, "f": 2}
    expected |= {"g": [True, "010"], "device": "GPU"}
    for made in (
        plan(f"tasks: graph6\nmodels: {models}"),
        plan("tasks: graph6", f"models={models}"),
    ):
        for each in (made, Plan(json.loads(made.config_text))):
            assert repr(each.recipes[next(iter(each.rows["paper"]))].spec.model.options) == repr(
                expected
            )


@pytest.mark.parametrize("name", ["1.10", "2027_01", "007", "true"])
def test_a_folder_keeps_its_name(plan, name):
    for made in (
        plan(f"tasks: graph6\nresults_dir: {name}"),
        plan("tasks: graph6", f"results_dir={name}"),
    ):
        assert str(made.root) == name


def test_a_name_that_has_become_a_number_is_refused():
    with pytest.raises(InputError, match=r"results_dir: it arrived as the number 1\.1.*quotes"):
        Plan({"results_dir": 1.1})


def test_values_as_people_type_them(plan):
    clean = "tasks: [tree8, graph6]\ndepths: [2]\nseeds: [10]\n"
    clean += "training: {steps: 1000, learning_rate: 0.001}"
    typed = """
        tasks: Tree8, graph6, tree8
        depths: ["2", 2]
        seeds: 010
        device: CPU
        models: GIN
        training: {steps: 1e3, learning_rate: 1e-3, early_stop: "True", batch_size: None}
    """
    assert plan(typed).recipes == plan(clean).recipes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training: {step: 5}", "training.step: unknown; did you mean steps?"),
        ("steps: 5", "steps: unknown here"),
        ("depths: [2, 0]", "depths: it must be a list, each entry a whole number from 1"),
        ("widths: [2.5]", "widths: it must be"),
        ("seeds: []", "seeds: it is empty"),
        ("device: gpu", "device: it must be one of cpu, cuda, auto, got 'gpu'"),
        ("tasks: [tree7]", "tasks: tree7: the node count must be even"),
        ("tasks: [graph40]", "tasks: graph40 has too many halves"),
        ("tasks: [graph16]", "tasks: graph16 needs 61,799,403 outputs"),
        ("ceiling: {tasks: [nothing.g6]}", "ceiling.tasks: nothing.g6: neither"),
        ("training: {learning_rate: -1}", "training.learning_rate: it must be a number above 0"),
        ("models: [gnn]", "models.0: model must be gin"),
        ("models: ['absent:build']", "models: model absent:build: no module"),
        ("models: [{name: gin, depth: 3}]", "models.0.depth: depth and width come from"),
        ("models: [{bridge: 3}]", "models.0.bridge: it must be true or false"),
        ("training: {device: cuda}", "training.device: unknown here"),
        ("data: 3", "data: expected keys and values"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_key(plan, text, message):
    with pytest.raises(InputError, match=f"^config key {re.escape(message)}[^\n]*$"):
        plan(text)


def test_the_conda_environment_has_the_pinned_versions():
    *conda, pip = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"]
    pins = [*pip["pip"], *(name.replace("=", "==") for name in conda if "nauty" in name)]
    assert set(pins) <= set((ROOT / "envs/requirements.txt").read_text().split())
