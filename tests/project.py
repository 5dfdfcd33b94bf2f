"""A copy of the project that a test may edit, and the real workflow on it."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
TABLE = "results/tables/runs.csv"


class Project:
    def __init__(self, folder, like=None):
        self.folder, self.results = folder, folder / "results"
        self.environment = {}
        self.environment["PYTHONDONTWRITEBYTECODE"] = ""  # else each job compiles the package anew
        if like:
            shutil.copytree(like.folder, folder)
            return
        for name in ("workflow", "envs", "src"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "config.yaml", "tests/workflow/tiny.yaml"):
            shutil.copy(ROOT / name, folder)

    def start(self, *arguments):
        cores = [] if "--profile" in arguments else ["--cores", "2"]
        command = [sys.executable, "-m", "snakemake", *arguments, *cores]
        searched = filter(None, [str(self.folder / "src"), os.environ.get("PYTHONPATH")])
        return subprocess.Popen(
            [*command, "--configfile", str(self.folder / "tiny.yaml")],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(searched)} | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def call(self, *arguments, fails=False, seconds=600):
        process = self.start(*arguments)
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
