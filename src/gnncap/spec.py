"""The frozen description of one run. Its path and its record follow from it alone."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from gnncap._support.errors import InputError, require, require_choice, require_range
from gnncap.tasks.bounds import READOUTS
from gnncap.tasks.dataset import MAX_SEED, Sampling
from gnncap.tasks.task import Task
from gnncap.theory.capacities import Architecture

BUILT_IN_MODELS = ("gin", "textbook")
ENGINES = ("native", "torch")
DEVICES = ("cpu", "cuda")
HEADS = ("pairs", "halves")
MAX_DEPTH, MAX_WIDTH, MAX_BRIDGE_BITS = 256, 1024, 16
FACTORY_KEYWORDS = ("in_channels", "out_channels", "depth", "width")
Sizes = int | tuple[int, ...]


@dataclass(frozen=True)
class ModelSpec:
    """A network, and what it is shown of each graph. docs/models.md explains every field."""

    name: str = "gin"  # or "textbook", or "module:factory"
    depth: int = 8
    width: int = 16
    readout: str = "sum"
    head: str = "pairs"
    anonymous: bool = False
    bridge: bool = True
    bridge_bits: int | None = None
    layer_widths: tuple[int, ...] | None = None
    message_size: Sizes | None = None
    global_size: Sizes = 0
    adaptive_depth: bool = False
    options: dict[str, Any] = field(default_factory=dict)  # further keywords for a factory

    def __post_init__(self) -> None:
        for name in ("layer_widths", "message_size", "global_size"):
            if isinstance(getattr(self, name), list):
                object.__setattr__(self, name, tuple(getattr(self, name)))
        if isinstance(self.layer_widths, int):
            object.__setattr__(self, "layer_widths", (self.layer_widths,))
        if self.name.lower() in BUILT_IN_MODELS:
            object.__setattr__(self, "name", self.name.lower())
        require(
            self.built_in or re.fullmatch(r"\w[\w.]*:\w[\w.]*", self.name),
            f"model must be gin, textbook or module:factory, got {self.name!r}",
        )
        require_range("depth", self.depth, 1, MAX_DEPTH)
        require_range("width", self.width, 1, MAX_WIDTH)
        require_choice("readout", self.readout, READOUTS)
        require_choice("head", self.head, HEADS)
        sizes = self.architecture()
        for name, values, least in (
            ("layer_widths", sizes.widths, 1),
            ("message_size", sizes.message_sizes, 1),
            ("global_size", sizes.global_sizes, 0),
        ):
            for value in values:
                require_range(name, value, least, MAX_WIDTH)
        self.check_combination()

    def check_combination(self) -> None:
        if self.bridge_bits is not None:
            require_range("bridge_bits", self.bridge_bits, 0, MAX_BRIDGE_BITS)
            require(self.bridge, "bridge_bits needs a bridge")
            require(self.depth >= 2, "bridge_bits needs depth 2 or more, for its two encoders")
        require(
            not self.reshaped or (self.built_in and self.bridge_bits is None),
            "layer_widths, message_size, global_size and adaptive_depth apply only to a built-in "
            "model without bridge_bits",
        )
        require(
            self.head == "pairs"
            or (self.built_in and self.readout == "sum" and not self.anonymous),
            "the halves head needs a built-in model with ids and a sum readout",
        )
        require(
            not (self.built_in and self.options), "options apply only to a module:factory model"
        )
        for key in self.options:
            require(
                key.isidentifier() and key not in FACTORY_KEYWORDS, f"{key!r} cannot be an option"
            )
        try:
            json.dumps(self.options, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"options must be numbers, text, lists or mappings: {error}") from None

    @property
    def built_in(self) -> bool:
        return self.name in BUILT_IN_MODELS

    @property
    def reshaped(self) -> bool:
        """Whether it departs from layers of one width that send their whole state."""
        sized = self.layer_widths or self.message_size or self.global_size
        return bool(sized or self.adaptive_depth)

    @property
    def runs_natively(self) -> bool:
        plain = self.name == "gin" and self.readout == "sum" and self.bridge_bits is None
        return plain and not self.reshaped

    @property
    def variant(self) -> str:
        """The settings that differ from the defaults, apart from name, depth and width."""
        changed = {
            item.name: getattr(self, item.name)
            for item in fields(self)
            if item.name not in ("name", "depth", "width", "options")
            and getattr(self, item.name) != item.default
        }
        settings = [*changed.items(), *sorted(self.options.items())]
        return " ".join(f"{key}={value}" for key, value in settings)

    def architecture(self) -> Architecture:
        widths = self.layer_widths or self.width
        return Architecture.of(self.depth, widths, self.message_size, self.global_size)


@dataclass(frozen=True)
class TrainingSpec:
    """How to train. Each None takes its value from the recipe."""

    steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    full_softmax: bool = False
    early_stop: bool = True
    engine: str | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.steps is not None:
            require_range("steps", self.steps, 1, 10**8)
        if self.batch_size is not None:
            require_range("batch_size", self.batch_size, 1, 65_536)
        rate = self.learning_rate
        require(
            rate is None or 0 < rate < float("inf"), f"learning_rate must be positive, got {rate}"
        )
        if self.engine is not None:
            require_choice("engine", self.engine, ENGINES)
        require_choice("device", self.device, DEVICES)


@dataclass(frozen=True)
class RunSpec:
    task: Task
    model: ModelSpec = field(default_factory=ModelSpec)
    training: TrainingSpec = field(default_factory=TrainingSpec)
    sampling: Sampling = field(default_factory=Sampling)
    seed: int = 0

    def __post_init__(self) -> None:
        require_range("seed", self.seed, 0, MAX_SEED)
        require(
            self.training.engine != "native" or self.can_run_natively,
            "the native engine runs only the plain gin model with a sum readout, on the CPU",
        )

    @property
    def can_run_natively(self) -> bool:
        return self.model.runs_natively and self.training.device == "cpu"

    @property
    def engine(self) -> str:
        return self.training.engine or ("native" if self.can_run_natively else "torch")

    @property
    def data_name(self) -> str:
        return f"{self.task.label}-{short_hash([asdict(self.task), asdict(self.sampling)])}"

    @property
    def name(self) -> str:
        """A relative path that is readable, and differs whenever any setting does."""
        model = re.sub(r"\W", "_", self.model.name, flags=re.ASCII)
        size = f"d{self.model.depth}-w{self.model.width}-s{self.seed}"
        return f"{self.task.label}/{model}-{size}-{short_hash(asdict(self))}"

    def to_json(self) -> str:
        return to_json(asdict(self))

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "RunSpec":
        return cls(
            Task(**content["task"]),
            ModelSpec(**content["model"]),
            TrainingSpec(**content["training"]),
            Sampling(**content["sampling"]),
            content["seed"],
        )


def to_json(settings: object) -> str:
    return json.dumps(settings, sort_keys=True, default=int)  # int: for NumPy's whole numbers


def short_hash(settings: object) -> str:
    return hashlib.sha256(to_json(settings).encode()).hexdigest()[:10]
