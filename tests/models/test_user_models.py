import networkx as nx
import numpy as np
import pytest
import torch
from user_models import Small

import gnncap
from gnncap.models.user import clone

pytestmark = pytest.mark.usefixtures("few_graphs")
QUICK = {"depth": 2, "width": 8, "steps": 2, "min_graphs": 600}


def test_a_factory_trains_is_stored_and_loads(tmp_path):
    run = gnncap.train("graph6", "user_models:Small", depth=2, width=8, steps=200, out=tmp_path)
    assert run.test_accuracy > 0.9
    assert (run.capacity, run.capacity_kind, run.leak_probe, run.ceiling) == (
        32,
        "nominal",
        "no leak found",
        None,
    )
    loaded = gnncap.load_run(tmp_path)
    assert isinstance(loaded.module, Small)
    assert loaded.predict(nx.barbell_graph(3, 0)).outcome == ["right"]


def test_a_run_never_touches_the_live_module():
    module = Small(6, 3, depth=2, width=8)
    first = gnncap.train("graph6", module, **QUICK)
    assert module.training
    by_factory = gnncap.train("graph6", lambda **_: module, **QUICK)
    gnncap.train("graph6", module, **QUICK)
    module.norm.eval()
    module.kept = module.head.weight * 2  # as a model does that keeps its attention weights
    weights, modes = clone(module).state_dict(), [part.training for part in module.modules()]
    random_state = torch.get_rng_state()

    for run in (first, by_factory, gnncap.evaluate("graph6", module, **QUICK)):
        run.predict(nx.barbell_graph(3, 0))
        assert np.array_equal(run.module.head.weight.data, run.weights["body.module.head.weight"])
        run.module.head.weight.data.zero_()
    torch.testing.assert_close(module.state_dict(), weights, rtol=0, atol=0)
    assert [part.training for part in module.modules()] == modes
    assert torch.equal(torch.get_rng_state(), random_state)


def test_options_reach_the_factory_untouched():
    options, seen = {"a": "007", "b": (1, np.float32(0.5)), "c": {"d": ["none"]}}, []

    def factory(a, b, c, **sizes):
        seen.append(repr((a, b, c)))
        c["d"].clear()
        return Small(**sizes)

    run = gnncap.train("graph6", factory, options=options, **QUICK)
    assert set(seen) == {"('007', (1, 0.5), {'d': ['none']})"}
    assert run.spec.model.options == options == {"a": "007", "b": (1, 0.5), "c": {"d": ["none"]}}


@pytest.mark.parametrize("settings", [{}, {"anonymous": True}, {"bridge_bits": 1}], ids=str)
@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ("cached", "keeps something of an earlier"),
        ("own_cache", "keeps something of an earlier"),
        ("blind", "ignores batch.edge"),
    ],
)
def test_a_model_that_ignores_the_edges_is_reported_before_training(
    flaw, cause, settings, tmp_path
):
    options = {"flaw": flaw, "per_node": "bridge_bits" in settings}
    with pytest.raises(gnncap.InputError, match=cause):
        gnncap.train(
            "graph8", Small, options=options, out=tmp_path, **QUICK | {"steps": 10**8}, **settings
        )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("flaw", ["zero_head", "one_by_one", "random_inputs", "numpy_noise"])
def test_unusual_but_sound_models_train(flaw):
    settings = QUICK | {"width": 1, "anonymous": True, "batch_size": 4}
    assert gnncap.train("graph6", Small, options={"flaw": flaw}, **settings).status == "completed"


def test_a_module_trains_in_place_and_evaluates_unchanged(tmp_path):
    module = Small(6, 3, depth=2, width=8)
    run = gnncap.train("graph6", module, depth=2, width=8, steps=200, out=tmp_path)
    again = gnncap.evaluate("graph6", module, depth=2, width=8)
    assert (again.status, again.test_accuracy) == ("evaluated", run.test_accuracy)
    assert all(np.array_equal(value, run.weights[name]) for name, value in again.weights.items())
    with pytest.raises(gnncap.InputError, match="pass it again"):
        gnncap.load_run(tmp_path).predict(nx.barbell_graph(3, 0))
    assert torch.equal(gnncap.load_run(tmp_path, Small).module.head.weight, module.head.weight)


@pytest.mark.parametrize("layer", ["GCN", "GraphSAGE", "GAT", "GIN", "PNA"])
def test_the_stock_example_declares_its_messages(layer):
    options = {"layer": layer}
    run = gnncap.train(
        "graph8", "gnncap.examples:StockGNN", options=options, readout="majority", **QUICK
    )
    assert (run.capacity, run.capacity_kind, run.leak_probe) == (32, "declared", "no leak found")


@pytest.mark.parametrize(
    ("flaw", "alone", "wrapped"),
    [
        (None, "no leak found", "no leak found"),
        ("graph_norm", "leak found", "no leak found"),
        ("virtual_node", "leak found", "no leak found"),
        ("batch_attention", "leak found", "leak found"),
    ],
)
def test_the_probe_finds_leaks_and_the_wrapper_closes_them(flaw, alone, wrapped):
    options = {"per_node": True, "flaw": flaw}
    assert (
        gnncap.train("graph6", Small, options=options, readout="majority", **QUICK).leak_probe
        == alone
    )
    summed = gnncap.train("graph6", Small, options={"flaw": flaw}, **QUICK)
    assert summed.leak_probe == ("not checked" if flaw == "batch_attention" else alone)
    run = gnncap.train("graph6", Small, options=options, bridge_bits=0, **QUICK)
    assert run.leak_probe == wrapped
    assert run.ceiling == (None if wrapped == "leak found" else 0.5)


@pytest.mark.parametrize(
    ("model", "settings", "cause"),
    [
        (
            Small,
            {"readout": "majority", "options": {"per_node": False}},
            r"one row a node.*expected shape \(18, 3\).*got \(3, 3\)",
        ),
        (Small, {"options": {"per_node": True}}, "one row a graph"),
        (Small, {"options": {"heads": 2}}, "unexpected keyword argument 'heads'"),
        (lambda **_: 3, {}, "must return a torch.nn.Module"),
        ("nowhere:build", {}, "no module 'nowhere'"),
        ("user_models:build", {}, "has no 'build'"),
        ("user_models:Small", {"engine": "native"}, "native engine runs only"),
        (Small, {"options": {"heads": {1: 2}}}, "option heads: {1: 2} is not"),
        ("gin", {"dept": 3}, "unknown setting: dept; did you mean depth"),
    ],
)
def test_mistakes_get_a_clear_error(model, settings, cause):
    with pytest.raises(gnncap.InputError, match=cause):
        gnncap.train("graph6", model, **QUICK, **settings)
