"""Writes the files that list the settings, from their declarations: python docs/generate.py

With --check it only says which of them are out of date.
"""

import inspect
import subprocess
import sys
import textwrap
from collections.abc import Iterable
from dataclasses import MISSING
from pathlib import Path
from typing import Any

import gnncap
from gnncap._support.settings import Setting, settings_of
from gnncap.cli.arguments import flag
from gnncap.spec import KEYWORDS, SECTIONS, RunSpec
from gnncap.workflow.config import SECTION_KEYS, TOP_KEYS
from gnncap.workflow.studies import STUDIES

ROOT = Path(__file__).resolve().parents[1]
PAGE = """\
# Settings

<!-- Made by docs/generate.py from the declarations in the source. -->

Each setting is a keyword of `gnncap.train` and an option of `gnncap train`. In
[`config.yaml`](../config.yaml), those of the task and `device` stand at the top level, those of the
data under `data` (where `data_seed` is `seed`), those of training under `training`, and those of
the model in an entry of `models`. There `tasks`, `depths`, `widths` and `seeds` are lists.

In Python a value must have its type: `anonymous="false"` and `depth=2.0` are refused, and NumPy's
scalars count as numbers. On the command line and in a config, text is read as the type that is
wanted, so `2e3`, `1e-3` and `True` all work, and a list may be written `1,2,3`.
"""
CONFIG = """\
# The paper's experiment. Change a key here, with --config KEY=VALUE, or with --configfile FILE.
# Where a key is null here, gnncap chooses its value or does without.
"""
MODELS = """\
# Each model runs the whole grid. An entry is gin, textbook, module:factory, or a mapping such as
# {name: "my_model:build", label: Mine, options: {heads: 2}, readout: node}; see docs/models.md.
models: [gin]
"""
STUB = """\
# Made by docs/generate.py, so that editors show the public names and the settings.

from collections.abc import Sequence
from typing import Any, Literal

from gnncap import theory as theory
from gnncap.user_code.given import Model
from gnncap.tasks.keywords import Location
{imports}

__version__: str
HOMES: dict[str, str]
"""


def as_yaml(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(as_yaml, value))}]"
    return "null" if value is None else str(value).lower()


def settings_page() -> str:
    sections = {title: list(settings_of(kind).values()) for title, kind in SECTIONS.items()}
    sections["Training"] += settings_of(RunSpec).values()
    lines = [PAGE]
    for title, declared in sections.items():
        lines += [
            f"## {title}\n",
            "| Keyword | Option | Values | Default | Meaning |",
            "|---" * 5 + "|",
        ]
        for it in declared:
            required = it.default is MISSING
            option = it.keyword.upper() if required else flag(it)
            default = "" if required or it.default in (None, (), {}) else f"`{as_yaml(it.default)}`"
            lines.append(f"| `{it.keyword}` | `{option}` | {it.expects} | {default} | {it.help} |")
        lines.append("")
    return "\n".join(lines)


def config_lines(declared: Iterable[Setting], indent: str = "") -> str:
    def entry(it: Setting) -> str:
        choices = it.expects.partition("one of ")[2]
        about = it.help + f" Values: {choices}." * bool(choices)
        comment = textwrap.fill(
            about, 100, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# "
        )
        return f"{comment}\n{indent}{it.name}: {as_yaml(it.default)}\n"

    return "".join(map(entry, declared))


def config_file() -> str:
    studies = {name: settings_of(it.settings) for name, it in STUDIES.items() if it.settings}
    sections = [
        f"{name}:\n{config_lines(it.values(), '  ')}"
        for name, it in (SECTION_KEYS | studies).items()
    ]
    return "\n".join([CONFIG, config_lines(TOP_KEYS.values()), MODELS, *sections])


def stub() -> str:
    def hint(it: Setting) -> str:
        if it.keyword == "transform":
            return "Model | None"
        text = inspect.formatannotation(it.hint).replace("typing.", "")
        if text.startswith("Optional["):
            text = f"{text.removeprefix('Optional[')[:-1]} | None"
        return text.replace("tuple[", "Sequence[").replace(", ...]", "]")

    shown = [it for it in KEYWORDS.values() if it.keyword not in ("task", "model")]
    keywords = "".join(f"{it.keyword}: {hint(it)} = {it.default!r}, " for it in shown)
    leading = {
        "train": "task: Location, model: Model = 'gin', *, "
        "out: Location | None = None, progress: bool = False",
        "evaluate": "task: Location, module: Any, *",
    }
    homes = [
        f"from gnncap.{home} import {it} as {it}"
        for it, home in gnncap.HOMES.items()
        if it not in leading
    ]
    text = STUB.format(imports="\n".join(homes))
    for name, parameters in leading.items():
        about = textwrap.indent(getattr(gnncap, name).__doc__, "    ").lstrip()
        text += f'\ndef {name}({parameters}, {keywords}) -> Run:\n    """{about}\n    """\n'
    for command in (["check", "--select", "I", "--fix", "--quiet"], ["format"]):
        ruff = [
            sys.executable,
            "-m",
            "ruff",
            *command,
            "--stdin-filename",
            "src/gnncap/__init__.pyi",
        ]
        text = subprocess.check_output(ruff, input=text, text=True, cwd=ROOT)
    return text


def main() -> None:
    files = {
        "docs/settings.md": settings_page(),
        "config.yaml": config_file(),
        "src/gnncap/__init__.pyi": stub(),
    }
    stale = [
        name
        for name, text in files.items()
        if not (ROOT / name).exists() or (ROOT / name).read_text() != text
    ]
    if "--check" in sys.argv:
        sys.exit(f"Out of date: {', '.join(stale)}. Run: python docs/generate.py" if stale else 0)
    for name in stale:
        (ROOT / name).write_text(files[name])


if __name__ == "__main__":
    main()
