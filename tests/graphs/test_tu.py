"""TU folders as they are published, as people save them, and with faults."""

import re
import shutil

import networkx as nx
import pytest
from helpers import write_tu
from torch_geometric.data import InMemoryDataset
from torch_geometric.io import read_tu_data

from gnncap import InputError, audit
from gnncap.graphs.convert import as_graph_list


def molecules():
    graphs = [nx.gnm_random_graph(4, 2 + seed % 3, seed) for seed in range(60)]
    for index, graph in enumerate(graphs):
        graph.graph["y"] = (-1, 1)[index % 7 < 3]
        nx.set_node_attributes(
            graph, {v: (v * index % 5 == 1, 3 * (v == 0)) for v in graph}, "atom"
        )
        nx.set_edge_attributes(graph, {e: sum(e) * index % 4 == 1 for e in graph.edges}, "bond")
    return graphs


def findings(source, *labels):
    result = audit(source, *labels).as_dict()
    return {key: value for key, value in result.items() if key not in ("basis", "ignored_features")}


def in_full(folder):
    return findings(folder, "node_labels", "edge_labels")


@pytest.fixture
def folder(tmp_path):
    return write_tu(tmp_path / "MOL", molecules())


def change(folder, name, edit):
    for path in folder.glob(f"MOL_{name}.txt"):
        path.write_bytes(edit(path.read_bytes()))


def test_it_reads_what_networkx_holds_and_what_pyg_reads(folder):
    stored = InMemoryDataset()
    stored.data, stored.slices, _ = read_tu_data(str(folder), "MOL")
    counts = set()
    for node, edge in [(0, 0), (1, 0), (0, 1), (1, 1)]:
        names = [("node_labels", "edge_labels"), ("atom", "bond"), ("x", "edge_attr")]
        ours, *others = (
            findings(source, a * node or None, b * edge or None)
            for source, (a, b) in zip((folder, molecules(), stored), names, strict=True)
        )
        assert others == [ours, ours]
        counts.add(ours["classes"])
    assert len(counts) == 4
    assert audit(folder, "x").ignored_features == ["edge_labels"]
    assert as_graph_list(str(folder))[0].place(0) == f"{folder}, graph 1"


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\n", b" \n\n \t\n,\n"),
        lambda text: text.replace(b", ", b","),
        lambda text: re.sub(rb"(\d+)", rb"\1.0", text),
        lambda text: b"# by savetxt\n" + re.sub(rb"(\d+),?", rb"\1.000000e+00", text),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
        lambda text: b"\xef\xbb\xbf \r\n" + text,
    ],
)
def test_files_as_people_save_them(folder, edit):
    expected = in_full(folder)
    change(folder, "*", edit)
    assert in_full(folder) == expected


def test_files_under_raw_and_in_another_case(folder):
    expected, paths = in_full(folder), list(folder.iterdir())
    (folder / "raw").mkdir()
    for path in paths:
        path.rename(folder / "raw" / path.name.swapcase())
    (folder / "raw" / "._mol_a.txt").write_text("what macOS leaves in an archive")
    assert in_full(folder) == expected


def test_a_zip_and_the_folders_around_the_files(folder, tmp_path_factory):
    expected, other = in_full(folder), tmp_path_factory.mktemp("other")
    assert in_full(shutil.make_archive(other / "nested", "zip", folder.parent)) == expected
    assert in_full(shutil.make_archive(other / "flat", "zip", folder)) == expected
    shutil.copytree(folder, other / "root" / "MOL" / "raw")
    assert in_full(other / "root") == in_full(folder.parent) == expected


def tiny(folder, **files):
    contents = {"A": "1, 2\n2, 1\n3, 4\n4, 3\n", "graph_indicator": "1\n1\n2\n2\n"} | files
    for name, text in contents.items():
        (folder / f"T_{name}.txt").write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def test_nodes_in_any_order_and_edges_in_one_direction(tmp_path):
    files = {
        "A": "2, 4\n5, 1\n",
        "graph_indicator": "1\n2\n1\n2\n1\n",
        "node_labels": "5\n6\n7\n8\n9",
    }
    listed, _ = as_graph_list(tiny(tmp_path, **files), "node_labels")
    assert (listed.sizes.tolist(), listed.edges.tolist()) == ([3, 2], [[2, 0], [0, 1]])
    assert listed.colours.tolist() == [0, 2, 4, 1, 3]


def test_ids_with_no_node_are_empty_graphs(tmp_path):
    result = audit(tiny(tmp_path, graph_indicator="1\n1\n3\n3\n", graph_labels="0\n" * 5))
    assert (result.graph_class.tolist(), result.empty_graphs) == ([0, 1, 0, 1, 1], 3)


