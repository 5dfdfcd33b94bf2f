"""All settings of one run. Its folder's name and its record follow from them."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from gnncap._support.errors import InputError, require
from gnncap._support.settings import Setting, changed_settings, check_settings, setting, settings_of
from gnncap._support.sources import digest
from gnncap.spec.model import ABOUT_HALVES, RELAYING, ModelSpec
from gnncap.spec.training import TrainingSpec
from gnncap.tasks.dataset import MAX_SEED, Sampling
from gnncap.tasks.task import Task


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
