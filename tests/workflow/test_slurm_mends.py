"""The Slurm profile with the real executor, and scripts in place of Slurm's commands."""

import os
import re
from types import SimpleNamespace
from unittest.mock import ANY, Mock

import pytest
import yte
from project import ROOT, TABLE, Project
from snakemake_executor_plugin_slurm import Executor, ExecutorSettings

from gnncap.workflow import internals

PROFILE = (
    *(TABLE, "--profile", "workflow/profiles/slurm", "--retries", "0", "--latency-wait", "1"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
)
WITH_ACCOUNTS = {
    "sacct": "echo physics",
    "sacctmgr": "echo physics",
    "sbatch": "exit 1",
    "scancel": "",
    "scontrol": "echo 'MinJobAge = 300 sec'",
    "sinfo": "echo 'main*'",
    "squeue": "",
    "sshare": "",
}
NO_ACCOUNTS = {"sacct": "echo 'Slurm accounting storage is disabled' >&2; exit 1"}
# It takes the group that makes the data, and refuses the one that trains.
SBATCH = """
echo "$@" >> submitted
case "$*" in *--comment*group_train*|*--comment*rule_train*)
    echo 'sbatch: error: over the quota' >&2; exit 1;;
esac
for kind in halves data; do
    mkdir -p results/$kind
    for stamp in results/stamps/$kind/*; do touch results/$kind/$(basename $stamp .json).npz; done
done
echo 1
"""


def path_with(folder, **scripts):
    """A PATH on which these scripts hide any real Slurm."""
    folder.mkdir()
    for name, script in (WITH_ACCOUNTS | scripts).items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def test_with_no_accounts_a_job_is_seen_to_end_and_a_refusal_is_shown(tmp_path):
    scripts = NO_ACCOUNTS | {"sbatch": SBATCH, "squeue": "echo '1|COMPLETED'"}
    project = Project(tmp_path / "project")
    project.environment["PATH"] = path_with(tmp_path / "bin", **scripts)
    config = "--config", "tasks=[graph6]", "depths=[2,3]"
    output = project.call(*PROFILE, *config, fails=True, seconds=60)
    assert "over the quota" in output
    assert "guess" not in output
    data, training = (tmp_path / "project/submitted").read_text().splitlines()
    for call, least in [(data, 300), (training, 400)]:
        assert int(re.search(r"--mem[ =](\d+)", call)[1]) >= least
        assert "--keep-going" in call
        assert "--config " not in call


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    def prepare(scripts, **settings):
        monkeypatch.setenv("PATH", path_with(tmp_path / "bin", **scripts))
        executor = Executor.__new__(Executor)  # a whole one needs a workflow, and starts threads
        executor.logger, executor._fallback_account_arg = SimpleNamespace(warning=print), None
        executor.workflow = SimpleNamespace(
            scheduler=SimpleNamespace(_executor=executor),
            executor_settings=ExecutorSettings(**settings),
            execution_settings=SimpleNamespace(keep_going=False),
            config_settings=SimpleNamespace(),
        )
        internals.mend_slurm(executor.workflow)
        return executor

    return prepare


@pytest.mark.parametrize(("no_account", "argument"), [(False, " -A physics"), (True, "")])
def test_a_cluster_with_accounts_is_left_to_use_them(prepare, no_account, argument):
    executor = prepare({}, no_account=no_account)
    assert next(executor.get_account_arg(SimpleNamespace(resources={}))) == argument
    assert "--keep-going" not in executor.additional_general_args()


def test_an_error_before_sbatch_fails_the_job_with_its_cause(prepare, monkeypatch):
    monkeypatch.setattr(Executor, "run_job", lambda self, job: next(self.get_account_arg(job)))
    executor, failed = prepare({}), []
    executor.report_job_error = lambda info, cause: failed.append((info.job, cause))
    executor.run_job(job := Mock(resources=Mock(slurm_account="chemistry", get=lambda key: True)))
    assert failed == [(job, ANY)]
    assert "account chemistry appears to be invalid" in failed[0][1]


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({}, [None, None]),
        (NO_ACCOUNTS, ["squeue", 40]),
        (NO_ACCOUNTS | {"scontrol": "echo 'MinJobAge = 100 sec'"}, ["squeue", 33]),
    ],
)
def test_the_profile_follows_jobs_in_a_way_that_the_cluster_has(read_profile, scripts, expected):
    profile = read_profile(scripts)
    keys = ("slurm-status-command", "slurm-init-seconds-before-status-checks")
    assert [profile.get(key) for key in keys] == expected


def test_a_queue_that_forgets_jobs_at_once_is_refused(read_profile):
    with pytest.raises(Exception, match="with MinJobAge = 2 Snakemake cannot follow"):
        read_profile(NO_ACCOUNTS | {"scontrol": "echo 'MinJobAge = 2 sec'"})


@pytest.fixture
def read_profile(tmp_path, monkeypatch):
    def read(scripts):
        monkeypatch.setenv("PATH", path_with(tmp_path / "bin", **scripts))
        return yte.process_yaml((ROOT / "workflow/profiles/slurm/config.yaml").read_text())

    return read
