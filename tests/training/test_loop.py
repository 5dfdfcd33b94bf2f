import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gnncap
from gnncap.api import make_spec, prepare
from gnncap.graphs.gluing import pair_class
from gnncap.training import loop
from gnncap.training._candidates import choose_candidates
from gnncap.training.blocks import draw_block
from gnncap.training.evaluation import NO_ANSWER, decide, wilson_interval
from gnncap.training.experiment import make_engine, train_run
from gnncap.training.recipe import Recipe

SMALL = {
    "depth": 2,
    "width": 4,
    "steps": 40,
    "early_stop": False,
    "graphs_per_class": 0,
    "min_graphs": 600,
}


def same_weights(first, second):
    return all(np.array_equal(value, second.weights[name]) for name, value in first.weights.items())


def test_it_learns_and_stops_early():
    run = gnncap.train("graph10", depth=4, width=8)
    assert run.status == "stopped_early"
    assert run.validation_accuracy == 1
    assert run.test_low < run.test_accuracy
    assert run.test_accuracy > 0.98
    assert run.graphs_seen == 128 * run.curve[-1]["step"] < 128 * run.recipe["steps"]


def test_the_halves_head_learns_from_a_stream():
    run = gnncap.train(
        "tree16", depth=4, width=16, head="halves", steps=1500, graphs_per_class=10**5
    )
    assert run.test_graphs == 20_000
    assert run.test_accuracy > 0.9


@pytest.mark.parametrize("engine", ["native", "torch"])
def test_the_seed_decides_the_result(engine):
    first, again, other = (
        gnncap.train("graph8", engine=engine, seed=s, **SMALL) for s in (1, 1, 2)
    )
    assert same_weights(first, again)
    assert not same_weights(first, other)


@pytest.mark.parametrize("engine", ["native", "torch"])
def test_evaluation_does_not_depend_on_the_batch_size(engine):
    run = gnncap.train("graph10", engine=engine, **SMALL)
    _, data = prepare(run.spec)
    answers = []
    for size in (1, 7, 500):
        spec = replace(run.spec, training=replace(run.spec.training, batch_size=size))
        fresh = make_engine(Recipe(spec, *data.universe.halves.shape), data.universe.halves)
        fresh.load_weights(run.weights)
        answers.append(
            np.append(fresh.predict(data.train[:size]), fresh.predict(data.train[size:]))
        )
    assert len(set(answers[0])) > 1
    assert (answers[0] == answers[1:]).all()


@pytest.mark.parametrize("engine", ["native", "torch"])
@pytest.mark.parametrize("rate", [1e4, 1e30])
def test_a_diverged_run_is_marked_and_has_no_accuracy(tmp_path, engine, rate):
    gnncap.train("graph8", engine=engine, learning_rate=rate, out=tmp_path, **SMALL)
    run = gnncap.load_run(tmp_path)
    assert (run.status, run.test_accuracy) == ("diverged", None)


@pytest.mark.parametrize(
    ("task", "model", "settings"),
    [
        ("graph8", "gin", {"width": 3}),
        ("graph12", "gin", {}),
        ("graph12", "gin", {"engine": "torch"}),
        ("graph6", "gin", {"bridge_bits": 1}),
        ("graph8", "user_models:Small", {}),
    ],
)
@pytest.mark.parametrize("stop", [8, 30])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch, task, model, settings, stop):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "CALIBRATION_GRAPHS", 128)
    spec, _ = make_spec(task, model, SMALL | settings)
    _, data = prepare(spec)

    def interrupt(history):
        if history.steps > stop:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_run(spec, data, tmp_path, "code", report=interrupt)
    seen = []
    resumed = train_run(
        spec, data, tmp_path, "code", report=lambda history: seen.append(history.steps)
    )
    unbroken = train_run(spec, data)
    assert seen[0] == stop + 2
    assert same_weights(resumed, unbroken)
    assert resumed.curve == unbroken.curve
    assert sorted(path.name for path in tmp_path.iterdir()) == ["record.json", "weights.npz"]


