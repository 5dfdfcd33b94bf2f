"""Draw one figure, as PNG and PDF."""

from pathlib import Path

from gnncap.report.style import save_figure, use_style
from gnncap.workflow.stages.table import make


def run(stamp: Path, png: Path, pdf: Path) -> None:
    use_style()
    save_figure(make(stamp, png.parents[1]), png, pdf)
