import multiprocessing
import os
import subprocess
import sys
import time
from itertools import count

import numpy as np
import pandas as pd
import pytest
import torch
from user_models import Small

import gnncap
from gnncap.report.comparison.table import comparison_table
from gnncap.report.tables import read_table, write_table
from gnncap.training.record import COLUMNS

pytestmark = pytest.mark.usefixtures("few_graphs")
QUICK = {"depth": 2, "width": 4, "steps": 10, "min_graphs": 400, "progress": False}


def records(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("record.json")}


def test_rows_are_those_of_single_runs(tmp_path):
    models = {
        "ours": "gin",
        "+ own": {"model": Small, "options": {"flaw": "zero_head"}, "width": 4},
    }
    settings = QUICK | {"width": [2, 4], "bridges": [1, 2], "learning_rate": [1e-5, 0.02]}
    table = gnncap.compare(["graph8"], models, seeds=[3, 4], cores=1, **settings)
    assert table[["model", "width", "bridges", "seeds"]].values.tolist() == [
        [*model, bridges, 2]
        for model in [("ours", 2), ("ours", 4), ("+ own", 4)]
        for bridges in (1, 2)
    ]
    row = table.iloc[-1]
    alike = QUICK | {"bridges": 2, "learning_rate": row.learning_rate} | models["+ own"]
    runs = [gnncap.train("graph8", seed=seed, **alike) for seed in (3, 4)]
    accuracies = [run.test_accuracy for run in runs]
    assert accuracies[0] != accuracies[1]
    assert row.test_accuracy == pytest.approx(np.mean(accuracies))
    assert row.test_accuracy_sd == pytest.approx(np.std(accuracies, ddof=1))
    assert (row.parameters, row.capacity) == (runs[0].parameters, runs[0].capacity)

    for part in (table, table.query("bridges == 1"), table.query("bridges == 1 and width == 4")):
        figure = gnncap.plot_comparison(part, tmp_path / "it.PNG")
        drawn = np.hstack([bars[0].get_ydata() for bars in figure.axes[0].containers])
        assert sorted(drawn) == sorted(part.test_accuracy)
    assert (tmp_path / "it.PNG").read_bytes().startswith(b"\x89PNG")


def test_the_rate_is_chosen_on_validation_data():
    rows = [
        (0.1, 0.9, 0.2, "completed"),
        (0.1, 0.7, 0.4, "completed"),
        (0.2, 0.7, 1.0, "completed"),
        (0.2, 0.7, 1.0, "completed"),
        (0.3, 1.0, 1.0, "completed"),
        (0.3, None, None, "diverged"),
    ]
    runs = pd.DataFrame(
        rows, columns=["learning_rate", "validation_accuracy", "test_accuracy", "status"]
    )
    same = [*COLUMNS, "label"]
    (row,) = comparison_table(
        runs.assign(**{key: 1 for key in same if key not in runs})
    ).itertuples()
    assert (row.learning_rate, row.seeds, row.test_accuracy) == (0.1, 2, pytest.approx(0.3))


def test_a_row_claims_no_more_than_its_weakest_seed():
    runs = pd.DataFrame(
        {
            "leak_probe": ["no leak found", "not checked"],
            "unchecked_reason": [None, "it is random"],
            "tested_on": ["population", "sample"],
        }
    )
    runs = runs.assign(
        **{key: 1 for key in [*COLUMNS, "label", "learning_rate"] if key not in runs}
    )
    (row,) = comparison_table(runs).itertuples()
    assert (row.leak_probe, row.unchecked_reason, row.tested_on) == tuple(runs.iloc[1, :3])


