"""A run knows the code of its model: all that it really ran, and nothing else."""

import importlib
import os
import sys
from functools import partial
from pathlib import Path

import networkx as nx
import pytest

import gnncap
from gnncap import InputError
from gnncap.models.code import files
from gnncap.models.code.fingerprint import fingerprint

QUICK = {"depth": 2, "width": 4, "steps": 1, "min_graphs": 100}
GRAPH = nx.barbell_graph(3, 0)
MODEL = '''
"""A model."""
import importlib, importlib.util, pathlib, runpy, sys
from typing import TYPE_CHECKING
import numpy, torch_geometric
from gnncap.examples import StockGNN
from .sub.deep import DEEP
if TYPE_CHECKING:
    import never_run
here = pathlib.Path(__file__).parent
sys.path.append(str(here.parent / "elsewhere"))
from on_path import FAR
NAMED = importlib.import_module("by_" + "name").VALUE
spec = importlib.util.spec_from_file_location("anything", here / "by_path.py")
spec.loader.exec_module(importlib.util.module_from_spec(spec))

class Net(StockGNN):
    def forward(self, batch):
        if self.training:
            import latest
        return super().forward(batch)

def build(**sizes):
    import late
    return Net(**sizes)
'''
USED = {
    "pkg/__init__.py": "",
    "pkg/model.py": MODEL,
    "pkg/sub/__init__.py": "",
    "pkg/sub/deep.py": "DEEP = 1\n",
    "pkg/by_path.py": "",
    "elsewhere/on_path.py": "FAR = 1\n",
    "by_name.py": "VALUE = 1\n",
    "late.py": "",
    "latest.py": "",
    "table.csv": "1,2\n",
}


@pytest.fixture
def restart(tmp_path, monkeypatch):
    """A project, and a function that forgets it as a new process would."""
    for name, text in (USED | {"never_run.py": "", "unrelated.py": ""}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    path = list(sys.path)
    monkeypatch.setattr(sys, "path", list(path))

    def forget():
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__")).startswith(str(tmp_path.parent)):
                del sys.modules[name]
        sys.path[:] = path
        files.LOADED.clear()
        files.RAN.clear()
        files.HEARD.clear()
        importlib.invalidate_caches()

    yield forget
    forget()


def train(out="run", **settings):
    return gnncap.train(
        "graph6", "pkg.model:build", out=out, model_files=["table.csv"], **QUICK | settings
    )


def recorded(run):
    return {os.path.normpath(f"pkg/{it['path']}") for it in run.identity.model_files}


def test_it_follows_what_really_ran(restart):
    sys.path.insert(0, ".")
    importlib.import_module("unrelated")
    assert recorded(train()) == recorded(train("again")) == set(USED)


def test_a_model_that_was_imported_before_is_followed_too(restart):
    sys.path.insert(0, str(Path.cwd()))
    importlib.import_module("pkg.model")
    importlib.import_module("unrelated")
    assert set(USED) - {"pkg/by_path.py"} <= recorded(train())
    restart()
    Path("pkg/model.py").write_text(MODEL.replace('"by_" + "name"', '"by_name"'))
    sys.path.insert(0, str(Path.cwd()))
    for name in ("pkg.model", "unrelated"):
        importlib.import_module(name)
    assert recorded(train("named")) == set(USED) - {"pkg/by_path.py"}


def test_each_edit_stops_predict_and_reuse_but_a_remark_does_not(restart):
    train()
    for name, text in USED.items():
        restart()
        Path(name).write_text(text + "EDITED = 1\n")
        for use in (
            lambda: gnncap.load_run("run").predict(GRAPH),
            lambda: gnncap.load_run("run").module,
            train,
        ):
            with pytest.raises(InputError, match=f"another version of .*{Path(name).name}"):
                use()
        assert len(gnncap.load_run("run", allow_changed_model=True).predict(GRAPH).outcome) == 1
        Path(name).write_text(text if name.endswith("csv") else f'"""New."""\n{text}\n# new\n')
    restart()
    Path("never_run.py").write_text("EDITED = 1\n")
    assert len(gnncap.load_run("run").predict(GRAPH).outcome) == 1


def test_a_project_can_move(restart, tmp_path, monkeypatch):
    seconds = train().train_seconds
    restart()
    monkeypatch.chdir(tmp_path.rename(tmp_path.with_name(f"{tmp_path.name} moved")))
    assert train().train_seconds == seconds


def test_an_edit_after_the_import_is_not_taken_for_what_ran(restart):
    live = train()
    Path("late.py").write_text("EDITED = 1\n")
    assert len(live.predict(GRAPH).outcome) == 1
    train("old code")
    restart()
    with pytest.raises(InputError, match=r"another version of \.\./late\.py"):
        gnncap.load_run("old code").predict(GRAPH)

    sys.path.insert(0, str(Path.cwd()))
    importlib.import_module("pkg.model")
    Path("pkg/model.py").write_text(MODEL.replace("**sizes)\n", "**sizes, layer='GAT')\n"))
    with pytest.raises(InputError, match="edited after it was imported"):
        train("never")


def test_a_missing_data_file_is_named(restart):
    Path("table.csv").unlink()
    with pytest.raises(InputError, match=r"table\.csv: no such file"):
        train()


NOTEBOOK = """
import torch
from torch_geometric.nn import GCNConv, global_add_pool
SCALE = 1
def act(x):
    return x.relu() * SCALE
class Conv(GCNConv):
    def message(self, x_j, edge_weight):
        return x_j
class Net(torch.nn.Module):
    def __init__(self, in_channels, out_channels, depth, width):
        super().__init__()
        self.conv = Conv(in_channels, out_channels)
    def forward(self, batch):
        return global_add_pool(act(self.conv(batch.x, batch.edge_index)), batch.batch)
"""


def defined(source):
    exec(source, scope := {"__name__": "__main__"})
    return scope["Net"]


@pytest.mark.parametrize(
    ("old", "new"), [("relu", "tanh"), ("= 1", "= 2"), ("return x_j", "return -x_j")]
)
def test_a_class_of_the_same_name_is_another_model(tmp_path, old, new):
    first, other = defined(NOTEBOOK), defined(NOTEBOOK.replace(old, new))
    gnncap.train("graph6", first, out=tmp_path, **QUICK)
    with pytest.raises(InputError, match="holds a run with other model code"):
        gnncap.train("graph6", other, out=tmp_path, **QUICK)
    with pytest.raises(InputError, match="has changed"):
        gnncap.load_run(tmp_path, other).predict(GRAPH)
    remarked = defined(NOTEBOOK.replace("act(x):\n", 'act(x):\n    "Doc."\n    # note\n'))
    for same in (first, remarked, first(6, 3, 2, 4)):
        assert len(gnncap.load_run(tmp_path, same).predict(GRAPH).outcome) == 1


def test_closures_and_partials_are_part_of_a_factory():
    def factory(layer):
        return lambda **sizes: (layer, sizes)

    assert fingerprint(factory("GAT")) == fingerprint(factory("GAT")) != fingerprint(factory("GCN"))
    assert fingerprint(partial(factory, 1)) != fingerprint(partial(factory, 2))
