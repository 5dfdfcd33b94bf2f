import multiprocessing
import time

import numpy as np
import pandas as pd
import pytest
import torch_geometric.transforms as T
from user_models import Small

import gnncap
from gnncap.report.comparison.table import comparison_table
from gnncap.report.tables import read_table, write_table
from gnncap.training.record import COLUMNS

QUICK = {"depth": 2, "width": 4, "steps": 10, "min_graphs": 400, "progress": False}


def records(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("record.json")}


def test_rows_are_those_of_single_runs(tmp_path):
    models = {"ours": "gin", "+ hub": {"model": Small, "transform": T.VirtualNode()}}
    settings = QUICK | {"width": [2, 4], "bridges": [1, 2], "learning_rate": [1e-5, 0.02]}
    table = gnncap.compare(["graph8"], models, seeds=[3, 4], **settings)
    assert table[["model", "width", "bridges", "seeds"]].values.tolist() == [
        [label, width, bridges, 2] for label in models for width in (2, 4) for bridges in (1, 2)
    ]
    row = table.iloc[-1]
    alike = QUICK | {"bridges": 2, "learning_rate": row.learning_rate} | models["+ hub"]
    runs = [gnncap.train("graph8", seed=seed, **alike) for seed in (3, 4)]
    accuracies = [run.test_accuracy for run in runs]
    assert row.test_accuracy == pytest.approx(np.mean(accuracies))
    assert row.test_accuracy_sd == pytest.approx(np.std(accuracies, ddof=1))
    assert (row.parameters, row.capacity) == (runs[0].parameters, runs[0].capacity)

    for part in (table, table.query("bridges == 1"), table.query("bridges == 1 and width == 2")):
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
            "graph6", models, seeds=seeds, learning_rate=0.01, out=tmp_path, **QUICK
        )

    first, before = compare("graph_norm", [0]), records(tmp_path)
    assert len(before) == 2
    pd.testing.assert_frame_equal(compare("graph_norm", [0]), first)
    assert records(tmp_path) == before
    assert compare("zero_head", [0, 1]).leak_source.isna().all()
    assert len(records(tmp_path)) == 5 and before.items() < records(tmp_path).items()


def test_a_list_valued_setting_takes_a_list_of_lists():
    settings = QUICK | {"seeds": [0], "learning_rate": 0.01}
    one = gnncap.compare("graph8", {"ours": "gin"}, message_bits=[0, 1], **settings)
    two = gnncap.compare("graph8", {"ours": "gin"}, message_bits=[[0, 1], [1, 1]], **settings)
    assert (one.ceiling.tolist(), two.ceiling.tolist()) == ([2 / 6], [2 / 6, 4 / 6])
    assert two.message_bits.tolist() == [(0, 1), (1, 1)]


def test_an_error_in_one_run_ends_all_workers():
    def late(width, **sizes):
        if multiprocessing.parent_process():
            time.sleep(600 * (width == 2))
            raise ZeroDivisionError("of the model's own")
        return Small(width=width, **sizes)

    settings = QUICK | {"width": [2, 3], "seeds": [0], "learning_rate": 0.01, "cores": 2}
    with pytest.raises(ZeroDivisionError, match="of the model's own"):
        gnncap.compare("graph6", {"late": late}, **settings)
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
