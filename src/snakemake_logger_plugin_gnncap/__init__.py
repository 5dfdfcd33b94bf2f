"""Snakemake's `--logger gnncap`: one progress bar in place of the messages about single jobs.

A record with the field `work`, a number for each job id, starts the bar, and one whose `work` is
empty ends it. Every call of Snakemake imports this package, so it loads its libraries late.
"""

import logging
import sys
from contextlib import nullcontext
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

LINE_SECONDS = 30  # between two lines, where the output is no terminal
ROUTINE = {LogEvent.JOB_INFO, LogEvent.JOB_STARTED, LogEvent.GROUP_INFO, LogEvent.PROGRESS}
CHATTER = ("Select jobs", "Activating conda")
COLOURS = {logging.WARNING: 33, logging.ERROR: 31}


class Lines:
    """For a bar in a file: one line for each state."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


class Progress:
    """A bar on which each job counts by its work."""

    def __init__(self, work: dict[int, int]) -> None:
        from tqdm import tqdm

        from gnncap._support.progress import BAR

        self.work, self.jobs, self.live = dict(work), len(work), sys.stderr.isatty()
        self.bar: Any = tqdm(
            desc=f"0 of {self.jobs:,} jobs",
            total=sum(work.values()),
            file=sys.stderr if self.live else Lines(),
            bar_format=BAR,
            mininterval=0.5 if self.live else LINE_SECONDS,
            maxinterval=2 * LINE_SECONDS,
            miniters=0,
            smoothing=0,
        )

    def absorbs(self, record: logging.LogRecord) -> bool:
        """Whether the bar stands for this record."""
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_FINISHED:
            work = self.work.pop(getattr(record, "job_id", -1), 0)
            done = f"{self.jobs - len(self.work):,} of {self.jobs:,} jobs"
            self.bar.set_description_str(done, refresh=False)
            self.bar.update(work)
            return True
        return event in ROUTINE or record.getMessage().startswith(CHATTER)


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = False  # so Snakemake gives it its own
    progress: Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        """Show the record, or count it on the bar."""
        try:
            if hasattr(record, "work"):
                self.follow(record.work)
            if not (self.progress and self.progress.absorbs(record)):
                self.show(record)
        except BrokenPipeError:  # as after `| head`
            pass
        except Exception:  # it would end the thread that shows all later records
            self.handleError(record)

    def follow(self, work: dict[int, int]) -> None:
        """End the bar, and start one for this work unless the user asked for more or less."""
        if self.progress:
            self.progress.bar.close()
        shown = self.common_settings
        wanted = work and not (shown.quiet or shown.verbose or shown.printshellcmds)
        self.progress = Progress(work) if wanted else None

    def show(self, record: logging.LogRecord) -> None:
        """Print the record as Snakemake words it."""
        stream = sys.stdout if self.common_settings.stdout else sys.stderr
        if (text := self.format(record)) in ("", "None"):
            return
        if record.levelno in COLOURS and stream.isatty() and not self.common_settings.nocolor:
            text = f"\033[{COLOURS[record.levelno]}m{text}\033[0m"
        gap = "\n" * (getattr(record, "event", None) == LogEvent.JOB_INFO)
        bar = self.progress.bar if self.progress and self.progress.live else None
        with nullcontext() if bar is None else bar.external_write_mode(stream):
            print(gap + text, file=stream, flush=True)
