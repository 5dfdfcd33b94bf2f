import os
import sys
from pathlib import Path

from gnncap._support.errors import one_line_errors, require

with one_line_errors():
    from gnncap._support.typed_text import as_typed, read_config_file
    from gnncap.training.devices import has_gpu
    from gnncap.workflow import environment
    from gnncap.workflow.plan import UNPLANNED, Plan, unplanned

    # As a module, the workflow has only the config that it is given. Else it has the shipped one,
    # and then the working folder's.
    AS_MODULE = not workflow.modifier.is_main_snakefile()
    require(
        not workflow.modifier.path_modifier.prefix,
        "as a module, set results_dir in its config, and not a prefix",
    )
    folders = [] if AS_MODULE else [workflow.basedir, "."]
    CONFIG_FILES = dict.fromkeys((Path(folder) / "config.yaml").resolve() for folder in folders)
    CONFIG_FILES = [file for file in CONFIG_FILES if file.exists() and read_config_file(file)]


for file in CONFIG_FILES:

    configfile: str(file)


with one_line_errors():
    given, settings = workflow.config_settings, dict(config)
    if not AS_MODULE:
        settings = (
            (not workflow.is_main_process and environment.inherited_config())
            or as_typed([*CONFIG_FILES, *given.configfiles], given.config_args or [])
            or settings
        )
    # Jobs inherit these decisions, since they may run on other machines.
    decides = workflow.is_main_process or AS_MODULE
    # --config device= goes first, then --set-resources train_network:gpu=, then the GPU profile.
    resources = workflow.resource_settings.overwrite_resources.get("train_network", {})
    gpus = str(resources["gpu"].raw) if "gpu" in resources else os.environ.get("GNNCAP_GPUS")
    if gpus and decides and "device" not in given.config:
        settings["device"] = "cpu" if gpus == "0" else "cuda"
    if workflow.is_main_process and not AS_MODULE:
        settings[UNPLANNED] = unplanned(sys.argv[1:])
    plan = Plan(settings)
    if plan.config.training.device == "auto" and decides and not has_gpu():
        plan = Plan(settings | {"device": "cpu"})
