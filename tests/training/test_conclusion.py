from dataclasses import replace

import numpy as np
import pytest
from helpers import prepared

import gnncap
from gnncap.traffic.account import Traffic
from gnncap.training.conclusion import conclude
from gnncap.training.evaluation import exam_for
from gnncap.training.experiment import make_engine
from gnncap.training.loop import fit
from gnncap.training.summary import summary


def trained(task="graph6", **settings):
    quick = {"depth": 2, "width": 8, "steps": 2, "min_graphs": 100}
    recipe, data = prepared(task, "user_models:Small", **quick | settings)
    engine = make_engine(recipe, data.universe)
    return engine, recipe, data, fit(engine, recipe, data, None, lambda history: None)


@pytest.mark.parametrize("error", [MemoryError("no room"), SystemExit("no room")], ids=repr)
def test_weights_and_scores_are_kept_before_any_probe(error):
    (engine, *rest), kept = trained(), []

    def traffic(samples):
        assert kept
        raise error

    engine.traffic = traffic
    record = conclude(engine, *rest, keep=kept.append)
    (early,) = kept
    np.testing.assert_equal(early.weights, engine.weights())
    assert early.test_accuracy == record.test_accuracy is not None
    assert early.leak_probe == record.leak_probe == "not checked"
    assert "no room" in record.unchecked_reason


def test_a_users_model_that_passes_its_ceiling_keeps_its_run():
    engine, *rest = trained(readout="node", options={"per_node": True})
    engine.predict = lambda samples: np.repeat(samples.labels[:, None], 6, axis=1)
    engine.traffic = lambda samples: Traffic(0, 0, 1, "derived", 0, "no leak found")
    record = conclude(engine, *rest)
    assert (record.test_accuracy, record.ceiling, record.leak_probe) == (1, None, "leak found")
    assert "exceeds the proven ceiling 0.5" in record.leak_source


@pytest.mark.parametrize("settings", [{}, {"edge_probability": 0.3}, {"bridges": 2}], ids=str)
def test_an_anonymous_network_is_tested_on_the_population(settings):
    run = gnncap.train("graph8", depth=1, width=16, anonymous=True, steps=150, **settings)
    assert (run.tested_on, run.test_graphs, run.test_low) == ("population", 21, run.test_accuracy)
    assert 0.9 * run.ceiling < run.test_accuracy <= run.ceiling < 1
    assert "every pair of halves" in str(run) and "sample" not in str(run)


def test_under_a_law_the_best_protocol_scores_its_ceiling_exactly():
    recipe, data = prepared("graph8", bridge_bits=1, edge_probability=0.3, min_graphs=100)
    exam, law = exam_for(recipe.spec, data), data.universe.law
    pairs, (second, first) = exam.samples.pairs, np.argsort(law)[-2:]
    heard = np.where(pairs == second, second, first)
    guesses = [np.c_[pairs[:, side], heard[:, 1 - side]] for side in (0, 1)]
    votes = np.stack([data.universe.cut.labels(it) for it in guesses], axis=1)
    assert exam.accuracy("node", votes) == pytest.approx(law[first] + law[second], abs=1e-12)


def test_a_brief_run_is_tested_on_fewer_grids_that_are_still_complete():
    for steps, grids in [(999, 56), (1_000, 223), (None, 223)]:
        recipe, data = prepared("graph8", readout="node", steps=steps, min_graphs=100)
        _, counts = np.unique(exam_for(recipe.spec, data).samples.pairs, axis=0, return_counts=True)
        assert counts.tolist() == [grids] * 6**2


def test_a_large_task_says_that_its_accuracy_is_a_samples():
    run = gnncap.train("graph14", depth=1, width=1, anonymous=True, steps=1, graphs_per_class=0)
    assert run.tested_on == "sample" and "on a sample this one has" in str(run)
    lucky = summary(replace(run, test_accuracy=1.05 * run.ceiling))
    assert "105%" not in lucky and "the accuracy above is a sample's" in lucky


@pytest.mark.parametrize("settings", [{}, {"edge_probability": 0.3}], ids=str)
def test_the_floor_is_what_silent_nodes_reach(settings):
    universe = prepared("graph10", min_graphs=20, **settings)[1].universe
    law = np.full(21, 1 / 21) if universe.law is None else universe.law
    samples = universe.grids(1, np.random.default_rng(0))
    chances, (alice, bob) = law[samples.pairs].prod(axis=1), samples.pairs.T
    assert universe.floor("node") == pytest.approx(chances @ (bob == law.argmax()))
    assert universe.floor("consensus") == pytest.approx(chances @ (alice == bob))
