import os
import sys
from pathlib import Path

from gnncap._support.errors import one_line_errors, require

with one_line_errors():
    from gnncap._support.typed_text import as_typed, read_config_file
    from gnncap.training.devices import has_gpu
    from gnncap.workflow import environment, internals
    from gnncap.workflow.plan import UNPLANNED, Plan, unplanned

    call = internals.Call(workflow)
    require(not call.prefix, "as a module, set results_dir in its config, and not a prefix")
    # As a module, the workflow has only the config that it is given. Else it has the shipped one,
    # and then the working folder's.
    folders = [] if call.as_module else [workflow.basedir, "."]
    CONFIG_FILES = dict.fromkeys((Path(folder) / "config.yaml").resolve() for folder in folders)
    CONFIG_FILES = [file for file in CONFIG_FILES if file.exists() and read_config_file(file)]


for file in CONFIG_FILES:

    configfile: str(file)


with one_line_errors():
    settings = dict(config)
    if not call.as_module:
        settings = (
            (not call.by_user and environment.inherited_config())
            or as_typed([*CONFIG_FILES, *call.config_files], call.config_words)
            or settings
        )
    # Jobs inherit these decisions, since they may run on other machines.
    decides = call.by_user or call.as_module
    # --config device= goes first, then --set-resources train_network:gpu=, then the GPU profile.
    gpus = call.training_gpus or os.environ.get("GNNCAP_GPUS")
    if gpus and decides and not any(word.startswith("device=") for word in call.config_words):
        settings["device"] = "cpu" if gpus == "0" else "cuda"
    if call.by_user and not call.as_module:
        settings[UNPLANNED] = unplanned(sys.argv[1:])
    plan = Plan(settings)
    if plan.config.training.device == "auto" and decides and not has_gpu():
        plan = Plan(settings | {"device": "cpu"})
