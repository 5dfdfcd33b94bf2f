"""A run knows the source text of its model."""

import importlib
import linecache
import sys
from pathlib import Path

import networkx as nx
import pytest

import gnncap
from gnncap import InputError
from gnncap.user_code import texts

pytestmark = pytest.mark.usefixtures("few_graphs")
QUICK = {"depth": 2, "width": 4, "steps": 1, "min_graphs": 100}
GRAPH = nx.barbell_graph(3, 0)
MODEL = '''
"""A model."""
import importlib, os, pathlib, runpy, sys, yaml
from gnncap.examples import StockGNN
from .sub.deep import DEEP
here = pathlib.Path(__file__).parent
sys.path.append(str(here.parent / "elsewhere"))
from on_path import FAR
BY_NAME = importlib.import_module("by_" + "name").VALUE
BY_PATH = runpy.run_path(str(here / "by_path.py"))["VALUE"]

class Net(StockGNN):
    def forward(self, batch, gain=1):
        if self.training:
            import latest
        read = yaml.safe_load(pathlib.Path("hp.yaml").read_text())["VALUE"]
        return super().forward(batch) * BY_NAME * BY_PATH * read * gain

def build(**sizes):
    import late
    return Net(**sizes)
'''
USED = {
    "pkg/__init__.py": "",
    "pkg/model.py": MODEL,
    "pkg/sub/__init__.py": "",
    "pkg/sub/deep.py": "DEEP = 1\n",
    "elsewhere/on_path.py": "FAR = 1\n",
    "late.py": "",
    "latest.py": "",
    "table.csv": "1,2\n",
}
UNDECLARED = {"pkg/by_path.py": "VALUE = 1\n", "by_name.py": "VALUE = 1\n", "hp.yaml": "VALUE: 1\n"}


@pytest.fixture
def restart(tmp_path, monkeypatch):
    """A project, and a function that forgets it as a new process would."""
    for name, text in (USED | UNDECLARED | {"unrelated.py": ""}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    path = [it for it in sys.path if it not in ("", ".")]
    monkeypatch.setattr(sys, "path", list(path))

    def forget():
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__")).startswith(str(tmp_path.parent)):
                del sys.modules[name]
        sys.path[:] = path
        texts.MODULES.clear()
        importlib.invalidate_caches()

    yield forget
    forget()


def train(out="run", **settings):
    return gnncap.train(
        "graph6", "pkg.model:build", out=out, model_files=["table.csv"], **QUICK | settings
    )


def test_it_holds_the_text_of_what_the_model_imports(restart):
    sys.path.insert(0, str(Path.cwd()))
    importlib.import_module("unrelated")
    expected = {name.removeprefix("elsewhere/") for name in USED}
    assert set(train().identity.texts) == set(train("again").identity.texts) == expected


@pytest.mark.parametrize("name", UNDECLARED)
def test_what_no_text_names_shows_in_the_behaviour(name, restart):
    seconds = train().train_seconds
    restart()
    Path(name).write_text(UNDECLARED[name].replace("1", "1.001"))
    for use in (train, lambda: gnncap.load_run("run").predict(GRAPH)):
        with pytest.raises(InputError, match="behaved differently"):
            use()
    restart()
    Path(name).write_text(UNDECLARED[name] + "# a remark\n")
    assert train().train_seconds == seconds


def test_a_default_that_is_edited_after_the_import_does_not_pass_for_the_new_one(restart):
    sys.path.insert(0, str(Path.cwd()))
    importlib.import_module("pkg.model")
    Path("pkg/model.py").write_text(MODEL.replace("gain=1", "gain=2"))
    train()
    restart()
    with pytest.raises(InputError, match="behaved differently"):
        train()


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
    Path("unrelated.py").write_text("EDITED = 1\n")
    assert len(gnncap.load_run("run").predict(GRAPH).outcome) == 1


def test_a_project_can_move(restart, tmp_path, monkeypatch):
    seconds = train().train_seconds
    restart()
    monkeypatch.chdir(tmp_path.rename(tmp_path.with_name(f"{tmp_path.name} moved")))
    assert train().train_seconds == seconds


def test_an_edit_after_the_import_is_not_taken_for_what_ran(restart, caplog):
    live = train()
    Path("late.py").write_text("EDITED = 1\n")
    assert len(live.predict(GRAPH).outcome) == 1
    with pytest.raises(InputError, match=r"another version of late\.py"):
        train()
    train("old code")
    assert "late.py was edited after it was imported" in caplog.text
    restart()
    with pytest.raises(InputError, match=r"another version of late\.py"):
        gnncap.load_run("old code").predict(GRAPH)

    restart()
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
def act(x: OnlyForTypeCheckers):
    return x.relu() * SCALE
class Conv(GCNConv):
    def message(self, x_j, edge_weight):
        return x_j
class Net(torch.nn.Module):
    def __init__(self, in_channels, out_channels, depth: Unknown, width):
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
    with pytest.raises(InputError, match=r"holds a run with .* behaved differently"):
        gnncap.train("graph6", other, out=tmp_path, **QUICK)
    with pytest.raises(InputError, match="has changed"):
        gnncap.load_run(tmp_path, other).predict(GRAPH)
    remarked = defined(NOTEBOOK.replace("Checkers):\n", 'Checkers):\n    "Doc."\n    # note\n'))
    for same in (first, remarked, first(6, 3, 2, 4)):
        assert len(gnncap.load_run(tmp_path, same).predict(GRAPH).outcome) == 1


def cell(source, scope):
    """Run as a notebook does, which keeps the text where `inspect` finds it."""
    name = f"<cell {hash(source)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), scope)
    return scope["Net"]


def test_a_notebook_counts_by_the_text_that_the_model_leads_to(tmp_path):
    late = NOTEBOOK.replace("* SCALE", "* (SCALE if len(x) < 10**4 else 3)")
    first = gnncap.train(
        "graph6", cell(late, scope := {"__name__": "__main__"}), out=tmp_path, **QUICK
    )
    again = cell("x, batch, unrelated = 1, 2, 3\ndef other(): pass", scope)
    assert gnncap.train("graph6", again, out=tmp_path, **QUICK).train_seconds == first.train_seconds
    with pytest.raises(InputError, match="another version of act"):
        gnncap.train("graph6", cell(late.replace("else 3", "else 4"), scope), out=tmp_path, **QUICK)
