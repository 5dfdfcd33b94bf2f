import json

import pandas as pd
import pytest
from torch_geometric.nn import GraphSAGE

import gnncap
from gnncap import InputError
from gnncap.cli import main
from gnncap.report.bench import tables
from gnncap.report.bench.published import FILE
from gnncap.report.tables import read_table
from gnncap.training import suite

TRIAL = {"cases": ["width8"], "seeds": [0], "steps": 20, "cores": 1, "progress": False}


class Mine(GraphSAGE):
    def __init__(self, in_channels, out_channels, depth, width):
        super().__init__(in_channels, width, depth, out_channels)

    def forward(self, batch):
        return super().forward(batch.x, batch.edge_index)


def test_a_trial_is_its_best_single_run_resumes_and_cannot_be_cited(tmp_path, monkeypatch):
    (row,) = gnncap.bench(Mine, out=tmp_path, **TRIAL).itertuples()
    sizes = {"depth": 3, "width": 8, "payload": 128, "steps": 20}
    runs = [gnncap.train("relay2", Mine, learning_rate=it, **sizes) for it in suite.RATES]
    best = max(runs, key=lambda run: run.validation_bits)
    assert (row.model, row.learning_rate) == ("Mine", best.recipe["learning_rate"])
    assert row.certified_bits == pytest.approx(best.certified_bits, abs=1e-3) and pd.isna(row.suite)
    monkeypatch.setattr("gnncap.api.trials.train", lambda trial: pytest.fail("it trained"))
    assert gnncap.bench(Mine, out=tmp_path, **TRIAL).certified_bits.item() == row.certified_bits


@pytest.mark.parametrize(
    ("models", "settings", "cause"),
    [
        ({"a": {"model": Mine, "width": 64}}, {}, "model a: the suite sets width"),
        (Mine, {"cases": ["near"]}, "has no case 'near'"),
        ([Mine], {}, "several models must be"),
        (Mine, {"plot": "bits.txt"}, r"bits\.txt"),
        ({"a": lambda **it: Mine(**it | {"out_channels": 3})}, {}, "one row a node"),
    ],
)
def test_mistakes_show_before_any_training(models, settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        gnncap.bench(models, out=tmp_path, **TRIAL | settings)
    assert not list(tmp_path.iterdir())


def test_a_score_is_the_mean_over_cases_at_the_rates_that_validation_chose():
    rows = [
        # case, rate, seed, validation, certified
        *[("a", 0.1, seed, 5.0, 1.0 + seed) for seed in (0, 1)],
        *[("a", 0.2, seed, 4.0, 9.0) for seed in (0, 1)],
        *[("b", 0.2, 0, 8.0, 8.0), ("b", 0.2, 1, None, None)],
    ]
    columns = ["case", "learning_rate", "seed", "validation_bits", "certified_bits"]
    runs = pd.DataFrame(rows, columns=columns).assign(label="m", routes="edges", graphs_seen=1)
    runs = runs.assign(**{key: 1 for key in tables.COLUMNS if key not in runs})
    (row,) = tables.ranking(tables.chosen_runs(runs)).itertuples()
    assert (row.a, row.b, row.score) == (1.5, 4, 2.75)
    assert row.score_sd == pytest.approx(pd.Series([4.5, 1]).std(), abs=1e-3)


def test_the_published_runs_are_the_whole_suite_and_each_case_separates_two():
    runs = read_table(FILE)
    usual = tables.standard(runs)
    assert set(runs.suite) == {suite.NUMBER} and set(runs.steps) == {suite.STEPS, 4 * suite.STEPS}
    assert set(usual.model) == set(suite.BASELINES)
    assert len(usual) == len(suite.BASELINES) * len(suite.CASES) * len(suite.SEEDS)
    # Even among the models that keep to the edges, the seeds of one are all above another's.
    plain = usual[usual.routes == "edges"].groupby(["case", "model"]).certified_bits
    assert (plain.min().groupby("case").max() > plain.max().groupby("case").min()).all()


def test_the_command_shows_the_published_baselines(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    main(["bench", "--json"])
    printed = json.loads(capfd.readouterr().out)
    assert (printed["suite"], printed["steps"]) == (suite.NUMBER, suite.STEPS)
    assert {row["model"] for row in printed["ranking"]} == set(suite.BASELINES)
    main(["bench", "--plot", "bits.png"])
    assert f"suite {suite.NUMBER}: {suite.STEPS} steps" in capfd.readouterr().out
    assert [path.name for path in tmp_path.iterdir()] == ["bits.png"]
