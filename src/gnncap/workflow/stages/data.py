"""Assemble one data set, and check its labels with nauty."""

from pathlib import Path

from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.universe import Universe
from gnncap.workflow.stages import read_stamp


def run(stamp: Path, halves: Path, output: Path) -> None:
    data = Dataset.draw(Universe.load(halves), Sampling(**read_stamp(stamp)["sampling"]))
    data.check_labels()
    data.save(output)
