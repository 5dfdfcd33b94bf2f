"""What a running workflow shows: its progress, any errors, and at the end its findings.

Snakemake's own account of each job still goes to its log file, and to the screen under --verbose.
"""

import csv
import logging
import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from gnncap._support.progress import BAR
from gnncap.workflow.plan import SUMMARY, Plan, table
from gnncap.workflow.resources import JOB_SECONDS, likely_seconds

WIDTH = 100
LINE_SECONDS = 30  # between two lines, where the output is no terminal
ROUTINE = {LogEvent.JOB_INFO, LogEvent.JOB_STARTED, LogEvent.GROUP_INFO, LogEvent.PROGRESS}
CHATTER = ("Select jobs", "Execute ", "Activating conda")


class Lines:
    """For a bar in a file: one line for each state."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


class Progress(logging.Filter):
    """Turns the messages about single jobs into one bar, on which each job counts by its work."""

    def __init__(self, work: dict[int, int]) -> None:
        super().__init__()
        self.work, self.jobs, self.live = work, len(work), sys.stderr.isatty()
        self.bar = tqdm(
            desc=f"0 of {self.jobs:,} jobs",
            total=sum(work.values()),
            file=sys.stderr if self.live else Lines(),
            bar_format=BAR,
            mininterval=0.5 if self.live else LINE_SECONDS,
            maxinterval=2 * LINE_SECONDS,
            miniters=0,
            smoothing=0,
        )

    def filter(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_FINISHED:
            work = self.work.pop(getattr(record, "job_id", -1), 0)
            self.bar.set_description_str(
                f"{self.jobs - len(self.work):,} of {self.jobs:,} jobs", False
            )
            self.bar.update(work)
            return False
        if event in ROUTINE or str(record.msg).startswith(CHATTER):
            return False
        if self.live:
            self.bar.clear()
        return True


class Console:
    def __init__(self, workflow: Any, plan: Plan) -> None:
        self.workflow, self.plan = workflow, plan
        self.progress: Progress | None = None

    def start(self) -> None:
        shown = self.workflow.output_settings
        handlers = self.workflow.logger_manager.logger.handlers
        screen = next((it for it in handlers if it.name == "DefaultStreamHandler"), None)
        if screen and not (shown.quiet or shown.verbose or shown.printshellcmds):
            jobs = self.workflow.dag.needrun_jobs()
            self.progress = Progress({job.jobid: round(1000 * self.seconds(job)) for job in jobs})
            screen.addFilter(self.progress)

    def seconds(self, job: Any) -> float:
        recipe = self.plan.recipes.get(job.wildcards_dict.get("run"))
        return likely_seconds(recipe) if recipe else JOB_SECONDS

    def end(self, succeeded: bool) -> None:
        if self.progress:
            self.progress.bar.close()
            made = {str(file) for job in self.workflow.dag.jobs for file in job.output}
            lines = [*findings(self.plan, made)] if succeeded else []
            print(
                "", *lines, f"Each job's log: {self.plan.path('logs')}/", sep="\n", file=sys.stderr
            )


def findings(plan: Plan, made: set[str]) -> Iterator[str]:
    """Only from the files in `made`, which this run has brought up to date."""

    def rows(name: str) -> list[dict[str, str]]:
        path = plan.path(table(name))
        return (
            list(csv.DictReader(Path(path).read_text("utf-8").splitlines())) if path in made else []
        )

    claims, thresholds = [row for row in rows("claims") if row["verdict"]], rows("thresholds")
    models = {(row["model"], row["variant"]): "" for row in thresholds}
    for model in models:
        own = (row for row in thresholds if (row["model"], row["variant"]) == model)
        found = ", ".join(f"{row['task']}: {row['capacity_99'] or 'none'}" for row in own)
        yield f"The smallest capacity with which {' '.join(model).strip()} reaches 99%:"
        yield textwrap.fill(found, WIDTH, initial_indent="  ", subsequent_indent="  ") + "\n"
    judged = [row for row in claims if not row["reason"]]
    for source, group in groupby(
        sorted(judged, key=itemgetter("source"), reverse=True), itemgetter("source")
    ):
        yield "The paper's claims:" if source == "paper" else "Our own claims:"
        for row in group:
            text = row["claim"] + f" ({row['scope']})" * bool(row["scope"])
            text += "; a seed could flip it" * ("flip" in row["seeds"])
            yield textwrap.fill(f"  {row['verdict']:<15}{text}", WIDTH, subsequent_indent=17 * " ")
        yield ""
    if len(judged) < len(claims):
        yield f"This run cannot decide {len(claims) - len(judged)} of the {len(claims)} claims.\n"
    outputs = {"Measurements": SUMMARY[0], "Figures": "figures/", "Tables": "tables/"}
    for name, place in outputs.items():
        if any(file.startswith(plan.path(place)) for file in made):
            yield f"{name}: {plan.path(place)}"
