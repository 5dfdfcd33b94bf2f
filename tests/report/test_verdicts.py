"""Each rule on tables that pass it, that fail it, and that cannot decide it."""

from dataclasses import replace

import numpy as np
import pytest
from report.made_up import NEEDED, TABLES, joined, scored

from gnncap.report.claims import MEASUREMENT, claim_table
from gnncap.report.controls import split_controls
from gnncap.workflow.stages import from_report
from gnncap.workflow.studies import STUDIES

ALL = {it.table: from_report(it.claims) for it in STUDIES.values() if it.claims}


def only(table, words):
    claims = ALL[table]
    (claim,) = (it for it in claims.claims if words in f"{it.text} {it.scope}")
    return replace(claims, claims=[claim])


def finding(table, words, change=lambda runs: runs, **tables):
    claims = only(table, words)
    return claims.claims[0].judge(claims.evidence(change(TABLES[table]), TABLES | tables))


@pytest.mark.parametrize("words", ["is tight", "too early", "for consensus", "how near"])
def test_beside_a_ceiling_a_sample_is_called_one(words):
    def measured(tested_on, luck):
        def change(runs):
            return scored(runs, luck * runs.test_accuracy).assign(tested_on=tested_on)

        return finding("ceiling", words, change).measured

    assert "sample" not in measured("population", 1)
    assert "is a sample's" in measured("sample", 1.05) and "105" not in measured("sample", 1.05)


def setting(where, accuracy):
    return lambda runs: scored(runs, runs.test_accuracy.mask(runs.eval(where), accuracy))


def keeping(where):
    return lambda runs: runs.query(where)


def by(formula, where="depth > 0"):
    return lambda runs: setting(where, runs.eval(formula).astype(float).clip(upper=1))(runs)


def needing(capacity):
    return lambda runs: scored(runs, runs.capacity >= capacity(runs.task.map(NEEDED)))


SMALL_GRID, ONE_TASK = keeping("depth in [2, 4]"), keeping("task == 'graph8'")
MAIN, LAST, EVERY = "the main grid", "last layer", "all layers,"
# The table, the claim, a change that fails it, and one that leaves it undecided.
CASES = [
    ("runs", "Large enough", setting("task in ['tree20', 'tree22']", 0.9), ONE_TASK),
    ("runs", "correlates strongly", by("depth / 9"), SMALL_GRID),
    (
        "runs",
        "More nodes",
        setting("task == 'tree22'", 1),
        keeping("task != 'graph6' and task != 'graph8'"),
    ),
    (
        "runs",
        "Capacities 4, 8",
        setting("task == 'graph8' and capacity <= 8", 0.9),
        keeping("task != 'graph12'"),
    ),
    ("runs", "inside the bounds", setting("task == 'tree22' and capacity == 4", 0.9), ONE_TASK),
    ("runs", "consensus bound", needing(lambda bound: 3 * bound), ONE_TASK),
    ("runs", "generalisation", lambda runs: runs.assign(train_accuracy=1), ONE_TASK),
    ("controls", "escapes", setting("not bridge", 0.9), setting("depth == 8", 0.9)),
    ("controls", "Our recipe", setting("learning_rate == 0.001", 1), ONE_TASK),
    ("readout", "measures size", by("depth * width / 200", "not bridge"), SMALL_GRID),
    ("ceiling", "is tight", setting("split == '1+1'", 0.1), keeping("kind == 'one exchange'")),
    ("ceiling", "too early", setting("timing == 'too late'", 0.5), keeping("timing != 'too late'")),
    ("ceiling", "no more bits", setting("cut_bits == 3", 0.98), keeping("cut_bits < 3")),
    ("ceiling", "Trained for consensus", setting("readout == 'consensus'", 0.3), ONE_TASK),
    *(
        (table, f"{words} {scope}", by(formula, where), SMALL_GRID)
        for words, formula in [
            ("explain accuracy", "width / 4"),
            ("mostly cannot", "depth / 4"),
            ("makes a difference", "width / 4"),
        ]
        for table, scope, where in [
            ("runs", MAIN, "depth > 0"),
            ("readout", LAST, "grid == 'last layer'"),
            ("readout", EVERY, "grid == 'all layers'"),
        ]
    ),
]


