"""Stamps: each job's settings and a digest of its code, as a small file among its inputs.

Outdated ones are written by a job of their own, so only under Snakemake's lock and never by a dry
run. All that depends on them then runs again, whatever .snakemake/ remembers.
"""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from gnncap._support.compiled import PACKAGE
from gnncap._support.files import write_text
from gnncap._support.sources import files_digest, own_sources
from gnncap.training.candidate import Candidate
from gnncap.training.own_code import training_sources
from gnncap.workflow.lapses import lapsed
from gnncap.workflow.plan import Plan, receipt, summarised
from gnncap.workflow.studies import STUDIES
from gnncap.workflow.studies.study import Figure

Stamp = dict[str, Any]


def code(files: set[Path]) -> Stamp:
    names = sorted(str(file.relative_to(PACKAGE)) for file in files)
    return {"code": files_digest(files), "sources": names}


@cache
def stage_code(stage: str, *makers: str) -> Stamp:
    modules = [f"workflow.stages.{stage}", *(f"report.{it.partition(':')[0]}" for it in makers)]
    return code(set().union(*(own_sources(f"gnncap.{module}") for module in modules)))


@cache
def engine_code(engine: str) -> Stamp:
    return code(training_sources(engine))


def stamps(plan: Plan) -> Iterator[tuple[str, Stamp]]:
    for name, recipe in plan.halves.items():
        task = {"task": asdict(recipe.spec.task), "content": recipe.task.content}
        yield f"halves/{name}", task | stage_code("halves")
    for name, recipe in plan.data_sets.items():
        yield f"data/{name}", {"sampling": asdict(recipe.spec.sampling)} | stage_code("data")
    for name, recipe in plan.recipes.items():
        yield f"runs/{name}", {"spec": asdict(recipe.spec)} | engine_code(recipe.engine)
    # Only the tables know the grid's lists: a longer list trains just the new networks.
    for study in plan.studies:
        rows = list(plan.rows[study.name].items())
        yield f"tables/{study.table}", {"rows": rows} | stage_code("runs")
        for product in study.products:
            stage = "figure" if isinstance(product, Figure) else "table"
            making: Stamp = {"maker": product.maker, "inputs": plan.inputs(study, product)}
            making["glued"] = bool(study.claims)
            yield f"{stage}s/{product.name}", making | stage_code(stage, product.maker)
    claims = [study.claims for study in STUDIES.values() if study.claims]
    yield "summary", {"claims": claims, "tables": summarised()} | stage_code("summary", *claims)


def changed(plan: Plan) -> dict[str, Stamp]:
    """By job: the stamps that are missing or differ."""
    return {
        job: stamp
        for job, stamp in stamps(plan)
        if stored(Path(plan.stamp(job))) != json.loads(json.dumps(stamp))
    }


def outdated(plan: Plan) -> list[str]:
    """The jobs whose stamps have changed, and the runs that only pass for finished."""
    jobs = changed(plan)
    finished = {
        run: Candidate(recipe, source=engine_code(recipe.engine)["code"])
        for run, recipe in plan.recipes.items()
        if f"runs/{run}" not in jobs and Path(plan.path(receipt(run))).exists()
    }
    return [*jobs, *(f"runs/{run}" for run in lapsed(plan.root / "runs", finished))]


def stored(path: Path) -> Stamp | None:
    with suppress(OSError, ValueError, KeyError):
        return json.loads(path.read_bytes())["job"]
    return None


def write_outdated(plan: Plan) -> None:
    """Snakemake has deleted them by now, as the outputs of this job."""
    for job, stamp in changed(plan).items():
        # With the time in it, Snakemake never takes a rewritten stamp for an unchanged one.
        write_text(
            Path(plan.stamp(job)), json.dumps({"written": time.time(), "job": stamp}), durable=False
        )
        if job.startswith("runs/"):
            Path(plan.path(receipt(job.removeprefix("runs/")))).unlink(missing_ok=True)
