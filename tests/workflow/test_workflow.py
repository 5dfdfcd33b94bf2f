import json
import os
import signal
import time
from functools import cache

import pandas as pd
import pytest
from project import TABLE, Project

import gnncap
from gnncap.report.tables import read_table

LONG = {"steps": 10_000, "early_stop": False}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a project")


def test_everything_from_another_directory(project, tmp_path):
    elsewhere = tmp_path / "work here"
    where = (
        "--directory",
        str(elsewhere),
        "--config",
        "ceiling={tasks: [graph6], parts: [exchange]}",
        "results_dir=out put",
    )
    output = project.call("publish", *where)
    assert "graph6: " in output and len(output.splitlines()) < 100
    assert (elsewhere / "out put/findings.txt").read_text() in output
    results = elsewhere / "out put/reference"
    runs = pd.read_csv(results / "tables/runs.csv")
    assert runs[["task", "capacity", "engine"]].values.tolist() == [
        ["graph6", 8, "native"],
        ["tree8", 8, "native"],
    ]
    assert pd.read_csv(results / "tables/controls.csv").capacity.tolist() == [8, 8, 0] * 2
    assert pd.read_csv(results / "tables/ceiling.csv").ceiling.tolist() == [0.5, 1, 1]
    assert len(list(results.glob("figures/*.p[nd][gf]"))) == 20
    assert "| Large enough networks solve" in (results / "summary.md").read_text()
    project.call("--report", "report.html", *where)
    page = (elsewhere / "report.html").read_text()
    assert all(
        path.name in page for path in [*results.glob("tables/*"), *results.glob("figures/*.png")]
    )

    before = {path: path.read_bytes() for path in results.rglob("*.*")}
    assert "that these results lack" in project.call("publish", *where, "widths=[1]", fails=True)
    assert {path: path.read_bytes() for path in results.rglob("*.*")} == before
    assert not list(elsewhere.glob("out put/runs/*/*-w1-*"))

    direct = gnncap.train("tree8", depth=2, width=2, steps=20, min_graphs=400)
    assert gnncap.load_run(elsewhere / "out put/runs" / direct.spec.name).curve == direct.curve


def test_two_copies_work_as_modules(project, tmp_path):
    mine = tmp_path / "mine"
    mine.mkdir()
    (mine / "config.yaml").write_text("samples: [a, b]\n")
    lines = ['configfile: "config.yaml"', "rule mine:"]
    lines += [f'    input: "one/{TABLE[8:]}", "two/{TABLE[8:]}"', '    output: "both.csv"']
    lines += ['    shell: "cat {input} > {output}"']
    for name, width in (("one", 1), ("two", 2)):
        config = {"tasks": ["graph6"], "depths": 2, "widths": width, "results_dir": name}
        lines += [f"module {name}:", f"    snakefile: {str(project.folder / 'Snakefile')!r}"]
        lines += [f"    config: {config}", f"use rule * from {name} as {name}_*"]
    (mine / "Snakefile").write_text("\n".join([*lines, ""]))
    where = ("--snakefile", str(mine / "Snakefile"), "--directory", str(mine))
    project.call(*where)
    assert pd.read_csv(mine / "both.csv").width.tolist() == ["1", "width", "2"]
    assert "Nothing to be done" in project.call(*where)


def test_labelled_models_are_compared_as_in_python(project):
    hub = "torch_geometric.transforms:VirtualNode"
    models = f"models=[{{label: Ours}}, {{label: + hub, transform: '{hub}'}}]"
    settings = ("tasks=[graph6]", "seeds=[0,1]", "compare={learning_rates: 0.01}", "device=auto")
    output = project.call("compare", "--config", models, *settings)
    assert "Figures: results/figures/" in output and "rule train_network" not in output
    direct = gnncap.compare(
        "graph6",
        {"Ours": "gin", "+ hub": {"transform": hub}},
        **{"depth": 2, "width": 2, "steps": 20, "min_graphs": 400, "learning_rate": 0.01},
        seeds=[0, 1],
        cores=1,
        device="auto",
    )
    table, columns = read_table(project.results / "tables/compare.csv"), list(direct)
    assert list(table) == columns
    same = ["model", "parameters", "test_accuracy", "test_accuracy_sd", "capacity"]
    pd.testing.assert_frame_equal(table[same], direct[same], check_dtype=False)


def test_a_job_that_dies_is_reported_and_the_others_go_on(project):
    slow_death = "os.closerange(3, 1000); time.sleep(0.3); os._exit(7)"
    (project.folder / "mine.py").write_text(f"import os, time\ndef build(**sizes): {slow_death}\n")
    output = project.call(
        TABLE, "--keep-going", "--config", "tasks=graph6", "models=['mine:build', gin]", fails=True
    )
    assert "died with status 7; see results/logs/train/graph6/mine_build-d2-w2-s0" in output
    assert "Error in rule train_network" in output
    assert len(list(project.results.glob("runs/*/gin-*/record.json"))) == 1


def test_a_reference_of_unknown_settings_is_not_replaced(project):
    (project.results / "reference").mkdir(parents=True)
    (project.results / "reference/summary.md").write_text("mine")
    assert "move or remove that folder" in project.call("publish", fails=True)
    assert list(map(str, project.files())) == ["reference/summary.md"]


def test_a_bad_config_stops_before_any_job(project):
    assert project.call("--config", "widhts=[2]", fails=True).endswith(
        "gnncap: config key widhts: unknown; did you mean widths?\n"
    )
    assert not project.results.exists()


def test_a_missing_gpu_fails_once_before_any_job(project):
    project.environment["CUDA_VISIBLE_DEVICES"] = ""
    output = project.call("--profile", "workflow/profiles/gpu", "--config", "seeds=1", fails=True)
    assert output.count("finds no GPU") == 1
    assert "Traceback" not in output
    assert not (project.results / "halves").exists()


@cache
def unbroken_curve():
    return gnncap.train("graph10", depth=2, width=4, min_graphs=400, **LONG).curve


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_resumes_to_the_same_result(project, stop):
    loop = project.folder / "src/gnncap/training/loop.py"
    loop.write_text(loop.read_text().replace("CHECKPOINT_SECONDS = 10.0", "CHECKPOINT_SECONDS = 0"))
    arguments = ("--config", "tasks=[graph10]", "widths=[4]", f"training={json.dumps(LONG)}")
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
    assert gnncap.load_run(folder).curve == unbroken_curve()


def test_a_truncated_file_is_named(project):
    project.call("results/tables/tasks.csv")
    (data,) = project.results.glob("data/tree8*.npz")
    data.write_bytes(data.read_bytes()[:500])
    assert f"{data.name}: truncated" in project.call(TABLE, fails=True)


def test_a_second_run_leaves_a_live_one_alone(project):
    slow = ("--config", "tasks=[graph10]", "training={steps: 4e3, early_stop: false}")
    live = project.start(TABLE, *slow, "widths=[4,5]")
    while not list(project.results.glob("logs/train/*/*.log")):
        assert live.poll() is None, live.communicate()[0]
        time.sleep(0.01)
    os.killpg(live.pid, signal.SIGSTOP)
    try:
        before = project.files()
        project.call(TABLE, "--dry-run", *slow)
        assert "cannot be locked" in project.call(TABLE, *slow, fails=True)
        assert project.files() == before
    finally:
        os.killpg(live.pid, signal.SIGCONT)
    output, _ = live.communicate()
    assert live.returncode == 0, output
    assert pd.read_csv(project.folder / TABLE).width.tolist() == [4, 5]