def test_every_rule_has_a_case():
    rules = [it for claims in ALL.values() for it in claims.claims if it.source != MEASUREMENT]
    assert {only(table, words).claims[0] for table, words, *_ in CASES} == set(rules)


@pytest.mark.parametrize(
    ("table", "words", "failing", "undecided"), CASES, ids=[it[1] for it in CASES]
)
def test_a_rule(table, words, failing, undecided):
    assert finding(table, words).verdict == "supported"
    assert finding(table, words, failing).verdict == "not supported"
    assert finding(table, words, undecided).verdict == "not judged"


def test_the_right_ratio_with_the_wrong_growth_is_no_match():
    found = finding("runs", "consensus bound", needing(lambda bound: bound**2 / 16))
    assert found.verdict == "not supported"
    assert "exact complexity, 1." in found.measured


def test_a_wrong_printed_bound_is_shown_and_decides_nothing():
    tasks = TABLES["tasks"].assign(consensus_bound_printed=1000)
    found = finding("runs", "inside the bounds", tasks=tasks)
    assert found.verdict == "supported"
    assert "of 420 below the printed bound" in found.measured


def test_a_small_grid_cannot_refute_what_a_larger_network_might_do():
    for words in ("Large enough", "Capacities 4, 8"):
        assert finding("runs", words, keeping("capacity < 8")).verdict == "not judged"


def test_readouts_are_compared_on_the_cells_that_all_grids_have():
    lost = setting("task == 'tree18' and grid == 'all layers'", np.nan)
    assert "Of 15 pairs" in finding("readout", f"makes a difference {LAST}", lost).measured


def test_the_textbook_rate_is_chosen_by_validation_and_diverging_counts_against_it():
    runs = TABLES["controls"].copy()
    runs.loc[(runs.learning_rate == 0.001) & (runs.task == "graph6"), "validation_accuracy"] = 0.8
    lost = setting("learning_rate == 0.01 and task == 'graph8'", np.nan)(runs)
    lost = lost.assign(
        validation_accuracy=runs.validation_accuracy.where(lost.status != "diverged")
    )
    chosen = split_controls(joined(runs, lost.assign(seed=1), lost.assign(seed=2)))["textbook"]
    assert chosen.learning_rate.to_dict() == {"graph6": 0.001, "graph8": 0.001, "graph10": 0.01}


@pytest.mark.parametrize(
    ("accuracies", "verdict", "note"),
    [
        ([1.0], "supported", ""),
        ([0.992], "supported", "a seed could flip it"),
        ([0.985, 0.985], "not supported", "a seed could flip it"),
        ([0.5], "not supported", ""),
        ([1.0, 0.5, 1.0], "supported", "the same on 2 of 3 single seeds"),
    ],
)
def test_what_seeds_do_to_a_verdict(accuracies, verdict, note):
    each = (setting("not bridge", it)(TABLES["controls"]) for it in accuracies)
    runs = joined(*(own.assign(seed=seed) for seed, own in enumerate(each)))
    (row,) = claim_table([only("controls", "escapes")], {"controls": runs}).itertuples()
    assert (row.verdict, row.seeds) == (verdict, note)


def test_thresholds_come_with_their_range_over_seeds():
    def seeds(runs):
        worse = setting("task == 'graph8' and capacity < 12", 0.5)(runs)
        return joined(runs, runs.assign(seed=1), worse.assign(seed=2))

    assert finding("runs", "Capacities 4, 8", seeds).measured.startswith("4, 8 (8 to 12), 16, 32 ")


def test_ids_count_only_where_they_pass_the_ceiling():
    assert "in 1 of 2 cases" in finding("runs", "use them").measured
