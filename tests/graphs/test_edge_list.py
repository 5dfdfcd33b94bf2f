"""Edge lists as collections publish them and as programs write them."""

import gzip
import zipfile

import networkx as nx
import pytest

from gnncap import InputError, audit
from gnncap.graphs.convert import as_graph_list

ARCS = [(1, 20), (20, 3), (3, 1), (3, 3), (4, 3)]


def lines(form, header=""):
    return header + "".join(f"{form.format(a, b, i=i)}\n" for i, (a, b) in enumerate(ARCS))


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    listed, ignored = as_graph_list(path)
    names = listed.names(0)
    return [(names[a], names[b]) for a, b in listed.arcs(0).T.tolist()], sorted(ignored)


@pytest.mark.parametrize(
    ("text", "ignored"),
    [
        (lines("{} {}"), []),
        (lines("{}\t{}", "node_id\tnode_id\n"), []),
        (lines("{}\t{}", "# Directed graph\n# FromNodeId\tToNodeId\n"), []),
        (lines("{} {}\t1 99", "% asym\n"), ["column 3", "column 4"]),
        (lines("{}, {}", "citing, cited\n"), []),
        (lines("{:.18e} {:.18e}"), []),
        (lines("{}.0,{}.0,"), []),
        (lines("{},{},1", "sep=,\nsource,target,weight\n"), ["weight"]),
        (lines("  {}   {}  # a remark"), []),
        (lines("{} -> {}"), []),
        (lines("{} {} {{}}"), []),
        (lines("{} {} {{'weight': 1, 'kind': 2}}"), ["attributes in braces"]),
        (lines("{i},{},{}", ",0,1\n"), []),
        (lines('"{i}" {} {}', '"a" "b"\n'), []),
        (lines("{i},{1},{0},Directed", "Id,Target,Source,Type\n"), ["Type"]),
        (lines('"{}";"{}";0,5\r\n', '\ufeff"from";"to";"weight"\r\n'), ["weight"]),
        (gzip.compress(lines("{}|{}").encode()), []),
    ],
)
def test_the_same_arcs_however_they_are_written(tmp_path, text, ignored):
    assert read(tmp_path / "edges", text) == (ARCS, ignored)


@pytest.mark.parametrize(
    ("name", "separator", "header"),
    [
        ("n{}", " ", ""),
        ("user{}", "\t", ""),
        ("C# {}", ",", "source,target\n"),
        ("P{}", " ", "protein1 protein2\n"),
        ("0704.{}0", " ", ""),
        ("1234567890123456789{}", " ", "u v\n"),
    ],
)
def test_nodes_with_any_names(tmp_path, name, separator, header):
    text = lines(f"{name}{separator}{name}", header)
    assert read(tmp_path / "edges", text)[0] == [(name.format(a), name.format(b)) for a, b in ARCS]


def test_a_first_row_of_text_is_an_edge_unless_it_looks_like_a_header(tmp_path, caplog):
    assert read(tmp_path / "edges", "alice\t1\n1\t2\n")[0] == [("alice", "1"), ("1", "2")]
    assert len(read(tmp_path / "edges", "u v\nv w\n")[0]) == 2 and not caplog.text
    assert len(read(tmp_path / "edges", "n1 n2\nn3 n4\n")[0]) == 2
    assert "is read as data" in caplog.text


def test_a_zip_of_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "one.zip", "w") as archive:
        archive.writestr("folder/edges.csv", lines("{},{}"))
        archive.writestr("__MACOSX/._edges.csv", "")
    assert audit(tmp_path / "one.zip").as_dict() == audit(nx.DiGraph(ARCS)).as_dict()


def test_labels_and_targets(tmp_path):
    edges, kinds, parts = (tmp_path / name for name in ("edges", "kinds", "parts"))
    edges.write_text("a,b,bond\n0,1,s\n0,2,d\n")
    kinds.write_text("node_id\tfeature\tlabel\n2\t0,1\tx\n1\t1,1\ty\n0\t1,0\tx\n3\t0,0\ty\n")
    parts.write_text("1\n1\n2\n3\n")
    assert audit(edges, node_target=kinds).best_node_accuracy == [0.5]
    assert audit(edges, edge_label="bond", node_target=kinds).best_node_accuracy == [0.75]
    assert audit(edges, parts, node_target=kinds).best_node_accuracy == [1]
    kinds.write_text("1 5\n2 6\n")
    assert audit(edges, node_target=kinds).best_node_accuracy == [0.5]
    for names, cause in [
        ({"node_label": kinds}, "kinds: node 0 has no label"),
        ({"node_target": "y"}, "'y' is no file"),
        ({"edge_label": "weight"}, r"no column 'weight', only \['bond'\]"),
    ]:
        with pytest.raises(InputError, match=cause):
            audit(edges, **names)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 1\n\n# more\n2\n", ", line 4: expected 2 fields"),
        ("0 1 2 3\n1 2\n2\n", ", line 2: expected 4 fields"),
        ("a,b\nb,\n", ", line 2: a node is missing"),
        ("My graph\n1, 2\n2, 3\n", ", line 1: expected the two nodes"),
        ("source,target\n", ": empty"),
        ("node_id\tnode_id\n", ": empty"),
        ("1 2\n2 NaN\n", ", line 2: a node is missing"),
        ("from,to,day\n,1,2\n,2,3\n", ", line 2: a node is missing"),
        ("Citations\n1 2\n", ", line 1: expected the two nodes"),
        ("# nothing\n", ": empty"),
        ("0 1 1\n1 0 0\n1 0 0\n", ": it looks like a matrix"),
        ("0 1 2 3 4\n1 2 3 4 0\n", ": it looks like a matrix"),
        ("%%MatrixMarket matrix coordinate\n3 3 1\n1 2 1\n", ": a Matrix Market file"),
        ("(0, 1)\n(1, 2)\n", ", line 1: expected the two nodes"),
        ("\n".join(nx.generate_graphml(nx.path_graph(3))), ", line 1: .*networkx reads"),
        ('{"nodes": [0, 1]}', ", line 1: .*networkx reads"),
        ("0 1\n".encode("utf-16"), ": not UTF-8"),
        (b"PK\x03\x04 cut short", ": the zip is damaged"),
    ],
)
def test_errors_name_the_line_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"edges{cause}"):
        read(tmp_path / "edges", text)
