"""One run as Python's callers ask for it: a spec, and the objects that its names stand for."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from gnncap._support.errors import require
from gnncap._support.settings import check
from gnncap.spec import RunSpec
from gnncap.tasks.keywords import GivenTask, Location, task_keywords
from gnncap.tasks.kinds import AnyUniverse
from gnncap.tasks.relay import Relay
from gnncap.training.devices import on_this_machine
from gnncap.training.experiment import universe_of
from gnncap.training.sizing import fitting_width
from gnncap.user_code.given import GivenModel, GivenTransform, Model, Objects


@dataclass(frozen=True)
class Job:
    spec: RunSpec
    model: GivenModel
    transform: GivenTransform
    universe: AnyUniverse  # None leaves it to the task's name

    @classmethod
    def of(
        cls, task: GivenTask, model: Model, transform: Model | None = None, **settings: Any
    ) -> Self:
        given, changing = GivenModel.of(model), GivenTransform.of(transform)
        names = {"model": given.name, "transform": changing.name}
        spec = RunSpec.of(**names, **task_keywords(task, settings))
        if given.is_built:
            require(
                not spec.model.parameters,
                "parameters chooses a width, so it needs a factory and not a module",
            )
            require(
                not spec.model.under_bits,
                "bits need several encoders, so a factory and not a module",
            )
            require(
                {"depth", "width"} <= set(settings),
                "give the module's depth and width, from which its nominal capacity follows",
            )
        job = cls(spec, given, changing, task if isinstance(task, Relay) else None)
        if spec.model.parameters:
            job = replace(job, universe=job.universe or universe_of(spec))
            spec = spec.with_model(width=fitting_width(spec, job.universe, job.objects))
        return replace(job, spec=on_this_machine(spec))

    @property
    def objects(self) -> Objects:
        return Objects(self.model.factory, self.transform.value, in_place=self.model.is_built)


def folder_path(name: str, path: Location) -> Path:
    require(check(name, path, str), f"{name} is empty; it must name a folder")
    return Path(path).expanduser()
