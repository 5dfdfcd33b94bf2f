"""All that we take from Snakemake's `workflow` object, or change in it, for want of a public way.

Seen in Snakemake 9.17 to 9.27 and its Slurm executor 2.8. Each patch gives its reason, and names a
test in tests/workflow/ that fails without it.
"""

from collections.abc import Iterable
from typing import Any

from snakemake.settings.types import DeploymentMethod
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from gnncap.workflow.slurm import keeps_accounts


class Call:
    """How Snakemake was called, as far as it is known while the Snakefile is read."""

    def __init__(self, workflow: Any) -> None:
        self.as_module = not workflow.modifier.is_main_snakefile()
        self.prefix = workflow.modifier.path_modifier.prefix  # of a module
        self.by_user = workflow.is_main_process  # else by a job on a cluster
        self.in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        self.config_files = workflow.config_settings.configfiles
        self.config_words = workflow.config_settings.config_args or []
        self.limits_gpus = "gpu" in workflow.global_resources
        training = workflow.resource_settings.overwrite_resources.get("train_network", {})
        self.training_gpus = str(training["gpu"].raw) if "gpu" in training else None


class Jobs:
    """What is known once Snakemake has found the jobs."""

    def __init__(self, workflow: Any) -> None:
        self.local = workflow.local_exec
        self.forced_rules = {rule.name for rule in workflow.dag.forcerules}
        self.to_run = {job.jobid: job.wildcards_dict for job in workflow.dag.needrun_jobs()}
        self.outputs = {str(file) for job in workflow.dag.jobs for file in job.output}


def force(workflow: Any, files: Iterable[str]) -> None:
    """No keyword makes a job run although its outputs exist, and a newer input would depend on
    clocks. Test: test_an_edited_source."""
    workflow.dag.forcefiles.update(files)


def limit_gpu_jobs(workflow: Any, count: int) -> None:
    """`--resources` comes before the config that asks for a GPU, and before we can count the cards.
    Test: test_no_more_jobs_start_than_the_cards_have_room_for."""
    workflow.register_resource("gpu", count)


def lighten_rounds(workflow: Any) -> None:
    """Before it asks a scheduler plugin, Snakemake looks at the inputs of all ready jobs, and its
    rate limiter, which no flag turns off, repeats every round each second for ever. That takes a
    core. Test: test_a_round_of_scheduling_needs_a_cause_and_looks_at_no_file."""

    async def leave_sizes(jobs: Any) -> None:
        pass

    workflow.scheduler.job_rate_limiter = None
    if workflow.scheduling_settings.scheduler == "gnncap":  # the others need the sizes
        workflow.scheduler.update_input_sizes = leave_sizes


def mend_slurm(workflow: Any) -> None:
    """With another executor it does nothing. A plugin derived from Slurm's could do the same, but
    would ignore every `--slurm-` flag, and so a site's own profile. Tests: test_slurm_mends.py."""
    executor = workflow.scheduler._executor
    if type(executor).__module__ != "snakemake_executor_plugin_slurm":
        return
    # It guesses an account even under --slurm-no-account, and fails if there is no sacct to ask.
    if workflow.executor_settings.no_account or not keeps_accounts():
        executor._fallback_account_arg = ""
    # --keep-going does not reach the jobs within a group.
    if workflow.execution_settings.keep_going:
        arguments = executor.additional_general_args()
        executor.additional_general_args = lambda: f"{arguments} --keep-going"
    # It breaks the quotes of --config on a job's command line. Ours get it from the environment.
    workflow.config_settings.config_args = []
    submit, report = executor.run_job, executor.report_job_error

    # Its handler of errors fails for a group, in a thread that nobody reads, and the run hangs.
    def run_job(job: Any) -> None:
        try:
            submit(job)
        except Exception as error:
            cause = f"Slurm refused the job: {error.__context__ or error}"
            executor.report_job_error(SubmittedJobInfo(job), cause)

    # Snakemake drops the message of a group's error.
    def report_job_error(info: Any, msg: str | None = None, **details: Any) -> None:
        report(info, msg, **details)
        if msg and info.job.is_group():
            executor.logger.error(msg.partition("\n    sbatch call:")[0])

    executor.run_job, executor.report_job_error = run_job, report_job_error
