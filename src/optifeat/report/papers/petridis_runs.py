"""The runs and tests behind Petridis's tables."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from optifeat.report.comparison import Comparison, compare_runs
from optifeat.report.papers.claims import read_published
from optifeat.report.results import Results, Run
from optifeat.study.cell import AUTO, FULL

LEVEL = 0.10
CLASSIFIER = "knn"
BEST = "best"
NOT_COMPARABLE = {
    "horse": "horse is PROBEN1's version with three classes, where the paper's has two",
    "xorrot": "xorrot is our own reconstruction, since the paper does not define it",
}


@dataclass(frozen=True)
class Contrast:
    """One difference under the paper's test and under the corrected one, each on its own."""

    plain: Comparison
    corrected: Comparison
    is_incomplete: bool


@cache
def published() -> pd.DataFrame:
    return read_published("petridis.csv").set_index("dataset")


def comparable() -> list[str]:
    return [name for name in published().index if name not in NOT_COMPARABLE]


def run_at(results: Results, dataset: str, method: str, dimension: str) -> Run | None:
    """`dimension` may be BEST: the number with the best test accuracy, as the paper chose it."""
    if dimension != BEST:
        return results.run(dataset, method, CLASSIFIER, dimension)
    runs = results.by_dimension(dataset, method, CLASSIFIER)
    numbered = [run for name, run in runs.items() if name.isdigit() and run.is_sound]
    return max(numbered, key=lambda run: round(run.mean, 12), default=None)


def contrast(results: Results, first: Run | None, second: Run | None) -> Contrast | None:
    if first is None or second is None:
        return None
    plain, corrected = (
        compare_runs(results, [(first, second)], test, LEVEL)[0]
        for test in ("paired_t", "corrected_t")
    )
    return Contrast(plain, corrected, bool(first.mark or second.mark))


def spca_over_lda(results: Results, dataset: str, dimension: str) -> Contrast | None:
    spca, lda = (run_at(results, dataset, method, dimension) for method in ("spca", "lda"))
    return contrast(results, spca, lda)


def isonlfs_over_spca(results: Results, dataset: str, dimension: str = BEST) -> Contrast | None:
    isonlfs = run_at(results, dataset, "isonlfs", FULL)
    return contrast(results, isonlfs, run_at(results, dataset, "spca", dimension))


def spca_and_isonlfs(results: Results, dataset: str) -> list[Run | None]:
    """Return the runs of Table 3's columns: SPCA at its best, SPCA at auto, and ISONLFS."""
    wanted = (("spca", BEST), ("spca", AUTO), ("isonlfs", FULL))
    return [run_at(results, dataset, method, dimension) for method, dimension in wanted]
