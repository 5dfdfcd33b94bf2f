import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import prepared, same_weights
from hypothesis import given
from hypothesis import strategies as st

import gnncap
from gnncap.graphs.gluing import pair_class
from gnncap.spec import RunSpec
from gnncap.tasks.universe import Outline
from gnncap.training import loop
from gnncap.training._candidates import choose_candidates
from gnncap.training.blocks import draw_block
from gnncap.training.candidate import Candidate
from gnncap.training.experiment import make_engine, prepare, train_run
from gnncap.training.folder import Folder
from gnncap.training.recipe import Recipe

SMALL = {
    "depth": 2,
    "width": 4,
    "steps": 40,
    "early_stop": False,
    "graphs_per_class": 0,
    "min_graphs": 600,
}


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
    recipe, data = prepare(run.spec)
    answers = []
    for size in (1, 7, 500):
        resized = replace(recipe, spec=run.spec.with_training(batch_size=size))
        fresh = make_engine(resized, data.universe)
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
    recipe, data = prepared(task, model, **SMALL | settings)
    folder = Folder(tmp_path, Candidate(recipe))

    def interrupt(history):
        if history.steps > stop:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_run(recipe, data, folder, report=interrupt)
    seen = []
    resumed, _ = train_run(recipe, data, folder, report=lambda history: seen.append(history.steps))
    unbroken, _ = train_run(recipe, data)
    assert seen == [point["step"] for point in unbroken.curve if point["step"] > stop]
    assert same_weights(resumed, unbroken)
    assert resumed.curve == unbroken.curve
    assert sorted(path.name for path in tmp_path.iterdir()) == ["record.json", "weights.npz"]


@pytest.mark.parametrize("engine", ["native", "torch"])
def test_halves_that_look_alike_do_not_diverge(tmp_path, engine):
    (tmp_path / "cubic.g6").write_text("E{Sw\nEFz_\n")
    settings = {"anonymous": True, "bridge": False, "steps": 2000 if engine == "native" else 100}
    run = gnncap.train(tmp_path / "cubic.g6", engine=engine, min_graphs=600, **settings)
    assert run.status == "completed"
    best = 1.5 * np.log(2)  # the entropy of the three classes
    assert [point["loss"] for point in run.curve[10:]] == pytest.approx([best] * 10, abs=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"bridge_bits": 1},
        {"readout": "majority"},
        {"readout": "consensus", "head": "pairs"},
        {"readout": "node", "head": "pairs", "message_bits": 1},
    ],
    ids=str,
)
def test_node_readouts_run_on_a_task_with_a_sampled_softmax(settings, monkeypatch):
    monkeypatch.setattr("gnncap.training.evaluation.MAX_EVALUATED", 100)
    monkeypatch.setattr(loop, "CALIBRATION_GRAPHS", 128)
    run = gnncap.train("graph12", **SMALL | {"steps": 3} | settings)
    assert (run.status, run.test_graphs) == ("completed", 30)
    assert 0 <= run.consensus_accuracy <= run.node_accuracy < 0.5


