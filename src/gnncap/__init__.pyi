# Made by docs/generate.py, so that editors show the public names and the settings.

from collections.abc import Sequence
from typing import Any, Literal

from gnncap import theory as theory
from gnncap._support.errors import InputError as InputError
from gnncap.analysis.audit import audit as audit
from gnncap.analysis.bottleneck import bottleneck as bottleneck
from gnncap.api.bench import bench as bench
from gnncap.api.comparison import compare as compare
from gnncap.api.runs import load_run as load_run
from gnncap.report.comparison.figure import plot_comparison as plot_comparison
from gnncap.tasks.keywords import Location
from gnncap.tasks.keywords import bounds as bounds
from gnncap.tasks.pyg import TaskDataset as TaskDataset
from gnncap.tasks.relay import Relay as Relay
from gnncap.theory.capacities import Architecture as Architecture
from gnncap.theory.capacities import capacity as capacity
from gnncap.training.run import Run as Run
from gnncap.user_code.given import Model

__version__: str
HOMES: dict[str, str]

def train(
    task: Location,
    model: Model = "gin",
    *,
    out: Location | None = None,
    progress: bool = False,
    gluing: Literal["fixed", "any"] = "fixed",
    edge_probability: float | None = None,
    bridges: int = 1,
    payload: int = 32,
    data_seed: int = 0,
    graphs_per_class: int = 30,
    min_graphs: int = 10000,
    depth: int = 8,
    width: int = 16,
    parameters: int | None = None,
    readout: Literal["sum", "node", "majority", "consensus"] = "sum",
    readout_layers: Literal["last", "all"] = "last",
    head: Literal["pairs", "halves", "bits"] = "pairs",
    anonymous: bool = False,
    bridge: bool = True,
    bridge_bits: int | None = None,
    message_bits: int | Sequence[int] | None = None,
    global_bits: int | Sequence[int] | None = None,
    spreading_loss: bool = True,
    faint_ids: bool = True,
    symbol_bits: int | None = None,
    layer_widths: Sequence[int] | None = None,
    message_size: int | Sequence[int] | None = None,
    global_size: int | Sequence[int] = 0,
    adaptive_depth: bool = False,
    transform: Model | None = None,
    options: dict[str, Any] = {},
    model_files: Sequence[str] = (),
    steps: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    weight_decay: float = 0.0,
    full_softmax: bool = False,
    early_stop: bool = True,
    engine: Literal["native", "torch"] | None = None,
    device: Literal["cpu", "cuda", "auto"] = "cpu",
    seed: int = 0,
) -> Run:
    """Train and evaluate one network.

    Args:
        task: A name such as "graph8" or "relay3", the path of a task's file, or a `Relay`.
        model: "gin", "textbook", "module:factory", a factory, or a module, which is trained in
            place.
        out: A folder to store the run in. If it holds this very run, that one is returned or
            resumed.
        progress: Whether to show a progress bar.
        settings: Any of those below.

    Returns:
        The `Run`, with its scores and its weights.

    >>> run = train("graph8", depth=3, width=4)
    >>> run.capacity, run.test_accuracy > 0.95
    (24, True)

    Settings:
        gluing: Where bridges attach: at the most central nodes of each half, or at any.
        edge_probability: Draw halves from G(v, p) with this p, and not uniformly over classes.
        bridges: Edges between the halves, at most one for each node of a half.
        payload: The bits that a relay task's senders hold in all.
        data_seed: Seed of the data set.
        graphs_per_class: Size of the data set, for each class.
        min_graphs: The least size of a data set. A relay task always trains on fresh payloads;
            it is validated on a fifth of this number, and tested on two fifths.
        depth: Layers of message passing.
        width: Channels of a node's state; 32 under bits.
        parameters: In place of width: take the largest width at which the whole network, head
            included, has at most this many parameters.
        readout: Who gives the answer: the sum of all nodes' states; each node, scored by the
            mean over nodes; a strict majority of nodes; or all of them. Under bits the default
            is node, but with bridge_bits it is consensus.
        readout_layers: Whose states a built-in model's head sees: the last layer's, or those of
            all layers, concatenated.
        head: What the last linear map scores: each class, or each of the two halves. Where
            nodes answer through that map, the default is halves. With halves, a model of your
            own gives node states to that map. On a relay task it scores the bits.
        anonymous: Give all nodes the same id.
        bridge: Keep the bridges between the halves.
        bridge_bits: Let only this many bits cross each way, in one exchange at half the depth.
        message_bits: Let only this many bits cross each bridge each way, at every layer or at
            each.
        global_bits: Bits of global state, likewise. Nothing but bits then crosses.
        spreading_loss: Under bits, add the loss that makes the halves use all words.
        faint_ids: Under bits, show the node ids at 1% of their strength.
        symbol_bits: Let each channel of every message of a built-in model, and of its global
            state, take one of 2^b values, on every edge. States stay floats.
        layer_widths: The width of each layer of a built-in model.
        message_size: Channels of a built-in model's messages, for all layers or for each. A
            message is never wider than the states at its two ends.
        global_size: Channels of a built-in model's global state, likewise.
        adaptive_depth: Stop a built-in model after as many layers as each graph's diameter.
        transform: A PyG transform for every graph, as module:callable; in Python also the
            object.
        options: Further keywords for your factory.
        model_files: Data files that your model or transform reads. They count as part of its
            code.
        steps: Optimiser steps.
        batch_size: Graphs in one step.
        learning_rate: The peak rate.
        weight_decay: Each step shrinks all weights by this times the rate, as AdamW does.
        full_softmax: Score every class in every step, on large tasks too.
        early_stop: Stop at 100% validation accuracy, or once a built-in model attains its
            ceiling.
        engine: By default native where it can run, else torch.
        device: Where to train. auto takes a GPU if there is one, unless the native engine is
            faster.
        seed: Seed of the weights and the batches.
    """

