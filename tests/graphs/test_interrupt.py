"""Ctrl-C inside nauty and BLISS. Each case has its own process, so that a failure cannot hang."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest
from helpers import shuffled

from gnncap import audit

INTERRUPTED = """
import signal, sys
import igraph
from gnncap import audit
from gnncap.graphs._nauty import canonical
from gnncap.graphs.graph6 import read_graphs

signal.signal(signal.SIGINT, signal.default_int_handler)
for _ in range(2):
    try:
        print("started", flush=True)
        {call}
    except KeyboardInterrupt:
        print("stopped", flush=True)
print(audit(sys.argv[2]).graph_class.tolist(), flush=True)
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("as before")
"""

NOT_RAISING = """
import signal, sys, time
from gnncap import audit

calls = []
signal.signal(signal.SIGINT, {handler})
print("started", flush=True)
answers, end = set(), time.monotonic() + 0.5
while time.monotonic() < end:
    answers.add(str(audit(sys.argv[1]).graph_class.tolist()))
signal.signal(signal.SIGINT, signal.SIG_IGN)
print(*answers, bool(calls))
"""


def ladders_and_copies(rungs):
    """1-WL confuses the two. nauty gets them up to 32 rungs, and BLISS from there."""
    plain, twisted = nx.circular_ladder_graph(rungs), nx.circulant_graph(2 * rungs, [1, rungs])
    return [plain, twisted, shuffled(plain), shuffled(twisted)]


def with_hexagons(graph):
    """Look-alikes that need a search, with thousands of symmetries that make it long."""
    for node in list(graph) * 330:
        nx.add_cycle(graph, range(len(graph), len(graph) + 6))
        graph.add_edge(node, len(graph) - 1)
    return graph


SLOW = {
    "audit(sys.argv[1])": lambda: map(with_hexagons, ladders_and_copies(5)[:2]),
    "canonical(read_graphs(sys.argv[1]).rows(63).repeat(99, axis=0))": lambda: [
        nx.disjoint_union_all(map(nx.cycle_graph, range(3, 12)))
    ],
}


@pytest.fixture
def start(tmp_path):
    started = []

    def start(script, *samples):
        files = [tmp_path / f"{index}.s6" for index in range(len(samples))]
        for file, graphs in zip(files, samples, strict=True):
            file.write_bytes(b"".join(map(nx.to_sparse6_bytes, graphs)))
        command = [sys.executable, "-c", "import signal; signal.alarm(60)" + script, *files]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.mark.parametrize("call", SLOW)
def test_it_stops_at_once_and_the_labellers_still_work(start, call):
    quick = ladders_and_copies(20) + ladders_and_copies(40)
    process = start(INTERRUPTED.format(call=call), SLOW[call](), quick)
    for _ in range(2):
        assert process.stdout.readline() == "started\n"
        time.sleep(0.4)
        process.send_signal(signal.SIGINT)
        sent = time.monotonic()
        assert process.stdout.readline() == "stopped\n"
        assert time.monotonic() - sent < 1
    assert process.stdout.read() == "[0, 1, 0, 1, 2, 3, 2, 3]\nas before\n"


@pytest.mark.parametrize(
    ("handler", "called"), [("lambda *_: calls.append(1)", True), ("signal.SIG_IGN", False)]
)
def test_a_handler_that_raises_nothing_gets_the_right_answer(start, handler, called):
    process = start(NOT_RAISING.format(handler=handler), ladders_and_copies(30) * 10)
    assert process.stdout.readline() == "started\n"
    for _ in range(20):
        process.send_signal(signal.SIGINT)
        time.sleep(0.005)
    assert process.stdout.read() == f"{[0, 1] * 20} {called}\n"


def test_other_threads_can_audit():
    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(audit, map(ladders_and_copies, [20, 20, 40, 40])):
            assert result.graph_class.tolist() == [0, 1, 0, 1]
