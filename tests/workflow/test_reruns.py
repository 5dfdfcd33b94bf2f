"""Each change reruns its stage and what follows, and nothing else."""

import os
import re
import runpy
import shutil

import networkx as nx
import pandas as pd
import pytest
from helpers import graph6
from project import ROOT, Project

TABLE = "results/tables/thresholds.csv"
MINE = """
import yaml
from layers import Small

def build(**sizes):
    return Small(**sizes, **yaml.safe_load(open("hp.yaml")))
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished") / "a project")
    project.call(TABLE, "results/figures/examples.png")
    return project


@pytest.fixture
def project(finished, tmp_path):
    """With no .snakemake/, so that nothing rests on what Snakemake remembers."""
    copy = Project(tmp_path / "a project", like=finished)
    shutil.rmtree(copy.folder / ".snakemake")
    return copy


def test_a_second_run_does_nothing(finished, project):
    assert finished.remade(TABLE) == project.remade(TABLE) == {}


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("widths=[2,3]", {"runs": 2, "tables": 2}),
        ("seeds=[0,1]", {"runs": 2, "tables": 2}),
        ("tasks=[graph6,tree8,tree10]", {"halves": 1, "data": 1, "runs": 1, "tables": 3}),
        ("training={learning_rate: 1e-3}", {"runs": 2, "tables": 2}),
        ("data={seed: 1}", {"data": 2, "runs": 2, "tables": 3}),
        ("gluing=any", {"halves": 2, "data": 2, "runs": 2, "tables": 3}),
    ],
)
def test_a_changed_setting(project, setting, expected):
    assert project.remade(TABLE, "--config", setting) == expected


def test_a_dropped_task_leaves_the_tables_and_comes_back_untrained(project):
    targets = (TABLE, "results/figures/examples.png")
    assert project.remade(*targets, "--config", "tasks=[tree8]") == {"tables": 3, "figures": 2}
    for name in ("runs", "tasks", "thresholds"):
        assert pd.read_csv(project.results / f"tables/{name}.csv").task.tolist() == ["tree8"]
    assert project.remade(TABLE) == {"tables": 3}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("report/style.py", {"figures": 2}),
        ("training/loop.py", {"runs": 2, "tables": 2}),
        ("tasks/dataset.py", {"data": 2, "runs": 2, "tables": 3, "figures": 2}),
        ("graphs/enumeration.py", {"halves": 2, "data": 2, "runs": 2, "tables": 3, "figures": 2}),
        ("workflow/stages/train.py", {"runs": 2, "tables": 2}),
        ("models/mpnn.py", {}),
        ("theory/theorems.py", {"tables": 2}),
    ],
)
def test_an_edited_source(project, source, expected):
    project.append(f"src/gnncap/{source}")
    assert project.remade(TABLE, "results/figures/examples.png") == expected


def test_remarks_in_the_source_rerun_nothing(project):
    for source in (project.folder / "src/gnncap").rglob("*.py"):
        source.write_text(f'"""New."""  # and a comment\n{source.read_text()}')
    assert project.remade(TABLE, "results/figures/examples.png") == {}


def test_a_deleted_file_is_made_again(finished, tmp_path):
    project = Project(tmp_path / "a project", like=finished)
    first, second = sorted(project.results.glob("runs/*/*"))
    (first / "weights.npz").unlink()
    (second / "record.json").unlink()
    assert project.remade(TABLE) == {"runs": 2, "tables": 2}
    assert len(list(project.results.glob("runs/*/*/*"))) == 4
    data = min(project.results.glob("data/*"))
    data.unlink()
    assert project.remade(TABLE, f"results/data/{data.name}") == {"data": 1, "tables": 3}


def test_a_finished_run_is_reused_unless_it_is_forced(project):
    shutil.rmtree(project.results / "stamps/runs")
    assert project.remade(TABLE) == {"tables": 2}
    assert project.remade(TABLE, "--forcerun", "train_network") == {"runs": 2, "tables": 2}


def test_looking_changes_nothing(project):
    project.append("src/gnncap/training/loop.py")
    before = project.files()
    for look in ("--dry-run", "--summary", "--unlock"):
        project.call(TABLE, look, "--config", "widths=[3]")
    assert project.files() == before


def test_an_edited_kernel_never_runs_stale(project):
    project.append("src/gnncap/training/engines/native/kernels/head.pxi")
    assert "rebuild them with `make setup`" in project.call(TABLE, fails=True)
    compiled = runpy.run_path(str(project.folder / "src/gnncap/_support/compiled.py"))
    (compiled["PACKAGE"] / "compiled.sha256").write_text(
        compiled["source_digest"]()
    )  # as a build does
    assert project.remade(TABLE) == {"runs": 2, "tables": 2}


def test_an_edited_model_reruns_only_its_own_jobs(project):
    shutil.copy(ROOT / "tests/user_models.py", project.folder / "layers.py")
    (project.folder / "mine.py").write_text(MINE)
    (project.folder / "hp.yaml").write_text("flaw: null")
    arguments = (TABLE, "--config", "tasks=[graph6]", "models=[gin, 'mine:build']")
    assert project.remade(*arguments) == {"runs": 1, "tables": 3}
    project.append("layers.py", "# A remark.\n")
    assert project.remade(*arguments) == {}

    (project.folder / "hp.yaml").write_text("flaw: graph_norm")
    shutil.rmtree(project.folder / "__pycache__")
    before = project.files()
    assert "behaved differently (1 run to train again)" in project.call(*arguments, "--dry-run")
    assert project.files() == before and not (project.folder / "__pycache__").exists()
    assert project.remade(*arguments) == {"runs": 1, "tables": 2}
    assert pd.read_csv(project.folder / TABLE).model.tolist() == ["gin", "mine:build"]

    (project.folder / "layers.py").write_text("raise SystemExit('no licence')\n")
    (record,) = project.results.glob("runs/graph6/mine*/record.json")
    output = project.call(*arguments, fails=True)
    assert re.search(r"model mine:build on graph6, .*seed 0: sys.exit..no lic", output)
    (log,) = project.results.glob("logs/train/graph6/mine*")
    assert "no licence" in log.read_text() and record.exists()


def test_a_replaced_file_of_halves_is_read_again(project):
    arguments = (TABLE, "--config", "tasks=[graph6, my halves.g6]")
    shapes = [nx.path_graph(4), nx.star_graph(3), nx.cycle_graph(4)]
    for count in (2, 3):
        (project.folder / "my halves.g6").write_bytes(graph6(shapes[:count]))
        os.utime(project.folder / "my halves.g6", (0, 0))
        assert project.remade(*arguments) == {"halves": 1, "data": 1, "runs": 1, "tables": 3}
        assert pd.read_csv(project.results / "tables/tasks.csv").halves.tolist() == [2, count]
