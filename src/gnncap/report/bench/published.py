"""The baselines' results that come with the package."""

import pandas as pd

from gnncap._support.compiled import ROOT
from gnncap.report.bench.tables import standard
from gnncap.report.tables import read_table
from gnncap.training.bench import Extent
from gnncap.training.suite import NUMBER

FILE = ROOT / "results/reference/tables/bench.csv"  # the wheel has a copy


def published(extent: Extent) -> pd.DataFrame:
    """Those that compare with runs of this extent: of this suite, and with the same steps."""
    runs = standard(read_table(FILE))
    alike = (runs.suite == NUMBER) & (runs.steps == extent.steps) & runs.case.isin(extent.cases)
    return runs[alike].assign(suite=extent.suite).astype({"suite": "Int64"})
