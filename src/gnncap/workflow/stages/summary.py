"""Judge every study's claims by the tables, and write the summary."""

from pathlib import Path

from gnncap._support.files import write_text
from gnncap.report.claims import claim_table
from gnncap.report.findings import findings_text
from gnncap.report.summary import findings_html, summary_text
from gnncap.report.tables import write_table
from gnncap.workflow.stages import from_report, read_stamp
from gnncap.workflow.stages.table import read_glued


def run(stamp: Path, summary: Path, claims: Path, findings: Path, printed: Path) -> None:
    job = read_stamp(stamp)
    tables = {Path(name).stem: read_glued(summary.parent / name) for name in job["tables"]}
    judged = claim_table(map(from_report, job["claims"]), tables)
    write_table(claims, judged)
    write_text(summary, summary_text(judged, tables))
    write_text(findings, findings_html(judged))
    write_text(printed, findings_text(judged))