def test_digits_are_exact_labels_and_may_differ_by_direction(tmp_path):
    tiny(tmp_path, node_attributes="1\n0.3\n0.3000001\n1\n", edge_attributes="1\n-1\n-1\n1\n")
    assert audit(tiny(tmp_path, node_labels="0\n" * 4), "node_labels+node_attributes").classes == 2
    assert audit(tmp_path, edge_label="edge_attributes").classes == 1
    assert audit(tiny(tmp_path, edge_labels="1\n-1\n1\n1\n"), edge_label="edge_labels").classes == 2


def test_each_kind_of_target(tmp_path):
    result = audit(tiny(tmp_path, graph_labels="0.5\n1.5\n"))
    assert (result.best_accuracy, result.best_rmse) == (None, [0.5])
    tiny(tmp_path, graph_labels="1.0\n2.0\n", graph_attributes="1, 1\n5, 5\n")
    result = audit(tiny(tmp_path, node_labels="1\n1\n1\n2\n"), node_target="node_labels")
    assert (result.best_accuracy, result.best_rmse) == ([0.5], [2])
    assert (result.best_node_accuracy, result.ignored_features) == ([0.75], [])
    assert audit(tmp_path, graph_label="y").ignored_targets == ["graph_attributes"]


def test_no_edges_at_all(tmp_path):
    assert audit(tiny(tmp_path, A="", edge_labels=""), edge_label="edge_labels").duplicates == 1


def test_self_loops_count_and_repeated_lines_are_dropped_with_a_warning(tmp_path, caplog):
    assert audit(tiny(tmp_path, A="1, 2\n2, 1\n1, 2\n3, 4\n4, 3\n")).classes == 1
    assert "dropped 1 line(s)" in caplog.text
    result = audit(tiny(tmp_path, A="1, 2\n2, 1\n3, 3\n3, 4\n4, 3\n"))
    assert (result.classes, result.self_loops, result.directed) == (2, 1, False)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"A": "1, 2\n\n2; 1\n"}, "T_A.txt, line 3: expected 2 numbers"),
        ({"A": "from, to\n1, 2\n"}, "T_A.txt, line 1: expected 2 numbers"),
        ({"A": "1, 2, 1\n"}, "T_A.txt, line 1: expected 2 numbers"),
        ({"A": "1, 2\n1, 2.5\n"}, "T_A.txt, line 2: expected whole numbers"),
        ({"A": "1, 99999999999\n"}, "T_A.txt, line 1: nodes are counted from 1 to 4"),
        ({"A": "1, 2\n".encode("utf-16")}, "T_A.txt: not UTF-8"),
        ({"A": "\n0, 1\n"}, "T_A.txt, line 2: nodes are counted from 1 to 4"),
        ({"A": "1, 2\n2, 3\n"}, "T_A.txt, line 2: the edge joins two graphs"),
        ({"graph_indicator": "0\n0\n1\n1\n"}, "indicator.txt, line 1: graphs are counted from 1"),
        ({"graph_indicator": "1\n1\n9e9\n9\n"}, "indicator.txt, line 3: this id skips"),
        ({"graph_indicator": ""}, "indicator.txt: empty"),
        ({"graph_indicator": "1\n" * 2_000_001}, "graph 1: 2,000,001 nodes"),
        ({"edge_labels": "0\n0\n"}, "edge_labels.txt: 2 lines of labels, but there are 4 edges"),
        ({"node_labels": "1\n2\nnan\n1\n"}, "node_labels.txt, line 3: a value is NaN"),
        ({"node_labels": "1\n2, 1\n"}, "node_labels.txt, line 2: expected one number"),
        ({"graph_labels": "1\n"}, "graph_labels.txt: 1 lines of labels, but there are 2 graphs"),
        ({"other_A": ""}, "several data sets"),
    ],
)
def test_errors_name_the_file_and_the_line(tmp_path, files, message):
    labels = dict.fromkeys(["node_labels", "edge_labels"], "0\n" * 4)
    with pytest.raises(InputError, match=message):
        in_full(tiny(tmp_path, **labels | files))


def test_missing_files_are_named(tmp_path):
    with pytest.raises(InputError, match=r"no NAME_A\.txt"):
        audit(tmp_path)
    with pytest.raises(InputError, match="no node_labels, only node_attributes"):
        in_full(tiny(tmp_path, node_attributes=""))
    with pytest.raises(InputError, match="give its folder"):
        audit(tmp_path / "T_A.txt")
    (tmp_path / "T_graph_indicator.txt").unlink()
    with pytest.raises(InputError, match=r"T_graph_indicator\.txt is missing"):
        audit(tmp_path)
