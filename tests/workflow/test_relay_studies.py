import json

import pandas as pd
from project import TABLE, Project

import gnncap

TRIAL = "bench={baselines: [Linear], cases: [distance2], seeds: [0], steps: 5}"


def test_relay_tasks_and_a_trial_of_the_bench(tmp_path):
    project = Project(tmp_path / "a project")
    graph = {"edges": [["a", "b"], ["b", "c"]], "senders": ["a"], "receivers": ["c"]}
    (project.folder / "mine.json").write_text(json.dumps(graph))
    project.call("all", "bench", "--config", "tasks=[relay2, mine.json]", "payload=8", TRIAL)

    runs = pd.read_csv(project.folder / TABLE)
    direct = gnncap.train("relay2", payload=8, depth=2, width=2, steps=20, min_graphs=400)
    assert runs.task.tolist() == ["relay2", "mine.json"] and set(runs.payload) == {8}
    assert runs.test_accuracy[0] == direct.test_accuracy

    bench = pd.read_csv(project.results / "tables/bench.csv")
    assert bench[["model", "task", "steps"]].values.tolist() == [
        ["Linear", "relay2", steps] for steps in (5, 20)
    ]
    assert bench.suite.isna().all() and (project.results / "figures/bench.png").exists()
