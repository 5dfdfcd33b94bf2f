import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from report.made_up import TABLES, joined, runs, scored

from gnncap.report.claims import claim_table
from gnncap.report.comparison.table import comparison_table
from gnncap.report.findings import findings_text
from gnncap.report.maps import depth_width
from gnncap.report.paper.figures import figure3
from gnncap.report.paper.ids import id_table
from gnncap.report.paper.tasks import task_table
from gnncap.report.paper.thresholds import threshold_table
from gnncap.report.style import SEED_RANGE
from gnncap.report.summary import as_text, findings_html, summary_text
from gnncap.report.tables import read_table, run_table, write_table
from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.training.record import COLUMNS
from gnncap.workflow.stages import from_report
from gnncap.workflow.studies import STUDIES
from gnncap.workflow.studies.study import DATA_SETS

DATA = [Dataset.draw(Universe.of(Task(name)), Sampling()) for name in ("graph6", "tree16")]
TASKS = task_table(DATA)


def test_the_task_table():
    small, large = TASKS.itertuples()
    assert (small.classes, small.graphs, small.test_share_in_training) == (3, 10_000, 1)
    assert small.constant_guess_accuracy == pytest.approx(0.5, abs=0.07)
    assert small.mean_diameter == 3
    assert large.mean_degree == 2 * 15 / 16
    assert large.test_share_in_training == 0
    assert large.consensus_bound < large.expected_both < large.consensus_bound_printed


def test_thresholds_take_the_median_and_skip_diverged_runs():
    scores = {1: [1.0, 0.2, 0.3], 2: [None, None, None], 4: [None, 0.99, 1.0], 8: [1.0, 1.0, 1.0]}
    grid = runs([("tree16", 2, width, score) for width in scores for score in scores[width]])
    grid["seed"] = grid.index % 3
    grid.loc[grid.width == 8, "validation_accuracy"] = 0.9
    (row,) = threshold_table(grid, TASKS).itertuples()
    assert (row.capacity_50, row.capacity_99, row.diverged, row.width_best) == (16, 16, 4, 4)
    assert row.accuracy_low_99 < row.accuracy_99 == 0.995 < row.accuracy_high_99
    exact = grid.assign(test_low=grid.test_accuracy, test_high=grid.test_accuracy)
    assert threshold_table(exact, TASKS).accuracy_low_99.item() == 0.995
    assert (row.seeds, row.capacity_99_min, row.capacity_99_max) == (3, 4, 16)


def test_the_id_table_takes_the_best_width_by_validation():
    grid = runs([("tree16", d, w, w / 4) for d in (1, 8) for w in (1, 2)])
    table = id_table(DATA, grid.assign(validation_accuracy=1 / grid.width))
    assert table.width.tolist() == [1, 1]
    assert table.anonymous_ceiling.iloc[0] < table.anonymous_ceiling.iloc[1] == pytest.approx(1)


def test_figure3_shades_what_no_protocol_can_do_with():
    figure = figure3(runs([(task, 2, 2, 0.5) for task in TASKS.task]), TASKS)
    shaded = [axes.patches[0].get_data().values.item() for axes in figure.axes[:2]]
    assert shaded == TASKS.expected_both.tolist()
    assert len(figure.legends[0].texts) == 3


@pytest.mark.parametrize("draw", [depth_width, lambda grid: figure3(grid, TASKS)])
def test_long_titles_stay_inside_the_figure_and_apart(draw):
    variant = " ".join(f"some_long_option_{index}=0.12345" for index in range(12))
    rows = [(task, 2, 2, 0.5) for task in TASKS.task]
    figure = draw(runs(rows, model="mine:Model", variant=variant))
    figure.draw_without_rendering()
    first, second = (axes.title.get_window_extent() for axes in figure.axes[:2])
    assert 0 <= first.x0 < first.x1 < second.x0 < second.x1 <= figure.bbox.x1


def all_claims(tables):
    return claim_table((from_report(it.claims) for it in STUDIES.values() if it.claims), tables)


