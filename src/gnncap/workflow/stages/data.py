"""Assemble one data set, and check its labels with nauty."""

from pathlib import Path

from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.universe import Universe
from gnncap.workflow.stages import read_stamp, run_stage


def assemble_dataset(stamp: str, halves: str, output: str) -> None:
    data = Dataset.draw(Universe.load(Path(halves)), Sampling(**read_stamp(stamp)["sampling"]))
    data.check_labels()
    data.save(Path(output))


if __name__ == "__main__":
    run_stage(assemble_dataset)
