"""Users' models under our halves head."""

import networkx as nx
import pytest
import torch_geometric.transforms as T

import gnncap
from gnncap.examples import GIN, GraphTransformer

SIZES = {"depth": 2, "width": 8, "head": "halves", "min_graphs": 400}


@pytest.mark.parametrize("readout", ["sum", "node"])
def test_it_trains_is_stored_predicts_and_is_evaluated(readout, tmp_path):
    settings = SIZES | {"readout": readout, "depth": 4}  # a leaf needs four layers
    run = gnncap.train("graph6", GIN, steps=60, batch_size=32, out=tmp_path, **settings)
    assert run.test_accuracy > 0.9 and run.leak_probe == "no leak found"
    stored = gnncap.load_run(tmp_path, GIN)
    graphs = [nx.barbell_graph(3, 0)] * 5
    assert stored.predict(graphs).outcome == run.predict(graphs).outcome == ["right"] * 5

    module, fresh = stored.module, GIN(6, 8, 4, 8, per_node=True)
    fresh.load_state_dict(module.state_dict())
    assert run.parameters == sum(it.numel() for it in fresh.parameters()) + 2 * (8 + 1) * 2
    assert gnncap.evaluate("graph6", module, **settings).test_accuracy == run.test_accuracy
    with pytest.raises(gnncap.InputError, match="head must be trained too"):
        gnncap.evaluate("graph6", fresh, **settings)
    with pytest.raises(gnncap.InputError, match="another task or width"):
        gnncap.evaluate("graph8", module, **settings)


def test_the_probe_sees_attention_under_a_sum():
    run = gnncap.train("graph6", GraphTransformer, steps=2, batch_size=8, **SIZES)
    assert run.leak_source == "the model"


def test_a_sum_takes_added_nodes():
    run = gnncap.train("graph6", GIN, transform=T.VirtualNode(), steps=2, batch_size=8, **SIZES)
    assert (run.status, run.leak_probe) == ("completed", "no leak found")


def test_it_is_no_default():
    run = gnncap.train("graph6", GIN, depth=1, width=4, readout="node", steps=1)
    assert (run.head, run.module.head.out_features) == ("pairs", 3)
