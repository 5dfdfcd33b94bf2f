"""Snakemake's `--scheduler gnncap`: start the most urgent jobs that fit.

Its own schedulers weigh every ready job in every round, which takes a core if thousands are ready.
"""

from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any

from snakemake_interface_scheduler_plugins.base import SchedulerBase


class Scheduler(SchedulerBase):
    def select_jobs(
        self,
        selectable_jobs: Iterable[Any],
        remaining_jobs: Iterable[Any],
        available_resources: Mapping[str, Any],
        input_sizes: Mapping[Any, int],
    ) -> list[Any]:
        """The jobs to start now. One that must wait, as for a GPU, holds up no other."""
        free, chosen = dict(available_resources), []
        for job in sorted(selectable_jobs, key=attrgetter("priority"), reverse=True):
            left = {name: free[name] - job.scheduler_resources.get(name, 0) for name in free}
            if min(left.values()) >= 0:
                free = left
                chosen.append(job)
            if not free["_cores"]:
                break
        return chosen
