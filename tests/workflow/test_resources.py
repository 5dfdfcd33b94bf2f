"""What jobs ask a cluster for, against what they take."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from project import ROOT

from gnncap.spec import RunSpec
from gnncap.tasks.universe import Outline
from gnncap.training.recipe import Recipe
from gnncap.workflow import resources

JOB = """
from gnncap.spec import RunSpec
from gnncap.tasks.universe import Universe
from gnncap.training.experiment import prepare, train_run
spec = RunSpec.of(**{settings})
{work}
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
HALVES = resources.halves_mb, "Universe.of(spec.task)"
DATA = resources.data_mb, "prepare(spec)[1].check_labels()"
TRAINING = resources.training_mb, "train_run(*prepare(spec))"


def recipe(**settings):
    spec = RunSpec.of(**settings)
    return Recipe(spec, Outline.of(spec.task))


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads Linux's peak memory")
@pytest.mark.parametrize(
    ("asked", "work", "settings"),
    [
        (*HALVES, {"task": "graph14"}),
        (*DATA, {"task": "tree16"}),
        (*TRAINING, {"task": "graph8"}),
        (*TRAINING, {"task": "graph8", "depth": 8, "width": 16, "batch_size": 50_000}),
        (*TRAINING, {"task": "graph8", "engine": "torch"}),
    ],
    ids=["halves", "data", "native", "large batch", "torch"],
)
def test_a_job_asks_for_more_memory_than_it_takes(asked, work, settings):
    settings = {"head": "halves", "steps": 1} | settings
    code = JOB.format(settings=settings, work=work)
    taken = int(subprocess.check_output([sys.executable, "-c", code])) / 1024
    assert taken < asked(recipe(**settings)) < 20 * taken


def test_the_conda_environment_has_every_dependency_but_snakemake():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = {Requirement(it).name for it in project["dependencies"]} - {"snakemake"}
    pins = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"][-1]["pip"]
    assert {Requirement(it).name for it in pins} == needed
