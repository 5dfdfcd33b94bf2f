"""The settings of a network, and which of them go together."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from gnncap._support.errors import require
from gnncap._support.settings import changed_settings, setting
from gnncap.spec.options import plain_options, shown_option
from gnncap.theory.capacities import Architecture, Sizes, per_layer
from gnncap.theory.ceilings import ReadoutName

MAX_DEPTH, MAX_WIDTH, MAX_BITS = 256, 1024, 16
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
    spreading_loss: bool = setting(
        True, "Under bits, add the loss that makes the halves use all words."
    )
    faint_ids: bool = setting(True, "Under bits, show the node ids at 1% of their strength.")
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
        require(
            self.under_bits or (self.spreading_loss and self.faint_ids),
            "spreading_loss and faint_ids apply only with bridge_bits, message_bits or global_bits",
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
