import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from project import ROOT
from snakemake.utils import update_config

from gnncap import InputError
from gnncap.training.sources import PACKAGE, stage_sources
from gnncap.workflow.plan import Plan


def plan(text=""):
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    update_config(config, yaml.safe_load(text) or {})
    return Plan(config)


def test_the_default_is_the_papers_grid():
    studies = plan().studies
    assert len(studies["paper"]) == 420
    assert {spec.engine for spec in studies["paper"].values()} == {"native"}
    assert {spec.task.name for spec in studies["ceiling"].values()} == {
        "graph8",
        "graph10",
        "tree12",
        "tree14",
    }
    assert len(studies["ceiling"]) == 5 + 7 + 5 + 6


@pytest.mark.parametrize("preset", sorted((ROOT / "workflow/presets").iterdir()), ids=str)
def test_presets_are_valid(preset):
    assert 0 < len(plan(preset.read_text()).studies["paper"]) < 420


def test_values_as_people_type_them():
    clean = "{tasks: [tree8, graph6], depths: [2], training: {steps: 1000, learning_rate: 0.001}}"
    typed = """
        tasks: Tree8, graph6, tree8
        depths: ["2", 2]
        seeds: 0
        device: CPU
        models: GIN
        training: {steps: 1e3, learning_rate: 1e-3, early_stop: "True", batch_size: None}
    """
    assert plan(typed).runs == plan(clean).runs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training: {step: 5}", "training.step: unknown; did you mean steps?"),
        ("steps: 5", "steps: unknown here"),
        ("depths: [2, 0]", "depths.1: input should be greater than or equal to 1, got 0"),
        ("widths: [2.5]", "widths.0: input should be a valid integer"),
        ("seeds: []", "seeds: "),
        ("device: gpu", "device: input should be 'cpu' or 'cuda', got 'gpu'"),
        ("tasks: [tree7]", "tasks: tree7: the node count must be even"),
        ("tasks: [graph40]", "tasks: graph40 has too many halves"),
        ("tasks: [graph16]", "tasks: graph16 needs 61,799,403 outputs"),
        ("ceiling: {tasks: [nothing.g6]}", "ceiling.tasks: nothing.g6: neither"),
        ("training: {learning_rate: -1}", "training: learning_rate must be positive"),
        ("models: [gnn]", "models.0: model must be gin"),
        ("models: ['absent:build']", "models: model absent:build: no module"),
        ("models: [{name: gin, depth: 3}]", "models.0: depth and width come from"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_key(text, message):
    with pytest.raises(InputError, match=f"^config key {re.escape(message)}[^\n]*$"):
        plan(text)


@pytest.mark.parametrize("stage", ["halves", "data", "train", "tasks", "runs", "figure", "summary"])
def test_a_stamp_covers_every_module_that_its_stage_loads(stage):
    code = f"import sys, gnncap.workflow.stages.{stage}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    loaded = [name for name in loaded if name.startswith("gnncap.")]
    covered = {path.with_suffix("") for path in stage_sources(stage)}
    modules = {Path(PACKAGE.parent, *name.split(".")) for name in loaded}
    # A package's __init__ holds only names, unless it is imported from.
    assert {module for module in modules if not module.is_dir()} <= covered


def test_the_conda_environment_has_the_pinned_versions():
    *conda, pip = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"]
    pins = [*pip["pip"], *(name.replace("=", "==") for name in conda if "nauty" in name)]
    assert set(pins) <= set((ROOT / "envs/requirements.txt").read_text().split())