@pytest.fixture(scope="module")
def claims():
    return all_claims(TABLES)


def test_users_text_stays_text_in_the_summary(claims):
    assert as_text("<b>|[x](y)\n") == r"\<b\>\|\[x\](y)"
    marked, tables = claims.assign(measured="<i>"), {"runs": TABLES["runs"].assign(gluing="any")}
    assert "<i>" not in findings_html(marked) + summary_text(marked, TABLES | tables)


def test_the_summary_opens_with_five_findings_that_follow_their_verdicts(claims):
    text = summary_text(claims, TABLES | {"runs": TABLES["runs"].assign(gluing="fixed")})
    opening = text.split("# All claims")[0]
    drawn = {file for it in STUDIES.values() for product in it.products for file in product.files}
    assert len(shown := re.findall(r"\]\((.+)\)", opening)) == 5 and set(shown) <= drawn
    assert "## 2. That experiment does not test" in opening and "|" not in opening
    assert "## 3. Not supported: “In that experiment, width decides" in opening
    assert "3. Not supported: “In that" in findings_text(claims)


def tiny(table):
    return table[(table.task == "graph8") & table.depth.isin([2, 6, 8]) & (table.width > 8)]


def own_halves(tables):
    bounds = TABLES["tasks"].columns[TABLES["tasks"].columns.str.contains("bound")]
    tasks = tables["tasks"].assign(family="own", exact=False, **dict.fromkeys(bounds, np.nan))
    return {"tasks": tasks, "ceiling": tables["ceiling"].assign(family="own")}


def with_seeds(table):
    return joined(*(scored(table, table.test_accuracy / it).assign(seed=it) for it in (1, 2, 3)))


OF_RUNS = ["runs", "controls", "readout", "ceiling"]
ODD_RUNS = {
    "tiny": lambda tables: {},
    "empty parts": lambda tables: {"readout": run_table([]), "ceiling": run_table([])},
    "all diverged": lambda tables: {it: scored(tables[it], np.nan) for it in OF_RUNS},
    "own halves": own_halves,
    "several models": lambda it: {"runs": joined(it["runs"], it["runs"].assign(model="a:B"))},
    "several seeds": lambda tables: {it: with_seeds(tables[it]) for it in OF_RUNS},
}


@pytest.mark.parametrize("case", ODD_RUNS)
def test_every_product_survives(case, tmp_path):
    def stored(name, table):
        write_table(tmp_path / name, table)
        return read_table(tmp_path / name)

    tables = {name: tiny(TABLES[name]).assign(gluing="fixed") for name in OF_RUNS}
    tables["readout"] = TABLES["readout"].query(
        "task == 'tree18' and capacity in [0, 4] and depth == 2"
    )
    tables["tasks"] = TABLES["tasks"].query("task == 'graph8'")
    tables = {name: stored(name, it) for name, it in (tables | ODD_RUNS[case](tables)).items()}
    tables["ids"] = stored("ids", id_table(DATA, tables["runs"]))
    labelled = tables["runs"].assign(label=tables["runs"].model, learning_rate=0.01, parameters=9)
    tables["compare_runs"] = stored(
        "compare_runs", labelled.reindex(columns=[*COLUMNS, "label", "learning_rate"])
    )
    tables["compare"] = stored("compare", comparison_table(tables["compare_runs"]))
    for product in (it for name in STUDIES.keys() - {"bench"} for it in STUDIES[name].products):
        if DATA_SETS not in product.inputs:
            made = from_report(product.maker)(*(tables[name] for name in product.inputs))
            if isinstance(made, Figure) and case != "several seeds":
                assert not any(
                    SEED_RANGE in str(it.get_legend_handles_labels()[1]) for it in made.axes
                )
            if isinstance(made, Figure) and case in ("all diverged", "several seeds"):
                made.draw_without_rendering()
    claims = all_claims(tables)
    assert set(claims.verdict[claims.source == "paper"]) == {"not judged"}
    assert " nan" not in summary_text(claims, tables) + findings_html(claims)
