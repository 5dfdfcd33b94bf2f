"""The Slurm profile on a real Slurm; docs/cluster.md says how to run these."""

import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from project import TABLE, Project

pytestmark = pytest.mark.slurm
PROFILE = (
    *(TABLE, "--profile", "workflow/profiles/slurm", "--latency-wait", "5"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
)
FLAKY = """
from pathlib import Path
from gnncap.examples import StockGNN

def build(tag, **sizes):
    assert tag == "007"
    if sizes["depth"] == 2 and Path("broken").exists():
        raise RuntimeError("this one fails")
    return StockGNN(**sizes)
"""


@pytest.fixture
def project(tmp_path):
    assert shutil.which("sbatch"), "this test needs a running Slurm"
    return Project(tmp_path / "a project")


def allocations(project):
    """Each one's cores, minutes and comment."""
    command = ["squeue", "--noheader", "--states=all", "--format=%Z|%C|%l|%k"]
    rows = [line.split("|") for line in subprocess.check_output(command, text=True).splitlines()]
    return [row[1:] for row in rows if row[0] == str(project.folder)]


def test_groups_ask_for_the_core_that_they_use_and_the_time_of_all_their_jobs(project):
    project.call(*PROFILE, "--config", "depths=[2,3,4]", "widths=[1,2,4]")
    assert len(pd.read_csv(project.folder / TABLE)) == 18
    asked = allocations(project)
    assert len(asked) < 5
    assert {cores for cores, _, _ in asked} == {"1"}
    assert [limit for _, limit, comment in asked if "train" in comment] == ["18:00"]


def test_a_failing_job_costs_its_group_nothing(project):
    (project.folder / "flaky.py").write_text(FLAKY)
    (project.folder / "broken").touch()
    models = """models=[gin, {name: 'flaky:build', options: {tag: "007"}}]"""
    arguments = (*PROFILE, "--config", "tasks=[graph6]", "depths=[2,3]", models)
    project.call(*arguments, "--retries", "0", fails=True)
    finished = {path: path.stat().st_mtime for path in project.results.glob("runs/*/*/*.*[nz]")}
    assert len(finished) == 3 * 2
    (project.folder / "broken").unlink()
    project.call(*arguments)
    assert len(pd.read_csv(project.folder / TABLE)) == 4
    assert all(path.stat().st_mtime == time for path, time in finished.items())


def test_a_refused_submission_ends_with_slurms_message(project):
    resources = ("--default-resources", "slurm_partition=nowhere")
    assert "invalid partition" in project.call(*PROFILE, *resources, fails=True, seconds=60).lower()


def with_commands(project, replaced):
    """A PATH on which some of Slurm's commands are missing, or are stood in for."""
    folder = project.folder / "bin"
    folder.mkdir()
    for path in (it for place in os.get_exec_path() for it in Path(place).glob("*")):
        if path.name not in replaced and not (folder / path.name).is_symlink():
            (folder / path.name).symlink_to(path)
    for name, script in replaced.items():
        if script:
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
    project.environment["PATH"] = str(folder)


def test_a_wrong_account_is_named(project):
    with_commands(project, {"sacctmgr": "echo physics"})
    resources = ("--default-resources", "slurm_account=chemistry")
    output = project.call(*PROFILE, *resources, fails=True, seconds=60)
    assert "account chemistry appears to be invalid" in output


def test_it_runs_without_sacct(project):
    with_commands(project, {"sacct": None})
    project.call(*PROFILE, seconds=300)
    assert len(pd.read_csv(project.folder / TABLE)) == 2
