"""Files written by each released format version still open whole. Never regenerate them."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch_geometric.transforms as T
from helpers import to_networkx

import gnncap
from gnncap.examples import StockGNN
from gnncap.tasks.dataset import Dataset

VERSION_1, VERSION_2 = (Path(__file__).parent / f"version{number}" for number in (1, 2))
GIVEN = {
    "transform": {"transform": T.VirtualNode()},
    "encoded": {"transform": T.AddRandomWalkPE(3)},
    "object": {"model": partial(StockGNN, layer="GraphSAGE")},
}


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


@pytest.fixture
def version_2(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(VERSION_2, tmp_path / "copy"))
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    yield
    sys.modules.pop("stored_model", None)


@pytest.mark.parametrize("name", ["run", "bits", "named", *GIVEN])
def test_a_version_2_run_answers_as_it_did(name, version_2):
    run = gnncap.load_run(name, **GIVEN.get(name, {}))
    answers = json.loads(Path("answers.json").read_text())[name]
    samples = run.universe.sample(40, np.random.default_rng(0))
    assert run.restored(None).predict(samples).tolist() == answers
    stored = json.loads(Path(name, "record.json").read_text())["result"]
    assert run.format_version == 2 and stored.items() <= run.as_dict().items()


@pytest.mark.parametrize("file", ["stored_model.py", "table.csv"])
def test_a_version_2_run_still_knows_its_files(file, version_2):
    Path(file).write_text(Path(file).read_text() + "EDITED = 1\n")
    with pytest.raises(gnncap.InputError, match=f"another version of {file}"):
        gnncap.load_run("named").predict(nx.barbell_graph(3, 0))


def test_a_version_2_run_is_told_from_another_object_and_never_replaced(version_2):
    with pytest.raises(gnncap.InputError, match="behaved differently"):
        gnncap.load_run("transform", transform=T.AddSelfLoops()).predict(nx.barbell_graph(4, 0))
    with pytest.raises(gnncap.InputError, match="another version of gnncap"):
        gnncap.train("graph8", bridges=2, depth=2, width=4, steps=150, min_graphs=2000, out="run")


def test_a_version_2_data_set():
    data = Dataset.load(VERSION_2 / "data.npz")
    assert (len(data.train), len(data.test), data.universe.task.bridges) == (90, 5, 2)
    data.check_labels()
