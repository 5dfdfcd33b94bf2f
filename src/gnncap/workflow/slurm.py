"""Mends the cases in which Snakemake's Slurm executor would wait for ever, and say nothing."""

import shutil
import subprocess
from typing import Any

from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from gnncap._support.errors import require


def prepare(workflow: Any) -> None:
    """Call it when the workflow starts. With another executor it does nothing."""
    executor, settings = workflow.scheduler._executor, workflow.executor_settings
    if type(executor).__module__ != "snakemake_executor_plugin_slurm":
        return
    accounting = (
        shutil.which("sacct") and not subprocess.run("sacct", capture_output=True).returncode
    )
    if settings.no_account or not accounting:
        executor._fallback_account_arg = ""  # else it asks sacct to guess one
    if not accounting:
        watch_with_squeue(settings)
    report_refusals(executor)
    if workflow.execution_settings.keep_going:  # within a group too
        arguments = executor.additional_general_args()
        executor.additional_general_args = lambda: f"{arguments} --keep-going"
    # Jobs get the config from the environment. On their command line its quotes would break.
    workflow.config_settings.config_args = []


def watch_with_squeue(settings: Any) -> None:
    from snakemake_executor_plugin_slurm.job_status_query import get_min_job_age

    settings.status_command = "squeue"
    age = get_min_job_age() or 0
    require(  # the executor would go back to sacct
        age >= 3 * settings.init_seconds_before_status_checks,
        f"this Slurm keeps no accounts, and squeue forgets a job after {age} s (MinJobAge); pass "
        "--slurm-init-seconds-before-status-checks with at most a third of that",
    )


def report_refusals(executor: Any) -> None:
    """For a group, the executor's handler of errors fails, in a thread whose error nobody reads;
    and Snakemake drops the message of any error that does get through."""
    submit, report = executor.run_job, executor.report_job_error

    def report_job_error(info: Any, msg: str | None = None, **details: Any) -> None:
        report(info, msg, **details)
        if msg and info.job.is_group():
            executor.logger.error(msg.partition("\n    sbatch call:")[0])

    def run_job(job: Any) -> None:
        try:
            submit(job)
        except Exception as error:
            cause = f"Slurm refused the job: {error.__context__ or error}"
            executor._report_job_error_threadsafe(SubmittedJobInfo(job), cause)

    executor.run_job, executor.report_job_error = run_job, report_job_error
