from collections import Counter
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from helpers import certificate, graph6, partition, shuffled, to_networkx
from scipy.stats import binomtest
from torch_geometric.loader import DataLoader
from torch_geometric.transforms import Constant

from gnncap import InputError, TaskDataset, bounds
from gnncap._support.files import save_arrays
from gnncap.tasks.dataset import SPLITS, Dataset, Sampling
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe


def dataset(name="graph8", gluing="fixed", **sampling):
    return Dataset.draw(Universe.of(Task(name, gluing)), Sampling(**sampling))


@pytest.mark.parametrize("gluing", ["fixed", "any"])
@pytest.mark.parametrize("name", ["graph2", "graph8", "tree12"])
def test_labels_are_the_isomorphism_classes(name, gluing):
    data = dataset(name, gluing)
    samples, half = data.test, data.universe.half_nodes
    whole = [to_networkx(rows) for rows in data.universe.graphs(samples)]
    assert partition(map(certificate, whole)) == partition(samples.labels)
    assert all(nx.is_connected(graph) and nx.cut_size(graph, range(half)) == 1 for graph in whole)
    assert set(data.train.labels) == set(range(bounds(name, gluing).classes))
    data.check_labels()


def test_the_label_check_fails_in_both_directions():
    data = dataset()
    twins = data.universe.halves[[0, 0, 2, 3, 4, 5]]
    with pytest.raises(RuntimeError, match="nauty disagrees"):
        replace(data, universe=replace(data.universe, halves=twins)).check_labels()
    for split in SPLITS:
        getattr(data, split).labels[:] //= 2
    with pytest.raises(RuntimeError, match="nauty disagrees"):
        data.check_labels()


@pytest.mark.parametrize("name", ["graph12", "tree16"])
def test_fixed_gluing_attaches_at_a_centre(name):
    assert all(0 in nx.center(to_networkx(half)) for half in Task(name).halves())


def test_halves_are_independent_and_ids_are_shuffled_within_each():
    samples = dataset(min_graphs=80_000).train
    cells = np.bincount(samples.pairs @ [6, 1]) / len(samples)
    assert cells == pytest.approx(np.full(36, 1 / 36), rel=0.1)
    assert (np.sort(samples.ids.reshape(-1, 2, 4)) == np.arange(8).reshape(2, 4)).all()
    assert len(np.unique(samples.ids, axis=0)) == 24 * 24


def test_random_graph_halves_follow_networkx():
    universe = Universe.of(Task("graph8", "any", edge_probability=0.3))
    drawn = (nx.gnp_random_graph(4, 0.3, seed) for seed in range(20_000))
    seen = Counter(certificate(graph, 0) for graph in drawn if nx.is_connected(graph))
    expected = [seen[certificate(to_networkx(half), 0)] / seen.total() for half in universe.halves]
    ours = np.bincount(universe.sample(20_000, np.random.default_rng(0)).pairs.ravel()) / 40_000
    assert ours == pytest.approx(expected, abs=0.02)


def test_a_grid_pairs_one_labelled_half_of_each_class_in_every_way():
    samples = Universe.of(Task("graph8")).grids(2, np.random.default_rng(0))
    pairs, ids = samples.pairs.reshape(2, 6, 6, 2), samples.ids.reshape(2, 6, 6, 8)
    assert (pairs == np.indices((6, 6)).transpose(1, 2, 0)).all()
    assert (ids[..., :4] == ids[:, :, :1, :4]).all()
    assert (ids[..., 4:] == ids[:, :1, :, 4:]).all()
    assert (ids[0] != ids[1]).any()


def test_a_data_set_is_seeded_split_and_stored(tmp_path):
    data = dataset("tree18")
    assert [len(getattr(data, split)) for split in SPLITS] == [30_456, 1_692, 1_692]
    data.save(tmp_path / "data.npz")
    for other, same in [
        (Dataset.load(tmp_path / "data.npz"), True),
        (dataset("tree18"), True),
        (dataset("tree18", seed=1), False),
    ]:
        assert (
            np.array_equal(other.universe.graphs(other.test), data.universe.graphs(data.test))
            == same
        )
    assert not data.streamed
    assert dataset("graph14").streamed


@pytest.mark.parametrize("name", ["tree18", "tree26"])  # stored, and streamed
def test_the_splits_are_independent_samples(name):
    data = dataset(name)
    halves = len(data.universe.halves)
    for first, second in combinations((data.train, data.validation, data.test), 2):
        alike = first.pairs[: len(second)] == second.pairs
        assert binomtest(alike.sum(), alike.size, 1 / halves).pvalue > 1e-3
    rows = [np.hstack([it.pairs, it.ids]) for it in (data.train, data.validation, data.test)]
    assert len(np.unique(np.vstack(rows), axis=0)) == sum(map(len, rows))


def test_damaged_foreign_and_newer_files_are_named(tmp_path, monkeypatch):
    path = tmp_path / "data.npz"
    dataset().save(path)
    whole = path.read_bytes()
    for content in (b"", b"hello", whole[:1000], whole[:3000] + b"\0" * 50 + whole[3050:]):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"data\.npz: truncated, damaged"):
            Dataset.load(path)
    save_arrays(path, "weights", {}, {})
    with pytest.raises(InputError, match=r"data\.npz: not a gnncap data set"):
        Dataset.load(path)
    with monkeypatch.context() as patch:
        patch.setattr("gnncap._support.files.FORMAT_VERSION", 99)
        dataset().save(path)
    with pytest.raises(InputError, match="format version 99"):
        Dataset.load(path)


def test_own_halves_are_deduplicated_whatever_their_order(tmp_path):
    shapes = [nx.path_graph(5), nx.cycle_graph(5), nx.star_graph(4)]
    (tmp_path / "a.g6").write_bytes(graph6(shapes))
    (tmp_path / "b.g6").write_bytes(graph6([*map(shuffled, shapes[::-1]), *shapes]))
    first, second = (Task(str(tmp_path / name)).halves() for name in ("a.g6", "b.g6"))
    assert np.array_equal(first, second)
    assert bounds(tmp_path / "b.g6").classes == 6
    assert bounds(tmp_path / "b.g6", gluing="any").halves == 3 + 1 + 2


@pytest.mark.parametrize(
    ("second", "cause"), [(nx.empty_graph(4), "disconnected"), (nx.path_graph(5), "one size")]
)
def test_bad_halves_name_their_line(tmp_path, second, cause):
    (tmp_path / "own.g6").write_bytes(b"\n" + graph6([nx.path_graph(4), second]))
    with pytest.raises(InputError, match=f"own.g6, line 3: .*{cause}"):
        Task(str(tmp_path / "own.g6")).halves()


def test_a_label_is_plain_text():
    assert Task("Tree22").label == "tree22"
    assert Task("in/=cmd|$x <b>.g6").label == "_cmd__x__b_.g6"


def test_the_pyg_data_set_works_with_loaders_slices_and_transforms():
    data, graphs = dataset(), TaskDataset("graph8", "validation", transform=Constant())
    batch = next(iter(DataLoader(graphs[10:], batch_size=5)))
    assert batch.x.shape == (40, 9)
    assert batch.y.tolist() == data.validation.labels[10:15].tolist()
    assert batch.bridge_mask.sum() == 10
    assert batch.side.tolist() == [0, 0, 0, 0, 1, 1, 1, 1] * 5
    expected = to_networkx(data.universe.graphs(data.validation)[10])
    assert nx.utils.edges_equal(nx.Graph(batch[0].edge_index.T.tolist()).edges, expected.edges)
