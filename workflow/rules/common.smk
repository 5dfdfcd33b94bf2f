from snakemake.settings.types import DeploymentMethod

from gnncap._support.sources import digest
from gnncap.workflow import reference, resources as needs, stamps
from gnncap.workflow.environment import stage
from gnncap.workflow.plan import SUMMARY, receipt, summarised, table
from gnncap.workflow.studies import STUDIES
from gnncap.workflow.studies.study import Figure

ENVIRONMENT = "../../envs/environment.yaml"
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
OWNER = digest(str(plan.root)) if AS_MODULE else environment.MAIN
environment.export(plan.config_text, IN_CONDA, OWNER)


def log_file(job):
    return plan.path(f"logs/{job}.log")


def reported(file, category):
    return report(plan.path(file), caption="../report/caption.rst", category=category)


def on_demand(files, *arguments):
    """Inputs that are listed only if the rule is needed."""

    def listed(wildcards):
        with one_line_errors():
            return plan.paths(files(*arguments))

    return listed


def force_outdated(wildcards):
    """Snakemake has no keyword for a job that must run although its outputs exist."""
    workflow.dag.forcefiles.update(OUTDATED)
    return []
