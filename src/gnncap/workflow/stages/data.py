"""Assemble one data set, and check its labels with nauty."""

from pathlib import Path

from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.kinds import load_universe
from gnncap.workflow.stages import read_stamp


def run(stamp: Path, halves: Path, output: Path) -> None:
    data = Dataset.draw(load_universe(halves), Sampling(**read_stamp(stamp)["sampling"]))
    data.check_labels()
    data.save(output)
