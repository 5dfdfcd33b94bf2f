"""What made a run. Reuse, resuming, `out` and `predict` all ask this one identity."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

from gnncap._support.sources import files_digest, own_sources
from gnncap.models.code.files import ModelFile, changed_files
from gnncap.spec import ModelSpec
from gnncap.training.recipe import Recipe


@dataclass(frozen=True)
class Identity:
    """Each part is a digest."""

    settings: str
    task: str  # its halves
    source: str  # gnncap's own
    model_object: str | None = None  # of a model that was given as a Python object
    first_weights: str | None = None  # of one that was already built
    transform_object: str | None = None  # of a transform that was given as an object
    model_files: list[ModelFile] = field(default_factory=list)  # known once the model is built

    @classmethod
    def of(cls, recipe: Recipe, source: str | None = None, **model: str | None) -> Self:
        source = source or loaded_source(recipe.engine)
        return cls(recipe.spec.key, recipe.task.content, source, **model)  # type: ignore[arg-type]

    @classmethod
    def stored_in(cls, content: Mapping[str, Any]) -> Self | None:
        return cls(**content["identity"]) if content.get("identity") else None

    def model_changes(self, model: ModelSpec, model_object: str | None) -> list[str]:
        """How the user's model now differs from the one that made this run."""
        changes = [f"another version of {name}" for name in changed_files(model, self.model_files)]
        return changes + ["other model code"] * (model_object != self.model_object)

    def changes(self, now: "Identity", model: ModelSpec) -> list[str]:
        """What this stored run was made with, unlike a run that would start `now`."""
        if self.settings != now.settings:
            return ["other settings"]
        return [
            *["other halves"] * (self.task != now.task),
            *self.model_changes(model, now.model_object),
            *["another transform"] * (self.transform_object != now.transform_object),
            *["other first weights"] * (self.first_weights != now.first_weights),
            *["another version of gnncap"] * (self.source != now.source),
        ]


def training_sources(engine: str) -> set[Path]:
    """All of our code that can affect a run. The other engine's cannot."""
    other = "torch" if engine == "native" else "native.engine"
    return own_sources("gnncap.training.experiment", without=(f"gnncap.training.engines.{other}",))


@cache
def loaded_source(engine: str) -> str:
    """Taken once, since a later edit does not change the code that this process runs."""
    return files_digest(training_sources(engine))