def test_a_checkpoint_of_other_code_is_not_resumed(tmp_path):
    recipe, data = prepare(make_spec("graph8", "gin", dict(SMALL))[0])
    engine = make_engine(recipe, data.universe.halves)
    loop.Checkpoint(tmp_path / "checkpoint.npz", "old").save(engine, loop.History(steps=5))
    assert loop.Checkpoint(tmp_path / "checkpoint.npz", "old").resume(engine).steps == 5
    assert loop.Checkpoint(tmp_path / "checkpoint.npz", "new").resume(engine).steps == 0


def test_a_native_job_imports_no_heavy_library():
    code = (
        "import sys, gnncap.workflow.stages.train; gnncap.train('graph6', steps=5); "
        "print(*{'torch', 'pandas', 'pydantic', 'networkx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_the_kernels_restore_the_floating_point_mode():
    gnncap.train("graph6", **SMALL)
    assert np.float32(1e-38) / np.float32(100) > 0


def test_runs_are_stored_whole_and_never_overwritten(tmp_path):
    run = gnncap.train("graph8", out=tmp_path / "a", **SMALL)
    loaded = gnncap.load_run(tmp_path / "a")
    assert (loaded.as_dict(), loaded.spec, loaded.curve) == (run.as_dict(), run.spec, run.curve)
    assert same_weights(run, loaded)
    assert json.loads((tmp_path / "a/record.json").read_text())["format_version"] == 1
    with pytest.raises(gnncap.InputError, match="holds a run with other settings"):
        gnncap.train("graph8", out=tmp_path / "a", seed=1, **SMALL)
    gnncap.train("graph8", out=tmp_path / "b", seed=1, **SMALL)
    (tmp_path / "b/weights.npz").replace(tmp_path / "a/weights.npz")
    with pytest.raises(gnncap.InputError, match=r"weights\.npz: belongs to another run"):
        gnncap.load_run(tmp_path / "a")


@given(st.integers(0, 1000), st.integers(8, 30))
def test_candidates_are_distinct_and_hold_the_labels(seed, count):
    rng = np.random.default_rng(seed)
    labels = rng.integers(30, size=(4, 8))
    chosen = choose_candidates(labels, rng.permutation(30), rng.integers(30, size=4), count)
    for own, row in zip(labels, chosen, strict=True):
        assert len(set(row)) == count
        assert set(own) <= set(row) <= set(range(30))


def test_majority_is_strict_and_consensus_needs_every_node():
    votes = np.array([[5, 5, 5, 5], [5, 1, 5, 5], [5, 5, 1, 2], [1, 1, 1, 7]])
    assert decide(votes, "majority").tolist() == [5, 5, NO_ANSWER, 1]
    assert decide(votes, "consensus").tolist() == [5, NO_ANSWER, NO_ANSWER, NO_ANSWER]


def test_the_confidence_interval():
    assert wilson_interval(0.5, 100) == pytest.approx((0.40383, 0.59617), abs=1e-5)
    assert wilson_interval(1, 500) == pytest.approx((500 / (500 + 1.96**2), 1), abs=1e-5)


def test_a_stream_repeats_the_confused_halves_on_both_sides():
    class Confused:
        def predict(self, samples):
            return pair_class(np.where(samples.pairs == 7, 400, samples.pairs))

    recipe, data = prepare(make_spec("graph14", "gin", {"head": "halves"})[0])
    block = draw_block(Confused(), recipe, data, range(1, 500), np.random.default_rng(0))
    shares = np.bincount(block.samples.pairs.ravel()) / block.samples.pairs.size
    assert sorted(np.flatnonzero(shares > 0.01)) == [7, 400]


def test_late_steps_score_each_labels_rival():
    class Confused:
        def predict(self, samples):
            return np.where(samples.labels % 2, samples.labels - 1, samples.labels)

    recipe, data = prepare(make_spec("graph12", "gin", {"steps": 100})[0])
    shares = []
    for start in (0, 90):
        block = draw_block(
            Confused(), recipe, data, range(start, start + 9), np.random.default_rng(0)
        )
        rivals = data.train.labels[block.order] ^ 1
        shares.append(np.mean(list(map(np.isin, rivals, block.candidates))))
    assert shares[0] < 0.4 < 0.9 < shares[1]
