"""A bar on standard error that appears only once the work has proved to be long."""

from time import monotonic
from typing import Any, Self

PATIENCE = 2.0  # seconds
# For jobs or runs that count by their work.
BAR = "{percentage:3.0f}% |{bar:24}| {desc}, {elapsed} so far, about {remaining} left"


class Progress:
    def __init__(self, title: str, graphs: int, shown: bool) -> None:
        self.title, self.graphs, self.shown = title, graphs, shown
        self.done, self.due = 0, monotonic() + PATIENCE
        self.bar: Any = None

    def advance(self, graphs: int) -> None:
        self.done += graphs
        if self.bar is not None:
            self.bar.update(graphs)
        elif self.shown and monotonic() >= self.due:
            from tqdm import tqdm  # short work does not pay for this import

            self.bar = tqdm(
                desc=self.title,
                total=self.graphs,
                initial=self.done,
                unit=" graphs",
                mininterval=0.5,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()
