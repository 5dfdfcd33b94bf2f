"""torch and PyG change their private parts from one release to the next."""

import ast
import re
from pathlib import Path

import pytest

import gnncap

PACKAGE = Path(gnncap.__file__).parent
OF_PYTHON = {"_exit", "_asdict", "_replace", "_fields", "_make"}


def private_names(source):
    """Those that it reads, sets or imports, in a file that has to do with torch."""
    found = set()
    for node in ast.walk(ast.parse(source)) if "torch" in source else ():
        match node:
            case ast.Attribute(attr=name):
                found.add(name)
            case ast.Call(ast.Name("getattr" | "hasattr" | "setattr"), [_, ast.Constant(name), *_]):
                found.add(name)
            case ast.Import() | ast.ImportFrom():
                if re.match(r"(from|import) torch", text := ast.unparse(node)):
                    found.update(re.findall(r"\w+", text))
    return {name for name in found if re.match("_[^_]", name)} - OF_PYTHON


@pytest.mark.parametrize(
    "line", ["torch._C.x", "from torch._C import x", "import torch._C", "getattr(torch, '_C')"]
)
def test_a_private_name_is_found(line):
    assert private_names(line) == {"_C"}


def test_the_package_uses_no_private_name_of_torch_or_pyg():
    found = {path: private_names(path.read_text()) for path in PACKAGE.rglob("*.py")}
    assert not {path: names for path, names in found.items() if names}
