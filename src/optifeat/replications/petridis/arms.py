"""Petridis's published numbers, and which of the study's scores stand beside them."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.replications.claims import Reading, read_table
from optifeat.report.results import Results
from optifeat.study.cell import AUTO, FULL
from optifeat.study.estimate import Estimate


class Arm(NamedTuple):
    lda: str = "lda-published"
    spca: str = "spca-published"
    isonlfs: str = "isonlfs-published"
    classifiers: tuple[str, ...] = ("knn",)  # Of several, the best on the test rows counts.
    heart: str = "heart"
    n_kept: str = "2"  # the directions that Figure 1 does not scale down

    def with_variant(self, suffix: str, *methods: str) -> "Arm":
        return self._replace(**{name: f"{getattr(self, name)}-{suffix}" for name in methods})  # type: ignore[arg-type]


AS_PUBLISHED, DEFAULT = Arm(), Arm("lda", "spca", "isonlfs")

_K = "The K of K-NN", "the odd K up to 31 with the best leave-one-out accuracy"
_WINDOW = "SPCA's Parzen window", "the likeliest by leave-one-out"
_BINS = "ISONLFS's bins", "5, of equal shares"
ALGORITHM = "ISONLFS's algorithm"
_LOCAL = "each row's steepest diagonal stretch, averaged by bin and followed as far as MII gains"
READINGS: list[Reading[Arm]] = [
    Reading(*_K, "1", Arm(classifiers=("knn-1",))),
    Reading(*_K, "5", Arm(classifiers=("knn-5",))),
    Reading(*_K, "1, 5 or 15, by the test rows", Arm(classifiers=("knn-1", "knn-5", "knn-15"))),
    Reading(
        "The columns' scale",
        "standardised",
        "from 0 to 1, as in PROBEN1",
        AS_PUBLISHED.with_variant("minmax", "lda", "spca", "isonlfs"),
    ),
    Reading(*_WINDOW, "twice as wide", AS_PUBLISHED.with_variant("wide", "spca")),
    Reading(*_WINDOW, "four times as wide", AS_PUBLISHED.with_variant("wider", "spca")),
    Reading(
        "A row in its own Parzen sum",
        "counted",
        "left out",
        AS_PUBLISHED.with_variant("out", "spca"),
    ),
    Reading(
        "LDA's basis",
        "orthonormal, as Q is in eq. 17",
        "unit variance within classes",
        AS_PUBLISHED.with_variant("scaled", "lda"),
    ),
    Reading(
        "LDA's singular scatter",
        "directions with no spread within classes come first",
        "a ridge of 1 %",
        AS_PUBLISHED.with_variant("ridge", "lda"),
    ),
    Reading(*_BINS, "3", AS_PUBLISHED.with_variant("3-bins", "isonlfs")),
    Reading(*_BINS, "10", AS_PUBLISHED.with_variant("10-bins", "isonlfs")),
    Reading("Which heart", "all four hospitals", "Cleveland alone", Arm(heart="heartc")),
    Reading("The directions that Figure 1 keeps", "2", "3", Arm(n_kept="3")),
    Reading(
        ALGORITHM, _LOCAL, "direct optimisation", AS_PUBLISHED.with_variant("direct", "isonlfs")
    ),
    Reading(ALGORITHM, _LOCAL, "our default", Arm(isonlfs="isonlfs")),
    Reading(
        "How MII is estimated",
        "the mean of log(p + 0.01) at each row's class, left out, under a focus that is fitted too",
        "no floor under p, or a fixed focus",
    ),
    Reading("A tied vote", "goes to the class of the nearest", "is drawn at random"),
    Reading("Missing values", "as PROBEN1 fills and marks them", "another coding"),
    Reading(
        "LDA beyond classes - 1", "principal axes where the class means coincide", "any others"
    ),
    Reading("The dimensions tried", "1 to 6, 8, 10, 14, 20, 30 and all", "every one"),
    Reading("The splits", "stratified", "unstratified: see the table on sonar"),
]

# By method: each departure, and the suffix of the as-published method that has it alone.
DEPARTURES = {
    "lda": {"Shrinkage": "shrunk", "Unit variance within classes": "scaled"},
    "spca": {
        "Whitening": "whitened",
        "Scaled outputs": "scaled",
        "A limit on the focus": "limited",
        "A window chosen on the training rows": "searched",
        "Each row left out of its own sum": "out",
        "The gradients of all the posteriors": "posteriors",
    },
    "isonlfs": {
        "An equalised start": "equalized",
        "A penalty on the stretches": "penalized",
        "Direct optimisation": "direct",
    },
}

BEST = "best"
PUBLISHED_COLUMNS = {BEST: "best", "1": "d1", "2": "d2", "3": "d3"}
DIFFERING = {
    "horse": "horse is PROBEN1's version with three classes, where the paper's has two",
    "xorrot": "xorrot is our own reconstruction, since the paper does not define it",
}

Pair = tuple[Estimate | None, Estimate | None]


@cache
def published() -> pd.DataFrame:
    return read_table(__package__, "published.csv").set_index("dataset")


def comparable() -> list[str]:
    return [name for name in published().index if name not in DIFFERING]


def series_at(
    results: Results, arm: Arm, dataset: str, method: str, dimension: str
) -> Estimate | None:
    """`dimension` may be BEST: that with the best test accuracy, as the paper chose it."""
    dataset = arm.heart if dataset == "heart" else dataset
    found = [
        series
        for one in results.pipelines
        if one.method == method and one.classifier in arm.classifiers
        if one.dimension == dimension or (dimension == BEST and one.dimension != AUTO)
        if (series := results.estimates[one].get(dataset)) and series.is_rankable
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
