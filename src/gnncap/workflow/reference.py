"""The published copy of the results, which only the same runs, or more, may replace."""

from gnncap._support.errors import require
from gnncap._support.files import atomic, load_json, save_json
from gnncap.workflow.plan import SUMMARY, Plan, results

CONTENTS = "contents.json"


def contents(plan: Plan) -> dict[str, str]:
    """The keys of each study's runs."""
    return {
        study.name: " ".join(plan.recipes[run].spec.key for run in plan.rows[study.name])
        for study in plan.published()
    }


def published_files(plan: Plan) -> list[str]:
    """What would be published, if that loses nothing."""
    folder, new = plan.root / "reference", contents(plan)
    advice = "to replace it all the same, move or remove that folder first"
    if (folder / CONTENTS).exists():
        for study, keys in load_json(folder / CONTENTS, "reference")["runs"].items():
            lost = set(keys.split()) - set(new.get(study, "").split())
            require(
                not lost,
                f"{folder} has {len(lost)} runs of {study} that these results lack; {advice}",
            )
    else:
        unknown = folder.exists() and any(folder.iterdir())
        require(not unknown, f"{folder} holds results whose settings are not known; {advice}")
    return [*(file for study in plan.published() for file in results(study)), *SUMMARY]


def publish(plan: Plan) -> None:
    files = published_files(plan)
    save_json(plan.root / "reference" / CONTENTS, "reference", {"runs": contents(plan)})
    for file in files:
        with atomic(plan.root / "reference" / file) as copy:
            copy.write((plan.root / file).read_bytes())
