"""Draw one figure, as PNG and PDF."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from gnncap.report import capacity_figures, example_figure, study_figures
from gnncap.report.style import save_figure, use_style
from gnncap.report.tables import read_table
from gnncap.tasks.dataset import Dataset
from gnncap.workflow.stages import run_stage

FIGURES: dict[str, Callable[..., Figure]] = {
    "figure3": partial(capacity_figures.figure3, split="test"),
    "figure3_train": partial(capacity_figures.figure3, split="train"),
    "depth_width": capacity_figures.depth_width,
    "examples": example_figure.examples,
    "controls": study_figures.controls,
    "ceiling": study_figures.ceiling,
}


def draw_figure(png: str, pdf: str, *inputs: str) -> None:
    use_style()
    loaded = [
        (read_table if name.endswith(".csv") else Dataset.load)(Path(name)) for name in inputs
    ]
    save_figure(FIGURES[Path(png).stem](*loaded), Path(png), Path(pdf))


if __name__ == "__main__":
    run_stage(draw_figure)
