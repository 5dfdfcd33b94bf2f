"""What a paper needs of `compare`: bits, equal budgets, and the right floor."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gnncap
from gnncap.report.comparison.table import comparison_table
from gnncap.report.tables import read_table, write_table
from gnncap.training.record import COLUMNS

QUICK = {"depth": 2, "steps": 20, "min_graphs": 400, "learning_rate": 0.02}
ONE = QUICK | {"seeds": [0], "cores": 1, "progress": False}
OURS = {"ours": "gin"}


def drawn(axes):
    return np.hstack([bars[0].get_ydata() for bars in axes.containers]).tolist()


def test_relays_of_two_payloads_beside_a_glued_task(tmp_path):
    relays = [gnncap.Relay(nx.path_graph(3), [0], [2], payload) for payload in (2, 4)]
    table = gnncap.compare([*relays, "graph6"], OURS, width=4, **ONE)
    assert table.payload.tolist() == [2, 4, pd.NA]
    run = gnncap.train(relays[1], width=4, **QUICK)
    for column in ("certified_bits", "unrolled_capacity", "routes", "still_improving"):
        assert table[column][1] == getattr(run, column)
    assert run.certified_bits > 0

    write_table(tmp_path / "it.csv", table)
    for each in (table, read_table(tmp_path / "it.csv")):
        bits, accuracy = gnncap.plot_comparison(each).axes
        assert drawn(bits) == pytest.approx(table.certified_bits[:2].tolist())
        assert drawn(accuracy) == pytest.approx([table.test_accuracy[2]])
        assert (bits.get_xlabel(), accuracy.get_xlabel()) == ("Payload", "")
        assert "no communication" in accuracy.get_title()
        assert "no communication" not in bits.get_title()


def test_the_payload_is_an_axis_of_the_relay_tasks_alone():
    table = gnncap.compare(["graph6", "relay2"], OURS, width=2, payload=[8, 16], **ONE)
    assert table.payload.tolist() == [pd.NA, 8, 16]
    with pytest.raises(gnncap.InputError, match="payload does not apply"):
        gnncap.compare("graph6", OURS, payload=[8, 16], **ONE)


@pytest.mark.parametrize(("payload", "accuracy"), [(32, 0.7), (None, 0.9)])
def test_a_diverged_run_counts_as_no_bits(payload, accuracy):
    runs = pd.DataFrame(
        {
            "status": ["completed", "diverged"],
            "certified_bits": [6, None],
            "test_accuracy": [0.9, None],
            "still_improving": [True, None],
            "payload": payload,
        }
    )
    same = [*COLUMNS, "label", "learning_rate"]
    runs = runs.assign(**{key: 1 for key in same if key not in runs})
    (row,) = comparison_table(runs).itertuples()
    assert (row.certified_bits, row.seeds, row.diverged, row.still_improving) == (3, 1, 1, True)
    assert (row.certified_bits_sd, row.test_accuracy) == pytest.approx((18**0.5, accuracy))


def test_budgets_are_an_axis_beside_the_sizes_that_they_buy():
    models = OURS | {"fixed": {"width": 3}}
    table = gnncap.compare("graph8", models, parameters=[300, 301, 900], **ONE)
    assert table.parameter_budget.tolist() == [300, 301, 900, pd.NA]
    runs = [gnncap.train("graph8", parameters=it, **QUICK) for it in (300, 301, 900)]
    assert table.width.tolist() == [run.width for run in runs] + [3]
    assert table.parameters[:3].tolist() == [run.parameters for run in runs]
    axes = gnncap.plot_comparison(table[:3]).axes[0]
    assert [it.get_text() for it in axes.get_xticklabels()] == ["300", "301", "900"]
    assert gnncap.plot_comparison(table).axes[0].get_xlabel() == "Parameters"


def test_only_a_sum_readout_says_that_it_needs_no_communication(tmp_path):
    table = gnncap.compare("graph8", OURS, width=2, readout=["sum", "node"], **ONE)
    write_table(tmp_path / "it.csv", table)
    for text in (str(table), (tmp_path / "it.csv").read_text()):
        assert ["no communication" in line for line in text.splitlines()[1:3]] == [True, False]
    assert table.floor.tolist() == pytest.approx([np.nan, 1 / 6], nan_ok=True)
    assert table.certified_bits.isna().tolist() == [True, False]


def test_a_floor_that_depends_on_a_setting_is_drawn_only_at_that_setting():
    table = gnncap.compare("graph8", OURS, width=2, readout="node", gluing=["fixed", "any"], **ONE)
    lines = gnncap.plot_comparison(table).axes[0].collections[-1].get_segments()
    middles = np.mean(lines, axis=1)
    assert middles == pytest.approx(np.array([[0, 1 / 6], [1, 1 / 11]]))
