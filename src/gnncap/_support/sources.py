"""Digests of source code that ignore comments and docstrings, and what our own modules import."""

import ast
import hashlib
import io
import json
import tokenize
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import decode_source, resolve_name
from pathlib import Path

from gnncap._support.compiled import PACKAGE, cython_sources

CODE = (".py", ".pyx", ".pxd", ".pxi")
LINE_STARTS = (tokenize.NEWLINE, tokenize.INDENT, tokenize.DEDENT)


def digest(content: object) -> str:
    """Of bytes, or of anything that JSON can hold."""
    raw = content if isinstance(content, bytes) else json.dumps(content, sort_keys=True).encode()
    return hashlib.sha256(raw).hexdigest()[:20]


def file_digest(path: Path) -> str:
    if path.suffix in CODE:
        return code_digest(path.read_bytes())
    status = path.stat()
    return data_digest(path, status.st_ino, status.st_size, status.st_ctime_ns)


@cache
def data_digest(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


@cache
def code_digest(source: bytes) -> str:
    r"""Equal for sources that differ only in comments, docstrings, blank lines and line ends.

    >>> code_digest(b'"Doc."\nx = 1  # one\r\n') == code_digest(b"x = 1") != code_digest(b"x = 2")
    True
    """
    try:
        lines = decode_source(source).split("\n")
        tokens = list(tokenize.generate_tokens(io.StringIO("\n".join(lines)).readline))
    except SyntaxError, UnicodeError, tokenize.TokenError:  # it will fail when it is imported
        return digest(source)
    # The text is hashed, and not the tokens, since those differ between versions of Python.
    for (first, start), (last, end) in sorted(remarks(tokens), reverse=True):
        lines[first - 1 : last] = [lines[first - 1][:start] + lines[last - 1][end:]]
    return digest([line.rstrip() for line in lines if line.strip()])


def remarks(tokens: list[tokenize.TokenInfo]) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Where the comments are, and the strings that are a whole statement."""
    yield from ((each.start, each.end) for each in tokens if each.type == tokenize.COMMENT)
    code = [each for each in tokens if each.type not in (tokenize.COMMENT, tokenize.NL)]
    for index, token in enumerate(code):
        starts_line = index == 0 or code[index - 1].type in LINE_STARTS
        plain = token.type == tokenize.STRING and token.string[0] not in "fF"
        if plain and starts_line and code[index + 1].type == tokenize.NEWLINE:
            yield token.start, token.end


def statements(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, but for the expressions, which are most of a tree."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from statements(child)


def imported_names(tree: ast.AST, package: str) -> Iterator[str]:
    """Every dotted name that an import statement may mean as a module."""
    for node in statements(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(lineage(package)):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from [base, *(f"{base}.{alias.name}" for alias in node.names)]


def lineage(module: str) -> list[str]:
    """From "a.b" to ["a", "a.b"]."""
    parts = module.split(".") if module else []
    return [".".join(parts[: index + 1]) for index in range(len(parts))]


def own_sources(module: str) -> set[Path]:
    """The files of one of our modules, and of all ours that it imports, directly or not.

    A package's __init__ counts only where it is imported from; elsewhere it just holds names.
    """
    files: set[Path] = set()
    seen, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in seen and name.startswith("gnncap."):
            seen.add(name)
            own, imported = own_module(name)
            files.update(own)
            waiting += imported
    return files


@cache
def own_module(name: str) -> tuple[list[Path], list[str]]:
    """Its files, and the names that it imports."""
    stem = PACKAGE.parent.joinpath(*name.split("."))
    python = [*filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py")))]
    cython = cython_sources(stem.parent) if stem.with_suffix(".pyx").is_file() else []
    trees = (ast.parse(file.read_bytes()) for file in python)
    return [*python, *cython], [it for tree in trees for it in imported_names(tree, "")]


def files_digest(files: Iterable[Path]) -> str:
    """Of the contents alone, so that moving the project changes nothing."""
    return digest(sorted(map(file_digest, files)))
