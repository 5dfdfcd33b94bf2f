"""How hard is it to distinguish graphs with graph neural networks? See docs/python.md."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Imported on first use, so that each program pays only for the libraries that it needs.
HOMES = {
    "Architecture": "theory.capacities",
    "InputError": "_support.errors",
    "Relay": "tasks.relay",
    "Run": "training.run",
    "TaskDataset": "tasks.pyg",
    "audit": "analysis.audit",
    "bench": "api.bench",
    "bottleneck": "analysis.bottleneck",
    "bounds": "tasks.keywords",
    "capacity": "theory.capacities",
    "compare": "api.comparison",
    "evaluate": "api.runs",
    "load_run": "api.runs",
    "plot_comparison": "report.comparison.figure",
    "train": "api.runs",
}
__all__ = list(HOMES)


def __getattr__(name: str) -> Any:
    if name == "theory":
        return import_module("gnncap.theory")
    if name not in HOMES:
        raise AttributeError(f"module 'gnncap' has no attribute {name!r}")
    return getattr(import_module(f"gnncap.{HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*HOMES, "theory"]
