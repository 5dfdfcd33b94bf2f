"""Files written by each released format version still open whole. Never regenerate them."""

import json
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from helpers import to_networkx

import gnncap
from gnncap.tasks.dataset import Dataset

VERSION_1 = Path(__file__).parent / "version1"


def test_a_version_1_run_predicts_in_both_engines():
    run = gnncap.load_run(VERSION_1 / "run")
    assert (run.task, run.capacity, len(run.curve)) == ("graph8", 24, 20)
    samples = run.universe.sample(100, np.random.default_rng(0))
    whole = [to_networkx(rows) for rows in run.universe.graphs(samples)]
    assert run.predict([*whole, nx.barbell_graph(4, 0)]).outcome == ["right"] * 101
    assert (run.restored("torch").predict(samples) == samples.labels).all()


@pytest.mark.parametrize("name", ["bits", "own_bits", "variant"])
def test_a_version_1_run_with_node_outputs_answers_as_it_did(name):
    run = gnncap.load_run(VERSION_1 / name)
    answers = json.loads((VERSION_1 / "answers.json").read_text())[name]
    samples = run.universe.sample(40, np.random.default_rng(0))
    assert run.restored(None).predict(samples).tolist() == answers
    assert (run.bridges, run.identity, run.head) == (1, None, "pairs")
    assert run.predict(nx.barbell_graph(4, 0)).summary()["inside"] == 1


def test_a_version_1_run_is_never_replaced(tmp_path):
    shutil.copytree(VERSION_1 / "run", tmp_path / "run")
    with pytest.raises(gnncap.InputError, match="a run of an earlier release"):
        gnncap.train("graph8", depth=3, width=4, early_stop=False, out=tmp_path / "run")


def test_a_version_1_data_set():
    data = Dataset.load(VERSION_1 / "data.npz")
    assert (len(data.train), len(data.test), data.universe.classes) == (90, 5, 66)
    assert data.universe.law.sum() == pytest.approx(1)
    data.check_labels()
