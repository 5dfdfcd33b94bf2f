import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import graph6, graphs
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.data import Batch, Data
from torch_geometric.transforms import ToDense, ToSparseTensor

from gnncap import InputError, audit

RING, PATH = nx.cycle_graph(6), nx.path_graph(6)
TRIANGLES = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
SAMPLE = [RING, TRIANGLES, PATH, RING, RING]


@settings(max_examples=30)
@given(st.lists(st.tuples(graphs(3, 5), st.sampled_from("abc"), st.booleans()), min_size=1))
def test_it_matches_counting_by_hand(rows):
    sample, labels, tested = zip(*rows, (RING.copy(), "a", True), strict=True)
    for graph, label in zip(sample, labels, strict=True):
        graph.graph["y"] = label
    result = audit(sample, test=tested)

    def labels_by(groups):
        return [[y for y, g in zip(labels, groups, strict=True) if g == it] for it in set(groups)]

    def best(groups):
        return sum(max(map(each.count, each)) for each in labels_by(groups)) / len(sample)

    depths = range(1, len(result.wl_confused_pairs) + 1)
    assert result.best_accuracy == [best(result.wl_group_at(depth)) for depth in depths]
    assert result.best_accuracy_by_class == best(result.graph_class)
    disputed = [each for each in labels_by(result.graph_class) if len(set(each)) > 1]
    assert result.conflicting_classes == len(disputed)
    assert result.conflicting_graphs == sum(map(len, disputed))
    for a, b in result.conflict_examples:
        assert nx.is_isomorphic(sample[a], sample[b]) and labels[a] != labels[b]

    train, test = np.flatnonzero(np.logical_not(tested)), np.flatnonzero(tested)
    met = [[a for a in train if nx.is_isomorphic(sample[a], sample[b])] for b in test]
    assert (result.test_graphs, result.test_repeats) == (len(test), sum(map(bool, met)))
    same = [labels[b] in [labels[a] for a in each] for b, each in zip(test, met, strict=True)]
    assert result.test_repeats_same_label == sum(same)


def as_data(graph, **fields):
    arcs = torch.tensor(list(graph.to_directed().edges))
    return Data(edge_index=arcs.T, num_nodes=len(graph), **fields)


@pytest.mark.parametrize(
    "wrap", [int, torch.tensor, lambda y: torch.tensor([y]), lambda y: torch.tensor([[y * 1.0]])]
)
def test_pyg_class_labels(wrap):
    sample = [as_data(g, y=wrap(y)) for g, y in zip(SAMPLE, [0, 1, 1, 0, 2], strict=True)]
    for source in (sample, Batch.from_data_list(sample)):
        result = audit(source)
        assert (result.best_accuracy, result.best_accuracy_by_class) == ([0.6], 0.8)
        assert result.conflict_examples == [(0, 4)]


@pytest.mark.parametrize("y", [torch.ones(6) / 3, torch.eye(2)[:1], torch.tensor([torch.nan])])
def test_a_target_that_is_not_used_is_named(y):
    sample = [as_data(RING, y=y), as_data(PATH, y=y)]
    for source in (sample, Batch.from_data_list(sample), [as_data(RING, y=0.5), as_data(PATH)]):
        result = audit(source)
        assert (result.best_accuracy, result.best_rmse) == (None, None)
        assert result.ignored_targets == ["y"] and "Targets not used: y" in str(result)


@pytest.mark.parametrize("shape", [(), (1,), (1, 1), (2,), (1, 3)])
def test_the_least_rmse_is_that_of_each_groups_mean(shape):
    graphs = 2 * nx.graph_atlas_g()[54:209:2]
    values = torch.randn(len(graphs), *shape, generator=torch.Generator().manual_seed(0))
    values.view(-1)[::7] = torch.nan
    sample = [as_data(g, y=y) for g, y in zip(graphs, values, strict=True)]
    frame = pd.DataFrame(values.double().reshape(len(graphs), -1).numpy())

    def rmse(groups):
        return np.nanmean((frame - frame.groupby(groups).transform("mean")) ** 2) ** 0.5

    for result in (audit(sample), audit(Batch.from_data_list(sample))):
        depths = range(1, len(result.wl_confused_pairs) + 1)
        assert result.best_rmse == pytest.approx([rmse(result.wl_group_at(d)) for d in depths])
        assert result.best_rmse_by_class == pytest.approx(rmse(result.graph_class))
        assert (result.best_accuracy, result.ignored_targets) == (None, [])


