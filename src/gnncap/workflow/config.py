"""The workflow's configuration: its schema, and errors that name the key."""

from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from gnncap._support.errors import InputError, require
from gnncap._support.scalars import parse_scalar
from gnncap.spec import MAX_DEPTH, MAX_WIDTH, ModelSpec, TrainingSpec
from gnncap.tasks.dataset import MAX_SEED, Sampling

TEXT_KEYS = ("results_dir", "tasks")
CHOICE_KEYS = ("device", "gluing", "engine", "readout", "head")


def as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return value if isinstance(value, list | tuple) else [value]


def as_model(value: Any) -> Any:
    entry = {"name": value} if isinstance(value, str) else value
    if isinstance(entry, dict):
        require(not {"depth", "width"} & set(entry), "depth and width come from depths and widths")
        if entry.get("bridge_bits") is not None:
            entry = {"readout": "consensus", **entry}
        # Sizes given for each layer fix the depth.
        lists = [sizes for key, sizes in entry.items() if isinstance(sizes, list)]
        entry = {**entry, "depth": max(map(len, lists))} if lists else entry
    return entry


def no_truth_value(value: Any) -> Any:
    require(not isinstance(value, bool), f"expected a whole number, got {value}")
    return value


Listed = BeforeValidator(as_list)
Distinct = AfterValidator(lambda values: list(dict.fromkeys(values)))
Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH), BeforeValidator(no_truth_value)]
Width = Annotated[int, Field(ge=1, le=MAX_WIDTH), BeforeValidator(no_truth_value)]
Seed = Annotated[int, Field(ge=0, le=MAX_SEED), BeforeValidator(no_truth_value)]
Tasks = Annotated[list[str], Listed, Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Ceiling(Section):
    tasks: Tasks | None = None


class Scale(Section):
    tasks: Tasks
    depth: Depth
    width: Width
    steps: Annotated[int, Field(ge=1)]
    learning_rate: Annotated[float, Field(gt=0)]


class Config(Section):
    """config.yaml holds the defaults and explains each key."""

    tasks: Tasks
    depths: Annotated[list[Depth], Listed, Distinct, Field(min_length=1)]
    widths: Annotated[list[Width], Listed, Distinct, Field(min_length=1)]
    seeds: Annotated[list[Seed], Listed, Distinct, Field(min_length=1)]
    models: Annotated[
        list[Annotated[ModelSpec, BeforeValidator(as_model)]], Listed, Field(min_length=1)
    ]
    device: Literal["cpu", "cuda"]
    results_dir: Annotated[str, Field(pattern=r"^[^{}]+$", coerce_numbers_to_str=True)]
    gluing: Literal["fixed", "any"]
    edge_probability: Annotated[float, Field(gt=0, lt=1)] | None
    data: Sampling
    training: TrainingSpec
    ceiling: Ceiling
    scale: Scale


def parse_config(raw: Mapping[str, Any]) -> Config:
    settings = typed(raw)
    # A section whose lines are all commented out arrives as None.
    settings |= {key: {} for key in ("data", "training", "ceiling") if settings.get(key) is None}
    if isinstance(settings["training"], dict) and "device" in settings["training"]:
        raise InputError("config key training.device: set device at the top level")
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise InputError(describe(error.errors()[0])) from None


def typed(value: Any, key: str = "") -> Any:
    """Undo what YAML and --config leave as text: 1e-3, numbers in nested values, letter case."""
    if isinstance(value, Mapping):
        return {name: typed(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [typed(item, key) for item in value]
    if not isinstance(value, str) or key in TEXT_KEYS:
        return value
    return parse_scalar(value.lower() if key in CHOICE_KEYS else value)


def describe(error: Mapping[str, Any]) -> str:
    path = [str(part) for part in error["loc"] if isinstance(part, int) or part.isidentifier()]
    key = ".".join(path) or str(error["loc"][-1])
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        known = [*Config.model_fields, *Scale.model_fields]
        known += [
            item.name for kind in (Sampling, TrainingSpec, ModelSpec) for item in fields(kind)
        ]
        close = get_close_matches(str(error["loc"][-1]).lower(), known, n=1)
        misplaced = close == [error["loc"][-1]]
        hint = (
            " here; see config.yaml"
            if misplaced
            else f"; did you mean {close[0]}?"
            if close
            else ""
        )
        return f"config key {key}: unknown{hint}"
    if error["type"] == "value_error":
        return f"config key {key}: {error['ctx']['error']}"
    return f"config key {key}: {error['msg'].lower()}, got {error['input']!r}"
