import gzip

import networkx as nx
import pytest
from helpers import graph6, graphs, to_rows
from hypothesis import given, settings
from hypothesis import strategies as st

from gnncap._support.errors import InputError
from gnncap.graphs.graph6 import GraphFile, format_graphs, read_graphs


def parse_graphs(text, name="text"):
    return GraphFile(text, name).unpacked()


def contents(listed):
    spans = zip(listed.sizes, listed.edge_starts, listed.edge_starts[1:], strict=False)
    return [(size, sorted(map(tuple, listed.edges[a:b].tolist()))) for size, a, b in spans]


def expected(sample):
    return [(len(graph), sorted(tuple(sorted(edge)) for edge in graph.edges)) for graph in sample]


@given(st.lists(graphs(0, 70), min_size=1, max_size=3), st.booleans(), st.booleans())
def test_it_reads_what_networkx_writes(sample, sparse, header):
    write = nx.to_sparse6_bytes if sparse else nx.to_graph6_bytes
    text = b"".join(write(graph, header=header) for graph in sample)
    assert contents(parse_graphs(text)) == expected(sample)


@pytest.mark.parametrize("nodes", [2, 4, 8, 16, 32])
def test_sparse6_padding_is_not_read_as_an_edge(nodes):
    sample = [nx.gnm_random_graph(nodes - 1, edges, edges) for edges in range(12)]
    for graph in sample:
        graph.add_node(nodes - 1)
    assert contents(parse_graphs(b"".join(map(nx.to_sparse6_bytes, sample)))) == expected(sample)


@given(graphs(1, 64))
def test_it_writes_what_networkx_writes(graph):
    rows = to_rows([graph])
    assert format_graphs(rows) == graph6([graph])
    assert (parse_graphs(format_graphs(rows)).rows(len(graph)) == rows).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\n", b" \n\n\t"),
        lambda text: text.replace(b"\n", b"\t17\n"),
        lambda text: text.rstrip(),
        lambda text: b"\xef\xbb\xbf>>graph6<<" + text,
        lambda text: b">>graph6<<\n" + text,
        gzip.compress,
    ],
)
def test_files_as_people_save_them(tmp_path, change):
    sample = [nx.cycle_graph(5), nx.empty_graph(3), nx.path_graph(100)]
    (tmp_path / "file").write_bytes(change(graph6(sample)))
    assert contents(read_graphs(tmp_path / "file")) == expected(sample)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"C!", "illegal byte '!'"),
        (b"Bw Bw", "illegal byte ' '"),
        (b"~", "truncated"),
        (b"D?", "truncated"),
        (b"Bww", "surplus"),
        (b":Fa@x^~~~", "surplus"),
        (b"&BP", "truncated"),
        (b";Bw", "incremental"),
        (b"~~~~~~~~", "claims 68,719,476,735 nodes"),
    ],
)
def test_errors_name_the_line_and_the_cause(line, cause):
    with pytest.raises(InputError, match=f"^name, line 3: .*{cause}"):
        parse_graphs(b"Bw\r\n\r\n" + line, "name")


@pytest.mark.parametrize("content", [b"", b"\n \n", gzip.compress(b"Bw\n" * 99)[:-9], None])
def test_unreadable_files_are_named(tmp_path, content):
    if content is not None:
        (tmp_path / "mine.g6").write_bytes(content)
    with pytest.raises(InputError, match=r"mine\.g6: "):
        read_graphs(tmp_path / "mine.g6")


@settings(max_examples=500)
@given(st.text("~:&?@ABCDw_\n\t1>", max_size=12))
def test_any_text_gives_graphs_or_an_input_error(text):
    try:
        listed = parse_graphs(text.encode())
    except InputError as error:
        assert str(error).startswith("text")
    else:
        for size, edges in contents(listed):
            assert all(0 <= end < size for edge in edges for end in edge)
            if listed.simple:
                assert len({frozenset(edge) for edge in edges if len(set(edge)) == 2}) == len(edges)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(nx.generate_graphml(nx.path_graph(3))).encode(),
        "\n".join(nx.generate_gml(nx.path_graph(3))).encode(),
        b"graph\n[\n",
        b"0 1\n1 2\n",
        b"0\t1\n",
        b"graph {\n  a -- b\n}\n",
        b'{\n  "nodes": []\n}\n',
        b"0,1\n1,0\n",
        "Bw\n".encode("utf-16"),
        "Bw\n".encode("utf-16-le"),
    ],
)
def test_a_foreign_file_is_told_what_is_expected(text):
    with pytest.raises(InputError, match=r"line 1: .*Expected graph6 or sparse6.*nx\.write_graph6"):
        parse_graphs(text)
