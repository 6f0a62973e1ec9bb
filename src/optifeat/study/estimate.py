"""An estimate: one series' score under one metric, with all that its uncertainty needs."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from optifeat.study.cell import OK, CellKey
from optifeat.study.metrics import Metric
from optifeat.study.splits.split_file import DataSummary

# The pipelines that every table has. They need no classifier, so no user's name can clash.
GUESS, BEST_COLUMN = "guess", "best column"


def yardstick_key(dataset: str, name: str) -> CellKey:
    return CellKey(dataset, name, "", "")


@dataclass(eq=False)
class Estimate:
    """The score of one series: the cells that differ only in their split."""

    key: CellKey
    metric: Metric
    data: DataSummary = field(repr=False)
    scores: NDArray  # one a split, NaN where there is none
    # The gravest status of a split that was tried and gave no predictions, or else OK.
    status: str = OK
    n_collapsed: int = 0  # splits whose transform collapsed; they are scored all the same
    is_pooled: bool = False  # If so, `scores` are pseudo-values, and only their mean is a score.
    # Of the guess: the class, or nothing for a guess at random. Of the best column: its name.
    subject: str = ""
    # These are medians over the splits.
    width: float = math.nan
    fit_seconds: float = math.nan
    n_train: float = math.nan  # known only where its own `max_rows` left training rows out
    class_weights: NDArray | None = None  # of the decision rule
    halves: NDArray | None = None  # mean scores within disjoint halves, shaped (halvings, 2)
    # The rest is known of whole, ranked series. `spreads` are the lengths of the rows' pulls: on
    # its gap to each earlier such series of the data set, and last on its own mean.
    spreads: NDArray | None = None
    row_df: float = math.nan
    least_error: float = math.nan

    @cached_property
    def known(self) -> NDArray:
        return self.scores[~np.isnan(self.scores)]

    @property
    def has_scores(self) -> bool:
        return len(self.known) > 0

    @cached_property
    def mean(self) -> float:
        return float(self.known.mean()) if self.has_scores else math.nan

    @property
    def standard_deviation(self) -> float:
        has_spread = len(self.known) > 1 and not self.is_pooled
        return float(self.known.std(ddof=1)) if has_spread else math.nan

    @property
    def is_incomplete(self) -> bool:
        return len(self.known) < len(self.scores)

    @property
    def is_rankable(self) -> bool:
        """The mean of the splits that happened to work cannot be ranked."""
        return self.status == OK and self.has_scores

    def spread(self, other: "Estimate | None" = None) -> float:
        """Return the length of the rows' pulls on its gap to another, or else on its mean."""
        if self.spreads is None or (other is not None and other.spreads is None):
            return math.nan
        if other is None or other.spreads is None:
            return float(self.spreads[-1])
        earlier, later = sorted((self.spreads, other.spreads), key=len)
        return float(later[len(earlier) - 1]) if len(earlier) < len(later) else 0.0

    def row_error(self, other: "Estimate | None" = None) -> float:
        """Return the standard error that the same would have if the fitted models were fixed."""
        return row_error(self.spread(other), self.row_df, self.least_error)


def row_error(spread: float, df: float, least_error: float) -> float:
    # No disagreement in the sample is no proof of none. One row's worth always remains.
    return max(math.sqrt(1 + 1 / df) * spread, least_error) if df > 1e-6 else math.nan
