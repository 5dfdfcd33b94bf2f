"""A run's folder: who may write there, what may be reused, and what must not be replaced."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from gnncap._support.errors import InputError, require
from gnncap._support.files import (
    Arrays,
    load_arrays,
    load_header,
    load_json,
    locked,
    reading,
    save_arrays,
    writing,
)
from gnncap.training.candidate import Candidate
from gnncap.training.engines.interface import Engine
from gnncap.training.identity import Identity
from gnncap.training.loop import History
from gnncap.training.record import RECORD, WEIGHTS, Record, load_weights

CHECKPOINT = "checkpoint.npz"
KINDS = {RECORD: "run", WEIGHTS: "weights", CHECKPOINT: "checkpoint"}
log = logging.getLogger("gnncap")


@dataclass(frozen=True)
class Folder:
    path: Path
    candidate: Candidate  # the run that is to be there
    replace: bool = False  # whether what another run left may go; only the workflow's folders
    not_before: float = 0  # a finished run that is older than this time is made again

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other writers out, and makes sure that no file of another run will be lost."""
        with locked(self.path):
            for name in () if self.replace else KINDS:
                obstacle = self.obstacle(name)
                require(
                    not obstacle,
                    f"{self.path} holds {obstacle}; choose another folder, or remove it",
                )
            yield

    def obstacle(self, name: str) -> str | None:
        """What stands under this name, if it is not of this very run."""
        path = self.path / name
        if not path.exists():
            return None
        try:
            stored = Identity.stored_in(
                (load_json if name == RECORD else load_header)(path, KINDS[name])
            )
        except InputError, TypeError:
            return f"a {name} that this release cannot read"
        what = "an unfinished run" if name == CHECKPOINT else "a run"
        if stored is None:
            return f"{what} of an earlier release"
        changes = self.candidate.differences(stored, self.weights)
        return f"{what} with {' and '.join(changes)}" if changes else None

    def weights(self) -> Arrays | None:
        with suppress(InputError):
            return load_weights(self.path / WEIGHTS)[-1]
        return None

    def is_free(self) -> bool:
        """Whether it holds nothing of another run."""
        return not any(map(self.obstacle, KINDS))

    def has(self, name: str) -> bool:
        return (self.path / name).exists() and not self.obstacle(name)

    def is_finished(self) -> bool:
        whole = self.has(RECORD) and (self.path / WEIGHTS).exists()
        return whole and (self.path / RECORD).stat().st_mtime >= self.not_before

    @contextmanager
    def room_for(self, size: int) -> Iterator[None]:
        """Holds disk space while the run trains, so that a full disk shows before and not after."""
        with ExitStack() as held:
            with writing(self.path):
                file = held.enter_context(tempfile.TemporaryFile(dir=self.path, buffering=0))
                while file.tell() < size:
                    file.write(bytes(size - file.tell()))
            yield

    def store(self, record: Record) -> None:
        with writing(self.path):
            (self.path / RECORD).unlink(missing_ok=True)  # it must never stand by other weights
            record.save(self.path)
            (self.path / CHECKPOINT).unlink(missing_ok=True)

    def save(self, engine: Engine, history: History) -> None:
        """Write a checkpoint. Training goes on without one, since the result has its room."""
        header = {"identity": asdict(self.candidate.identity), "history": asdict(history)}
        state = {f"optimiser/{name}": value for name, value in engine.optimiser_state().items()}
        try:
            save_arrays(self.path / CHECKPOINT, "checkpoint", header, engine.weights() | state)
        except InputError as error:
            log.warning("%s; training goes on with no checkpoint", error)

    def resume(self, engine: Engine) -> History:
        if not self.has(CHECKPOINT):
            return History()
        with reading(self.path / CHECKPOINT, "checkpoint"):
            header, arrays = load_arrays(self.path / CHECKPOINT, "checkpoint")
            names = [name for name in arrays if name.startswith("optimiser/")]
            state = {name.removeprefix("optimiser/"): arrays.pop(name) for name in names}
            engine.load_weights(arrays)
            engine.load_optimiser_state(state)
            return History(**header["history"])