def evaluate(
    task: Location,
    module: Any,
    *,
    gluing: Literal["fixed", "any"] = "fixed",
    edge_probability: float | None = None,
    bridges: int = 1,
    payload: int = 32,
    data_seed: int = 0,
    graphs_per_class: int = 30,
    min_graphs: int = 10000,
    depth: int = 8,
    width: int = 16,
    parameters: int | None = None,
    readout: Literal["sum", "node", "majority", "consensus"] = "sum",
    readout_layers: Literal["last", "all"] = "last",
    head: Literal["pairs", "halves", "bits"] = "pairs",
    anonymous: bool = False,
    bridge: bool = True,
    bridge_bits: int | None = None,
    message_bits: int | Sequence[int] | None = None,
    global_bits: int | Sequence[int] | None = None,
    spreading_loss: bool = True,
    faint_ids: bool = True,
    symbol_bits: int | None = None,
    layer_widths: Sequence[int] | None = None,
    message_size: int | Sequence[int] | None = None,
    global_size: int | Sequence[int] = 0,
    adaptive_depth: bool = False,
    transform: Model | None = None,
    options: dict[str, Any] = {},
    model_files: Sequence[str] = (),
    steps: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    weight_decay: float = 0.0,
    full_softmax: bool = False,
    early_stop: bool = True,
    engine: Literal["native", "torch"] | None = None,
    device: Literal["cpu", "cuda", "auto"] = "cpu",
    seed: int = 0,
) -> Run:
    """Score a torch module that you trained yourself, and leave it unchanged.

    Args:
        task: As for `train`.
        module: The trained module. It is called with a PyG `Batch`.
        settings: Any of those below. Give `depth` and `width`, from which its capacity follows.

    Returns:
        A `Run` with the status "evaluated".

    Settings:
        gluing: Where bridges attach: at the most central nodes of each half, or at any.
        edge_probability: Draw halves from G(v, p) with this p, and not uniformly over classes.
        bridges: Edges between the halves, at most one for each node of a half.
        payload: The bits that a relay task's senders hold in all.
        data_seed: Seed of the data set.
        graphs_per_class: Size of the data set, for each class.
        min_graphs: The least size of a data set. A relay task always trains on fresh payloads;
            it is validated on a fifth of this number, and tested on two fifths.
        depth: Layers of message passing.
        width: Channels of a node's state; 32 under bits.
        parameters: In place of width: take the largest width at which the whole network, head
            included, has at most this many parameters.
        readout: Who gives the answer: the sum of all nodes' states; each node, scored by the
            mean over nodes; a strict majority of nodes; or all of them. Under bits the default
            is node, but with bridge_bits it is consensus.
        readout_layers: Whose states a built-in model's head sees: the last layer's, or those of
            all layers, concatenated.
        head: What the last linear map scores: each class, or each of the two halves. Where
            nodes answer through that map, the default is halves. With halves, a model of your
            own gives node states to that map. On a relay task it scores the bits.
        anonymous: Give all nodes the same id.
        bridge: Keep the bridges between the halves.
        bridge_bits: Let only this many bits cross each way, in one exchange at half the depth.
        message_bits: Let only this many bits cross each bridge each way, at every layer or at
            each.
        global_bits: Bits of global state, likewise. Nothing but bits then crosses.
        spreading_loss: Under bits, add the loss that makes the halves use all words.
        faint_ids: Under bits, show the node ids at 1% of their strength.
        symbol_bits: Let each channel of every message of a built-in model, and of its global
            state, take one of 2^b values, on every edge. States stay floats.
        layer_widths: The width of each layer of a built-in model.
        message_size: Channels of a built-in model's messages, for all layers or for each. A
            message is never wider than the states at its two ends.
        global_size: Channels of a built-in model's global state, likewise.
        adaptive_depth: Stop a built-in model after as many layers as each graph's diameter.
        transform: A PyG transform for every graph, as module:callable; in Python also the
            object.
        options: Further keywords for your factory.
        model_files: Data files that your model or transform reads. They count as part of its
            code.
        steps: Optimiser steps.
        batch_size: Graphs in one step.
        learning_rate: The peak rate.
        weight_decay: Each step shrinks all weights by this times the rate, as AdamW does.
        full_softmax: Score every class in every step, on large tasks too.
        early_stop: Stop at 100% validation accuracy, or once a built-in model attains its
            ceiling.
        engine: By default native where it can run, else torch.
        device: Where to train. auto takes a GPU if there is one, unless the native engine is
            faster.
        seed: Seed of the weights and the batches.
    """