def test_a_native_job_imports_no_heavy_library():
    code = (
        "import sys; from gnncap.workflow.stages.train import *; "
        "from gnncap.training.experiment import prepare; from gnncap.spec import *; "
        "from gnncap.tasks.task import Task; "
        "train_run(*prepare(RunSpec(Task('graph6'), ModelSpec(anonymous=True)))); "
        "print(*{'torch', 'pandas', 'pydantic', 'networkx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_the_kernels_restore_the_floating_point_mode():
    gnncap.train("graph6", **SMALL)
    assert np.float32(1e-38) / np.float32(100) > 0


@given(st.integers(0, 1000), st.integers(8, 30))
def test_candidates_are_distinct_and_hold_the_labels(seed, count):
    rng = np.random.default_rng(seed)
    labels = rng.integers(30, size=(4, 8))
    chosen = choose_candidates(labels, rng.permutation(30), rng.integers(30, size=4), count)
    for own, row in zip(labels, chosen, strict=True):
        assert len(set(row)) == count
        assert set(own) <= set(row) <= set(range(30))


def test_a_stream_repeats_the_confused_halves_on_both_sides():
    class Confused:
        def predict(self, samples):
            return pair_class(np.where(samples.pairs == 7, 400, samples.pairs))

    recipe, data = prepared("graph14", head="halves")
    block = draw_block(Confused(), recipe, data, range(1, 500), np.random.default_rng(0))
    shares = np.bincount(block.samples.pairs.ravel()) / block.samples.pairs.size
    assert sorted(np.flatnonzero(shares > 0.01)) == [7, 400]
    assert (block.samples.labels == pair_class(block.samples.pairs)).all()


def test_late_steps_score_each_labels_rival():
    class Confused:
        def predict(self, samples):
            return np.where(samples.labels % 2, samples.labels - 1, samples.labels)

    recipe, data = prepared("graph12", steps=100)
    shares = []
    for start in (0, 90):
        block = draw_block(
            Confused(), recipe, data, range(start, start + 9), np.random.default_rng(0)
        )
        rivals = data.train.labels[block.order] ^ 1
        shares.append(np.mean(list(map(np.isin, rivals, block.candidates, strict=True))))
    assert shares[0] < 0.4 < 0.9 < shares[1]


def test_late_steps_score_both_halves_and_their_rivals():
    class Confused:
        def predict(self, samples):
            return pair_class(np.column_stack([samples.pairs[:, 0] & ~1, samples.pairs[:, 1]]))

    recipe, data = prepared("tree28", head="halves", steps=1000)
    block = draw_block(Confused(), recipe, data, range(800, 900), np.random.default_rng(0))
    halves = block.samples.pairs[block.order].reshape(len(block.order), -1)
    assert block.candidates.shape[1] < recipe.outputs / 3
    assert np.all(list(map(np.isin, halves, block.candidates, strict=True)))
    assert np.mean(list(map(np.isin, halves ^ 1, block.candidates, strict=True))) > 0.9


@pytest.mark.parametrize(
    ("task", "settings", "scored"),
    [
        ("tree18", {}, 1128),
        ("tree20", {}, 1024),
        ("tree22", {}, 2048),
        ("tree26", {"head": "halves"}, 1301),
        ("tree28", {"head": "halves"}, 1024),
        ("tree28", {"head": "halves", "readout": "node"}, 3159),
    ],
)
def test_how_many_outputs_a_step_scores(task, settings, scored):
    spec = RunSpec.of(task=task, **settings)
    assert Recipe(spec, Outline.of(spec.task)).scored == scored


@pytest.mark.parametrize(("confused", "expected"), [(0, 0), (100, 0.26), (3000, 0.47)])
def test_late_steps_favour_the_confused_classes_once_they_are_few(confused, expected):
    class Confused:
        def predict(self, samples):
            return np.where(samples.labels < confused, samples.labels ^ 1, samples.labels)

    recipe, data = prepared("graph12", steps=100)
    block = draw_block(Confused(), recipe, data, range(70, 100), np.random.default_rng(0))
    labels = data.train.labels[block.order]
    assert (labels < confused).mean() == pytest.approx(expected, abs=0.03)
    assert all(np.isin(*both).all() for both in zip(labels, block.candidates, strict=True))


@pytest.mark.parametrize("task", ["graph8", "graph12"])
def test_weight_decay_is_that_of_adamw(task):
    settings = {"depth": 2, "width": 4, "steps": 1, "graphs_per_class": 0, "engine": "torch"}
    plain, decayed = (gnncap.train(task, weight_decay=it, **settings) for it in (0, 5.0))
    recipe, data = prepared(task, **settings)
    first = make_engine(recipe, data.universe).weights()
    for name in ("body.embedding.weight", "heads.0.weight"):
        shrunk = plain.weights[name] - 0.02 * 5 * first[name]
        np.testing.assert_allclose(decayed.weights[name], shrunk, atol=1e-6)
    assert gnncap.train("graph6", weight_decay=0.1, steps=1).engine == "torch"


def test_a_brief_runs_rough_curve_leaves_its_weights_as_they_were(monkeypatch):
    settings = {"depth": 2, "width": 4, "steps": 200, "early_stop": False, "min_graphs": 400}
    rough = gnncap.train("graph8", **settings)
    monkeypatch.setattr(Recipe, "is_brief", False)
    full = gnncap.train("graph8", **settings)
    assert same_weights(rough, full)
    assert rough.curve != full.curve and rough.curve[-1] == full.curve[-1]
