"""A copy of the project that a test may edit, and the real workflow on it."""

import atexit
import compileall
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
TABLE = "results/tables/runs.csv"
STARTING_ENVIRONMENT = dict(os.environ)  # before any test changes it
# A job that only hands its work to a worker imports nothing.
WARM_PYTHON = """#!/bin/sh
if [ "$1" != -m ] || [ "$2" = gnncap.workflow.job -a -n "$GNNCAP_WORKERS" ]; then
    exec {python} "$@"
fi
exec {client} "$@"
"""


def temporary_folder():
    folder = Path(tempfile.mkdtemp(dir="/tmp"))  # a socket's path must be short
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def original():
    """A copy with its bytecode, so that no job compiles the package anew."""
    folder = temporary_folder()
    for name in ("workflow", "profiles", "envs", "src"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("Snakefile", "config.yaml", "tests/workflow/tiny.yaml"):
        shutil.copy(ROOT / name, folder)
    compileall.compile_dir(folder / "src", quiet=1)
    return folder


@cache
def warm_python():
    """A program that stands for Python, and has the libraries loaded."""
    folder, source = temporary_folder(), ROOT / "tests/warm_python"
    program, address = folder / "python", folder / "socket"
    client = shlex.join(map(str, [sys.executable, "-IS", source / "client.py", address]))
    program.write_text(WARM_PYTHON.format(python=shlex.quote(sys.executable), client=client))
    program.chmod(0o755)
    command = [sys.executable, "-W", "ignore:`torch.jit", source / "server.py", address, program]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen(command, env=STARTING_ENVIRONMENT, **pipes)
    atexit.register(server.communicate)
    assert server.stdout.readline() == b"ready\n"
    return program


class Project:
    def __init__(self, folder, like=None):
        self.folder, self.results = folder, folder / "results"
        self.environment = {}
        shutil.copytree(like.folder if like else original(), folder)

    def start(self, *arguments, python=sys.executable):
        """On one core, unless the arguments say otherwise."""
        cores = [] if {"--profile", "--cores"} & set(arguments) else ["--cores", "1"]
        config = ["--configfile", str(self.folder / "tiny.yaml")]
        searched = filter(None, [str(self.folder / "src"), os.environ.get("PYTHONPATH")])
        ours = {"PYTHONPATH": os.pathsep.join(searched), "PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.Popen(
            [python, "-m", "snakemake", *arguments, *cores, *config],
            cwd=self.folder,
            env=os.environ | ours | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def call(self, *arguments, fails=False, seconds=600):
        on_cluster = "workflow/profiles/slurm" in arguments
        process = self.start(*arguments, python=sys.executable if on_cluster else warm_python())
        try:
            output, _ = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise AssertionError(f"It hangs:\n{process.communicate()[0]}") from None
        assert bool(process.returncode) == fails, output
        return output

    def remade(self, *arguments):
        """Run the workflow, and count the files that it wrote in each folder of results."""
        before = self.files()
        self.call(*arguments)
        written = [path for path, time in self.files().items() if before.get(path) != time]
        folders = [path.parts[0] for path in written if path.name != "weights.npz"]
        return {folder: folders.count(folder) for folder in set(folders) - {"logs", "stamps"}}

    def files(self):
        found = filter(Path.is_file, self.results.rglob("*"))
        return {path.relative_to(self.results): path.stat().st_mtime_ns for path in found}

    def append(self, name, text="\nEDITED = 1\n"):
        with (self.folder / name).open("a") as file:
            file.write(text)
