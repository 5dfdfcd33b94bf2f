"""Judge the paper's claims by the tables, and write the summary."""

from pathlib import Path

from gnncap._support.files import write_text
from gnncap.report.claims import Evidence, claim_table
from gnncap.report.summary import summary_text
from gnncap.report.tables import read_table, write_table
from gnncap.workflow.stages import run_stage


def write_summary(summary: str, claims: str, *tables: str) -> None:
    evidence = Evidence(**{Path(name).stem: read_table(Path(name)) for name in tables})
    table = claim_table(evidence)
    write_table(Path(claims), table)
    write_text(Path(summary), summary_text(table, evidence))


if __name__ == "__main__":
    run_stage(write_summary)
