"""Tests whose variance comes from the held-out rows, and not from the splits alone.

`row_error` is the standard error that a mean would have if the fitted models were fixed, and
`row_df` its degrees of freedom.
"""

import math
from dataclasses import replace

from numpy.typing import ArrayLike

from optifeat.stats.one_dataset import Difference, corrected_t_test, mean_gap, tested
from optifeat.stats.scores import differences

# With fewer groups, the calibrated test raises more false alarms than its level.
FEWEST_GROUPS = 4
# A row also trains the models that are tested on the others. Where two rows decide each other's
# class, as under 1-NN, that doubles the variance.
_BOTH_ROLES = 2


def single_split_test(
    scores_a: ArrayLike, scores_b: ArrayLike, row_error: float, row_df: float
) -> Difference:
    """Test two fitted models on one set of test rows."""
    return tested(mean_gap(differences(scores_a, scores_b)), row_error, row_df)


def calibrated_test(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    test_fraction: float,
    row_error: float,
    row_df: float,
) -> Difference:
    """Take the larger of two variances: twice that over the rows, and the corrected t-test's.

    The second sees models that are unstable as a whole, which the first can miss.
    """
    by_splits = corrected_t_test(scores_a, scores_b, test_fraction)
    error = max(math.sqrt(_BOTH_ROLES) * row_error, by_splits.standard_error)
    return tested(by_splits.difference, error, row_df)


def periods_test(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    test_fraction: float,
    row_error: float,
    row_df: float,
) -> Difference:
    """Take the less sure of two tests: over the periods, and over the rows at twice the variance.

    The rows of one period share its conditions, so they alone cannot show that a gap will last.
    """
    by_periods = corrected_t_test(scores_a, scores_b, test_fraction)
    by_rows = tested(by_periods.difference, math.sqrt(_BOTH_ROLES) * row_error, row_df)
    wider = max(by_periods, by_rows, key=lambda one: one.confidence_interval()[1])
    return replace(wider, pvalue=max(by_periods.pvalue, by_rows.pvalue))
