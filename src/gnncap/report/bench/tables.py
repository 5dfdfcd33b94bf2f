"""From the benchmark's runs to each model's score."""

import pandas as pd

from gnncap._support.words import counted
from gnncap.report.tables import at_best_rate

EDGES = "edges"  # the routes of plain message passing
UNKNOWN = "not checked"
COLUMNS = [
    *("suite", "model", "case", "group", "task", "distance", "depth", "width", "payload"),
    *("steps", "batch_size", "learning_rate", "seed", "certified_bits", "unrolled_capacity"),
    *("routes", "parameters", "status", "still_improving"),
]


def chosen_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """One row for each run at its model's best rate for that case. Diverging delivers no bits."""
    runs = runs.assign(model=runs.label, certified_bits=runs.certified_bits.astype(float).fillna(0))
    chosen = at_best_rate(runs, ["model", "case", "steps"])
    return chosen[COLUMNS].astype({"suite": "Int64"}).round({"certified_bits": 3})


def standard(runs: pd.DataFrame) -> pd.DataFrame:
    """Without those that were trained for longer."""
    return runs[runs.steps == runs.steps.min()]


def routes_of(runs: pd.DataFrame) -> pd.Series:
    """By model, all that it used beside the graph's edges, or else just those."""

    def joined(routes: pd.Series) -> str:
        return ", ".join(sorted({*routes.fillna(UNKNOWN)} - {EDGES})) or EDGES

    finished = runs[runs.status != "diverged"].groupby("model").routes.agg(joined)
    return finished.reindex(runs.model.unique(), fill_value=UNKNOWN)


def scores(runs: pd.DataFrame) -> pd.DataFrame:
    """By model: the mean bits over the cases, its deviation over seeds, and its rank."""
    seeds = runs.groupby(["model", "seed"], sort=False).certified_bits.mean()
    table = seeds.groupby("model", sort=False).agg(score="mean", score_sd="std")
    return table.assign(rank=table.score.rank(method="min", ascending=False).astype(int))


def ranking(runs: pd.DataFrame) -> pd.DataFrame:
    """One row for each model, the best first, with its mean bits on each case."""
    runs = standard(runs)
    models = runs.groupby("model")
    table = scores(runs).assign(
        routes=routes_of(runs),
        parameters=models.parameters.median().round().astype(int),
        **{name: models[name].first() for name in ("suite", "steps", "batch_size")},
    )
    cases = runs.pivot_table("certified_bits", "model", "case", sort=False)
    return table.join(cases).sort_values("rank", kind="stable").round(3).reset_index()


def longer(runs: pd.DataFrame) -> pd.DataFrame:
    """Each model's score and rank at both budgets, on the cases that have both."""
    long = runs[runs.steps > runs.steps.min()]
    short, long = (
        scores(it).assign(steps=it.steps.min())
        for it in (standard(runs[runs.case.isin(long.case)]), long)
    )
    table = short.join(long.add_prefix("longer_")).sort_values("rank", kind="stable")
    return table.round(3).reset_index()


def channels(runs: pd.DataFrame) -> pd.DataFrame:
    """What one float carries. The capacity over time limits only models that keep to the edges."""
    plain = runs[runs.model.map(routes_of(runs)) == EDGES]
    keys = ["model", "case", "group", "distance", "depth", "width", "payload", "steps"]
    table = plain.groupby(keys, sort=False)[["unrolled_capacity", "certified_bits"]].mean()
    ratio = table.certified_bits / table.unrolled_capacity
    return table.assign(bits_per_channel=ratio).round(3).reset_index()


def budget(runs: pd.DataFrame) -> str:
    """What belongs beside every figure."""
    runs = standard(runs)
    suite = f"suite {int(runs.suite.iloc[0])}" if runs.suite.notna().all() else "trial, not citable"
    seeds = counted(runs.groupby("model").seed.nunique().min(), "seed")
    training = f"{runs.steps.min():,} steps × batch {runs.batch_size.min()}"
    return f"gnncap bench, {suite}: {training}, {seeds}"
