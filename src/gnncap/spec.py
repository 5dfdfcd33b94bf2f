"""The frozen settings of one run, each declared once. Its path and its record follow from them."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from gnncap._support.errors import InputError, require
from gnncap._support.settings import (
    Setting,
    changed_settings,
    check_settings,
    setting,
    settings_of,
)
from gnncap._support.sources import digest
from gnncap.tasks.dataset import MAX_SEED, Sampling
from gnncap.tasks.task import Task
from gnncap.theory.capacities import Architecture, Sizes, per_layer
from gnncap.theory.ceilings import ReadoutName

MAX_DEPTH, MAX_WIDTH, MAX_BITS = 256, 1024, 16
FACTORY_KEYWORDS = ("in_channels", "out_channels", "depth", "width")
WIDTH_UNDER_BITS = 32
RELAYING: dict[str, Any] = {"readout": "node", "head": "bits"}  # what a relay task implies
ABOUT_HALVES = (
    "anonymous",
    "bridge",
    "bridge_bits",
    "message_bits",
    "global_bits",
    "adaptive_depth",
)
CODE_NAME = r"\w[\w.]*:\w[\w.]*"


@dataclass(frozen=True)
class ModelSpec:
    """A network, and what it is shown of each graph."""

    name: str = setting(
        "gin", "A built-in model, gin or textbook, or your own as module:factory.", keyword="model"
    )
    depth: int = setting(8, "Layers of message passing.", ge=1, le=MAX_DEPTH)
    width: int = setting(16, "Channels of a node's state; 32 under bits.", ge=1, le=MAX_WIDTH)
    parameters: int | None = setting(
        None,
        "In place of width: take the largest width at which the whole network, head included, has "
        "at most this many parameters.",
        ge=1,
    )
    readout: ReadoutName = setting(
        "sum",
        "Who gives the answer: the sum of all nodes' states; each node, scored by the mean over "
        "nodes; a strict majority of nodes; or all of them. Under bits the default is node, but "
        "with bridge_bits it is consensus.",
    )
    readout_layers: Literal["last", "all"] = setting(
        "last",
        "Whose states a built-in model's head sees: the last layer's, or those of all layers, "
        "concatenated.",
    )
    head: Literal["pairs", "halves", "bits"] = setting(
        "pairs",
        "What the last linear map scores: each class, or each of the two halves. Where nodes "
        "answer through that map, the default is halves. With halves, a model of your own gives "
        "node states to that map. On a relay task it scores the bits.",
    )
    anonymous: bool = setting(False, "Give all nodes the same id.")
    bridge: bool = setting(True, "Keep the bridges between the halves.")
    bridge_bits: int | None = setting(
        None,
        "Let only this many bits cross each way, in one exchange at half the depth.",
        ge=0,
        le=MAX_BITS,
    )
    message_bits: Sizes | None = setting(
        None,
        "Let only this many bits cross each bridge each way, at every layer or at each.",
        ge=0,
        le=MAX_BITS,
    )
    global_bits: Sizes | None = setting(
        None, "Bits of global state, likewise. Nothing but bits then crosses.", ge=0, le=MAX_BITS
    )
    symbol_bits: int | None = setting(
        None,
        "Let each channel of every message of a built-in model, and of its global state, take one "
        "of 2^b values, on every edge. States stay floats.",
        ge=1,
        le=MAX_BITS,
    )
    layer_widths: tuple[int, ...] | None = setting(
        None, "The width of each layer of a built-in model.", ge=1, le=MAX_WIDTH
    )
    message_size: Sizes | None = setting(
        None,
        "Channels of a built-in model's messages, for all layers or for each. A message is never "
        "wider than the states at its two ends.",
        ge=1,
        le=MAX_WIDTH,
    )
    global_size: Sizes = setting(
        0, "Channels of a built-in model's global state, likewise.", ge=0, le=MAX_WIDTH
    )
    adaptive_depth: bool = setting(
        False, "Stop a built-in model after as many layers as each graph's diameter."
    )
    transform: str | None = setting(
        None, "A PyG transform for every graph, as module:callable; in Python also the object."
    )
    options: dict[str, Any] = setting({}, "Further keywords for your factory.")
    model_files: tuple[str, ...] = setting(
        (),
        "Data files that your model or transform reads. They count as part of its code.",
    )

    @classmethod
    def of(cls, **given: Any) -> ModelSpec:
        """With the defaults that depend on other settings."""
        for key in ("width", "layer_widths") if given.get("parameters") else ():
            require(given.get(key) is None, f"parameters chooses the width, so leave out {key}")
        model = cls(**{key: value for key, value in given.items() if key != "head"})
        if model.under_bits:
            readout = "node" if model.bridge_bits is None else "consensus"
            model = cls(**{"width": WIDTH_UNDER_BITS, "readout": readout, **given})
        head = "halves" if model.readout != "sum" and model.has_head else "pairs"
        return replace(model, head=given.get("head", head))

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, list):  # from JSON
                object.__setattr__(self, name, tuple(value))
        object.__setattr__(self, "name", self.name.lower() if self.built_in else self.name)
        object.__setattr__(self, "options", plain_options(self.options))
        require(
            self.built_in or re.fullmatch(CODE_NAME, self.name),
            f"model must be a built-in one or module:factory, got {self.name!r}",
        )
        require(
            self.transform is None or re.fullmatch(CODE_NAME, self.transform),
            f"transform must be module:callable, got {self.transform!r}",
        )
        require(not (self.transform and self.adaptive_depth), "adaptive_depth takes no transform")
        self.architecture()
        if self.symbol_bits:
            require(self.built_in, "symbol_bits applies only to a built-in model")
            require(
                not self.under_bits,
                "symbol_bits limits every edge, so it excludes bridge_bits, message_bits and "
                "global_bits; message_size and global_size give the number of symbols",
            )
            require(
                not self.adaptive_depth,
                "symbol_bits excludes adaptive_depth, which tells every node the graph's diameter",
            )
        if self.bridge_bits is not None:
            require(self.depth >= 2, "bridge_bits needs depth 2 or more, for its two encoders")
            require(
                self.message_bits is None and self.global_bits is None,
                "bridge_bits is all that crosses, so it excludes message_bits and global_bits",
            )
        bits = self.bits()
        require(
            self.bridge or (self.bridge_bits is None and not any(bits.message_sizes)),
            f"{'message' if self.bridge_bits is None else 'bridge'}_bits needs a bridge",
        )
        require(
            not self.reshaped or (self.built_in and not self.under_bits),
            "layer_widths, message_size, global_size and adaptive_depth apply only to a built-in "
            "model without bits",
        )
        require(
            self.readout_layers == "last" or (self.built_in and not self.under_bits),
            "readout_layers=all applies only to a built-in model without bits",
        )
        require(
            self.head != "halves" or self.readout != "sum" or not self.anonymous,
            "after a sum, the halves head needs the ids, to tell which half is which",
        )
        require(
            not (self.built_in and self.options) and (self.user_code or not self.model_files),
            "options and model_files apply only to a model of your own",
        )

    @property
    def built_in(self) -> bool:
        return ":" not in self.name

    @property
    def user_code(self) -> list[str]:
        """The names of the user's model and transform, where there are such."""
        return [name for name in (self.name, self.transform) if name and ":" in name]

    @property
    def under_bits(self) -> bool:
        """Whether only a stated number of hard bits crosses the cut."""
        return {self.bridge_bits, self.message_bits, self.global_bits} != {None}

    @property
    def has_head(self) -> bool:
        """Whether our head scores the states. Else a user's model gives the scores itself."""
        return self.built_in or self.under_bits or self.head == "halves"

    @property
    def layers_read(self) -> int:
        """How many layers' states the head sees. They are the last ones."""
        return self.depth if self.readout_layers == "all" else 1

    @property
    def head_inputs(self) -> int:
        """The channels that the head sees."""
        return sum(self.architecture().widths[-self.layers_read :])

    @property
    def reshaped(self) -> bool:
        """Whether it departs from layers of one width that send their whole state."""
        sized = self.layer_widths or self.message_size or self.global_size
        return bool(sized or self.adaptive_depth)

    @property
    def variant(self) -> str:
        """The settings that differ from the defaults, apart from name, depth and width."""
        apart = ["name", "depth", "width", "options", *[*RELAYING] * (self.head == "bits")]
        changed = [item for item in changed_settings(self).items() if item[0] not in apart]
        options = [(key, shown_option(value)) for key, value in sorted(self.options.items())]
        return " ".join(f"{key}={value}" for key, value in changed + options)

    def bits(self) -> Architecture:
        """The sizes of what crosses under bits. `bridge_bits` is not in it, since that number is
        for all bridges together."""
        message = per_layer("message_bits", self.message_bits or 0, self.depth)
        return Architecture(
            message, message, per_layer("global_bits", self.global_bits or 0, self.depth)
        )

    def architecture(self) -> Architecture:
        widths = per_layer("layer_widths", self.layer_widths or self.width, self.depth)
        return Architecture.of(self.depth, widths, self.message_size, self.global_size).narrowed()


