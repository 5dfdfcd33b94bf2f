"""The published copy of the results. Only the same runs, or more, may replace a study's."""

from gnncap._support.errors import require
from gnncap._support.files import atomic, load_json, save_json
from gnncap.workflow.plan import Plan, table
from gnncap.workflow.studies import STUDIES
from gnncap.workflow.studies.study import Study

CONTENTS = "contents.json"
ALL = "all"


def studies_of(plan: Plan, target: str) -> list[Study]:
    return plan.published() if target == ALL else [STUDIES[target]]


def contents(plan: Plan, target: str) -> dict[str, str]:
    """The keys of each study's runs once the target is published, if that loses none."""
    folder = plan.root / "reference"
    advice = "to replace it all the same, move or remove that folder first"
    if (folder / CONTENTS).exists():
        old = load_json(folder / CONTENTS, "reference")["runs"]
    else:
        old, unknown = {}, folder.exists() and any(folder.iterdir())
        require(not unknown, f"{folder} holds results whose settings are not known; {advice}")
    new = {}
    for study in studies_of(plan, target):
        keys = [plan.recipes[run].spec.key for run in plan.runs(study)]
        lost = {*old.get(study.name, "").split()} - {*keys}
        require(
            not lost,
            f"{folder} has {len(lost)} runs of {study.name} that these results lack; {advice}",
        )
        new[study.name] = " ".join(keys)
    return old | new


def published_files(plan: Plan, target: str) -> list[str]:
    """The target is `all`, with the other studies that have been run, or one study."""
    contents(plan, target)
    studies = studies_of(plan, target)
    too_large = [table(study.table) for study in studies if study.large]
    files = [file for study in studies for file in plan.results(study) if file not in too_large]
    return files + plan.summary * (target == ALL)


def publish(plan: Plan, target: str) -> None:
    save_json(plan.root / "reference" / CONTENTS, "reference", {"runs": contents(plan, target)})
    for file in published_files(plan, target):
        with atomic(plan.root / "reference" / file) as copy:
            copy.write((plan.root / file).read_bytes())
