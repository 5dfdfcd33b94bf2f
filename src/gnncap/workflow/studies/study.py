"""What a study declares: its runs, tables, figures and claims. The rules are the same for all."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from gnncap.spec import RunSpec
from gnncap.workflow.config import Config

DATA_SETS = "data sets"  # as an input: those of the study's runs, as one list
Row = RunSpec | tuple[RunSpec, dict[str, Any]]  # a run, with or without columns of the study's own


@dataclass(frozen=True)
class Table:
    """Made by calling "module:function" of `gnncap.report` with the `inputs`, which name tables.

    The function goes by name, so that planning loads no library for tables or figures.
    """

    name: str
    maker: str
    inputs: tuple[str, ...]
    caption: str

    @property
    def files(self) -> list[str]:
        return [f"tables/{self.name}.csv"]


class Figure(Table):
    @property
    def files(self) -> list[str]:
        return [f"figures/{self.name}.png", f"figures/{self.name}.pdf"]


@dataclass(frozen=True)
class Study:
    name: str  # of its target, and of its section in the config
    runs: Callable[[Config], Iterable[Row]]
    table: str  # the name of the table with a row for each run
    caption: str
    products: tuple[Table, ...] = ()
    # "module:name" of a list of claims in `gnncap.report`. All are about halves, so the claims and
    # the products of such a study get only the runs and the data sets of glued tasks.
    claims: str | None = None
    settings: type | None = None  # a dataclass of settings
    in_all: Callable[[Config], bool] = lambda config: True
    # Then it is planned only for a call that names it, and its table of runs is not published.
    large: bool = False
