"""Methods over several data sets, each of which gives one score and weighs the same.

These are the tests that Demšar (2006) recommends. A table of scores is (data sets, methods).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from optifeat.errors import InputError
from optifeat.stats.scores import checked, differences, rounding_error, with_ties_joined

# With fewer, the chi-squared distribution is a poor guide to Friedman's statistic.
FRIEDMAN_LEAST_DATASETS = 5


class RankTest(NamedTuple):
    statistic: float
    pvalue: float


class Tally(NamedTuple):
    wins: int
    ties: int
    losses: int


def mean_ranks(scores: ArrayLike, higher_is_better: bool = True) -> NDArray:
    """Return each method's rank, averaged over data sets. 1 is best, and ties share their ranks.

    Parameters
    ----------
    scores : array of shape (n_datasets, n_methods)
        One score for each data set and method.
    higher_is_better : bool, default=True
        False for a loss.

    Returns
    -------
    array of shape (n_methods,)
        Each method's mean rank.

    References
    ----------
    J. Demšar (2006). Statistical comparisons of classifiers over multiple data sets. *Journal of
    Machine Learning Research* 7.

    Examples
    --------
    >>> from optifeat.stats import mean_ranks
    >>> scores = [[90, 80, 70], [80, 70, 60], [70, 80, 60], [90, 60, 50], [80, 70, 50]]
    >>> mean_ranks(scores).tolist()
    [1.2, 1.8, 3.0]
    """
    table = checked(scores, "scores", axes=2)
    return _ranks_by_row(-table if higher_is_better else table).mean(axis=0)


def friedman_test(scores: ArrayLike) -> RankTest:
    """Test whether any methods differ in rank, by Friedman's test corrected for ties.

    Parameters
    ----------
    scores : array of shape (n_datasets, n_methods)
        One score for each data set and method.

    Returns
    -------
    RankTest
        The `statistic` and the `pvalue`.

    References
    ----------
    J. Demšar (2006). Statistical comparisons of classifiers over multiple data sets. *Journal of
    Machine Learning Research* 7.

    Examples
    --------
    >>> from optifeat.stats import friedman_test
    >>> scores = [[90, 80, 70], [80, 70, 60], [70, 80, 60], [90, 60, 50], [80, 70, 50]]
    >>> round(friedman_test(scores).statistic, 1)
    8.4
    """
    table = checked(scores, "scores", axes=2)
    datasets, methods = table.shape
    if datasets < FRIEDMAN_LEAST_DATASETS or methods < 2:
        raise InputError(
            f"Too few for Friedman's test: it needs {FRIEDMAN_LEAST_DATASETS} data sets (rows) "
            f"and 2 methods (columns), and has {datasets} and {methods}."
        )
    centred = _ranks_by_row(table) - (methods + 1) / 2
    if not centred.any():
        return RankTest(0.0, 1.0)
    statistic = (methods - 1) * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2)
    return RankTest(float(statistic), float(special.chdtrc(methods - 1, statistic)))


def wilcoxon_test(scores_a: ArrayLike, scores_b: ArrayLike) -> RankTest:
    """Test two methods by Wilcoxon's signed ranks. Data sets on which they tie are left out.

    The two-sided p-value is exact, with tied ranks too. The statistic is the smaller rank sum.

    Parameters
    ----------
    scores_a : array of shape (n_datasets,)
        The first method's score on each data set.
    scores_b : array of shape (n_datasets,)
        The second method's, on the same data sets.

    Returns
    -------
    RankTest
        The `statistic` and the `pvalue`.

    References
    ----------
    J. Demšar (2006). Statistical comparisons of classifiers over multiple data sets. *Journal of
    Machine Learning Research* 7.

    Examples
    --------
    >>> from optifeat.stats import wilcoxon_test
    >>> a, b = [0.91, 0.88, 0.93, 0.90, 0.92], [0.89, 0.87, 0.90, 0.90, 0.88]
    >>> wilcoxon_test(a, b).pvalue
    0.125
    """
    gaps = differences(scores_a, scores_b)
    gaps = gaps[gaps != 0]
    doubled = (2 * _ranks(np.abs(gaps))).astype(int)  # Shared ranks end in a half.
    smaller = int(min(doubled[gaps > 0].sum(), doubled[gaps < 0].sum()))
    chance_of_sum = np.zeros(smaller + 1)
    chance_of_sum[0] = 1
    for rank in doubled:
        chance_of_sum[rank:] += chance_of_sum[:-rank].copy()
        chance_of_sum /= 2
    return RankTest(smaller / 2, min(1.0, 2 * float(chance_of_sum.sum())))


def datasets_needed(level: float, comparisons: int) -> int:
    """Return the fewest data sets on which even a clean sweep passes Wilcoxon's test with Holm."""
    return math.ceil(1 + math.log2(max(comparisons, 1) / level))


def wins_ties_losses(
    scores_a: ArrayLike, scores_b: ArrayLike, higher_is_better: bool = True
) -> Tally:
    """Count the data sets on which a does better than b, the same, and worse.

    Parameters
    ----------
    scores_a : array of shape (n_datasets,)
        The first method's score on each data set.
    scores_b : array of shape (n_datasets,)
        The second method's, on the same data sets.
    higher_is_better : bool, default=True
        False for a loss.

    Returns
    -------
    Tally
        The counts `wins`, `ties` and `losses`.

    Examples
    --------
    >>> from optifeat.stats import wins_ties_losses
    >>> a, b = [0.91, 0.88, 0.93, 0.90, 0.92], [0.89, 0.87, 0.90, 0.90, 0.88]
    >>> wins_ties_losses(a, b)
    Tally(wins=4, ties=1, losses=0)
    """
    gaps = differences(scores_a, scores_b) * (1 if higher_is_better else -1)
    return Tally(int(np.sum(gaps > 0)), int(np.sum(gaps == 0)), int(np.sum(gaps < 0)))


def _ranks(values: NDArray) -> NDArray:
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]


def _ranks_by_row(table: NDArray) -> NDArray:
    return np.array([_ranks(with_ties_joined(row, rounding_error(row))) for row in table])
