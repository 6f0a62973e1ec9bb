"""Petridis's published numbers, and ours to set beside them."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.replications.claims import read_table
from optifeat.replications.petridis.arms import Arm
from optifeat.report.results import Results, Series
from optifeat.study.cell import AUTO, FULL

BEST = "best"
PUBLISHED_COLUMNS = {BEST: "best", "1": "d1", "2": "d2", "3": "d3"}
DIFFERING = {
    "horse": "horse is PROBEN1's version with three classes, where the paper's has two",
    "xorrot": "xorrot is our own reconstruction, since the paper does not define it",
}

Pair = tuple[Series | None, Series | None]


@cache
def published() -> pd.DataFrame:
    return read_table(__package__, "published.csv").set_index("dataset")


def comparable() -> list[str]:
    return [name for name in published().index if name not in DIFFERING]


def series_at(
    results: Results, arm: Arm, dataset: str, method: str, dimension: str
) -> Series | None:
    """`dimension` may be BEST: that with the best test accuracy, as the paper chose it."""
    dataset = arm.heart if dataset == "heart" else dataset
    found = [
        series
        for classifier in arm.classifiers
        for name, series in results.by_dimension(dataset, method, classifier).items()
        if series.is_rankable and (name == dimension or (dimension == BEST and name != AUTO))
    ]
    return max(found, key=lambda series: round(series.mean, 12), default=None)


def spca_and_lda(results: Results, arm: Arm, dataset: str, dimension: str) -> Pair:
    spca, lda = (series_at(results, arm, dataset, one, dimension) for one in (arm.spca, arm.lda))
    return spca, lda


def isonlfs_and_spca(results: Results, arm: Arm, dataset: str, dimension: str = BEST) -> Pair:
    isonlfs = series_at(results, arm, dataset, arm.isonlfs, FULL)
    return isonlfs, series_at(results, arm, dataset, arm.spca, dimension)


def gains(pairs: Iterable[Pair]) -> NDArray | None:
    """Return the first's lead in points on each split, averaged over the pairs."""
    found = [100 * (a.scores - b.scores) if a and b else np.array([]) for a, b in pairs]
    return np.mean(found, axis=0) if len(set(map(len, found))) == 1 and len(found[0]) else None
