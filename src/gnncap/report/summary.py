"""The two-minute summary, in Markdown, and its verdicts for the report's first page."""

import re
from html import escape

import pandas as pd

from gnncap.report.claims import MEASUREMENT, Tables
from gnncap.report.findings import findings
from gnncap.report.seeds import ENOUGH_SEEDS, FLIP_RULE
from gnncap.report.tables import SEED_RULE, model_labels

TEMPLATE = """\
# Summary

{findings}

# All claims

The main grid has {networks} networks on {tasks} tasks, of which {diverged} diverged and are left
out. It judges the claims on the model {model}. Accuracies are the {seed_rule}.
Seeds: {seeds}.
{flips}
A claim is supported if its rule passes on the runs and fails on a control, of which the claim is
false. If it passes on both, the runs cannot tell, and the verdict is inconclusive.
`tables/claims.csv` has each rule and its control. A † marks a rule that was set after its data
were seen.

## The paper's claims (section 4.2)

{paper}

## Its claims on depth and width, for each readout

The paper sums the last layer's states, so its linear head sees as many channels as the network is
wide. GIN's usual readout joins the sums of all layers. The study `readout` trains both on the same
tasks ({readout_tasks}), so compare its two rows.

{scoped}

## Does the experiment test the theorem?

The theorem is about readouts in which single nodes must know the answer, and about symbols of a
small alphabet. The paper's networks sum over all nodes and send 32-bit floats, so no bound applies
to them. The ceiling study gives each node its own answer and lets only real bits cross.

{ours}

## Measurements without a verdict

The paper's remark on anonymous networks cites other work, and is no claim of its experiment.

{measurements}

## Our own choices

The paper's appendix was not available, so these are ours. `docs/method.md` gives the details.

- **Gluing:** {gluing}.
- **Data:** independent halves, ids shuffled within each half, and a 90/5/5 split. On small tasks
  test graphs repeat training graphs; `tables/tasks.csv` has the share.
- **Network:** ids embedded to the width, leaky ReLU, residual connections and one linear head.
- **Training:** Adam with warm-up, decay and clipping; batch-norm statistics estimated afresh, and
  fixed for the last steps; by default a sampled softmax on large tasks. Evaluation scores all
  classes.
- **Bound regions:** two symbols, and the exact expected cost of naming both halves. With fixed
  gluing Theorem 3.4 as printed exceeds it, so `tables/tasks.csv` also has the bounds repaired.
- **Ceiling study:** the global state is the exclusive or of two symbols that the halves choose.
"""
GLUINGS = {
    "fixed": "each half has one endpoint for the bridge, at a centre",
    "any": "the bridge attaches at any node of each half",
}


def summary_text(claims: pd.DataFrame, tables: Tables) -> str:
    runs, rows = tables["runs"], sections(claims)
    seeds = {
        "the main grid" if name == "runs" else name: table.seed.nunique()
        for name, table in tables.items()
        if "status" in table and len(table)  # a study's table of runs
    }
    flips = f"With fewer than {ENOUGH_SEEDS}, “a seed could flip it” means that {FLIP_RULE}.\n"
    opening = [
        f"## {number}. {it.title}\n\n{it.context} {as_text(measured)}"
        + f"\n\n![{it.figure}](figures/{it.figure}.png)" * bool(it.figure)
        for number, (it, measured) in enumerate(findings(claims), start=1)
    ]
    return TEMPLATE.format(
        findings="\n\n".join(opening),
        networks=len(runs),
        tasks=len(tables["tasks"]),
        diverged=(runs.status == "diverged").sum(),
        model=as_text(model_labels(runs).iloc[0]),
        seed_rule=SEED_RULE,
        seeds=", ".join(f"{count} for {name}" for name, count in seeds.items()),
        flips=flips if min(seeds.values()) < ENOUGH_SEEDS else "",
        readout_tasks=as_text(", ".join(tables["readout"].task.unique())) or "none here",
        gluing=GLUINGS[runs.gluing.iloc[0]],
        **{name: markdown(own) for name, own in rows.items()},
    )


def sections(claims: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The summary's tables, with their columns as shown."""
    notes = claims.reason + claims.seeds  # at most one of them is given
    shown = pd.DataFrame(
        {
            "Claim": claims.claim + claims.set_after_data.map({True: " †", False: ""}).astype(str),
            "Readout and tasks": claims.scope,
            "Measured": claims.measured,
            "Verdict": claims.verdict + notes.where(notes == "", ": " + notes),
        }
    )
    plain = shown.drop(columns="Readout and tasks")
    scoped = shown[claims.scope != ""]
    answers = claims.measured.where(claims.reason == "", "Not measured: " + claims.reason)
    questions = pd.DataFrame({"Question": claims.claim, "Measured": answers})
    return {
        "paper": plain[(claims.source == "paper") & (claims.scope == "")],
        "scoped": scoped.iloc[scoped.Claim.factorize()[0].argsort(kind="stable")],
        "ours": plain[claims.source == "ours"],
        "measurements": questions[claims.source == MEASUREMENT],
    }


def findings_html(claims: pd.DataFrame) -> str:
    titles = {
        "paper": "The paper's claims",
        "scoped": "Its claims on depth and width, for each readout",
        "ours": "Our own claims",
        "measurements": "Measurements without a verdict",
    }
    opening = [
        f"<li><b>{escape(it.title)}.</b> {escape(f'{it.context} {measured}')}</li>"
        for it, measured in findings(claims)
    ]
    tables = [
        f"<h2>{titles[name]}</h2>\n{own.to_html(index=False, border=0, justify='left')}"
        for name, own in sections(claims).items()
    ]
    return "\n".join(["<h2>Findings</h2>", "<ol>", *opening, "</ol>", *tables])


def markdown(table: pd.DataFrame) -> str:
    table = table.map(as_text)
    if "Verdict" in table:
        table["Verdict"] = table.Verdict.str.replace(r"^([^:]+)", r"**\1**", regex=True)
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def as_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))
