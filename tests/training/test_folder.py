"""Nothing finished is destroyed, and a write error shows before training."""

import json
import resource
import signal
from contextlib import contextmanager

import networkx as nx
import pytest
from helpers import graph6, prepared, same_weights
from user_models import Small

import gnncap
from gnncap import InputError
from gnncap.training import experiment, loop
from gnncap.training.candidate import Candidate
from gnncap.training.folder import Folder

SMALL = {"depth": 2, "width": 4, "steps": 40, "early_stop": False, "min_graphs": 600}
SHAPES = [nx.path_graph(4), nx.star_graph(3), nx.cycle_graph(4)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_refused(folder, cause, *arguments, **settings):
    before = contents(folder)
    with pytest.raises(InputError, match=cause):
        gnncap.train(*arguments, out=folder, **SMALL | settings)
    assert contents(folder) == before


@pytest.fixture
def no_training(monkeypatch):
    return lambda: monkeypatch.setattr(experiment, "fit", lambda *_: pytest.fail("it trained"))


def interrupt(monkeypatch, *arguments, **settings):
    def stop(engine, recipe, judge, graphs, loss, history):
        if history.steps > 10:
            raise KeyboardInterrupt
        return "running"

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(loop, "validate", stop)
        gnncap.train(*arguments, **SMALL | settings)


def test_a_run_is_stored_whole_and_reused(tmp_path, no_training):
    run = gnncap.train("graph8", out=tmp_path, **SMALL)
    stored = contents(tmp_path)
    no_training()
    for loaded in (gnncap.load_run(tmp_path), gnncap.train("Graph8", out=tmp_path, **SMALL)):
        assert (loaded.as_dict(), loaded.spec, loaded.curve) == (run.as_dict(), run.spec, run.curve)
        assert same_weights(run, loaded)
    assert contents(tmp_path) == stored
    assert json.loads(stored["record.json"])["format_version"] == 3
    assert_refused(tmp_path, "holds a run with other settings", "graph8", seed=1)


def test_weights_of_another_run_are_noticed(tmp_path):
    for seed, name in enumerate("ab"):
        gnncap.train("graph8", out=tmp_path / name, seed=seed, **SMALL)
    (tmp_path / "b/weights.npz").replace(tmp_path / "a/weights.npz")
    with pytest.raises(InputError, match=r"weights\.npz: belongs to another run"):
        gnncap.load_run(tmp_path / "a")


@pytest.mark.parametrize("name", ["weights.npz", "record.json"])
def test_a_lost_file_is_made_again(tmp_path, name):
    run = gnncap.train("graph8", out=tmp_path, **SMALL)
    (tmp_path / name).unlink()
    gnncap.train("graph8", out=tmp_path, **SMALL)
    assert same_weights(run, gnncap.load_run(tmp_path))


def test_a_task_is_known_by_its_halves(tmp_path, monkeypatch):
    halves = tmp_path / "h.g6"
    halves.write_bytes(graph6(SHAPES[:2]))
    first = gnncap.train(halves, out=tmp_path / "a", **SMALL)
    interrupt(monkeypatch, halves, out=tmp_path / "b")
    halves.write_bytes(graph6(SHAPES[1::-1]).replace(b"\n", b"\r\n"))
    assert gnncap.train(halves, out=tmp_path / "a", **SMALL).train_seconds == first.train_seconds
    halves.write_bytes(graph6(SHAPES[1:]))
    assert_refused(tmp_path / "a", "holds a run with other halves", halves)
    assert_refused(tmp_path / "b", "holds an unfinished run with other halves", halves)


def test_other_halves_on_standard_input_do_not_resume(tmp_path, monkeypatch):
    for shapes in (SHAPES[:2], SHAPES[1:]):
        (tmp_path / "piped").write_bytes(graph6(shapes))
        with (tmp_path / "piped").open() as piped:
            monkeypatch.setattr("sys.stdin", piped)
            if shapes[0] is SHAPES[0]:
                interrupt(monkeypatch, "-", out=tmp_path / "a")
            else:
                assert_refused(tmp_path / "a", "an unfinished run with other halves", "-")


def test_a_run_of_other_source_is_neither_reused_nor_replaced(tmp_path, monkeypatch):
    gnncap.train("graph8", out=tmp_path, **SMALL)
    monkeypatch.setattr("gnncap.training.identity.loaded_source", lambda engine: "edited")
    assert_refused(tmp_path, "another version of gnncap", "graph8")


@pytest.mark.parametrize("name", ["weights.npz", "record.json", "checkpoint.npz"])
def test_a_users_own_file_is_kept(tmp_path, name):
    (tmp_path / name).write_text("[]")
    assert_refused(tmp_path, f"holds a {name} that", "graph8")


def test_a_second_writer_is_turned_away(tmp_path):
    recipe, _ = prepared("graph8", **SMALL)
    with Folder(tmp_path, Candidate(recipe)).claimed():
        assert_refused(tmp_path, "being written by another run", "graph8")


def test_a_module_that_was_trained_further_is_another_run(tmp_path):
    module = Small(6, 3, depth=2, width=4)
    gnncap.train("graph6", module, out=tmp_path, **SMALL)
    assert_refused(tmp_path, "behaved differently", "graph6", module)


@contextmanager
def disk_full_at(size):
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_folder_that_cannot_take_the_run_is_found_before_training(tmp_path, no_training):
    no_training()
    (tmp_path / "file").touch()
    for out in (tmp_path / "file", tmp_path / "file/below", "/proc/nowhere", "/proc"):
        with pytest.raises(InputError, match="cannot be written"):
            gnncap.train("graph8", out=out, **SMALL)
    with pytest.raises(InputError, match="cannot be written"), disk_full_at(50_000):
        gnncap.train("graph12", out=tmp_path / "full", **SMALL)


def test_a_checkpoint_that_does_not_fit_costs_no_run(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with disk_full_at(250_000):
        run = gnncap.train("graph12", out=tmp_path, **SMALL)
    assert same_weights(run, gnncap.load_run(tmp_path))
