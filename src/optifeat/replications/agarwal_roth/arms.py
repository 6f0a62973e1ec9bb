"""Agarwal and Roth's published errors, and which of our fits stand beside them."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from optifeat.replications.claims import LEVEL, Measurement, Reading, mean_of, read_table
from optifeat.report.results import Results
from optifeat.study.cell import FULL, CellKey
from optifeat.study.estimate import Estimate
from optifeat.study.significance import CORRECTED_T

FILE_ORDER = "-file-order"
_SEPARABLE = {("ionosphere", "12"), ("ionosphere", FULL)}


class Arm(NamedTuple):
    suffix: str = "-published"  # of the study's raw and pca
    mtr: str = "mtr-published"
    classifier: str = "svm-published"
    is_hard: bool = True  # Where a hard margin exists, the methods named `-hard` take it.
    in_file_order: tuple[str, ...] = ()  # the data sets that take their one split
    fits: str = "published"  # among the extra fits; none for our defaults
    small_weight: float = 0.2  # of the second largest

    def key(self, dataset: str, method: str, dimension: str) -> CellKey:
        name, classifier = self.mtr if method == "mtr" else method + self.suffix, self.classifier
        if self.is_hard and (dataset, dimension) in _SEPARABLE:
            name, classifier = f"{name}-hard", "svm-hard"
        dataset += FILE_ORDER * (dataset in self.in_file_order)
        return CellKey(dataset, name, classifier, dimension)


AS_PUBLISHED, DEFAULT = Arm(), Arm("", "mtr", "svm-poly2", is_hard=False, fits="")

_OVERLAP = (
    "The SVM's slack",
    "K + I / C: C = 1 where no hard margin exists (Pima, and Ionosphere at 4), and else 10,000",
)
READINGS: list[Reading[Arm]] = [
    Reading(
        "Which rows train",
        "random splits of the paper's sizes",
        "Pima's first 500",
        Arm(in_file_order=("pima",)),
    ),
    Reading(
        "The scale of Pima's and Ionosphere's columns",
        "standardised",
        "from 0 to 1, which PCA alone centres",
        Arm("-published-minmax", "mtr-published-minmax"),
    ),
    Reading(*_OVERLAP, "C = 1 everywhere", Arm(is_hard=False)),
    Reading(
        *_OVERLAP, "C = 0.1 everywhere", Arm("-published", "mtr-published-soft", "svm-soft", False)
    ),
    Reading(
        *_OVERLAP,
        "the hinge loss at C = 1 in the final SVM",
        Arm(classifier="svm-hinge", is_hard=False),
    ),
    Reading(
        "When MTR's descent ends",
        "at a gain under 0.01 %, or 500 steps",
        "after 50 steps",
        Arm(mtr="mtr-published-brief"),
    ),
    Reading(
        "When MTR's descent ends",
        "at a gain under 0.01 %, or 500 steps",
        "at the minimum, by L-BFGS",
        Arm(mtr="mtr-published-lbfgs"),
    ),
    Reading(
        "When the features' descent ends",
        "at a gain under 1e-6, or 1,000 steps",
        "after 300 steps",
        Arm(fits="brief"),
    ),
    Reading(
        "The scale of pixels and bits", "as generated", "standardised", Arm(fits="standardized")
    ),
    Reading("The images' noise", "a deviation of 0.1", "0.2", Arm(fits="noisier")),
    Reading(
        "What a small weight is",
        "under a fifth of the second largest",
        "merely smaller than the other two",
        Arm(small_weight=1),
    ),
    Reading("The lines", "of value 1, and 4 to 10 pixels long", "others"),
    Reading("The descent's steps", "found by halving, for MTR on the bound's logarithm", "fixed"),
    Reading("The first weights", "about 0.1, biases about 0.5, and 0 in the classifier", "smaller"),
    Reading("The random splits", "stratified", "unstratified"),
    Reading(
        "The maps on which the bounds are judged",
        "those after 1, 3, 10, 30 and 500 steps down the radius-margin bound, from three starts",
        "final maps alone, or those of the span bound",
    ),
    Reading("The sharper bound", "the span bound, smoothed by 0.1 at a steepness of 5", "another"),
]

# Each departure, and the as-published arm that has it alone.
MTR_DEPARTURES = {
    "Slack where a hard margin exists": Arm(is_hard=False),
    "A learned gamma": Arm(mtr="mtr-published-gamma"),
    "A start from LDA": Arm(mtr="mtr-published-lda"),
    "L-BFGS": Arm(mtr="mtr-published-lbfgs"),
    "That slack, and scikit-learn's SVC as the classifier": Arm(
        classifier="svm-poly2", is_hard=False
    ),
    "All together: our default": DEFAULT,
}
FEATURE_DEPARTURES = {
    "None: as published": AS_PUBLISHED,
    "Standardised inputs": Arm(fits="standardized"),
    "Weight decay": Arm(fits="decayed"),
    "L-BFGS": Arm(fits="lbfgs"),
    "Three starts": Arm(fits="restarted"),
    "All together: our default": DEFAULT,
}

# The data sets and dimensions of the paper's Tables 1 and 2.
CASES = [("pima", "2"), ("pima", "4"), ("ionosphere", "4"), ("ionosphere", "12")]


@cache
def published() -> dict[tuple[str, str, str], float]:
    """Return the test errors in per cent, by data set, method and dimension."""
    errors = read_table(__package__, "published.csv")
    return errors.set_index(["dataset", "method", "dimension"])["error"].to_dict()


def case_name(dataset: str, dimension: str | int) -> str:
    return f"{dataset.capitalize()} at {dimension}"


def series_at(
    results: Results, arm: Arm, dataset: str, method: str, dimension: str
) -> Estimate | None:
    series = results.series.get(arm.key(dataset, method, dimension))
    return series if series and series.is_rankable else None


def lead(
    first: Estimate | None, second: Estimate | None, level: float = LEVEL
) -> Measurement | None:
    """Return the first's lead in points: over the splits or, if there is one, over its rows."""
    if first is None or second is None:
        return None
    if len(first.scores) > 1:
        return mean_of(100 * (first.scores - second.scores), level)
    outcome = CORRECTED_T.compare(first, second, level)
    return outcome.interval and Measurement(*(100 * np.array([outcome.gain, *outcome.interval])))


def fits_of(fits: dict[str, Any], arm: Arm) -> dict[str, Any]:
    """Return an arm's extra fits. Stored ones may hold our defaults alone."""
    return fits.get("arms", {}).get(arm.fits, {}) if arm.fits else fits
