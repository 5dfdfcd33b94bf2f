"""What made a run. It is reused or resumed only for a `Candidate` that agrees in every part."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Self

from gnncap.training.behaviour import Behaviour
from gnncap.training.own_code import loaded_source
from gnncap.training.recipe import Recipe


@dataclass(frozen=True)
class Identity:
    settings: str  # this and the next three are digests
    task: str  # its halves
    source: str  # gnncap's own
    texts: dict[str, str] = field(default_factory=dict)  # the user's, by file or function
    behaviour: Behaviour | None = None  # of the user's code

    @classmethod
    def of(cls, recipe: Recipe, source: str | None = None) -> Self:
        """Without the user's code."""
        return cls(recipe.spec.key, recipe.task.content, source or loaded_source(recipe.engine))

    @classmethod
    def stored_in(cls, content: Mapping[str, Any]) -> Self | None:
        """Format 1 has none. Format 2 has no behaviour, and its texts are those of files."""
        if not (stored := content.get("identity")):
            return None
        if content["format_version"] == 2:
            declared = content.get("spec", {}).get("model", {}).get("model_files", [])
            texts = {name_in_format_2(it, declared): it["digest"] for it in stored["model_files"]}
            return cls(stored["settings"], stored["task"], stored["source"], texts)
        behaviour = stored["behaviour"] and Behaviour(**stored["behaviour"])
        return cls(**stored | {"behaviour": behaviour})

    def differences(self, now: Identity) -> list[str]:
        """What it was made with, unlike a run that starts `now`, leaving the user's code aside."""
        if self.settings != now.settings:
            return ["other settings"]
        return [
            *["other halves"] * (self.task != now.task),
            *["another version of gnncap"] * (self.source != now.source),
        ]


def name_in_format_2(file: Mapping[str, Any], declared: list[str]) -> str:
    """Its path was relative to the model's folder."""
    path = PurePosixPath(file["path"])
    if file["module"]:
        return file["module"].replace(".", "/") + "/__init__" * (path.stem == "__init__") + ".py"
    alike = [name for name in declared if PurePosixPath(name).name == path.name]
    return alike[0] if len(alike) == 1 else f"./{path}"
