"""What a run records, and its two files."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from gnncap._support.errors import require
from gnncap._support.files import (
    FORMAT_VERSION,
    Arrays,
    load_arrays,
    load_json,
    reading,
    save_arrays,
    save_json,
)
from gnncap.spec import RunSpec
from gnncap.tasks.kinds import AnyUniverse, restored_universe
from gnncap.training.identity import Identity

RECORD, WEIGHTS = "record.json", "weights.npz"
POPULATION, SAMPLE = "population", "sample"  # what a run was tested on


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """One row of runs.csv; docs/results.md explains the columns. A diverged run has no accuracy."""

    task: str
    gluing: str
    model: str
    variant: str
    readout: str
    depth: int
    width: int
    seed: int
    capacity: float
    bits_per_symbol: int
    train_accuracy: float | None = None
    validation_accuracy: float | None = None
    test_accuracy: float | None = None
    test_low: float | None = None
    test_high: float | None = None
    test_graphs: int | None = None
    ceiling: float | None = None
    graphs_seen: int
    train_seconds: float
    status: str
    engine: str
    head: str
    anonymous: bool
    bridge: bool
    bridge_bits: int | None
    capacity_kind: str
    expected_capacity: float
    leak_probe: str | None
    node_accuracy: float | None = None
    majority_accuracy: float | None = None
    consensus_accuracy: float | None = None
    node_ceiling: float | None = None
    majority_ceiling: float | None = None
    consensus_ceiling: float | None = None
    # Runs of format 1 lack these.
    bridges: int = 1
    cut_bits: int | None = None
    certified_bits: float | None = None
    parameters: int | None = None
    leak_source: str | None = None
    constant_guess: float | None = None
    # Runs of formats 1 and 2 lack these.
    floor: float | None = None
    capacity_ceiling: float | None = None
    tested_on: str | None = None
    unchecked_reason: str | None = None
    still_improving: bool | None = None
    # Only runs on relay tasks have these.
    payload: int | None = None
    validation_bits: float | None = None
    estimated_bits: float | None = None
    unrolled_capacity: int | None = None
    routes: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return {column: getattr(self, column) for column in COLUMNS}


COLUMNS = [item.name for item in fields(Result)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Record(Result):
    spec: RunSpec = field(repr=False)
    recipe: dict[str, Any] = field(repr=False)  # the values that the spec left to the defaults
    versions: dict[str, str] = field(repr=False)
    curve: list[dict[str, float]] = field(repr=False)
    universe: AnyUniverse = field(repr=False)
    weights: Arrays = field(repr=False)
    identity: Identity | None = field(default=None, repr=False)  # if stored in format 2 or later
    format_version: int = field(default=FORMAT_VERSION, repr=False)

    def save(self, folder: Path) -> None:
        """The record is written last, so a folder that has one is complete."""
        header, halves = self.universe.stored()
        save_arrays(folder / WEIGHTS, "weights", header | self.origin(), halves | self.weights)
        self.save_beside_weights(folder)

    def save_beside_weights(self, folder: Path) -> None:
        rest = {"recipe": self.recipe, "versions": self.versions, "curve": self.curve}
        save_json(folder / RECORD, "run", {"result": self.as_dict(), **self.origin(), **rest})

    def origin(self) -> dict[str, Any]:
        return {"spec": self.spec.as_dict(), "identity": self.identity and asdict(self.identity)}

    @classmethod
    def load(cls, folder: Path, **extra: Any) -> Self:
        require(folder.exists(), f"{folder}: no such run")
        folder = folder.parent if folder.name in (RECORD, WEIGHTS) else folder
        require(folder.is_dir(), f"{folder}: not a run, which is a folder with a {RECORD}")
        record = load_json(folder / RECORD, "run")
        header, universe, arrays = load_weights(folder / WEIGHTS)
        with reading(folder / RECORD, "run"):
            matching = all(header.get(key) == record.get(key) for key in ("spec", "identity"))
            require(matching, f"{folder / WEIGHTS}: belongs to another run")
            return cls(
                **record["result"],
                spec=RunSpec.from_dict(record["spec"]),
                recipe=record["recipe"],
                versions=record["versions"],
                curve=record["curve"],
                universe=universe,
                weights=arrays,
                identity=Identity.stored_in(record),
                format_version=record["format_version"],
                **extra,
            )


def load_weights(path: Path) -> tuple[dict[str, Any], AnyUniverse, Arrays]:
    with reading(path, "weights"):
        header, arrays = load_arrays(path, "weights")
        return header, restored_universe(header, arrays), arrays


def load_result(path: Path) -> Result:
    """The row of a record.json, without its weights."""
    with reading(path, "run"):
        return Result(**load_json(path, "run")["result"])
