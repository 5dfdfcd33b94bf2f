"""The two-minute summary, in Markdown."""

import re

import pandas as pd

from gnncap.report.claims import Tables
from gnncap.report.tables import SEED_RULE, model_labels

TEMPLATE = """\
# Summary

{networks} networks on {tasks} tasks, of which {diverged} diverged and are left out. The claims are
judged on the model {model}, by the {seed_rule} ({seeds} here). The rule behind each verdict is in
`tables/claims.csv`.

## The paper's claims (section 4.2)

{paper}

## Does the experiment test the theorem?

The theorem is about readouts in which single nodes must know the answer, and about symbols of a
small alphabet. The paper's networks sum over all nodes and send 32-bit floats, so no bound applies
to them. The ceiling experiment gives each node its own answer and lets only real bits cross.

{ours}

## Our own choices

The paper's appendix was not available, so these are ours. `docs/method.md` gives the details.

- **Gluing:** {gluing}.
- **Data:** independent halves, ids shuffled within each half, and a 90/5/5 split. On small tasks
  test graphs repeat training graphs; `tables/tasks.csv` has the share.
- **Network:** ids embedded to the width, leaky ReLU, residual connections and one linear head.
- **Training:** Adam with warm-up, decay and clipping; batch-norm statistics estimated afresh, and
  fixed for the last steps; by default a sampled softmax on large tasks. Evaluation scores all
  classes.
- **Bound regions:** two symbols; Theorem 3.3 at p = ½ with its one-party bound repaired for graphs,
  and Theorem 3.4 as printed for trees.
- **Ceiling experiment:** two training-only losses use the classes of the halves, and one of them
  tells the sender which symbol to use.
"""
GLUINGS = {
    "fixed": "each half has one endpoint for the bridge, at a centre",
    "any": "the bridge attaches at any node of each half",
}


def summary_text(claims: pd.DataFrame, tables: Tables) -> str:
    runs = tables["runs"]
    return TEMPLATE.format(
        networks=len(runs),
        tasks=len(tables["tasks"]),
        diverged=(runs.status == "diverged").sum(),
        model=as_text(model_labels(runs).iloc[0]),
        seed_rule=SEED_RULE,
        seeds=runs.seed.nunique(),
        paper=markdown(claims[claims.source == "paper"]),
        ours=markdown(claims[claims.source == "ours"]),
        gluing=GLUINGS[runs.gluing.iloc[0]],
    )


def markdown(claims: pd.DataFrame) -> str:
    rows = [
        f"| {it.claim} | {as_text(it.measured)} | **{it.verdict}** |" for it in claims.itertuples()
    ]
    return "\n".join(["| Claim | Measured | Verdict |", "|---|---|---|", *rows])


def as_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))
