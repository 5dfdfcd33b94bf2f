from pathlib import Path

from gnncap._support.errors import one_line_errors

with one_line_errors():
    from gnncap._support.typed_text import read_config_file
    from gnncap.workflow import environment
    from gnncap.workflow.plan import Plan
    from gnncap.workflow.retyped import as_typed

    # The shipped config, and then the working folder's.
    CONFIG_FILES = dict.fromkeys(
        (Path(folder) / "config.yaml").resolve() for folder in (workflow.basedir, ".")
    )
    CONFIG_FILES = [file for file in CONFIG_FILES if file.exists() and read_config_file(file)]


for file in CONFIG_FILES:

    configfile: str(file)


with one_line_errors():
    given = workflow.config_settings
    settings = (
        (not workflow.is_main_process and environment.inherited_config())
        or as_typed([*CONFIG_FILES, *given.configfiles], given.config_args or [])
        or config
    )
    if "gpu" in workflow.resource_settings.overwrite_resources.get("train_network", {}):
        settings["device"] = "cuda"
    plan = Plan(settings)
