"""Tasks past the paper's, with fixed gluing, one bridge, and the head that scores halves."""

from dataclasses import dataclass

from gnncap._support.settings import setting
from gnncap.spec import KEYWORDS, ModelSpec, RunSpec
from gnncap.workflow.config import Config, own_seeds
from gnncap.workflow.studies.study import Study


@dataclass(frozen=True)
class Scale:
    tasks: tuple[str, ...] = setting(("graph14", "tree24", "tree26"), "Tasks past the paper's.")
    depth: int = setting(8, "Of the one network for each.", **KEYWORDS["depth"].limits)
    width: int = setting(32, "Likewise.", **KEYWORDS["width"].limits)
    steps: int = setting(60_000, "In place of training.steps.", **KEYWORDS["steps"].limits)
    learning_rate: float = setting(0.01, "In place of training.learning_rate.", gt=0)
    seeds: tuple[int, ...] | None = own_seeds()


def larger_tasks(config: Config) -> list[RunSpec]:
    scale = config.studies["scale"]
    tasks = config.glued_named("scale.tasks", scale.tasks, gluing="fixed", bridges=1)
    model = ModelSpec(depth=scale.depth, width=scale.width, head="halves")
    return config.with_seeds(scale.seeds).specs(
        tasks, [model], steps=scale.steps, learning_rate=scale.learning_rate
    )


STUDY = Study(
    "scale",
    larger_tasks,
    table="scale",
    caption="Tasks past the paper's. The head names the two halves and not the class, so it "
    "differs from the paper's; accuracy is still that of the whole class.",
    settings=Scale,
    in_all=lambda config: False,
)
