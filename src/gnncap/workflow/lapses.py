"""Finds the runs that have a receipt, but have lost a file or are no longer the user's model's.

Only running a user's code shows whether it has changed. Workers do that, so that it never runs in
Snakemake's own process. gnncap's own models need no such trial: their source is in the stamp.
"""

import sys
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from gnncap._support.errors import InputError, cause_of
from gnncap._support.processes import in_processes, usable_cores
from gnncap._support.words import counted
from gnncap.training.candidate import Candidate
from gnncap.training.folder import Folder
from gnncap.training.record import RECORD, WEIGHTS, load_weights
from gnncap.user_code.lookup import is_stock
from gnncap.user_code.packed import UserCode

RUNS_FOR_A_WORKER = 20  # fewer are not worth its start
CODE: dict[Any, UserCode | None] = {}  # in a worker


def lapsed(root: Path, finished: dict[str, Candidate]) -> list[str]:
    folders = {run: Folder(root / run, candidate) for run, candidate in finished.items()}
    users = {run: it for run, it in folders.items() if not is_stock(it.candidate.recipe.spec.model)}
    reasons: dict[str, str | None] = {}
    cores = min(usable_cores(), 1 + len(users) // RUNS_FOR_A_WORKER)
    try:
        reasons.update(in_processes(objection, users, cores, PYTHONDONTWRITEBYTECODE="1"))
    except InputError as error:  # the job will show the cause
        reasons = dict.fromkeys(users, str(error)) | reasons
    said = ((users[run].candidate.recipe.spec.model.user_code, it) for run, it in reasons.items())
    for line, runs in Counter(f"{' with '.join(code)}: {it}" for code, it in said if it).items():
        print(f"gnncap: {line} ({counted(runs, 'run')} to train again)", file=sys.stderr)
    stock = [run for run, it in folders.items() if run not in users and not it.is_finished()]
    return stock + [run for run, reason in reasons.items() if reason]


def objection(folder: Folder) -> str | None:
    """Why it does not hold the run that the user's code would make now."""
    model = folder.candidate.recipe.spec.model
    key = (*model.user_code, model.model_files)
    try:
        with redirect_stdout(None):
            if key not in CODE:
                CODE[key] = UserCode.of(model)
        universe = load_weights(folder.path / WEIGHTS)[1]
        candidate = replace(folder.candidate, universe=universe, code=CODE[key])
        folder = replace(folder, candidate=candidate)
        if folder.is_finished():
            return None
        return f"its folder holds {folder.obstacle(RECORD) or 'no finished run'}"
    except (Exception, SystemExit) as error:
        return cause_of(error)
