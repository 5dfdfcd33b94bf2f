import hashlib
from collections import Counter

import networkx as nx
import pytest

from gnncap.tasks.relay import Relay
from gnncap.tasks.task import Task
from gnncap.training import suite


def test_a_number_stands_for_one_suite():
    """If this fails, published scores are no longer comparable: give the suite a new NUMBER."""
    content = repr((suite.SEEDS, suite.RATES, suite.STEPS, suite.CASES, suite.LONGER))
    assert (suite.NUMBER, hashlib.sha256(content.encode()).hexdigest()[:12]) == (1, "6b8cb897e530")


@pytest.mark.parametrize("case", suite.CASES, ids=lambda case: case.name)
def test_a_case_has_its_distance_and_is_deep_enough(case):
    relay = Relay.of(Task(case.task, payload=case.payload))
    graph = nx.Graph(relay.edges.tolist())
    distances = {nx.shortest_path_length(graph, *pair) for pair in relay.ends.T.tolist()}
    assert distances == {case.distance}
    assert case.depth >= case.distance


def test_a_name_stands_for_one_case():
    names = Counter(case.name for case in suite.CASES)
    assert set(names.values()) == {1}
    assert set(suite.LONGER) <= set(names)
