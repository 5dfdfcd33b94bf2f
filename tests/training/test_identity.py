"""A stored run is returned for its own model, and for no other."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, make_dataclass
from functools import cache, partial
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg
import torch_geometric.transforms as T
from helpers import same_weights
from torch import nn

import gnncap
from gnncap import InputError
from gnncap._support.compiled import PACKAGE
from gnncap._support.settings import setting
from gnncap.spec import RunSpec
from gnncap.training import evaluation, experiment
from gnncap.training.engine_choice import engine_for
from gnncap.training.own_code import training_sources

pytestmark = pytest.mark.usefixtures("few_graphs")
QUICK = {"depth": 3, "width": 4, "steps": 2, "min_graphs": 100, "graphs_per_class": 0}
GRAPH = nx.barbell_graph(3, 0)
G, S = pyg.GraphConv, pyg.SAGEConv


class Net(nn.Module):
    def __init__(self, in_channels, out_channels, depth, width, act=torch.tanh, **parts):
        super().__init__()
        self.first, self.act = parts.get("first") or nn.Linear(in_channels, width), act
        self.first.requires_grad_(not parts.get("frozen"))
        self.convs = nn.ModuleList(kind(width, width) for kind in parts.get("layers", [G]))
        self.norm = parts.get("norm", nn.Identity)(width)
        self.head = pyg.MLP([width, width, out_channels], dropout=parts.get("dropout", 0.0))
        self.switch_at = parts.get("switch_at", 0)

    def forward(self, batch):
        x = self.first(batch.x)
        for conv in self.convs:
            x = self.act(conv(x, batch.edge_index))
        return self.head(pyg.global_add_pool(self.norm(x), batch.batch))


def pretrained(seed):
    layer = nn.Linear(6, 4)
    nn.init.normal_(layer.weight, generator=torch.Generator().manual_seed(seed))
    nn.init.zeros_(layer.bias)
    return lambda **sizes: Net(**sizes, first=layer)


@dataclass(slots=True)
class Slope:
    value: float

    def __call__(self, x):
        return F.leaky_relu(x, self.value)


def doubled(graph):
    graph.x = graph.x * 2
    return graph


def shifted(graph):
    graph.x = graph.x + 1
    return graph


def steep_gradient(x):
    return 2 * x.tanh() - x.tanh().detach()


def net(**parts):
    return {"model": partial(Net, **parts)}


# Each makes the same model anew, or with True an edited one.
EDITS = {
    "activation": lambda edited: net(act=torch.sigmoid if edited else torch.tanh),
    "builtin": lambda edited: net(act=F.softplus if edited else F.gelu),
    "pretrained": lambda edited: {"model": pretrained(int(edited))},
    "layers": lambda edited: net(layers=[G, S, S if edited else G]),
    "frozen": lambda edited: net(frozen=edited),
    "dropout": lambda edited: net(dropout=0.2 if edited else 0.1),
    "slots": lambda edited: net(act=Slope(0.011 if edited else 0.01)),
    "norm": lambda edited: net(norm=pyg.LayerNorm if edited else nn.LayerNorm),
    "gradient": lambda edited: net(act=partial(steep_gradient if edited else torch.tanh)),
    "late switch": lambda edited: net(switch_at=1000 + edited),
    "compose": lambda edited: {
        "transform": T.Compose([doubled, shifted, shifted if edited else doubled])
    },
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_noticed_and_no_edit_is_not(edit, tmp_path):
    def train(edited):
        return gnncap.train("graph6", out=tmp_path, **QUICK, **EDITS[edit](edited))

    assert train(False).train_seconds == train(False).train_seconds
    with pytest.raises(InputError, match=r"holds a run with .* behaved differently"):
        train(True)


def test_an_environment_variable_is_noticed(tmp_path, monkeypatch):
    def build(**sizes):
        return Net(**sizes, act=getattr(torch, os.environ["ACT"]))

    monkeypatch.setenv("ACT", "tanh")
    gnncap.train("graph6", build, out=tmp_path, **QUICK)
    monkeypatch.setenv("ACT", "relu")
    with pytest.raises(InputError, match="behaved differently"):
        gnncap.train("graph6", build, out=tmp_path, **QUICK)
    with pytest.raises(InputError, match="has changed"):
        gnncap.load_run(tmp_path, build).predict(GRAPH)


def test_a_change_that_only_trained_weights_reach_is_noticed(tmp_path):
    def train(cap):
        model = partial(Net, act=partial(torch.clamp, min=-cap, max=cap))
        return gnncap.train("graph6", model, out=tmp_path, **QUICK | {"learning_rate": 3})

    train(10)
    with pytest.raises(InputError, match="behaved differently"):
        train(11)


def test_a_model_that_the_seed_does_not_fix_is_never_reused(tmp_path):
    noisy = partial(Net, act=lambda x: x.tanh() + 0.01 * np.random.default_rng().random())
    gnncap.train("graph6", noisy, out=tmp_path, **QUICK)
    with pytest.raises(InputError, match="the seed does not fix what it does"):
        gnncap.train("graph6", noisy, out=tmp_path, **QUICK)
    assert len(gnncap.load_run(tmp_path, noisy).predict(GRAPH).outcome) == 1


def test_the_probe_changes_neither_the_result_nor_what_the_factory_holds(tmp_path):
    factory = pretrained(0)
    held = factory.__closure__[0].cell_contents
    before = held.weight.clone()
    stored = gnncap.train("graph6", factory, out=tmp_path, **QUICK)
    assert same_weights(stored, gnncap.train("graph6", factory, **QUICK))
    assert held.weight.equal(before) and torch.get_default_dtype() == torch.float32


def test_the_probe_leaves_no_double_precision_in_what_outlives_it(tmp_path, monkeypatch):
    (tmp_path / "late_table.py").write_text("import torch\nTABLE = torch.linspace(0, 1, 4)\n")
    monkeypatch.syspath_prepend(tmp_path)

    def shifted_by_table(x):
        from late_table import TABLE

        return x + TABLE + ramp(4)

    gnncap.train("graph6", partial(Net, act=shifted_by_table), out=tmp_path / "run", **QUICK)
    assert sys.modules.pop("late_table").TABLE.dtype == ramp(4).dtype == torch.float32


@cache
def ramp(size):
    """It also calls itself, through its cache."""
    return torch.cat([ramp(size - 1), torch.ones(1)]) if size else torch.zeros(0)


def test_a_model_that_fails_in_evaluation_keeps_its_training(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(MemoryError) as failure:
        patch.setattr(evaluation, "evaluate", lambda *_: np.empty(2**60, np.uint8))
        gnncap.train("graph6", Net, out=tmp_path, seed=7, **QUICK)
    assert failure.value.__notes__ == [
        "gnncap was running model python:Net on graph6, depth 3, width 4, seed 7"
    ]
    monkeypatch.setattr("gnncap.training.loop.draw_block", lambda *_: pytest.fail("it trained"))
    assert gnncap.train("graph6", Net, out=tmp_path, seed=7, **QUICK).status == "completed"


def test_sys_exit_ends_only_the_run():
    with pytest.raises(InputError, match=r"seed 0: sys\.exit\(0\) \(test_identity"):
        gnncap.train("graph6", lambda **_: sys.exit(0), **QUICK)


def test_sparse_and_half_precision_buffers_are_stored(tmp_path):
    def build(**sizes):
        module = Net(**sizes)
        module.register_buffer("sparse", torch.eye(3).to_sparse())
        module.register_buffer("short", torch.ones(2, dtype=torch.bfloat16))
        return module

    run = gnncap.train("graph6", build, out=tmp_path, **QUICK)
    assert gnncap.train("graph6", build, out=tmp_path, **QUICK).train_seconds == run.train_seconds
    assert gnncap.load_run(tmp_path, build).module.sparse.to_dense().equal(torch.eye(3))


MODELS = {
    "GIN": {"model": "gnncap.examples:GIN", "depth": 8},
    "GAT": {"model": "gnncap.examples:StockGNN", "options": {"layer": "GAT"}, "message_bits": 1},
    "GPS": {"model": "gnncap.examples:GraphTransformer", "readout": "node"},
    "hub": {"transform": "torch_geometric.transforms:VirtualNode"},
}
AGAIN = """
import gnncap, json, sys
for out, settings in json.loads(sys.argv[1]).items():
    print(gnncap.train("graph8", out=out, **settings).train_seconds)
