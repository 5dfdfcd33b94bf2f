"""`gnncap workflow`: become snakemake, on the workflow that came with this copy of the package."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from gnncap._support.compiled import ROOT
from gnncap._support.errors import require
from gnncap._support.typed_text import read_config_file


def run_workflow(arguments: list[str]) -> NoReturn:
    words, option = [], ""
    for argument in arguments:
        prefix, value = "", argument
        if argument.startswith("-"):
            option, equals, value = argument.partition("=")
            prefix = option + equals
        words.append(prefix + resolved(value))
        if value and option.startswith("--configfile"):
            # Snakemake reads it before the Snakefile can, and would name no cause.
            settings = read_config_file(Path(resolved(value)))
            require(settings, f"{value}: it holds only comments; leave it out, or add a setting")
        option = "" if prefix.endswith("=") else option
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    os.execv(sys.executable, [*snakemake, *words])


def resolved(word: str) -> str:
    """A preset or a profile is found in the package, unless the working folder has its own."""
    shipped = word.startswith("workflow/") and not Path(word).exists() and (ROOT / word).exists()
    return str(ROOT / word) if shipped else word
