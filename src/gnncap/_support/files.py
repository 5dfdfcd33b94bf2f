"""Stored files: written atomically, marked with their kind and format version, free of pickle."""

import json
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from gnncap._support.errors import InputError, require

FORMAT_VERSION = 3
PICTURES = (".png", ".pdf", ".svg")
Arrays = dict[str, np.ndarray]


@contextmanager
def atomic(path: Path, durable: bool = True) -> Iterator[IO[bytes]]:
    """A file that appears under `path` only once it is complete and, if `durable`, on the disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None


def picture_path(path: str | os.PathLike[str]) -> Path:
    """Refuses a path to which no picture can be written."""
    path = Path(path).expanduser()
    require(path.suffix.lower() in PICTURES, f"{path}: a picture must end in {', '.join(PICTURES)}")
    with writing(path):
        require(not path.is_dir(), f"{path}: it is a folder")
        tempfile.TemporaryFile(dir=path.parent).close()
    return path


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other writers out of a folder. It leaves no file, and a killed holder frees it."""
    from filelock import FileLock, Timeout

    path = folder / ".lock"
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        path.touch()
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(path, timeout=0, fallback_to_soft=False))
        except OSError as error:  # some cluster file systems have no locks at all
            require(not isinstance(error, Timeout), f"{folder} is being written by another run")
        held.callback(path.unlink, missing_ok=True)
        yield


def write_text(path: Path, text: str, durable: bool = True) -> None:
    with atomic(path, durable) as file:
        file.write(text.encode())


def save_json(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    write_text(path, marked(kind, content) + "\n")


def load_json(path: Path, kind: str) -> dict[str, Any]:
    with reading(path, kind):
        return checked(path, kind, path.read_bytes())


def save_arrays(
    path: Path, kind: str, header: Mapping[str, Any], arrays: Arrays, compress: bool = False
) -> None:
    """A NumPy .npz file, with the header as JSON in one more array."""
    entries: dict[str, Any] = {"header": np.array(marked(kind, header).encode()), **arrays}
    with atomic(path) as file:
        (np.savez_compressed if compress else np.savez)(file, allow_pickle=False, **entries)


def load_arrays(path: Path, kind: str) -> tuple[dict[str, Any], Arrays]:
    with reading(path, kind), path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        header = checked(path, kind, archive["header"].item())
        return header, {name: archive[name] for name in archive.files if name != "header"}


def load_header(path: Path, kind: str) -> dict[str, Any]:
    with reading(path, kind), path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        return checked(path, kind, archive["header"].item())


def marked(kind: str, content: Mapping[str, Any]) -> str:
    mark = {"format": f"gnncap {kind}", "format_version": FORMAT_VERSION}
    return json.dumps({**mark, **content}, indent=1, allow_nan=False)


def checked(path: Path, kind: str, text: bytes) -> dict[str, Any]:
    content = json.loads(text)
    require(content["format"] == f"gnncap {kind}", f"{path}: not a gnncap {kind} file")
    require(
        content["format_version"] in range(1, FORMAT_VERSION + 1),
        f"{path}: format version {content['format_version']}, but this release reads "
        f"1 to {FORMAT_VERSION}; upgrade gnncap",
    )
    return content


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turns whatever a damaged file raises into one error that names it."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error:
        raise InputError(
            f"{path}: truncated, damaged or not a gnncap {kind} file; delete it to have it remade"
        ) from None