@pytest.mark.parametrize(
    ("readout", "name"), [("node", "No communication"), ("sum", "Constant guess")]
)
def test_the_plotted_floor_needs_no_communication(readout, name):
    settings = QUICK | {"seeds": [0], "learning_rate": 0.01, "readout": readout, "cores": 1}
    table = gnncap.compare("graph8", {"ours": "gin"}, **settings)
    figure = gnncap.plot_comparison(table)
    floor = 1 / 6 if readout == "node" else table.constant_guess[0]
    assert figure.axes[0].lines[-1].get_ydata() == pytest.approx([floor, floor])
    assert figure.legends[0].texts[-1].get_text() == name


def test_out_keeps_every_run_and_trains_only_what_is_new(tmp_path):
    def factory(flaw):
        return lambda **sizes: Small(**sizes, flaw=flaw)

    def compare(flaw, seeds):
        models = {"a": factory(None), "b": factory(flaw)}
        return gnncap.compare(
            "graph6", models, seeds=seeds, learning_rate=0.01, out=tmp_path, cores=1, **QUICK
        )

    first, before = compare("graph_norm", [0]), records(tmp_path)
    assert len(before) == 2
    pd.testing.assert_frame_equal(compare("graph_norm", [0]), first)
    assert records(tmp_path) == before
    assert compare("zero_head", [0, 1]).leak_source.isna().all()
    assert len(records(tmp_path)) == 5 and before.items() < records(tmp_path).items()


def test_a_list_valued_setting_takes_a_list_of_lists():
    settings = QUICK | {"seeds": [0], "learning_rate": 0.01, "cores": 1}
    one = gnncap.compare("graph8", {"ours": "gin"}, global_bits=[0, 1], **settings)
    two = gnncap.compare("graph8", {"ours": "gin"}, global_bits=[[0, 1], [0, 2]], **settings)
    assert (one.ceiling.tolist(), two.ceiling.tolist()) == ([2 / 6], [2 / 6, 4 / 6])
    assert two.global_bits.tolist() == [(0, 1), (0, 2)]


ONE = QUICK | {"seeds": [0], "learning_rate": 0.01}


def scores(table):
    return table[["test_accuracy", "validation_accuracy"]].values.tolist()


def acting(act):
    def build(**sizes):
        module = Small(**sizes)
        module.convs[0].register_forward_hook(lambda layer, inputs, output: act(output))
        return module

    return build


def test_two_objects_never_share_a_run_and_a_renamed_label_keeps_its_own(tmp_path):
    models = {"a": acting(torch.tanh), "b": acting(torch.sigmoid), "c": acting(torch.tanh)}
    models["d"] = models["a"]
    table, before = (
        gnncap.compare("graph8", models, out=tmp_path, cores=1, **ONE),
        records(tmp_path),
    )
    assert len(before) == 3
    assert scores(table) == scores(gnncap.compare("graph8", models, cores=1, **ONE))
    assert scores(table)[0] != scores(table)[1]
    renamed = gnncap.compare("graph8", {"z": models["b"]}, out=tmp_path, cores=1, **ONE)
    assert scores(renamed) == scores(table)[1:2] and records(tmp_path) == before


SCRIPT = """
import threading, gnncap, torch
from torch_geometric.nn import MessagePassing, global_add_pool

torch.ones(1, requires_grad=True).sum().backward()
torch.manual_seed(0)
ENCODER, LOCK = torch.nn.Linear(8, 4), threading.Lock()

class Conv(MessagePassing):
    def forward(self, x, edge_index):
        return self.propagate(edge_index, x=x)
    def message(self, x_j):
        return torch.erf(x_j)

class Net(torch.nn.Module):
    def __init__(self, in_channels, out_channels, depth, width):
        super().__init__()
        self.encoder, self.conv, self.head = ENCODER, Conv(), torch.nn.Linear(4, out_channels)
    def forward(self, batch):
        states = self.conv(self.encoder(batch.x), batch.edge_index)
        return self.head(global_add_pool(states, batch.batch))

def locking(**sizes):
    with LOCK:
        return Net(**sizes)

def patched(**sizes):
    net = Net(**sizes)
    net.head.bias.data += getattr(torch, "patch", 0) * torch.arange(len(net.head.bias))
    return net

torch.patch = 0.1
models = {"shared": Net, "locking": locking, "patched": patched}
for cores, seeds in [(1, [0, 1]), (2, [1, 0])]:
    table = gnncap.compare(
        "graph8", models, seeds=seeds, cores=cores, learning_rate=0.03, steps=10, depth=1, width=4,
        min_graphs=400, graphs_per_class=0, batch_size=16, progress=False,
    )
    print(table.test_accuracy.round(9).tolist(), table.validation_accuracy.round(9).tolist())
"""


