"""The bytes of files: plain or gzipped, alone, in a folder or in a zip."""

import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from os import PathLike
from pathlib import Path

from gnncap._support.errors import InputError, require

MAX_BYTES = 2**30
GZIP_MAGIC, ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
UNREADABLE = OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile

File = Path | zipfile.Path  # or a folder


def read_bytes(path: str | PathLike[str] | File) -> tuple[bytes, str]:
    """The content of a file, plain or gzipped, and its name in messages; "-" is standard input."""
    name = "standard input" if path == "-" else str(path)
    place = path if isinstance(path, zipfile.Path) else Path(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else place.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        if text.startswith(GZIP_MAGIC):
            text = gzip.open(io.BytesIO(text)).read(MAX_BYTES + 1)  # noqa: SIM115
    except UNREADABLE as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None
    require(len(text) <= MAX_BYTES, f"{name}: larger than the limit of {MAX_BYTES >> 30} GiB")
    return text, name


def open_zip(content: bytes, name: str) -> zipfile.Path:
    """Its top folder."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except UNREADABLE:
        raise InputError(f"{name}: the zip is damaged or cut short") from None
    archive.filename = name
    return zipfile.Path(archive)


def levels(folder: File, depth: int) -> Iterator[list[File]]:
    """The files in a folder, then those one folder down, and so on. Hidden ones are left out."""

    def descend(folders: list[File]) -> Iterator[list[File]]:
        while folders:
            try:
                entries = [entry for each in folders for entry in each.iterdir()]
            except OSError as error:
                raise InputError(f"{error.filename}: {error.strerror}") from None
            shown = sorted((it for it in entries if not it.name.startswith(".")), key=str)
            yield [entry for entry in shown if not entry.is_dir()]
            folders = [entry for entry in shown if entry.is_dir()]

    return islice(descend([folder]), depth)
