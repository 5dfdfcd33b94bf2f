"""The workflow's configuration, checked key by key against the declared settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import product
from typing import Any

from gnncap._support.errors import InputError, blaming, require
from gnncap._support.settings import Setting, check, setting, settings_of
from gnncap._support.typed_text import option_value
from gnncap.models.presets import preset_of
from gnncap.spec import KEYWORDS, ModelSpec, RunSpec, TrainingSpec, settings_key
from gnncap.tasks.dataset import Sampling
from gnncap.tasks.kinds import outline_for
from gnncap.tasks.task import OWN_SETTINGS, Task
from gnncap.tasks.universe import Outline
from gnncap.training.devices import faster_device

PAPER_TASKS = (*(f"graph{n}" for n in range(6, 13, 2)), *(f"tree{n}" for n in range(8, 23, 2)))


@dataclass(frozen=True)
class Grid:
    tasks: tuple[str, ...] = setting(
        PAPER_TASKS,
        "A family and the whole graph's node count, or a file of halves; or a relay task, as in "
        "relay3, or its JSON file.",
    )
    depths: tuple[int, ...] = setting(
        (2, 3, 4, 5, 6, 7, 8), "Layers of the grid's networks.", **KEYWORDS["depth"].limits
    )
    widths: tuple[int, ...] = setting(
        (1, 2, 4, 8, 16), "Their channels.", **KEYWORDS["width"].limits
    )
    seeds: tuple[int, ...] = setting(
        (0,), "Each network is trained once for each.", **KEYWORDS["seed"].limits
    )
    results_dir: str = setting("results", "Where everything is written.")


def own_seeds() -> Any:
    """The setting of a slow study, for `Config.with_seeds`."""
    return setting(None, "In place of the top-level seeds.", **KEYWORDS["seed"].limits)


TASK_KEYS = {key: it for key, it in settings_of(Task).items() if key != "name"}
TOP_KEYS = settings_of(Grid) | TASK_KEYS | {"device": KEYWORDS["device"]}
MODEL_KEYS = {
    key: it for key, it in settings_of(ModelSpec).items() if key not in ("depth", "width")
} | {"label": Setting("label", "label", str, None, "Its name in tables and figures.", {})}
SECTION_KEYS = {
    "data": settings_of(Sampling),
    "training": {key: it for key, it in settings_of(TrainingSpec).items() if key != "device"},
}


@dataclass(frozen=True)
class Config:
    """What studies make their specs from."""

    grid: Grid
    models: list[dict[str, Any]]  # each entry's settings
    task_settings: dict[str, Any]
    sampling: Sampling
    training: TrainingSpec
    studies: dict[str, Any]  # the settings of each study that has some
    outlines: dict[Task, Outline] = field(default_factory=dict)
    # For models that give `parameters`, by the `settings_key` of the task and the model.
    found_widths: dict[str, int] = field(default_factory=dict)

    @cached_property
    def tasks(self) -> list[Task]:
        return self.tasks_named("tasks", self.grid.tasks)

    @property
    def glued(self) -> list[Task]:
        return [task for task in self.tasks if task.kind == "glued"]

    @property
    def labelled(self) -> bool:
        return any("label" in entry for entry in self.models)

    def model_grids(self) -> dict[str, list[ModelSpec]]:
        """Each entry of `models` at every depth and width, by its label."""
        grids: dict[str, list[ModelSpec]] = {}
        for index, entry in enumerate(self.models):
            with blaming(f"config key models.{index}"):
                settings = {key: value for key, value in entry.items() if key != "label"}
                widths = (
                    [{}] if entry.get("parameters") else [{"width": w} for w in self.grid.widths]
                )
                sizes = product(self.grid.depths, widths)
                models = [ModelSpec.of(**settings, depth=d, **w) for d, w in sizes]
                preset_of(models[0])
                label = entry.get("label", f"{models[0].name} {models[0].variant}").strip()
                require(label, "its label is empty")
                require(grids.get(label, models) == models, f"two models have the label {label}")
                twins = [name for name in grids if name != label and grids[name] == models]
                require(not twins, f"it is the same model as {' '.join(twins)}")
                grids[label] = models
        return grids

    def tasks_named(self, key: str, names: Iterable[str], **changes: Any) -> list[Task]:
        """Each takes the settings that apply to its kind."""

        def named(name: str) -> Task:
            settings, own = self.task_settings | changes, OWN_SETTINGS[Task(name).kind]
            return Task(name, **{key: settings[key] for key in own if key in settings})

        with blaming(f"config key {key}"):
            tasks = list(map(named, names))
            for task in tasks:
                require(task.name != "-", "a workflow cannot read halves from standard input")
                namesakes = {other.name for other in self.outlines if other.label == task.label}
                require(namesakes <= {task.name}, f"two tasks are called {task.label}")
                self.outline(task)
        return list(dict.fromkeys(tasks))

    def glued_named(self, key: str, names: Iterable[str], **changes: Any) -> list[Task]:
        tasks = self.tasks_named(key, names, **changes)
        with blaming(f"config key {key}"):
            for task in tasks:
                task.require_glued()
        return tasks

    def with_seeds(self, seeds: tuple[int, ...] | None) -> Config:
        return replace(self, grid=replace(self.grid, seeds=seeds or self.grid.seeds))

    def outline(self, task: Task) -> Outline:
        if task not in self.outlines:
            task.require_enumerable()
            self.outlines[task] = outline_for(task)
        return self.outlines[task]

    def specs(self, tasks: list[Task], models: list[ModelSpec], **training: Any) -> list[RunSpec]:
        """Each model on each task, for each seed. `training` overrides the config's."""
        settings = replace(self.training, **training)
        # Native is the default wherever it can run, and must not break the other networks.
        if settings.engine == "native" or settings.device == "cuda":
            settings = replace(settings, engine=None)
        return [
            faster_device(RunSpec(task, self.sized(task, model), settings, self.sampling, seed))
            for task, model, seed in product(tasks, models, self.grid.seeds)
        ]

    def sized(self, task: Task, model: ModelSpec) -> ModelSpec:
        if not model.parameters:
            return model
        return replace(model, width=self.found_widths[settings_key(task, model)])


