"""The parts of gnncap that a run's weights and scores can depend on."""

from functools import cache
from pathlib import Path

from gnncap._support.compiled import PACKAGE
from gnncap._support.sources import files_digest

# By folder. A test checks the list against the code that training really runs.
SHARED = {
    "spec": "*",
    "graphs": "_* enumeration gluing graph_list refinement views",
    "tasks": "cut dataset kinds task universe",
    "theory": "capacities ceilings counts laws protocol timing",
    "models": "heads initial presets readouts",
    "traffic": "*",
    "training": "_candidates blocks conclusion convergence engine_choice evaluation experiment "
    "judges limits loop recipe",
    "training/engines": "__init__ interface",
    "workflow/stages": "train",
}
OF_ENGINE = {
    "native": {"training/engines/native": "**/*"},
    "torch": {
        ".": "baselines examples",
        "tasks": "pyg relay relay_graphs",
        "theory": "broadcast certificate flows unrolled",
        "models": "* symbols/*",
        "batches": "* transforms/*",
        "probes": "*",
        "user_code": "attempts given precision seeding transform",
        "training/engines/torch": "* feeds/*",
    },
}


def training_sources(engine: str) -> set[Path]:
    return {
        file
        for folder, names in [*SHARED.items(), *OF_ENGINE[engine].items()]
        for name in names.split()
        for file in (PACKAGE / folder).glob(f"{name}.*")
        if file.suffix in (".py", ".pyx", ".pxd", ".pxi", ".h")
    }


@cache
def loaded_source(engine: str) -> str:
    """Taken once, since a later edit does not change the code that this process runs."""
    return files_digest(training_sources(engine))
