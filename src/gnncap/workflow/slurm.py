"""What the Slurm profile asks of the cluster."""

import re
import shutil
import subprocess

from gnncap._support.errors import require

USUAL_SECONDS = 40  # between two looks at the jobs, in Snakemake's executor


def keeps_accounts() -> bool:
    """Whether `sacct` works."""
    return (
        bool(shutil.which("sacct")) and not subprocess.run("sacct", capture_output=True).returncode
    )


def seconds_between_looks() -> int:
    """How often to ask `squeue`. Unless it lists an ended job for three looks, the executor asks
    `sacct` all the same, and waits for ever."""
    settings = subprocess.run("scontrol show config", shell=True, capture_output=True, text=True)
    age = re.search(r"^MinJobAge\s*=\s*(\d+)", settings.stdout, re.MULTILINE)
    if not age:  # no Slurm answers here, which only a dry run can do without
        return USUAL_SECONDS
    require(
        int(age[1]) >= 3,
        f"this Slurm keeps no accounts, and with MinJobAge = {age[1]} Snakemake cannot follow "
        "its jobs with squeue",
    )
    return min(USUAL_SECONDS, int(age[1]) // 3)