def parse_config(raw: Mapping[str, Any], study_settings: Mapping[str, type]) -> Config:
    sections = SECTION_KEYS | {name: settings_of(kind) for name, kind in study_settings.items()}
    elsewhere = [*TOP_KEYS, "models", *sections, *(key for it in sections.values() for key in it)]

    def read(path: str, declared: Mapping[str, Setting], values: Any) -> dict[str, Any]:
        values = {} if values is None else values  # a section whose lines are all commented out
        require(isinstance(values, Mapping), f"config key {path[:-1]}: expected keys and values")
        return {key: read_key(path, key, values[key], declared, elsewhere) for key in values}

    top = read("", TOP_KEYS, {key: raw[key] for key in raw if key not in ("models", *sections)})
    given = {name: read(f"{name}.", sections[name], raw.get(name)) for name in sections}
    entries = enumerate(model_entries(raw.get("models", ModelSpec.name)))
    grid = Grid(**{key: top[key] for key in settings_of(Grid) if key in top})
    usable = grid.results_dir and not set("{}") & set(grid.results_dir)
    require(usable, "config key results_dir: it must name a folder, with no { or }")
    return Config(
        grid,
        [read(f"models.{index}.", MODEL_KEYS, entry) for index, entry in entries],
        {key: top[key] for key in TASK_KEYS if key in top},
        Sampling(**given["data"]),
        TrainingSpec(**given["training"], device=top.get("device", TrainingSpec.device)),
        {name: kind(**given[name]) for name, kind in study_settings.items()},
    )


def read_key(
    path: str, key: str, value: Any, declared: Mapping[str, Setting], elsewhere: list[str]
) -> Any:
    with blaming(f"config key {path}{key}"):
        if key not in declared:
            require(key not in ("depth", "width"), "depth and width come from depths and widths")
            require(key not in elsewhere, "unknown here; see config.yaml")
            close = get_close_matches(str(key).lower(), [*declared, *elsewhere], n=1)
            raise InputError("unknown" + "".join(f"; did you mean {name}?" for name in close))
        if key == "options":
            return check("it", option_value({} if value is None else value), dict[str, Any])
        require(
            declared[key].hint is not str or not isinstance(value, int | float),
            f"it arrived as the number {value}, perhaps not as you typed it; put it in quotes",
        )
        value = check("it", value, declared[key].hint, True, **declared[key].limits)
        require(value != () or declared[key].default == (), "it is empty")
        return (
            tuple(dict.fromkeys(value)) if value and key in ("depths", "widths", "seeds") else value
        )


def model_entries(models: Any) -> list[Any]:
    names = [name.strip() for name in models.split(",")] if isinstance(models, str) else None
    listed = names or (models if isinstance(models, list) else [models])
    require(listed and None not in listed, "config key models: it is empty, or has an empty entry")
    return [{"name": entry} if isinstance(entry, str) else entry for entry in listed]
