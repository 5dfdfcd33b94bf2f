"""Which split may steer a run, and which split each reported number is about."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import prepared, same_weights
from scipy.stats import binom, binomtest

from gnncap.training import loop
from gnncap.training.evaluation import wilson_interval
from gnncap.training.experiment import make_engine, train_run


def spoilt(samples, which=slice(None)):
    """With labels that no network gives."""
    labels = samples.labels.copy()
    labels[which] = -7
    return replace(samples, labels=labels)


def fitted(recipe, data):
    return loop.fit(make_engine(recipe, data.universe), recipe, data)


@pytest.fixture(scope="module")
def easy():
    """Solved within a few blocks, with more validation graphs than the first look takes."""
    recipe, data = prepared("graph6", depth=2, width=8, steps=400, min_graphs=50_000)
    assert len(data.validation) > loop.QUICK_VALIDATION
    return recipe, data


def test_a_run_stops_when_the_validation_set_is_right(easy):
    recipe, data = easy
    history = fitted(recipe, replace(data, test=spoilt(data.test)))
    assert history.status == "stopped_early"
    *earlier, last = (point["validation_accuracy"] for point in history.curve)
    assert last == 1
    assert 1 not in earlier


@pytest.mark.parametrize("wrong", [0, loop.QUICK_VALIDATION - 1, loop.QUICK_VALIDATION, -1])
def test_one_wrong_validation_graph_keeps_a_run_going(easy, wrong):
    recipe, data = easy
    history = fitted(recipe, replace(data, validation=spoilt(data.validation, wrong)))
    assert (history.status, history.steps) == ("completed", 400)
    assert history.curve[-1]["validation_accuracy"] > 0.999


def test_without_early_stopping_a_solved_run_takes_all_its_steps(easy):
    recipe, data = easy
    history = fitted(replace(recipe, spec=recipe.spec.with_training(early_stop=False)), data)
    assert history.steps == 400
    assert history.curve[10]["validation_accuracy"] == 1


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("graph8", {}),
        ("graph8", {"engine": "torch"}),
        ("graph12", {"graphs_per_class": 0}),  # with rivals
        ("tree16", {"head": "halves", "graphs_per_class": 10**5}),  # a stream, with its mistakes
    ],
)
def test_held_out_graphs_never_reach_the_weights(task, settings):
    recipe, data = prepared(task, depth=2, width=4, steps=10, early_stop=False, **settings)
    rng = np.random.default_rng(1)
    validation, test = (data.universe.sample(100, rng) for _ in range(2))
    first, _ = train_run(recipe, data)
    second, _ = train_run(recipe, replace(data, validation=validation, test=test))
    assert same_weights(first, second)


def test_a_stream_does_not_replay_the_splits():
    recipe, data = prepared("tree16", head="halves", graphs_per_class=10**5, steps=1)
    blocks, engine = [], make_engine(recipe, data.universe)
    engine.train = lambda block: blocks.append(block) or 0.0
    loop.fit(engine, recipe, data)
    (pairs,) = (block.samples.pairs for block in blocks)
    assert (pairs == data.train.pairs[: len(pairs)]).mean() < 0.2


def test_training_does_not_look_at_the_test_split():
    recipe, data = prepared("graph12", depth=2, width=4, steps=10, graphs_per_class=0)
    assert fitted(recipe, replace(data, test=None)).status == "completed"


def test_each_reported_number_is_of_its_own_split():
    recipe, data = prepared("graph10", depth=2, width=4, steps=200)
    data = replace(data, validation=data.validation[:400], test=data.test[:300])
    run, engine = train_run(recipe, data)
    splits = (data.train[:2_000], data.validation, data.test)  # the run is brief
    right = [engine.predict(split) == split.labels for split in splits]
    shares = [it.mean() for it in right]
    assert len(set(shares)) == 3
    assert [run.train_accuracy, run.validation_accuracy, run.test_accuracy] == shares
    assert run.curve[-1]["validation_accuracy"] == shares[1]
    expected = binomtest(right[2].sum(), 300).proportion_ci(0.95, "wilson")
    assert (run.test_low, run.test_high, run.test_graphs) == pytest.approx((*expected, 300))


def test_the_constant_guess_is_chosen_on_training_graphs_and_scored_on_test_graphs():
    recipe, data = prepared("graph6", depth=1, width=1, steps=1)

    def with_counts(*counts):
        each = (np.flatnonzero(data.train.labels == it)[:n] for it, n in enumerate(counts))
        return data.train[np.concatenate(list(each))]

    train, validation, test = with_counts(2, 7, 1), with_counts(6, 1, 3), with_counts(2, 3, 5)
    run, _ = train_run(recipe, replace(data, train=train, validation=validation, test=test))
    assert run.constant_guess == 0.3


@pytest.mark.parametrize(("right", "count"), [(0, 1), (0, 30), (7, 30), (495, 500), (500, 500)])
def test_the_interval_is_scipys(right, count):
    expected = binomtest(right, count).proportion_ci(0.95, "wilson")
    assert wilson_interval(right / count, count) == pytest.approx(tuple(expected), abs=1e-7)


@pytest.mark.parametrize("truth", [0.05, 0.5, 0.9])
def test_the_interval_holds_the_truth_95_times_in_100(truth):
    low, high = np.transpose([wilson_interval(right / 500, 500) for right in range(501)])
    chances = binom.pmf(range(501), 500, truth)
    assert chances[(low <= truth) & (truth <= high)].sum() == pytest.approx(0.95, abs=0.01)
