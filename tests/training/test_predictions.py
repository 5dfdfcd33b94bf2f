import networkx as nx
import numpy as np
import pytest
from helpers import shuffled, to_networkx

import gnncap
from gnncap.graphs.convert import as_graph_list
from gnncap.models.readouts import READOUTS
from gnncap.training.predictions import classify


@pytest.fixture(scope="module")
def run():
    return gnncap.train("tree10", depth=4, width=8, steps=2000, early_stop=False)


def glued(first, second, at=(0, 0)):
    graph = nx.disjoint_union(first, second)
    graph.add_edge(at[0], len(first) + at[1])
    return graph


def test_graphs_in_any_numbering_get_their_class(run):
    samples = run.universe.sample(200, np.random.default_rng(5))
    whole = [
        shuffled(to_networkx(rows), seed) for seed, rows in enumerate(run.universe.graphs(samples))
    ]
    result = run.predict(whole)
    assert (result.true == samples.labels).all()
    assert result.summary() == {
        "graphs": 200,
        "inside": 200,
        "right": 200,
        "wrongly_merged_pairs": 0,
        "wrongly_split_pairs": 0,
    }
    assert [result.same(0, i) for i in range(200)] == [
        nx.is_isomorphic(whole[0], graph) for graph in whole
    ]


def test_graphs_outside_the_universe_get_a_reason_and_no_class(run):
    path, star = nx.path_graph(5), nx.star_graph(4)
    cases = {
        "right": glued(path, star, (2, 0)),
        "outside: wrong bridge endpoint": glued(path, star),
        "outside: a half is not of this task": glued(nx.cycle_graph(5), star),
        "outside: no bridge splits it evenly": nx.star_graph(9),
        "outside: wrong size": nx.path_graph(300),
    }
    result = run.predict(cases.values())
    assert result.outcome == list(cases)
    assert (result.predicted[1:] == -1).all()
    assert result.same(0, 1) is None
    assert run.predict(nx.disjoint_union(path, star)).outcome == [
        "outside: no bridge splits it evenly"
    ]
    one_way, looped = nx.DiGraph(list(cases["right"].edges)), cases["right"].copy()
    looped.add_edge(0, 0)
    odd = "outside: directed, or with a self-loop or parallel edges"
    assert run.predict([one_way, looped, cases["right"]]).outcome == [odd, odd, "right"]
    assert run.predict([one_way, looped], undirected=True).outcome == ["right", odd]
    assert run.predict(nx.path_graph(3)).summary()["inside"] == 0


def test_ids_are_random_and_the_answer_is_the_networks(run):
    class Spy:
        def predict(self, samples):
            self.ids = samples.ids
            return np.arange(len(samples)) % 2

    spy, copies = Spy(), [glued(nx.star_graph(4), nx.star_graph(4))] * 6
    result = classify(spy, READOUTS["sum"], run.universe, as_graph_list(copies)[0], seed=0)
    assert len(np.unique(spy.ids, axis=0)) == 6
    assert result.predicted.tolist() == [0, 1] * 3
    assert result.summary()["wrongly_split_pairs"] == 9
