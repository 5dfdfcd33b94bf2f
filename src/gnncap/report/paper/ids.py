"""The grid's networks, which have node ids, beside the best that is possible without them."""

from collections.abc import Iterable

import pandas as pd

from gnncap.report.tables import best_by_validation, cells, first_model
from gnncap.tasks.dataset import Dataset
from gnncap.theory.ceilings import anonymous_ceiling

COLUMNS = ["task", "depth", "width", "test_accuracy", "test_min", "test_max", "test_low"]


def id_table(datasets: Iterable[Dataset], runs: pd.DataFrame) -> pd.DataFrame:
    """For each task and depth, the first model's best width by validation accuracy."""
    with_ids = first_model(runs).query("anonymous == False")
    table = best_by_validation(cells(with_ids), ["task", "depth"])[COLUMNS]
    table["anonymous_ceiling"] = 1.0
    for universe in (data.universe for data in datasets):
        own = table.depth[table.task == universe.task.label].sort_values()
        for row, depth in own.items():
            cut = universe.task.bridges, universe.cut.table
            ceiling = anonymous_ceiling(universe.halves, int(depth), universe.law, *cut)
            table.loc[row, "anonymous_ceiling"] = ceiling
            if ceiling == 1:  # and so at every greater depth
                break
    return table
