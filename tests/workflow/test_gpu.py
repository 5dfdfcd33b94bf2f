"""The workflow on GPUs. The fixture `gpu` is a real one if there is one; `simulate` never is."""

import pandas as pd
import pytest
from project import TABLE, Project

import gnncap

PROFILE = ("--profile", "workflow/profiles/gpu")
SHOWS_DEVICE = """
include: "workflow/rules/config.smk"
print("device:", plan.config.training.device)
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a project")


def stored_runs(project):
    return [gnncap.load_run(path) for path in sorted(project.results.glob("runs/*/*/"))]


def test_the_profile_trains_on_the_gpu_whatever_else_is_set(project, gpu):
    others = ("--set-resources", "train_network:mem_mb=8000", "--config", "tasks=graph6")
    project.call(
        TABLE, *PROFILE, "--cores", "1", *others, "training={steps: 100, early_stop: false}"
    )
    (run,) = stored_runs(project)
    assert run.spec.training.device == "cuda"
    if gpu:
        assert len(list(gpu.folder.glob("*.context"))) == 1  # the worker's
        sizes = {"depth": 2, "width": 2, "steps": 100, "min_graphs": 400, "early_stop": False}
        assert run.curve == gnncap.train("graph6", engine="torch", **sizes).curve


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--set-resources train_network:gpu=0", "cpu"),
        ("--set-resources train_network:gpu=1", "cuda"),
        ("--set-resources train_network:gpu=0 --config device=cuda", "cuda"),
        ("--set-resources train_network:gpu=0 --profile workflow/profiles/gpu", "cpu"),
        ("--config device=cpu --profile workflow/profiles/gpu", "cpu"),
    ],
)
def test_what_chooses_the_device(arguments, expected, project):
    (project.folder / "Snakefile").write_text(SHOWS_DEVICE)
    assert f"device: {expected}\n" in project.call("--list-rules", *arguments.split())


def test_a_card_in_exclusive_mode_serves_all_jobs(project, simulate):
    machine = simulate("old", "exclusive")
    settings = ("device=auto", "training={engine: torch}", "widths=[1,2]")
    project.call(TABLE, "--cores", "2", "--config", *settings, seconds=120)
    assert len(pd.read_csv(project.folder / TABLE)) == 4
    assert {run.spec.training.device for run in stored_runs(project)} == {"cuda"}
    assert {path.name[0] for path in machine.folder.glob("*.context")} == {"1"}
    assert any("Waiting" in log.read_text() for log in project.results.glob("logs/train/*/*.log"))
