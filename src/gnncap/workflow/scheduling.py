"""Keeps Snakemake's scheduler from taking a core of its own when thousands of jobs are ready."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

CANDIDATES = 4  # for each core


def lighten(workflow: Any) -> None:
    """Call it when a local run starts.

    In every round the scheduler looks at the files of all ready jobs and solves an integer program,
    and its rate limiter starts ever more rounds. Our jobs all take one core, so the most urgent
    few are enough to choose from, unless they wait for something else, such as a GPU or memory.
    """
    scheduler, select = workflow.scheduler, workflow.scheduler.job_selector
    most = CANDIDATES * workflow.cores

    def fits(job: Any) -> bool:
        needs, free = job.scheduler_resources, scheduler.resources
        return all(needs[name] <= free[name] for name in free if name in needs)

    def most_urgent(jobs: Iterable[Any]) -> list[Any]:
        waiting = iter(sorted(jobs, key=lambda job: job.priority, reverse=True))
        chosen = [*select([*islice(waiting, most)])]
        while scheduler.resources["_cores"] and (others := [*islice(filter(fits, waiting), most)]):
            chosen += select(others)
        return chosen

    scheduler.job_rate_limiter = None
    scheduler._job_selector = scheduler.job_selector_greedy
    scheduler.job_selector = most_urgent
