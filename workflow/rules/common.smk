import sys

from snakemake.settings.types import DeploymentMethod

from gnncap._support.compiled import PACKAGE
from gnncap._support.errors import one_line_errors

if "gpu" in workflow.resource_settings.overwrite_resources.get("train_network", {}):
    config["device"] = "cuda"

with one_line_errors():
    from gnncap.workflow.plan import Plan

    plan = Plan(config)
    if workflow.is_main_process:
        plan.write_stamps()

ROOT = plan.root
ENVIRONMENT = "../../envs/environment.yaml"
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
# The conda environment holds the dependencies; the package is always the one that is running.
PYTHON = ["env", f"PYTHONPATH={PACKAGE.parent}", "python"] if IN_CONDA else [sys.executable]
# `stage NAME LOG ARGUMENTS…` runs gnncap.workflow.stages.NAME. On failure it shows the end of the log.
shell.prefix(
    "set -euo pipefail; "
    'stage() {{ {PYTHON:q} -m "gnncap.workflow.stages.$1" "${{@:3}}" > "$2" 2>&1 '
    '|| (tail -n 5 "$2" >&2; exit 1); }}; '
)


def table(name):
    return f"{ROOT}/tables/{name}.csv"


def figures(*names):
    return [f"{ROOT}/figures/{name}.{kind}" for name in names for kind in ("png", "pdf")]


def reported(path, category):
    return report(path, caption=f"../report/{Path(path).stem}.rst", category=category)


PAPER = [table("tasks"), table("runs"), table("thresholds")]
PAPER += figures("figure3", "figure3_train", "depth_width", "examples")
CONTROLS = [table("controls"), *figures("controls")]
CEILING = [table("ceiling"), *figures("ceiling")]
EVERYTHING = [*PAPER, *CONTROLS, *CEILING, table("claims"), f"{ROOT}/summary.md"]