def test_no_result_depends_on_the_cores_or_the_order_in_a_script_with_no_guard(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    one, two = printed.splitlines()
    assert one == two


@pytest.mark.parametrize(("cores", "daemon"), [(1, False), (2, True)])
def test_one_core_or_a_pools_worker_needs_no_child(cores, daemon, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", daemon)
    monkeypatch.setattr("gnncap.api.trials.in_processes", None)
    assert len(gnncap.compare("graph6", {"own": Small}, cores=cores, **ONE)) == 1


def failing(failure, parent):
    """It fails late in training, and only with the seed 4. With others it never ends."""

    def build(**sizes):
        module, seed, calls = Small(**sizes), torch.initial_seed(), count()

        def hook(*_):
            if module.training and next(calls) > 5:
                time.sleep(600 * (seed != 4 and os.getpid() != parent))
                failure()

        module.register_forward_hook(hook)
        return module

    return build


@pytest.mark.parametrize(
    ("failure", "cores", "seeds", "cause"),
    [
        (lambda: os.kill(os.getpid(), 9), 2, [4, 5], r"its process died with SIGKILL"),
        (lambda: sys.exit(0), 2, [4], r"sys\.exit\(0\)"),
        (
            lambda: 1 / 0,
            1,
            [4, 5],
            r"ZeroDivisionError: division by zero \(test_compare\.py, line \d+\)",
        ),
    ],
)
def test_a_failure_names_the_model_the_seed_and_the_cause(failure, cores, seeds, cause):
    models, settings = {"late": failing(failure, os.getpid())}, ONE | {"seeds": seeds}
    with pytest.raises(gnncap.InputError, match=f"^model late on graph6, .*seed 4, .*: {cause}"):
        gnncap.compare("graph6", models, cores=cores, **settings)
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    ("models", "settings", "cause"),
    [
        (["gin"], {}, "models must be as in"),
        ({"a": "gin"}, {"seed": 1}, "takes seeds"),
        ({"a": "gin"}, {"seeds": 3}, r"seeds must be a list, such as range\(3\)"),
        ({"a": "gin"}, {"seeds": []}, "seeds is empty"),
        ({"a": "gin"}, {"width": [2, 0]}, "model a: width must be"),
        ({"a": "gin"}, {"transform": [None]}, "give each its own label"),
        ({"a": "gin", "b": {"dept": 2}}, {}, "model b: unknown setting: dept"),
        ({"a": "gin", "b": lambda **_: 3}, {}, "model b: .* must return a torch"),
        ({"a": Small(6, 3, 2, 4)}, {}, "give its factory"),
    ],
)
def test_mistakes_show_before_any_training(models, settings, cause, tmp_path):
    with pytest.raises(gnncap.InputError, match=cause):
        gnncap.compare("graph6", models, out=tmp_path, **QUICK | settings)
    assert not list(tmp_path.iterdir())


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    labels = ["=1+1", "+ hub", "'=", "a-b", "007", "NA"]
    write_table(tmp_path / "it.csv", pd.DataFrame({"model": labels, "change": -1}))
    assert (tmp_path / "it.csv").read_text().splitlines()[1:3] == ["'=1+1,-1", "'+ hub,-1"]
    assert read_table(tmp_path / "it.csv").model.tolist() == labels
