"""What the commands' results have in common."""

from collections.abc import Iterable, Iterator, Sequence

CHUNK = 65_536
Output = Iterator[str | bytes]


def table(rows: Iterable[Sequence[object]]) -> str:
    from tabulate import tabulate

    def shown(value: object) -> str:
        return "-" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)

    cells = [[shown(value) for value in row] for row in rows]
    return tabulate(cells, tablefmt="plain", disable_numparse=True)
