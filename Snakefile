# Reproduces Loukas (2020) and tests its theorem. docs/workflow.md describes the targets.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")


configfile: str(Path(workflow.basedir) / "config.yaml")


if Path("config.yaml").exists() and not Path.cwd().samefile(workflow.basedir):

    configfile: "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        EVERYTHING,


rule paper:
    input:
        PAPER,


rule controls:
    input:
        CONTROLS,


rule ceiling:
    input:
        CEILING,


rule scale:
    input:
        table("scale"),
