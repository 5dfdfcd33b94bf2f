"""The config's models side by side, each at its best rate."""

from collections.abc import Iterator
from dataclasses import dataclass

from gnncap._support.settings import setting
from gnncap.training.comparison import RATES, at_rates
from gnncap.workflow.config import Config
from gnncap.workflow.studies.study import Figure, Row, Study, Table


@dataclass(frozen=True)
class Compare:
    learning_rates: tuple[float, ...] = setting(
        RATES,
        "Each model is trained at each, and the best on validation data stands for it. "
        "training.learning_rate takes their place.",
        gt=0,
    )


def runs(config: Config) -> Iterator[Row]:
    alone = len(config.models) == 1 and not config.labelled  # then the paper's study shows it
    tasks = [task for task in config.tasks if not (alone and task in config.glued)]
    fixed = config.training.learning_rate
    rates = [fixed] if fixed else config.studies["compare"].learning_rates
    for label, models in config.model_grids().items():
        for spec in config.specs(tasks, models):
            yield from at_rates(spec, label, rates)


STUDY = Study(
    "compare",
    runs,
    table="compare_runs",
    caption="One row for each model, size, rate and seed.",
    settings=Compare,
    in_all=lambda config: config.labelled or not config.glued,
    products=(
        Table(
            "compare",
            "comparison.table:comparison_table",
            ("compare_runs",),
            "Each model and size at the rate with the best mean validation accuracy, or on a "
            "relay task bits: the mean and the standard deviation over seeds.",
        ),
        Figure(
            "compare",
            "comparison.figure:figure",
            ("compare",),
            "Test accuracy of each model at its best rate, or on a relay task its certified bits: "
            "the mean and the standard deviation over seeds.",
        ),
    ),
)
