"""Many runs from one call: a folder for each, and a process.

Every run gets its own copy of the user's code and one thread. So its result depends neither on the
other runs nor on the process that trains it.
"""

import multiprocessing
import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from tqdm import tqdm

from gnncap._support.errors import answering_for
from gnncap._support.processes import in_processes, usable_cores
from gnncap._support.progress import BAR
from gnncap._support.sources import digest
from gnncap.tasks.dataset import Dataset
from gnncap.training.behaviour import Behaviour
from gnncap.training.candidate import Candidate
from gnncap.training.experiment import train_run
from gnncap.training.folder import Folder
from gnncap.training.record import RECORD, load_result
from gnncap.user_code.given import Objects

Row = dict[str, Any]
Sample = tuple[Candidate, Behaviour]
LAST_DATA: dict[tuple[str, str], Dataset] = {}


@dataclass(eq=False)
class Trial:
    candidate: Candidate
    labels: list[str] = field(default_factory=list)  # of all entries that are this very run
    folder: Folder | None = None

    def __str__(self) -> str:
        recipe = self.candidate.recipe
        return f"model {self.labels[0]} {recipe.spec.circumstances}, rate {recipe.learning_rate:g}"


def assign_folders(trials: Sequence[Trial], root: Path) -> None:
    """A folder's name ends in a digest of a label, and a number: other code takes the next one.

    A trial may have the folder of a label that is no longer in use, but never another trial's.
    """
    present = defaultdict(list)
    for path in sorted(root.glob("*/*-*-*")):
        present[Path(str(path).rsplit("-", 2)[0])].append(path)
    in_use, taken = {tag(label) for trial in trials for label in trial.labels}, set()
    for trial in trials:
        stem, own = root / trial.candidate.recipe.spec.name, {*map(tag, trial.labels)}
        tags = {path: path.name.split("-")[-2] for path in present[stem]}
        old = [it for it in tags if tags[it] in own] + [it for it in tags if tags[it] not in in_use]
        new = (Path(f"{stem}-{tag(trial.labels[0])}-{number}") for number in count(1))
        paths = [*old, next(it for it in new if it not in tags and it not in taken)]
        folders = (Folder(path, trial.candidate) for path in paths if path not in taken)
        trial.folder = next(folder for folder in folders if folder.is_free())
        taken.add(trial.folder.path)


def tag(label: str) -> str:
    return digest(label)[:6]


def results(
    trials: Sequence[Trial],
    cores: int | None,
    progress: bool,
    work: Callable[[Trial], int] = lambda trial: 1,
) -> dict[Trial, Row]:
    """Those with the most `work` go first, so that no core idles at the end."""
    rows = {
        trial: load_result(trial.folder.path / RECORD).as_dict()
        for trial in trials
        if trial.folder and trial.folder.is_finished()
    }
    missing = sorted((trial for trial in trials if trial not in rows), key=work, reverse=True)
    shown = {"bar_format": BAR, "disable": not (progress and missing), "smoothing": 0}
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):  # a log needs few lines
        shown |= {"mininterval": 30, "maxinterval": 60}

    def state() -> str:
        return f"{len(rows):,} of {len(trials):,} runs"

    bar = tqdm(desc=state(), total=sum(map(work, missing)), miniters=0, **shown)
    with bar, closing(trained(missing, cores or usable_cores())) as finished:
        for trial, row in finished:
            rows[trial] = row
            bar.set_description_str(state(), refresh=False)
            bar.update(work(trial))
    return rows


def trained(trials: Sequence[Trial], cores: int) -> Generator[tuple[Trial, Row]]:
    """In workers, and then here whatever they could not do as this process would."""
    left = dict.fromkeys(trials)
    if cores > 1 and not multiprocessing.current_process().daemon:
        with closing(in_processes(train_in_worker, parcelled(trials), cores)) as finished:
            for trial, row in finished:
                if row is not None:
                    del left[trial]
                    yield trial, row
    yield from ((trial, train(trial)) for trial in left)
    LAST_DATA.clear()


def parcelled(trials: Sequence[Trial]) -> dict[Trial, tuple[Trial, Sample | None]]:
    """Those that can leave this process. A user's code goes with a sample of what it does here."""
    samples: dict[Any, Sample | None] = {None: None}
    leaving = {}
    for trial in trials:
        code, recipe = trial.candidate.code, trial.candidate.recipe
        if not recipe.on_gpu and not (code and code.parcel.shared):
            if code not in samples:
                samples[code] = trial.candidate, trial.candidate.behaviour(times=2)
            leaving[trial] = trial, samples[code]
    return leaving


def train_in_worker(task: tuple[Trial, Sample | None]) -> Row | None:
    """None if the code acts otherwise here, as when the caller has patched a library."""
    trial, sample = task
    if sample and not sample[1].allows(sample[0].behaviour()):
        return None
    return train(trial)


def train(trial: Trial) -> Row:
    recipe, code = trial.candidate.recipe, trial.candidate.code
    with answering_for(str(trial)), ExitStack() as held:
        objects = held.enter_context(code.parcel.opened()) if code else Objects()
        if recipe.engine == "torch":
            from gnncap.user_code.seeding import on_one_thread  # imports torch

            held.enter_context(on_one_thread())
        return train_run(recipe, data_of(trial.candidate), trial.folder, objects)[0].as_dict()


def data_of(candidate: Candidate) -> Dataset:
    spec, universe = candidate.recipe.spec, candidate.universe
    assert universe
    name = spec.data_name, candidate.recipe.task.content
    if (data := LAST_DATA.get(name)) is None:
        LAST_DATA.clear()
        LAST_DATA[name] = data = Dataset.draw(universe, spec.sampling)
    return data
