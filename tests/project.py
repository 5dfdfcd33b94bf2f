"""A copy of the project that a test may edit, and the real workflow on it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


class Project:
    def __init__(self, folder, like=None):
        self.folder, self.results = folder, folder / "results"
        if like:
            shutil.copytree(like.folder, folder)
            return
        for name in ("workflow", "envs", "src"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "config.yaml", "tests/workflow/tiny.yaml"):
            shutil.copy(ROOT / name, folder)

    def start(self, *arguments):
        command = [sys.executable, "-m", "snakemake", *arguments]
        return subprocess.Popen(
            [*command, "--cores", "2", "--configfile", str(self.folder / "tiny.yaml")],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.folder / "src")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def call(self, *arguments, fails=False):
        process = self.start(*arguments)
        output, _ = process.communicate()
        assert bool(process.returncode) == fails, output
        return output

    def remade(self, *arguments):
        """Run the workflow, and count the files that it wrote in each folder of results."""
        before = self.files()
        self.call(*arguments)
        written = [path.parts[0] for path, time in self.files().items() if before.get(path) != time]
        return {folder: written.count(folder) for folder in set(written) - {"logs", "stamps"}}

    def files(self):
        found = [path for path in self.results.rglob("*.*") if path.name != "weights.npz"]
        return {
            path.relative_to(self.results): path.stat().st_mtime_ns
            for path in found
            if path.is_file()
        }

    def edit(self, name):
        with (self.folder / name).open("a") as file:
            file.write("\n# edited\n")
