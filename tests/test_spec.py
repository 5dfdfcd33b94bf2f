"""Values arrive as typed, at every entrance in Python."""

import inspect
import pydoc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gnncap
from gnncap import InputError, theory
from gnncap.spec import KEYWORDS, RunSpec


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("bridge", 3),
        ("bridge", 1),
        ("anonymous", "false"),
        ("early_stop", None),
        ("depth", True),
        ("depth", 2.0),
        ("depth", "2"),
        ("seed", -1),
        ("learning_rate", "0.1"),
        ("learning_rate", True),
        ("learning_rate", float("inf")),
        ("edge_probability", "0.5"),
        ("message_size", 2.5),
        ("layer_widths", [1, True]),
        ("global_size", "1"),
        ("readout", ["sum"]),
        ("options", [("a", 1)]),
        ("bridges", 0),
    ],
)
def test_a_value_of_the_wrong_type_is_refused(setting, value):
    with pytest.raises(InputError, match=f"^{setting} must be "):
        gnncap.train("graph6", **{setting: value})


@given(
    st.sampled_from(sorted(KEYWORDS)),
    (
        st.sampled_from(
            [
                None,
                True,
                0,
                3,
                -1,
                0.5,
                1e30,
                "",
                "3",
                b"3",
                [],
                [2],
                (1, 2),
                {},
                {"a": 1},
                object(),
                np.ones((2, 2)),
            ]
        )
    ),
)
def test_any_value_gives_a_spec_that_can_be_stored_or_else_our_error(setting, value):
    try:
        spec = RunSpec.of(**{"task": "graph8", setting: value})
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert RunSpec.from_dict(spec.as_dict()) == spec


def test_numpy_scalars_are_ordinary_numbers(tmp_path):
    plain = {"seed": 1, "learning_rate": 2**-7, "steps": 5, "anonymous": True, "depth": 2}
    scalars = {name: np.array([value])[0] for name, value in plain.items()}
    scalars["learning_rate"] = np.float32(2**-7)
    run = gnncap.train(np.str_("graph6"), out=tmp_path, layer_widths=np.array([1, 2]), **scalars)
    assert gnncap.load_run(tmp_path).spec == run.spec
    assert run.spec.name == RunSpec.of(task="graph6", layer_widths=[1, 2], **plain).name
    assert run.predict(nx.barbell_graph(3, 0), seed=np.uint8(3)).summary()["inside"] == 1


def test_numpy_scalars_do_not_overflow_in_the_theory():
    bounds = gnncap.bounds("graph30", alphabet=np.int64(2))
    assert bounds.ceiling(np.int64(64)) == bounds.ceiling(64) == 2**64 / bounds.halves
    assert theory.ceiling(np.int64(8), np.int8(2)) == 0.25
    assert theory.expected_symbols(np.int32(112)) == theory.expected_symbols(112)
    assert theory.worst_case_symbols(2**80, np.int64(2)) == 80
    assert theory.class_count(np.int32(10**6)) == 500_000_500_000
    assert theory.half_count("graph", np.int8(20)) == theory.half_count("graph", 20)
    assert theory.theorem_3_2(np.int8(20)) == theory.theorem_3_2(20)
    assert gnncap.Architecture.of(np.int8(100), np.int8(100)).capacity().one_way == 10_000


def test_a_list_stands_for_an_array():
    assert theory.expected_symbols([0.25, 0.5, 0.25]) == 1.5


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gnncap.train(gnncap.TaskDataset("graph6")), "task must be a name.*TaskDataset"),
        (lambda: gnncap.bounds(8), "task must be a name"),
        (lambda: gnncap.bounds("graph8", alphabet=2.5), "alphabet must be"),
        (lambda: gnncap.bounds("graph8").ceiling(1.5), "symbols_each_way must be"),
        (lambda: gnncap.bounds("graph8").ceiling(-1), "cannot be negative"),
        (lambda: gnncap.Architecture.of(2, 1.5), "width must be"),
        (lambda: gnncap.TaskDataset("graph6", "Test"), "split must be one of"),
        (lambda: gnncap.TaskDataset("graph6", sed=1), "did you mean seed"),
        (lambda: gnncap.train("graph6", progress="no"), "progress must be"),
        (lambda: gnncap.train("graph6", out=3), "out must be"),
        (lambda: gnncap.train("graph6", "gnn"), "model must be gin, textbook or module:factory"),
        (lambda: theory.theorem_3_4(5, as_printed="no"), "as_printed must be"),
    ],
)
def test_other_entrances(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_help_shows_every_setting():
    page, parameters = pydoc.render_doc(gnncap.train), inspect.signature(gnncap.train).parameters
    assert set(KEYWORDS) <= set(parameters)
    assert parameters["depth"].default == 8
    assert f"steps: {KEYWORDS['steps'].help}" in page
