"""Ctrl-C inside nauty. Each case has a process of its own, so that a failure cannot hang."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest
from helpers import shuffled

from gnncap import audit

MANY_STEPS = nx.disjoint_union_all(map(nx.cycle_graph, range(3, 15)))
ONE_LONG_STEP = nx.path_graph(20_000)

INTERRUPTED = """
import signal, sys
from gnncap import audit

signal.signal(signal.SIGINT, signal.default_int_handler)
for _ in range(2):
    try:
        print("started", flush=True)
        audit(sys.argv[1])
    except KeyboardInterrupt:
        print("stopped", flush=True)
print(audit(sys.argv[2]).graph_class.tolist(), flush=True)
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("as before")
"""

NOT_RAISING = """
import signal, sys
from gnncap import audit

calls = []
signal.signal(signal.SIGINT, {handler})
print("started", flush=True)
print(audit(sys.argv[1]).graph_class.tolist(), bool(calls))
"""


def rings_and_copies(nodes):
    halves = nx.disjoint_union(nx.cycle_graph(nodes // 2), nx.cycle_graph(nodes // 2))
    return [halves, nx.cycle_graph(nodes), shuffled(halves), shuffled(nx.cycle_graph(nodes))]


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


@pytest.mark.parametrize("slow", [MANY_STEPS, ONE_LONG_STEP])
def test_it_stops_at_once_and_nauty_still_works(start, slow):
    process = start(INTERRUPTED, [shuffled(slow), slow], rings_and_copies(100))
    for _ in range(2):
        assert process.stdout.readline() == "started\n"
        time.sleep(0.4)
        process.send_signal(signal.SIGINT)
        sent = time.monotonic()
        assert process.stdout.readline() == "stopped\n"
        assert time.monotonic() - sent < 1
    assert process.stdout.read() == "[0, 1, 0, 1]\nas before\n"


@pytest.mark.parametrize(
    ("handler", "called"), [("lambda *_: calls.append(1)", True), ("signal.SIG_IGN", False)]
)
def test_a_handler_that_raises_nothing_gets_the_right_answer(start, handler, called):
    process = start(NOT_RAISING.format(handler=handler), rings_and_copies(600) * 10)
    assert process.stdout.readline() == "started\n"
    for _ in range(20):
        process.send_signal(signal.SIGINT)
        time.sleep(0.005)
    assert process.stdout.read() == f"{[0, 1] * 20} {called}\n"


def test_other_threads_can_audit():
    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(audit, [rings_and_copies(100)] * 4):
            assert result.graph_class.tolist() == [0, 1, 0, 1]
