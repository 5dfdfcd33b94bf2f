"""A copy of the project that a test may edit, and the real workflow on it."""

import atexit
import compileall
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
TABLE = "results/tables/runs.csv"
BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}


@cache
def original():
    """A copy with its bytecode, so that no job compiles the package anew."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for name in ("workflow", "profiles", "envs", "src"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("Snakefile", "config.yaml", "tests/workflow/tiny.yaml"):
        shutil.copy(ROOT / name, folder)
    compileall.compile_dir(folder / "src", quiet=1)
    return folder


@cache
def forking_snakemake():
    command = [sys.executable, ROOT / "tests/forking_snakemake.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen(command, env=os.environ | BYTECODE, text=True, **pipes)
    atexit.register(server.communicate)
    return server


class Project:
    """A call has one core unless it says otherwise, since each worker loads its own libraries."""

    def __init__(self, folder, like=None):
        self.folder, self.results = folder, folder / "results"
        self.environment = {}
        shutil.copytree(like.folder if like else original(), folder)

    def words(self, arguments):
        cores = [] if {"--profile", "--cores"} & set(arguments) else ["--cores", "1"]
        return [*arguments, *cores, "--configfile", str(self.folder / "tiny.yaml")]

    def variables(self):
        searched = filter(None, [str(self.folder / "src"), os.environ.get("PYTHONPATH")])
        return os.environ | BYTECODE | {"PYTHONPATH": os.pathsep.join(searched)} | self.environment

    def start(self, *arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "snakemake", *self.words(arguments)],
            cwd=self.folder,
            env=self.variables(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def call(self, *arguments, fails=False, seconds=600):
        # Python and the plugins read some variables when they start.
        unusual = self.environment or "SIMULATED_CARDS" in os.environ
        status, output = (self.started if unusual else self.forked)(arguments, seconds)
        assert status >= 0, f"It hung, or was killed:\n{output}"
        assert bool(status) == fails, output
        return output

    def started(self, arguments, seconds):
        process = self.start(*arguments)
        try:
            output, _ = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            output, _ = process.communicate()
        return process.returncode, output

    def forked(self, arguments, seconds):
        server = forking_snakemake()
        with tempfile.NamedTemporaryFile("r") as output:
            call = [self.words(arguments), str(self.folder), self.variables(), output.name, seconds]
            print(json.dumps(call), file=server.stdin, flush=True)
            return int(server.stdout.readline()), output.read()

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
