import gzip
import io
import json
import subprocess
import sys

import networkx as nx
import pytest
from helpers import certificate, graph6, partition

from gnncap.cli import main


@pytest.fixture
def gnncap(capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(line, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        main(line.split())
        return capfd.readouterr().out

    return call


def test_enumerate(gnncap):
    trees = [nx.from_graph6_bytes(line.encode()) for line in gnncap("enumerate tree 7").split()]
    assert sorted(map(certificate, trees)) == sorted(map(certificate, nx.nonisomorphic_trees(7)))
    assert len(gnncap("enumerate graph 5 --rooted").split()) == 58


def test_sample(gnncap):
    text = gnncap("sample Graph8 --count 3e2 --seed 4 --gluing any")
    lines = [line.split("\t") for line in text.splitlines()]
    classes = [int(label) for _, label in lines]
    assert partition(certificate(nx.from_graph6_bytes(g.encode())) for g, _ in lines) == partition(
        classes
    )
    assert len(lines) == 300
    assert 21 < max(classes) < 66
    assert text == gnncap("sample graph8 --count 300 --seed 4 --gluing any")


def test_train_then_predict(gnncap):
    row = json.loads(gnncap("train graph8 --depth 3 --width 8 --no-early-stop --out run --json"))
    assert (row["capacity"], row["bits_per_symbol"], row["ceiling"]) == (48, 32, None)
    sample = gnncap("sample graph8 --count 20")
    lines = gnncap("predict run -", sample.encode() + b"Bw\n").splitlines()
    classes = [line.split("\t")[1] for line in sample.splitlines()]
    assert lines[1:21] == [f"{i}\t{c}\t{c}\tright" for i, c in enumerate(classes, start=1)]
    assert lines[21] == "21\t-\t-\toutside: wrong size"
    assert json.loads(gnncap("predict run - --json", sample.encode()))["right"] == 20


def test_train_on_own_halves_with_an_own_model(gnncap, tmp_path):
    (tmp_path / "own.g6").write_bytes(graph6([nx.path_graph(4), nx.star_graph(3)]))
    (tmp_path / "chatty.py").write_text("from user_models import Small\nprint('hello')\n")
    line = "train own.g6 --model chatty:Small --option per_node=true --bridge-bits 0 --steps 2"
    row = json.loads(gnncap(f"{line} --json"))
    assert (row["task"], row["ceiling"], row["leak_probe"]) == ("own.g6", 0.5, "no leak found")


def test_bounds(gnncap):
    result = json.loads(gnncap("bounds tree22 --json"))
    assert (result["halves"], result["classes"], result["worst_both"]) == (235, 27_730, 16)
    assert json.loads(gnncap("bounds graph100 --json"))["worst_one"] == 1011
    words = " ".join(gnncap("bounds graph10 --depth 2 --width 2").split())
    assert "consensus ruled out 0.7619" in words
    assert "a symbol has 2 values" in words


def test_audit(gnncap):
    triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    text = b"\n" + graph6([nx.cycle_graph(6), triangles, nx.cycle_graph(6)])
    result = json.loads(gnncap("audit - --json", gzip.compress(text)))
    assert (result["graphs"], result["classes"], result["wl_confused_pairs"]) == (3, 2, [1])
    assert "1+ 1 2 & 3" in " ".join(gnncap("audit -", text).split())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sample tree7 --count 1", "must be even"),
        ("sample graph40 --count 1", "the limit is graph20"),
        ("sample grahp8 --count 1", "neither a task name"),
        ("sample graph8 --count -1", "count must be"),
        ("bounds graph102", "2 to 100"),
        ("bounds graph8 --depth 2", "needs --depth and --width"),
        ("train graph40", "the limit is graph20"),
        ("train graph16", "try the halves head"),
        ("train graph8 --width 0", "width must be"),
        ("train graph8 --learning-rate nan", "learning_rate must be positive"),
        ("train graph8 --no-bridge --bridge-bits 1", "needs a bridge"),
        ("predict nothing -", "nothing: no such run"),
        ("audit -", "standard input: empty"),
    ],
)
def test_errors_are_one_line(gnncap, line, cause):
    with pytest.raises(SystemExit, match=f"^gnncap: [^\n]*{cause}[^\n]*$"):
        gnncap(line)


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "gnncap", "sample", "graph8", "--count", "1e9"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
