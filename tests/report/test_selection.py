"""What is chosen by validation accuracy, and where the thresholds lie."""

import pandas as pd
import pytest
from report.made_up import runs
from scipy.stats import binomtest

from gnncap.report.paper.thresholds import threshold_table
from gnncap.report.tables import at_best_rate, best_by_validation, cells

TASKS = pd.DataFrame({"task": ["graph8"], "constant_guess_accuracy": [0.05]})


def grid(scores, **columns):
    """From each width's test accuracy."""
    return runs([("graph8", 2, *each) for each in scores]).assign(**columns)


def test_the_best_network_is_the_best_by_validation():
    table = grid([(1, 0.9), (2, 0.6), (4, 0.7)], validation_accuracy=[0.6, 0.8, 0.7])
    assert best_by_validation(cells(table), ["task"]).width.tolist() == [2]
    (row,) = threshold_table(table, TASKS).itertuples()
    assert (row.width_best, row.accuracy_best) == (2, 0.6)


def test_test_accuracy_breaks_no_tie_between_networks_or_rates():
    for scores in ([0.6, 0.9], [0.9, 0.6]):
        table = grid(zip([1, 2], scores, strict=True), validation_accuracy=0.8)
        assert best_by_validation(cells(table), ["task"]).width.tolist() == [1]
        assert threshold_table(table, TASKS).width_best.tolist() == [1]
        rates = table.assign(learning_rate=[0.1, 0.2], graphs_seen=[900, 100])
        assert at_best_rate(rates, ["task"]).learning_rate.tolist() == [0.2]


def test_bits_choose_the_rate_where_runs_have_them_and_diverging_scores_none():
    rows = [
        ("relay3", 0.1, 0.70, 4.0),
        ("relay3", 0.2, 0.65, 6.0),
        ("relay3", 0.3, 0.80, 9.0),
        ("relay3", 0.3, None, None),
        ("graph8", 0.1, 0.5, None),
        ("graph8", 0.3, 0.9, None),
    ]
    columns = ["task", "learning_rate", "validation_accuracy", "validation_bits"]
    table = pd.DataFrame(rows, columns=columns).assign(graphs_seen=1)
    assert at_best_rate(table, ["task"]).learning_rate.tolist() == [0.2, 0.3]


def test_thresholds_lie_at_50_and_99_percent_of_the_test_graphs():
    scores = [(1, 0.498), (2, 0.5), (4, 0.988), (8, 0.99), (16, 1.0)]
    table = grid(scores, validation_accuracy=1.0, train_accuracy=1.0)
    (row,) = threshold_table(table, TASKS).itertuples()
    assert (row.width_50, row.width_99) == (2, 8)
    assert row.capacity_99_min == row.capacity_99 == row.capacity_99_max == 32
    expected = binomtest(495, 500).proportion_ci(0.95, "wilson")
    assert (row.accuracy_low_99, row.accuracy_high_99) == pytest.approx(tuple(expected))


def test_of_equal_capacities_validation_chooses():
    table = runs([("graph8", 2, 4, 1.0), ("graph8", 4, 2, 0.99)])
    (row,) = threshold_table(table.assign(validation_accuracy=[0.99, 1]), TASKS).itertuples()
    assert (row.depth_99, row.accuracy_99) == (4, 0.99)


def test_a_cell_is_the_median_and_the_range_of_the_seeds_that_did_not_diverge():
    table = grid([(4, 0.2), (4, 0.9), (4, None), (4, 0.3)], seed=range(4), validation_accuracy=0.5)
    (cell,) = cells(table).itertuples()
    assert (cell.test_min, cell.test_accuracy, cell.test_max, cell.seeds) == (0.2, 0.3, 0.9, 3)
