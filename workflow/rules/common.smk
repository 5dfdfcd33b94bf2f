from gnncap._support.sources import digest
from gnncap.workflow import reference, resources as needs, stamps
from gnncap.workflow.environment import stage
from gnncap.workflow.plan import FINDINGS, SUMMARY, receipt, summarised, table
from gnncap.workflow.studies import STUDIES
from gnncap.workflow.studies.study import Figure

ENVIRONMENT = "../../envs/environment.yaml"
OWNER = digest(str(plan.root)) if call.as_module else environment.MAIN
environment.export(plan.config_text, call.in_conda, OWNER)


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
    internals.force(workflow, OUTDATED)
    return []
