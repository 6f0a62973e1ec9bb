"""Petridis's published numbers, and ours to set beside them."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from optifeat.replications.claims import read_published
from optifeat.report.comparisons.pairs import Comparison
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.results import Results, Series
from optifeat.study.cell import AUTO, FULL

LEVEL = 0.10
CLASSIFIER = "knn"
BEST = "best"
PUBLISHED_COLUMNS = {BEST: "best", "1": "d1", "2": "d2", "3": "d3"}
NOT_COMPARABLE = {
    "horse": "horse is PROBEN1's version with three classes, where the paper's has two",
    "xorrot": "xorrot is our own reconstruction, since the paper does not define it",
}


@dataclass(frozen=True)
class BothTests:
    """One difference under the paper's test and under the corrected one, each on its own."""

    plain: Comparison
    corrected: Comparison
    is_incomplete: bool


@cache
def published() -> pd.DataFrame:
    return read_published(__package__).set_index("dataset")


def comparable() -> list[str]:
    return [name for name in published().index if name not in NOT_COMPARABLE]


def series_at(results: Results, dataset: str, method: str, dimension: str) -> Series | None:
    """`dimension` may be BEST: the number with the best test accuracy, as the paper chose it."""
    own = results.by_dimension(dataset, method, CLASSIFIER)
    if dimension != BEST:
        return own[dimension] if dimension in own and own[dimension].has_scores else None
    numbered = [series for name, series in own.items() if name.isdigit() and series.is_rankable]
    return max(numbered, key=lambda series: round(series.mean, 12), default=None)


def spca_over_lda(table: ComparisonTable, dataset: str, dimension: str) -> BothTests | None:
    spca, lda = (series_at(table.results, dataset, method, dimension) for method in ("spca", "lda"))
    return _both_tests(table, spca, lda)


def isonlfs_over_spca(
    table: ComparisonTable, dataset: str, dimension: str = BEST
) -> BothTests | None:
    isonlfs = series_at(table.results, dataset, "isonlfs", FULL)
    return _both_tests(table, isonlfs, series_at(table.results, dataset, "spca", dimension))


def spca_and_isonlfs(results: Results, dataset: str) -> list[Series | None]:
    """Return the series of Table 3's columns: SPCA at its best, SPCA at auto, and ISONLFS."""
    wanted = (("spca", BEST), ("spca", AUTO), ("isonlfs", FULL))
    return [series_at(results, dataset, method, dimension) for method, dimension in wanted]


def _both_tests(
    table: ComparisonTable, first: Series | None, second: Series | None
) -> BothTests | None:
    if first is None or second is None:
        return None
    plain, corrected = (
        table.compare("pair alone", [(first, second)], test, LEVEL)[0]
        for test in ("paired_t", "corrected_t")
    )
    return BothTests(plain, corrected, first.is_incomplete or second.is_incomplete)
