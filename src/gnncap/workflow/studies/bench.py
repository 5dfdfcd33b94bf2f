"""The published baselines of the benchmark in bits. Of the rest of the config it reads `device`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product

from gnncap._support.errors import blaming
from gnncap._support.settings import setting
from gnncap.spec import KEYWORDS, RunSpec
from gnncap.training.bench import Extent, require_known
from gnncap.training.comparison import at_rates
from gnncap.training.devices import faster_device
from gnncap.training.suite import BASELINES, RATES
from gnncap.workflow.config import Config
from gnncap.workflow.studies.study import Figure, Row, Study, Table


@dataclass(frozen=True)
class Bench:
    baselines: tuple[str, ...] | None = setting(
        None,
        "Only these, by their labels. This key and the next three are for a trial: results that "
        "differ from the frozen suite do not get its number.",
    )
    cases: tuple[str, ...] | None = setting(None, "Only these.")
    seeds: tuple[int, ...] | None = setting(
        None, "In place of the suite's.", **KEYWORDS["seed"].limits
    )
    steps: int | None = setting(None, "Likewise.", ge=1, le=10**7)


def runs(config: Config) -> Iterator[Row]:
    chosen = {key: value for key, value in asdict(config.studies["bench"]).items() if value}
    with blaming("config key bench"):
        labels = chosen.pop("baselines", BASELINES)
        require_known("baseline", labels, BASELINES)
        extent = Extent(**chosen)
    narrowed = {} if {*labels} == {*BASELINES} else {"suite": None}
    for label, (settings, columns) in product(labels, extent.budgets(longer=True)):
        spec = RunSpec.of(**settings | BASELINES[label], device=config.training.device)
        for seed in extent.seeds:
            for run, own in at_rates(replace(faster_device(spec), seed=seed), label, RATES):
                yield run, own | columns | narrowed


STUDY = Study(
    "bench",
    runs,
    table="bench_runs",
    caption="One row for each baseline, case, budget, rate and seed.",
    settings=Bench,
    in_all=lambda config: False,
    large=True,
    products=(
        Table(
            "bench",
            "bench.tables:chosen_runs",
            ("bench_runs",),
            "One row for each run at the rate with its model's best mean validation bits on that "
            "case. A diverged run has 0 bits.",
        ),
        Table(
            "bench_ranking",
            "bench.tables:ranking",
            ("bench",),
            "Each model's score: its mean certified bits over the cases, with the standard "
            "deviation over seeds.",
        ),
        Table(
            "bench_longer",
            "bench.tables:longer",
            ("bench",),
            "Scores and ranks on the cases that are also trained for four times the steps.",
        ),
        Table(
            "bench_channels",
            "bench.tables:channels",
            ("bench",),
            "Certified bits beside the capacity over time, in floats, for the models that pass "
            "messages only along the graph's edges.",
        ),
        Figure(
            "bench",
            "bench.figure:figure",
            ("bench",),
            "Certified bits by the distance from a sender to its receiver: the mean and the range "
            "over seeds.",
        ),
    ),
)
