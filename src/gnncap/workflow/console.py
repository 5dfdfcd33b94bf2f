"""What the workflow says when it starts and ends. The logger plugin makes a progress bar of it."""

import csv
import textwrap
from collections.abc import Iterator, Mapping
from logging import Logger
from pathlib import Path

from gnncap.workflow.plan import FINDINGS, SUMMARY, Plan, table
from gnncap.workflow.resources import JOB_SECONDS, likely_seconds

WIDTH = 100


def start(logger: Logger, plan: Plan, jobs: Mapping[int, Mapping[str, str]]) -> None:
    """Log the likely milliseconds of each job. `jobs` gives the wildcards for each job id."""
    recipes = {job: plan.recipes.get(wildcards.get("run", "")) for job, wildcards in jobs.items()}
    seconds = {job: likely_seconds(it) if it else JOB_SECONDS for job, it in recipes.items()}
    work = {job: round(1000 * it) for job, it in seconds.items()}
    logger.info(f"Each job's log: {plan.path('logs')}/", extra={"work": work})


def end(logger: Logger, plan: Plan, made: set[str]) -> None:
    """Log what the files in `made` show: those that this run has brought up to date."""
    logger.info("\n".join(["", *findings(plan, made)]), extra={"work": {}})


def findings(plan: Plan, made: set[str]) -> Iterator[str]:
    def text(file: str) -> str:
        return Path(plan.path(file)).read_text("utf-8") if plan.path(file) in made else ""

    thresholds = list(csv.DictReader(text(table("thresholds")).splitlines()))
    for model in dict.fromkeys((row["model"], row["variant"]) for row in thresholds):
        own = (row for row in thresholds if (row["model"], row["variant"]) == model)
        found = ", ".join(f"{row['task']}: {row['capacity_99'] or 'none'}" for row in own)
        yield f"The smallest capacity with which {' '.join(model).strip()} reaches 99%:"
        yield textwrap.fill(found, WIDTH, initial_indent="  ", subsequent_indent="  ") + "\n"
    if said := text(FINDINGS).rstrip():
        yield said + "\n"
    outputs = {"Measurements": SUMMARY[0], "Figures": "figures/", "Tables": "tables/"}
    for name, place in outputs.items():
        if any(file.startswith(plan.path(place)) for file in made):
            yield f"{name}: {plan.path(place)}"
