"""Train one network, unless its folder holds that very run."""

from contextlib import ExitStack
from pathlib import Path

from gnncap.spec import RunSpec
from gnncap.tasks.dataset import Dataset
from gnncap.training.experiment import train_run
from gnncap.training.folder import Folder
from gnncap.training.identity import Identity
from gnncap.training.loop import History
from gnncap.training.recipe import Recipe
from gnncap.workflow.environment import forced_at
from gnncap.workflow.stages import read_stamp


def log(history: History) -> None:
    print(history.status, *history.curve[-1:], flush=True)


def run(stamp: Path, data_file: Path, receipt: Path) -> None:
    job, data = read_stamp(stamp), Dataset.load(data_file)
    spec = RunSpec.from_dict(job["spec"])
    recipe = Recipe(spec, data.universe.outline)
    path, identity = data_file.parents[1] / "runs" / spec.name, Identity.of(recipe, job["code"])
    folder = Folder(path, identity, spec.model, replace=True, not_before=forced_at())
    with ExitStack() as held:
        if recipe.on_gpu:
            from gnncap.training.engines.torch.cuda import place_on_gpu

            held.enter_context(place_on_gpu())
        train_run(recipe, data, folder, report=log)
    receipt.touch()
