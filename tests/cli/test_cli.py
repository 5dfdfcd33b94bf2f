import gzip
import io
import json
import os
import subprocess
import sys

import networkx as nx
import pytest
from helpers import certificate, graph6, partition, write_tu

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
    words = " ".join(gnncap("bounds graph10 --depth 2 --width 1 --symbol-bits 2").split())
    assert "consensus ruled out 0.7619" in words and "a symbol has 4 values" in words


@pytest.mark.parametrize(
    ("sizes", "capacity"),
    [
        ("--depth 2 --layer-widths 1,8", 4),
        ("--depth 2 --layer-widths 2,8 --message-size 5 --global-size 1 --bridges 3", 26),
        ("--depth 3 --message-bits 0,2,1 --global-bits 1,0,0 --bridges 2", 13),
        ("--bridge-bits 3 --bridges 2", 6),
    ],
)
def test_bounds_and_train_give_one_capacity(gnncap, sizes, capacity):
    verdicts = json.loads(gnncap(f"bounds graph6 {sizes} --json"))["verdicts"]
    run = json.loads(gnncap(f"train graph6 {sizes} --steps 1 --min-graphs 100 --json"))
    assert {verdict["capacity"] for verdict in verdicts} == {run["capacity"]} == {capacity}


def test_bounds_knows_time_where_it_can_enumerate(gnncap):
    def node(task):
        return json.loads(gnncap(f"bounds {task} --depth 3 --message-bits 9,0,0 --json"))[
            "verdicts"
        ][1]

    assert node("graph10") == node("graph10") | {
        "ceiling": 1,
        "ceiling_in_time": 1 / 21,
        "verdict": "ruled out",
    }
    assert node("graph40")["ceiling_in_time"] is None


def test_several_bridges_from_sample_to_predict(gnncap):
    gnncap("train graph8 --bridges 3 --depth 4 --out run")
    sample = gnncap("sample graph8 --bridges 3 --count 200") + gnncap("sample graph8 --count 9")
    result = json.loads(gnncap("predict run - --json", sample.encode()))
    assert result["true"][:200] == [int(line.split()[1]) for line in sample.splitlines()[:200]]
    assert (result["inside"], result["right"]) == (200, 200)


def test_options_arrive_as_typed(gnncap, tmp_path):
    (tmp_path / "echo.py").write_text(
        "from user_models import Small\n"
        "def build(in_channels, out_channels, depth, width, **options):\n"
        "    __import__('pathlib').Path('seen').write_text(repr(list(options.values())))\n"
        "    return Small(in_channels, out_channels, depth, width)\n"
    )
    typed = ["MLP", "none", "007", "'12'", "12", "1e-3", "False", "[1,a]", "a:b#c", ""]
    options = " ".join(f"--option o{index}={text}" for index, text in enumerate(typed))
    gnncap(f"train graph6 --model echo:build --steps 1 --depth 1 {options}")
    expected = ["MLP", "none", "007", "12", 12, 0.001, False, [1, "a"], "a:b#c", ""]
    assert (tmp_path / "seen").read_text() == repr(expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# nothing\n", "only comments"),
        ("seeds: 1".encode("utf-16"), "not UTF-8"),
        (b"a: [", "line 1"),
    ],
)
def test_a_config_that_snakemake_cannot_read_is_named(gnncap, tmp_path, content, cause):
    (tmp_path / "mine.yaml").write_bytes(content)
    for option in ("--configfile=mine.yaml", "--configfile workflow/presets/quick.yaml mine.yaml"):
        with pytest.raises(SystemExit, match=f"^gnncap: mine.yaml: .*{cause}"):
            gnncap(f"workflow {option}")


def test_a_shipped_preset_is_found_after_an_equals_sign(tmp_path):
    command = [
        sys.executable,
        "-m",
        "gnncap",
        "workflow",
        "--configfile=workflow/presets/quick.yaml",
    ]
    assert b"results/quick/tables" in subprocess.check_output([*command, "-n"], cwd=tmp_path)


def test_the_result_comes_although_nobody_reads_the_messages():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "gnncap", "train", "graph6", "--json"]
    assert json.loads(subprocess.check_output(command, stderr=writer))["test_accuracy"] == 1
    os.close(writer)


def test_a_result_that_cannot_be_written_is_an_error():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "gnncap", "bounds", "graph6"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "gnncap: standard output: No space left on device\n",
    )


