"""Train one network, unless its folder holds that very run."""

from contextlib import ExitStack, suppress
from pathlib import Path

from gnncap._support.errors import answering_for
from gnncap._support.files import writing
from gnncap.spec import RunSpec
from gnncap.tasks.dataset import Dataset
from gnncap.training.candidate import Candidate
from gnncap.training.experiment import train_run
from gnncap.training.folder import Folder
from gnncap.training.loop import History
from gnncap.training.recipe import Recipe
from gnncap.user_code.packed import UserCode
from gnncap.workflow.environment import forced_at
from gnncap.workflow.stages import read_stamp


def log(history: History) -> None:
    with suppress(OSError):  # the result has its room, even if the disk is full by now
        print(history.status, *history.curve[-1:], flush=True)


def run(stamp: Path, data_file: Path, receipt: Path) -> None:
    job, data = read_stamp(stamp), Dataset.load(data_file)
    spec = RunSpec.from_dict(job["spec"])
    recipe = Recipe(spec, data.universe.outline)
    with answering_for(spec.title), ExitStack() as held:
        if recipe.on_gpu:
            from gnncap.training.engines.torch.cuda import place_on_gpu

            held.enter_context(place_on_gpu())
        candidate = Candidate(recipe, data.universe, UserCode.to_train(spec.model), job["code"])
        path = data_file.parents[1] / "runs" / spec.name
        folder = Folder(path, candidate, replace=True, not_before=forced_at())
        train_run(recipe, data, folder, report=log)
    with writing(receipt):
        receipt.touch()
