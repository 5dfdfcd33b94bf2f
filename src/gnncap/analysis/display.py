"""Results that print as a report: as text in a terminal, and as HTML in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape

Rows = Sequence[Sequence[str]]  # of a table; the first is its header


class Printable:
    def blocks(self, shell: bool) -> Iterable[str | Rows]:
        """The report's paragraphs and tables. In a `shell`, hints name options, not keywords."""
        raise NotImplementedError

    def text(self, shell: bool = False) -> str:
        """The report as plain text. A paragraph that ends in a colon stays with what follows."""
        blocks = (it if isinstance(it, str) else laid_out(it, "plain") for it in self.blocks(shell))
        return "".join(it + ("\n" if it.endswith(":") else "\n\n") for it in blocks).rstrip()

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return "\n".join(
            f"<p>{escape(it).replace('\n', '<br>')}</p>"
            if isinstance(it, str)
            else laid_out(it, "html")
            for it in self.blocks(shell=False)
        )


def laid_out(rows: Rows, style: str) -> str:
    from tabulate import tabulate

    return str(tabulate(rows[1:], rows[0], tablefmt=style, disable_numparse=True))


def percent(share: float) -> str:
    """Never rounded up to 100%.

    >>> percent(0.5), percent(0.999999), percent(1)
    ('50.00%', '99.99%', '100.00%')
    """
    return f"{min(share, 0.9999) if share < 1 else 1:.2%}"
