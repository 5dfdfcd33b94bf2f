import json
import os
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest
import torch
from project import Project

import gnncap

TABLE = "results/tables/runs.csv"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a project")


def test_everything_from_another_directory(project, tmp_path):
    elsewhere = tmp_path / "work here"
    where = (
        "--directory",
        str(elsewhere),
        "--config",
        "ceiling={tasks: [graph6]}",
        "results_dir=out put",
    )
    project.call("publish", *where)
    results = elsewhere / "out put/reference"
    runs = pd.read_csv(results / "tables/runs.csv")
    assert runs[["task", "capacity", "engine"]].values.tolist() == [
        ["graph6", 8, "native"],
        ["tree8", 8, "native"],
    ]
    assert pd.read_csv(results / "tables/controls.csv").capacity.tolist() == [8, 8, 0] * 2
    assert pd.read_csv(results / "tables/ceiling.csv").ceiling.tolist() == [0.5, 1, 1]
    assert len(list(results.glob("figures/*.p[nd][gf]"))) == 12
    assert "| Large enough networks solve" in (results / "summary.md").read_text()
    project.call("--report", "report.html", *where)
    page = (elsewhere / "report.html").read_text()
    assert all(
        path.name in page for path in [*results.glob("tables/*"), *results.glob("figures/*.png")]
    )

    direct = gnncap.train("tree8", depth=2, width=2, steps=20, min_graphs=400)
    assert gnncap.load_run(elsewhere / "out put/runs" / direct.spec.name).curve == direct.curve


def test_a_bad_config_stops_before_any_job(project):
    assert project.call("--config", "widhts=[2]", fails=True).endswith(
        "gnncap: config key widhts: unknown; did you mean widths?\n"
    )
    assert not project.results.exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_fails_once_before_any_job(project):
    output = project.call("--profile", "workflow/profiles/gpu", "--config", "seeds=1", fails=True)
    assert output.count("finds no GPU") == 1
    assert "Traceback" not in output
    assert not (project.results / "halves").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_resumes_to_the_same_result(project, stop):
    loop = project.folder / "src/gnncap/training/loop.py"
    loop.write_text(loop.read_text().replace("CHECKPOINT_SECONDS = 10.0", "CHECKPOINT_SECONDS = 0"))
    settings = {"steps": 30_000, "early_stop": False}
    arguments = ("--config", "tasks=[graph10]", "widths=[4]", f"training={json.dumps(settings)}")
    process = project.start(TABLE, *arguments)
    while not (checkpoints := list(project.results.glob("runs/*/*/checkpoint.npz"))):
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.005)
    os.killpg(process.pid, stop)
    process.communicate()
    folder = checkpoints[0].parent
    assert not (folder / "record.json").exists()

    if stop == signal.SIGKILL:
        assert "--unlock" in project.call(TABLE, *arguments, fails=True)
        project.call("--unlock", *arguments)
    remade = project.remade(TABLE, "--rerun-incomplete", *arguments)
    assert not {"halves", "data"} & set(remade)
    (log,) = project.results.glob("logs/train/*/*.log")
    assert len(log.read_text().splitlines()) < 20
    unbroken = gnncap.train("graph10", depth=2, width=4, min_graphs=400, **settings)
    assert gnncap.load_run(folder).curve == unbroken.curve


def test_a_truncated_file_is_named(project):
    project.call("results/tables/tasks.csv")
    (data,) = project.results.glob("data/tree8*.npz")
    data.write_bytes(data.read_bytes()[:500])
    assert f"{data.name}: truncated" in project.call(TABLE, fails=True)


@pytest.mark.slurm
def test_the_slurm_profile(project):
    assert shutil.which("sbatch"), "this test needs a running Slurm"

    def next_job():
        job = subprocess.check_output(
            ["sbatch", "--parsable", "--hold", "--wrap", "true"], text=True
        )
        subprocess.check_call(["scancel", job.strip()])
        return int(job)

    first = next_job()
    project.call(
        TABLE,
        *("--profile", "workflow/profiles/slurm"),
        *("--slurm-no-account", "--slurm-status-command", "squeue"),
        *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
        *("--config", "depths=[2,3,4]", "widths=[1,2,4]"),
    )
    assert len(pd.read_csv(project.folder / TABLE)) == 18
    assert 0 < next_job() - first - 1 < 10