"""


def test_a_processor_that_rounds_otherwise_recognises_the_runs(tmp_path):
    runs = {str(tmp_path / name): QUICK | settings for name, settings in MODELS.items()}
    seconds = [gnncap.train("graph8", out=out, **it).train_seconds for out, it in runs.items()]
    plain = {"ATEN_CPU_CAPABILITY": "default", "MKL_CBWR": "COMPATIBLE", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", AGAIN, json.dumps(runs)]
    printed = subprocess.check_output(command, env=os.environ | plain, text=True)
    assert [*map(float, printed.split())] == seconds


# They store a result, name it, or refuse a mistake. None can change a number.
HARMLESS = ("_support/", "user_code/lookup", "api/", "graphs/__init__", "graphs/graph6")
HARMLESS += ("training/record", "training/engines/native/__init__", "training/engines/native/kern")


@pytest.mark.parametrize(
    "settings",
    [
        {"bridges": 2, "edge_probability": 0.5, "gluing": "any"},
        {"anonymous": True},
        {"task": "relay3", "model": "gnncap.examples:GIN"},
        {"task": "relay3", "symbol_bits": 1},
        {"message_bits": 1, "global_bits": 1, "model": "gnncap.examples:PNA"},
        {"transform": "torch_geometric.transforms:VirtualNode", "readout": "node"},
    ],
)
def test_the_list_of_own_code_covers_what_training_runs(settings):
    ran = set()
    sys.setprofile(lambda frame, *_: ran.add((frame.f_code.co_filename, frame.f_code.co_name)))
    try:
        recipe, data = experiment.prepare(RunSpec.of(**{"task": "graph6"} | QUICK | settings))
        experiment.train_run(recipe, data)
    finally:
        sys.setprofile(None)
    ran = {(file, name) for file, name in ran if name != "__annotate__"}  # an import runs these
    files = {Path(file) for file, name in ran if name.isidentifier() and name.islower()}
    own = {file for file in files if file.is_relative_to(PACKAGE)}
    unlisted = {str(it.relative_to(PACKAGE)) for it in own - training_sources(recipe.engine)}
    assert len(own) > 10 and not {it for it in unlisted if not it.startswith(HARMLESS)}


def test_a_native_run_does_not_depend_on_what_it_never_uses():
    names = {str(file.relative_to(PACKAGE)) for file in training_sources("native")}
    assert not names & {"graphs/tu.py", "models/mpnn.py", "theory/theorems.py"}
    assert {"workflow/stages/train.py", "training/engines/native/kernels/vectors.h"} <= names


@pytest.mark.parametrize("part", ["task", "model", "training", "sampling"])
def test_the_native_engine_takes_no_setting_that_it_does_not_know(part):
    spec = RunSpec.of(task="graph6")
    old = getattr(spec, part)
    new = [("novel", int, setting(0, "Of a later release."))]
    kind = make_dataclass("Later", new, bases=(type(old),), frozen=True)
    for novel, engine in enumerate(["native", "torch"]):
        assert engine_for(RunSpec(**vars(spec) | {part: kind(**vars(old), novel=novel)})) == engine
