# Reproduces Loukas (2020) and tests its theorem. docs/workflow.md describes the targets.

from snakemake.utils import min_version

min_version("9.17")


include: "workflow/rules/config.smk"


if not call.as_module:

    report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/stamps.smk"
include: "workflow/rules/hooks.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: not call.as_module
    input:
        [plan.paths(plan.targets(study)) for study in plan.in_all()],
        plan.paths(plan.summary),


for study in STUDIES.values():

    rule:
        name:
            study.name
        input:
            on_demand(plan.targets, study),
