"""`gnncap bench`: a model's bits and its score, beside the published baselines."""

import json as json_format
import shlex
from typing import TYPE_CHECKING, Any

import gnncap
from gnncap._support.errors import require
from gnncap.cli.output import Output, table

if TYPE_CHECKING:
    import pandas as pd

FOLDER = "gnncap-bench"


def bench(json: bool = False, out: str = FOLDER, **settings: Any) -> Output:
    from gnncap.report.bench.tables import budget, ranking  # pandas would slow the other commands

    entry = {key: settings.pop(key) for key in ("model", "transform", "options") if key in settings}
    require("model" in entry or not entry, "--transform and --option need a --model")
    if entry:
        print(f"Runs are kept in {shlex.quote(out)}, so the same command resumes.")
    runs = gnncap.bench({label_of(**entry): entry} if entry else None, out=out, **settings)
    ranked = ranking(runs)
    ranked["published"] = ranked.model.isin(runs.model[runs.published])
    if json:
        tables = {"ranking": records(ranked), "runs": records(runs)}
        about = {key: tables["runs"][0][key] for key in ("suite", "steps", "batch_size")}
        yield json_format.dumps(about | tables)
        return
    yield f"{budget(runs)}\n\n{case_table(runs)}\n\n{rank_table(ranked)}"
    yield "\nA score is the mean certified bits over the cases, ± its deviation over seeds."
    for row in ranked[~ranked.published].itertuples():
        own = runs[runs.model == row.model]
        if diverged := (own.status == "diverged").sum():
            yield f"{diverged} of your {len(own)} runs diverged, and count as 0 bits."
        yield f"\n{row.model}: {score(row)} bits ({budget(own)})"
    if "plot" in settings:
        print(f"The figure is in {settings['plot']}.")


def label_of(
    model: str, transform: str | None = None, options: dict[str, Any] | None = None
) -> str:
    given = [f"{key}={value}" for key, value in (options or {}).items()]
    return " ".join([model, *given, *[f"with {transform}"] * bool(transform)])


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return json_format.loads(frame.to_json(orient="records"))


def score(row: Any) -> str:
    return f"{row.score:.1f}" + f" ± {row.score_sd:.1f}".replace(" ± nan", "")


def case_table(runs: pd.DataFrame) -> str:
    bits = runs.pivot_table("certified_bits", ["case", "payload"], "model", sort=False)
    names = ["Yours" if it in {*runs.model[~runs.published]} else it for it in bits]
    rows = ((*case, *(f"{it:4.1f}" for it in row)) for case, row in bits.iterrows())
    return table([("Case", "Bits sent", *names), *rows])


def rank_table(ranked: pd.DataFrame) -> str:
    rows = (
        (
            it.rank,
            it.model + " (yours)" * (not it.published),
            score(it),
            f"{it.parameters:,}",
            it.routes,
        )
        for it in ranked.itertuples()
    )
    return table([("Rank", "Model", "Score", "Parameters", "Routes"), *rows])
