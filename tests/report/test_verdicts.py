"""Each rule on tables that pass it, that fail it, and that cannot decide it; and on its control."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from report.made_up import NEEDED, TABLES, joined, scored

from gnncap.report.claims import MEASUREMENT, claim_table
from gnncap.report.controls import split_controls
from gnncap.report.tables import read_table
from gnncap.workflow.stages import from_report
from gnncap.workflow.studies import STUDIES

ALL = {it.table: from_report(it.claims) for it in STUDIES.values() if it.claims}


def only(table, words):
    claims = ALL[table]
    (claim,) = (it for it in claims.claims if words in f"{it.text} {it.scope}")
    return replace(claims, claims=[claim])


def judged(table, words, change=lambda runs: runs, **tables):
    claims = only(table, words)
    (claim,), evidence = claims.claims, claims.evidence(change(TABLES[table]), TABLES | tables)
    return claim, evidence, claim.judge(evidence)


def finding(table, words, change=lambda runs: runs, **tables):
    claim, evidence, found = judged(table, words, change, **tables)
    verdict, reason = claim.verdict(found, evidence)
    return SimpleNamespace(measured=found.measured, verdict=verdict, reason=reason)


@pytest.mark.parametrize("words", ["is tight", "knows time", "for consensus", "how near"])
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
    ("ceiling", "knows time", by("ceiling * 0.97", "timing == 'new timetable'"), ONE_TASK),
    ("ceiling", "always need", by("ceiling", "condition == 'no spreading loss'"), ONE_TASK),
    ("ceiling", "both helps", by("ceiling", "kind == 'condition' and halves == 8"), ONE_TASK),
    ("ceiling", "fewest bits", setting("cut_bits == 3", 0.94), keeping("cut_bits < 3")),
    ("ceiling", "Trained for consensus", setting("readout == 'consensus'", 0.3), ONE_TASK),
    (
        "ceiling",
        "With a global state",
        lambda runs: runs.assign(consensus_accuracy=0.98),
        keeping("kind != 'global state'"),
    ),
    ("runs", "width decides", by("depth / 9"), SMALL_GRID),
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

# The other claims hold in the made-up tables as they are.
PASSING = {"width decides": by("width / 17")}
PASSING |= {f"mostly cannot {it}": needing(lambda bound: 25) for it in (LAST, EVERY)}


def test_every_rule_has_a_case():
    rules = [it for claims in ALL.values() for it in claims.claims if it.source != MEASUREMENT]
    assert {only(table, words).claims[0] for table, words, *_ in CASES} == set(rules)


@pytest.mark.parametrize(
    ("table", "words", "failing", "undecided"), CASES, ids=[it[1] for it in CASES]
)
def test_a_rule(table, words, failing, undecided):
    passing = PASSING.get(words, lambda runs: runs)
    assert finding(table, words, passing).verdict == "supported"
    claim, evidence, _ = judged(table, words, passing)
    controls = [claim.judge(case) for case in claim.control.cases(evidence)]
    assert all(it.measured for it in controls) and np.mean([it.holds for it in controls]) <= 0.05
    assert finding(table, words, failing).verdict == "not supported"
    assert finding(table, words, undecided).verdict == "not judged"


def test_the_right_ratio_with_the_wrong_growth_is_no_match():
    found = finding("runs", "consensus bound", needing(lambda bound: bound**2 / 16))
    assert found.verdict == "not supported"
    assert "1.8× the exact complexity, with slope 2.0" in found.measured


def test_a_match_that_the_node_count_gives_too_is_inconclusive():
    tasks = TABLES["tasks"].assign(nodes=TABLES["tasks"].expected_both)
    found = finding("runs", "consensus bound", tasks=tasks)
    assert found.verdict == "inconclusive" and "the node count in place" in found.reason


def test_regions_say_nothing_if_the_same_widths_fail_outside_them():
    tasks = TABLES["tasks"].assign(expected_both=9)
    narrow = setting("width <= 2 and not (task == 'graph8' and depth == 8)", 0.5)
    found = finding("runs", "inside the bounds", narrow, tasks=tasks)
    assert found.verdict == "inconclusive" and "same task and width outside" in found.reason


def test_the_published_runs_earn_neither_of_those_verdicts():
    folder = Path(__file__).parents[2] / "results/reference/tables"
    tables = {it: read_table(folder / f"{it}.csv") for it in ("runs", "tasks")}
    for words in ("consensus bound", "inside the bounds"):
        assert finding("runs", words, lambda _: tables["runs"], **tables).verdict != "supported"


def test_one_run_above_the_ceiling_refutes_it():
    lucky = by("ceiling * 1.01", "task == 'graph8' and split == '2 in layer 3'")
    found = finding("ceiling", "knows time", lucky)
    assert found.verdict == "not supported" and "passed by 1 network" in found.measured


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
        ([1.0, 1.0, 1.0], "supported", ""),
        ([1.0, 0.5, 1.0], "supported", "1 of 3 single seeds give the opposite"),
        ([1.0, 0.985, 1.0, 0.985], "inconclusive", ""),
    ],
)
def test_what_seeds_do_to_a_verdict(accuracies, verdict, note):
    each = (setting("not bridge", it)(TABLES["controls"]) for it in accuracies)
    runs = joined(*(own.assign(seed=seed) for seed, own in enumerate(each)))
    (row,) = claim_table([only("controls", "escapes")], {"controls": runs}).itertuples()
    assert (row.verdict, row.seeds) == (verdict, note)


def test_thresholds_come_with_their_range_over_seeds():
    def seeds(runs):
        worse = setting("task == 'graph8' and capacity < 12 or task == 'graph12'", 0.5)(runs)
        return joined(runs, runs.assign(seed=1), worse.assign(seed=2))

    measured = finding("runs", "Capacities 4, 8", seeds).measured
    assert "need the capacities 4, 8, 16 and 32; the paper's need 4, 8, 24 and 112" in measured
    assert measured.endswith("Single seeds need 8 to 12 on graph8 and 32 or more on graph12")


def test_ids_count_only_where_they_pass_the_ceiling():
    assert "in 1 of 2 cases" in finding("runs", "use them").measured