def test_audit(gnncap):
    triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    text = b"\n" + graph6([nx.cycle_graph(6), triangles, nx.cycle_graph(6)])
    result = json.loads(gnncap("audit - --json", gzip.compress(text)))
    assert (result["graphs"], result["classes"], result["wl_confused_pairs"]) == (3, 2, [1])
    assert "1+ 1 2 & 3" in " ".join(gnncap("audit -", text).split())


def test_audit_of_a_tu_folder_with_a_split_and_a_model(gnncap, tmp_path):
    triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    graphs = [nx.cycle_graph(6), triangles, nx.cycle_graph(6), nx.cycle_graph(6)]
    for index, graph in enumerate(graphs):
        graph.graph["y"] = index % 2
        nx.set_node_attributes(graph, {node: (node == 0,) for node in graph}, "atom")
        nx.set_edge_attributes(graph, {e: index == 2 and e == (0, 1) for e in graph.edges}, "bond")
    write_tu(tmp_path / "RINGS", graphs)
    (tmp_path / "test.txt").write_text("2\n3\n")
    line = "audit RINGS --node-labels --test test.txt --model gin --depth 1 --width 8"
    report = " ".join(gnncap(line).split())
    for part in (
        "Not used: edge_labels (add --edge-labels)",
        "1 1 50.00% 1 & 2 2+ 0 75.00%",
        "conflicting labels in 1 class of 3 graphs (by graph id: 1 & 4)",
        "repeat a training graph: 2 of 2",
        "leaves together 1 (by graph id: 1 & 2)",
    ):
        assert part in report
    result = json.loads(gnncap(f"{line} --edge-labels --json"))
    assert (result["graph_class"], result["test_repeats"]) == ([0, 1, 2, 0], 1)
    assert (result["model_confused_pairs"], result["model_split_classes"]) == (1, 0)


def test_audit_of_an_edge_list_with_node_targets_and_a_transform(gnncap, tmp_path):
    (tmp_path / "classes").write_text("a 0\nb 1\nc 2\n")
    line, text = "audit - --node-target classes", b"from,to\na,b\nb,c\n"
    report = " ".join(gnncap(line, text).split())
    assert "2 arcs with no reverse; --undirected adds" in report and "2+ 100.00%" in report
    model = "--model gin --depth 1 --width 4 --transform torch_geometric.transforms:VirtualNode"
    result = json.loads(gnncap(f"{line} {model} --undirected --json", text))
    assert (result["best_node_accuracy"], result["added_arcs"]) == ([2 / 3], 2)
    assert result["model_transform"].endswith("VirtualNode")


def test_a_long_audit_shows_progress_and_needs_no_torch(tmp_path):
    (tmp_path / "many.g6").write_bytes(b"Bw\nBg\n" * 40_000)
    script = (
        "import sys, gnncap.cli, gnncap._support.progress as progress; progress.PATIENCE = 0; "
        "gnncap.cli.main(['audit', '--json', sys.argv[1]]); assert 'torch' not in sys.modules"
    )
    command = [sys.executable, "-c", script, tmp_path / "many.g6"]
    done = subprocess.run(command, capture_output=True, check=True)
    assert json.loads(done.stdout)["wl_group"] == [0, 1] * 40_000
    assert b"Finding duplicates: 100%" in done.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sample tree7 --count 1", "must be even"),
        ("sample graph40 --count 1", "the limit is graph20"),
        ("sample grahp8 --count 1", "neither a task name"),
        ("sample graph8 --count -1", "count must be"),
        ("bounds graph102", "2 to 100"),
        ("bounds graph8 --depth 2", "needs --depth and --width"),
        ("bounds graph8 --symbol-bits 2 --alphabet 3", "leave out --alphabet"),
        ("train graph40", "the limit is graph20"),
        ("train graph16", "try the halves head"),
        ("train graph8 --width 0", "width must be"),
        ("train graph8 --learning-rate nan", "learning_rate must be a number above 0"),
        ("train graph8 --no-bridge --bridge-bits 1", "needs a bridge"),
        ("train graph8 --depth 2.5", "depth must be a whole number from 1 to 256, got '2.5'"),
        ("train graph8 --readout mean", "readout must be one of sum, node, majority, consensus"),
        ("train graph8 --message-bits 1,2", "message_bits has 2 sizes for 8 layers"),
        ("train graph8 --model a:b --option x=no", "the option value no is ambiguous"),
        ("sample graph8 --count 1 --bridges 5", "a half has only 4 nodes"),
        ("sample graph16 --count 1 --bridges 2", "with several bridges the limit is 2,000"),
        ("workflow --configfile=absent.yaml", "absent.yaml: No such file"),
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
