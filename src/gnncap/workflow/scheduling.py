"""Keeps Snakemake's scheduler from taking a core of its own when thousands of jobs are ready."""

from heapq import nlargest
from typing import Any

CANDIDATES = 4  # for each core


def lighten(workflow: Any) -> None:
    """Call it when a local run starts.

    In every round the scheduler looks at the files of all ready jobs and solves an integer program,
    and its rate limiter starts ever more rounds. Our jobs all take one core, so the most urgent
    few are enough to choose from.
    """
    scheduler, select = workflow.scheduler, workflow.scheduler.job_selector
    most = CANDIDATES * workflow.cores
    scheduler.job_rate_limiter = None
    scheduler._job_selector = scheduler.job_selector_greedy
    scheduler.job_selector = lambda jobs: select(nlargest(most, jobs, lambda job: job.priority))
