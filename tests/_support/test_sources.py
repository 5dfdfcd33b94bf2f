import subprocess
import sys

import pytest

from gnncap._support.compiled import PACKAGE
from gnncap._support.sources import code_digest, own_sources

SOURCE = 'def f(x):\n    y = g(\n        """text"""\n    )\n    return "# no comment", y\n'


@pytest.mark.parametrize(
    "same",
    [
        f'"""A\n\nmodule."""\n\n# A comment.\n{SOURCE}',
        SOURCE.replace("(x):\n", "(x):  # why\n    r'''Doc.'''  # more\n\n"),
        "\ufeff" + SOURCE.replace("\n", "\r\n"),
    ],
)
def test_remarks_leave_the_digest_alone(same):
    assert code_digest(same.encode()) == code_digest(SOURCE.encode())


@pytest.mark.parametrize(
    ("old", "new"), [("text", "other"), ("no comment", ""), ("    return", "return")]
)
def test_code_changes_it(old, new):
    assert code_digest(SOURCE.replace(old, new).encode()) != code_digest(SOURCE.encode())


@pytest.mark.parametrize(
    "module", ["workflow.stages.data", "training.experiment", "report.controls"]
)
def test_own_sources_cover_what_is_really_loaded(module):
    code = (  # without theory's __init__, which only gathers names for users
        "import sys, types; theory = sys.modules['gnncap.theory'] = types.ModuleType('theory'); "
        f"theory.__path__ = [{str(PACKAGE / 'theory')!r}]; "
        f"import gnncap.{module}; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    stems = {
        PACKAGE.parent.joinpath(*name.split(".")) for name in loaded if name.startswith("gnncap.")
    }
    covered = {path.with_suffix("") for path in own_sources(f"gnncap.{module}")}
    assert {stem for stem in stems if not stem.is_dir()} <= covered