@dataclass(frozen=True)
class TrainingSpec:
    """How to train. What is left out comes from the recipe in docs/method.md."""

    steps: int | None = setting(None, "Optimiser steps.", ge=1, le=10**8)
    batch_size: int | None = setting(None, "Graphs in one step.", ge=1, le=65_536)
    learning_rate: float | None = setting(None, "The peak rate.", gt=0)
    weight_decay: float = setting(
        0.0, "Each step shrinks all weights by this times the rate, as AdamW does.", ge=0
    )
    full_softmax: bool = setting(False, "Score every class in every step, on large tasks too.")
    early_stop: bool = setting(True, "Stop at 100% validation accuracy.")
    engine: Literal["native", "torch"] | None = setting(
        None, "By default native where it can run, else torch."
    )
    device: Literal["cpu", "cuda", "auto"] = setting(
        "cpu",
        "Where to train. auto takes a GPU if there is one, unless the native engine is faster.",
    )


@dataclass(frozen=True)
class RunSpec:
    task: Task
    model: ModelSpec = field(default_factory=ModelSpec)
    training: TrainingSpec = field(default_factory=TrainingSpec)
    sampling: Sampling = field(default_factory=Sampling)
    seed: int = setting(0, "Seed of the weights and the batches.", ge=0, le=MAX_SEED)

    def __post_init__(self) -> None:
        require(
            not self.model.symbol_bits or self.training.batch_size != 1,
            "symbol_bits needs a batch_size of 2 or more, for its batch norm",
        )
        if self.task.kind == "glued":
            require(self.model.head != "bits", "the head bits is for relay tasks")
            return
        for key in changed_settings(self.model).keys() & {*ABOUT_HALVES}:
            raise InputError(f"{key} does not apply to {self.task.name}, which has no halves")
        object.__setattr__(self, "model", replace(self.model, **RELAYING))

    @classmethod
    def of(cls, **keywords: Any) -> RunSpec:
        """From one flat set of keywords, as users give them. Every value is checked."""
        given = check_settings(KEYWORDS, keywords)

        def part(kind: type) -> dict[str, Any]:
            declared = settings_of(kind).values()
            return {each.name: given[each.keyword] for each in declared if each.keyword in given}

        task = Task(**part(Task))
        for key, value in RELAYING.items() if task.kind == "relay" else []:
            require(given.get(key, value) == value, f"on {task.name} the {key} is always {value}")
        return cls(
            task,
            ModelSpec.of(**part(ModelSpec)),
            TrainingSpec(**part(TrainingSpec)),
            Sampling(**part(Sampling)),
            **part(RunSpec),
        )

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> RunSpec:
        """The inverse of `as_dict`. A setting that an older file lacks has its default."""
        return cls(
            Task(**content["task"]),
            ModelSpec(**content["model"]),
            TrainingSpec(**content["training"]),
            Sampling(**content["sampling"]),
            content["seed"],
        )

    def as_dict(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))

    def values(self, keywords: Iterable[str]) -> dict[str, Any]:
        """Those settings, by their keywords."""
        parts: list[Any] = [self.task, self.model, self.training, self.sampling, self]
        declared = ((part, each) for part in parts for each in settings_of(part.__class__).values())
        every = {each.keyword: getattr(part, each.name) for part, each in declared}
        return {keyword: every[keyword] for keyword in keywords}

    def with_model(self, **changes: Any) -> RunSpec:
        return replace(self, model=replace(self.model, **changes))

    def with_training(self, **changes: Any) -> RunSpec:
        return replace(self, training=replace(self.training, **changes))

    @property
    def bridges(self) -> int:
        """Those that the network is shown."""
        return self.task.bridges if self.model.bridge else 0

    @property
    def key(self) -> str:
        return settings_key(self.task, self.model, self.training, self.sampling, self)

    @property
    def data_name(self) -> str:
        return f"{self.task.label}-{settings_key(self.task, self.sampling)}"

    @property
    def title(self) -> str:
        """For messages."""
        return f"model {self.model.name} {self.circumstances}"

    @property
    def circumstances(self) -> str:
        size = f"depth {self.model.depth}, width {self.model.width}"
        return f"on {self.task.label}, {size}, seed {self.seed}"

    @property
    def name(self) -> str:
        """A relative path that is readable, and differs whenever any setting does."""
        model = re.sub(r"\W", "_", self.model.name, flags=re.ASCII)[:100]
        size = f"d{self.model.depth}-w{self.model.width}-s{self.seed}"
        return f"{self.task.label}/{model}-{size}-{self.key}"