def test_counts_held_as_floats_are_classes_and_numbers():
    result = audit([as_data(RING, y=torch.tensor([y])) for y in (0.0, 0.0, 1.0, 3.0)])
    assert (result.best_accuracy, result.best_rmse) == ([0.5], [1.5**0.5])


def test_node_targets_of_pyg_graphs():
    y = torch.tensor([0, 1, 2, 2, 1, torch.nan])
    result = audit(Batch.from_data_list([as_data(PATH, y=y)] * 2), node_target="y")
    assert (result.best_node_accuracy, result.ignored_targets) == ([0.6, 1], [])
    for target, cause in [(y / 3, "holds fractions"), (y[:2], "not a node attribute")]:
        with pytest.raises(InputError, match=cause):
            audit(as_data(PATH, y=target), node_target="y")


def test_a_named_class_label():
    sample = [as_data(RING, kind=torch.eye(2)[[i]], y=0) for i in (0, 1)]
    assert audit(sample, graph_label="kind").best_accuracy == [0.5]
    with pytest.raises(InputError, match=r"^graph 2: it has no 'kind'"):
        audit([*sample, PATH], graph_label="kind")


def test_the_class_column_of_a_file(tmp_path):
    lines = graph6(SAMPLE).split()
    (tmp_path / "all").write_bytes(
        b"".join(b"%s\t%d\n" % (g, 10**17 + i) for i, g in enumerate(lines))
    )
    (tmp_path / "some").write_bytes(lines[0] + b"\t1\n" + lines[1])
    assert audit(tmp_path / "all").best_accuracy_by_class == 0.6
    assert audit(tmp_path / "some").best_accuracy is None


def test_a_split_in_any_form(tmp_path):
    (tmp_path / "lines").write_bytes(b"\xef\xbb\xbf1\r\n\r\n4\r\n")
    (tmp_path / "row").write_text("4, 1")
    mask = torch.tensor([0, 1, 0, 0, 1]).bool()
    for test in ([4, 1, 4], {1, 4}, mask, mask.nonzero()[:, 0], *tmp_path.iterdir()):
        result = audit(SAMPLE, test=test)
        assert (result.test_graphs, result.test_repeat_examples) == (2, [(0, 4)])
    assert audit(SAMPLE, test=[4], train=range(1, 3)).test_repeats == 0


@pytest.mark.parametrize(
    ("split", "cause"),
    [
        ({"test": [5]}, r"test: it holds \[5\], but graphs are counted from 0 to 4"),
        ({"test": [1], "train": [-1]}, r"train: it holds \[-1\]"),
        ({"test": []}, "names no graph"),
        ({"test": 0.2}, "test must be indices"),
        ({"test": [True, False]}, "5 truth values"),
        ({"test": [0, 1, 0, 0, 1]}, "looks like a mask"),
        ({"test": "absent.txt"}, "absent.txt: No such file"),
        ({"train": [1]}, "train needs test"),
    ],
)
def test_bad_splits_are_refused(split, cause):
    with pytest.raises(InputError, match=cause):
        audit(SAMPLE, **split)


def bonded(*bonds):
    edge_index = torch.tensor([[0, 1, 2, 1, 2, 3], [1, 2, 3, 0, 1, 2]])
    return Data(edge_index=edge_index, edge_attr=torch.eye(2)[list(bonds)], num_nodes=4)


@pytest.mark.filterwarnings("ignore:Sparse .*:UserWarning")
@pytest.mark.parametrize(
    "moved", [Data.clone, ToDense(), ToSparseTensor(), ToSparseTensor("edge_attr")]
)
def test_edge_labels_wherever_pyg_keeps_them(moved):
    sample = [moved(bonded(*2 * bonds)) for bonds in [(1, 0, 0), (0, 1, 0), (0, 0, 1)]]
    result = audit(sample, edge_label="edge_attr")
    assert (result.graph_class.tolist(), result.ignored_features) == ([0, 1, 0], [])


def test_edge_labels_in_a_batch_and_with_faults():
    batch = Batch.from_data_list(
        [bonded(*2 * bonds) for bonds in [(1, 0, 0), (0, 1, 0), (0, 0, 1)]]
    )
    assert audit(batch, edge_label="edge_attr").graph_class.tolist() == [0, 1, 0]
    for graph, cause in [
        (bonded(0, 0, 0), "'edge_attr' is not an edge attribute"),
        (PATH, r"edge \(0, 1\) has no attribute 'edge_attr'"),
    ]:
        with pytest.raises(InputError, match=f"^graph 3: {cause}"):
            audit([batch, graph], edge_label="edge_attr")
