"""The runs of a fair comparison: every model gets the same rates to choose from."""

from collections.abc import Iterable, Iterator
from typing import Any

from gnncap.spec import RunSpec

RATES = (0.003, 0.01, 0.03)
BUDGET = "parameter_budget"  # the setting `parameters`, whose own name the result has


def at_rates(
    spec: RunSpec, label: str, rates: Iterable[float]
) -> Iterator[tuple[RunSpec, dict[str, Any]]]:
    """Each run, with the columns that `report.comparison` reads beside its result."""
    budget = {BUDGET: spec.model.parameters} if spec.model.parameters else {}
    for rate in rates:
        columns = {"label": label, "learning_rate": rate, **budget}
        yield spec.with_training(learning_rate=rate), columns
