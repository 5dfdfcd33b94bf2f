"""Which jobs start, and what the screen shows of them: the two plugins, and the patches beside."""

import re

import pytest
from project import ROOT, TABLE, Project

# With the workflow's own hooks, and one card that needs no torch.
OTHER_JOBS = """
import sys, types
sys.modules["gnncap.training.engines.torch.cuda"] = types.SimpleNamespace(
    JOBS_PER_GPU=4, usable_gpus=lambda: [0]
)
include: "Snakefile"

rule ranked:
    input: "Snakefile"
    output: touch("rank{number}")
    priority: lambda wildcards: int(wildcards.number)
    resources: gpu=1, mem_mb=1
    shell: "echo {wildcards.number} >> order"
rule waiting:
    output: touch("wait{number}-{scarce}")
    priority: 1
    resources:
        gpu=lambda wildcards: int(wildcards.scarce == "gpu"),
        mem_mb=lambda wildcards: int(wildcards.scarce == "mem_mb"),
    shell: "until [ -e last ]; do sleep 0.01; done"
rule last:
    output: touch("last")
rule slow:
    output: touch("slow")
    priority: 9
    shell: "sleep 1.3"
onsuccess:
    print("Sizes:", workflow.scheduler._input_sizes)
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "a project")
    (project.folder / "Others").write_text(OTHER_JOBS)
    return project


def test_the_most_urgent_job_starts_first(project):
    numbers = [3, 9, 0, 5, 7, 1, 8]
    project.call(*(f"rank{number}" for number in numbers), "--snakefile", "Others")
    started = (project.folder / "order").read_text().split()
    assert list(map(int, started)) == sorted(numbers, reverse=True)


@pytest.mark.parametrize("scarce", ["gpu", "mem_mb"])
def test_no_core_idles_while_the_most_urgent_jobs_wait(project, scarce):
    """They take turns, and none can end before the last job of all has run."""
    targets = [f"wait{number}-{scarce}" for number in range(10)]
    limits = ("--cores", "2", "--resources", f"{scarce}=1")
    project.call(*targets, "last", "--snakefile", "Others", *limits, seconds=30)


def test_no_more_jobs_start_than_the_cards_have_room_for(project):
    targets = [f"rank{number}" for number in range(6)]
    options = ("--snakefile", "Others", "--cores", "8", "--verbose", "--config", "device=cuda")
    assert re.findall(r"Execute (\d+) jobs", project.call(*targets, *options))[0] == "4"


def test_a_round_of_scheduling_needs_a_cause_and_looks_at_no_file(project):
    output = project.call("slow", "rank1", "--snakefile", "Others", "--verbose")
    assert output.count("Resources before job selection") == 2
    assert "Sizes: {}" in output


def test_another_scheduler_still_works(project):
    output = project.call("rank1", "--snakefile", "Others", "--scheduler", "greedy")
    assert "Sizes: {'Snakefile'" in output


def test_a_bar_stands_for_the_jobs_and_the_log_keeps_their_account(project):
    output = project.call(TABLE, "--cores", "2")
    assert re.search(r"^100% \|#+\| 8 of 8 jobs", output, re.MULTILINE)
    assert "rule train_network" not in output and "Finished jobid" not in output
    assert "Tables: results/tables/" in output and "Figures" not in output
    (log,) = project.folder.glob(".snakemake/log/*.log")
    assert log.read_text().count("rule train_network") == 2


@pytest.mark.parametrize("flag", ["--dry-run", "--verbose", "--printshellcmds"])
def test_each_job_is_shown_on_request(project, flag):
    output = project.call("rank1", "--snakefile", "Others", flag)
    assert "rule ranked:" in output and "so far" not in output


def test_the_rules_reach_into_snakemake_only_through_one_file():
    rules = "".join(
        path.read_text() for path in [ROOT / "Snakefile", *ROOT.glob("workflow/*/*.smk")]
    )
    assert set(re.findall(r"(?<![./])\bworkflow\.(\w+)", rules)) == {"basedir"}