SECTIONS = {"Task": Task, "Data": Sampling, "Model": ModelSpec, "Training": TrainingSpec}
KEYWORDS: dict[str, Setting] = {
    each.keyword: each
    for kind in (*SECTIONS.values(), RunSpec)
    for each in settings_of(kind).values()
}


def settings_key(*parts: Any) -> str:
    """A hash of what differs from the defaults, so that a new setting moves no stored run."""
    return digest([changed_settings(part) for part in parts])[:10]


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """A copy that a record can hold, with nothing changed but NumPy's scalars."""

    def plain(value: Any, key: str) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, list | tuple):
            entries = [plain(entry, key) for entry in value]
            return entries if isinstance(value, list) else tuple(entries)
        if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
            return {name: plain(entry, key) for name, entry in value.items()}
        finite = isinstance(value, float) and np.isfinite(value)
        if value is None or finite or isinstance(value, int | str):
            return value
        raise InputError(
            f"option {key}: {value!r} is not a finite number, text, or a list or a mapping with "
            "text keys of those"
        )

    for key in options:
        usable = isinstance(key, str) and key.isidentifier() and key not in FACTORY_KEYWORDS
        require(usable, f"{key!r} cannot be an option")
    return {key: plain(value, key) for key, value in options.items()}


def shown_option(value: Any) -> str:
    """Text is quoted where it could be taken for another value."""
    bare = isinstance(value, str) and value.isidentifier()
    return value if bare and value not in ("True", "False", "None") else repr(value)
