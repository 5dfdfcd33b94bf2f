"""Copy tables, figures and the summary into the reference folder."""

from pathlib import Path

from gnncap._support.files import atomic
from gnncap.workflow.stages import run_stage


def publish(root: str, *files: str) -> None:
    for file in map(Path, files):
        with atomic(Path(root, "reference", file.relative_to(root))) as copy:
            copy.write(file.read_bytes())


if __name__ == "__main__":
    run_stage(publish)
