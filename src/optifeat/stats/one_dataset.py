"""Two methods on one data set. Every difference is a - b, and every p-value two-sided."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from optifeat.errors import InputError
from optifeat.stats.scores import check_share, checked, differences, rounding_error


@dataclass(frozen=True)
class Difference:
    """A mean difference and its test. `df` is infinite where the normal distribution is used."""

    difference: float
    statistic: float
    pvalue: float
    standard_error: float
    df: float

    def confidence_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        check_share(confidence_level, "confidence_level")
        quantile = (1 + confidence_level) / 2
        reach = (
            special.ndtri(quantile) if self.df == math.inf else special.stdtrit(self.df, quantile)
        )
        margin = float(reach) * self.standard_error
        return self._centre() - margin, self._centre() + margin

    def _centre(self) -> float:
        return self.difference


@dataclass(frozen=True)
class DifferenceOnRows(Difference):
    """A difference of accuracies on the same test rows, with Bonett and Price's interval."""

    rows: int

    def confidence_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        low, high = super().confidence_interval(confidence_level)
        return max(low, -1.0), min(high, 1.0)

    def _centre(self) -> float:
        return self.difference * self.rows / (self.rows + 2)


def paired_t_test(scores_a: ArrayLike, scores_b: ArrayLike) -> Difference:
    """Test paired scores as if the pairs were independent.

    Splits of one data set share rows, so on them this test raises many false alarms. Use it to
    replicate a paper that did, and `corrected_t_test` otherwise.

    Parameters
    ----------
    scores_a : array of shape (n_splits,)
        The first method's score on each split.
    scores_b : array of shape (n_splits,)
        The second method's, on the same splits.

    Returns
    -------
    Difference
        It has `difference` (a - b), `statistic`, the two-sided `pvalue`, `standard_error`, `df` and
        `confidence_interval()`.

    Examples
    --------
    >>> from optifeat.stats import paired_t_test
    >>> a, b = [0.91, 0.88, 0.93, 0.90, 0.92], [0.89, 0.87, 0.90, 0.90, 0.88]
    >>> round(paired_t_test(a, b).pvalue, 3)
    0.047
    """
    return _t_test(differences(scores_a, scores_b, least=2), overlap=0)


def corrected_t_test(
    scores_a: ArrayLike, scores_b: ArrayLike, test_fraction: float, *, n_groups: int | None = None
) -> Difference:
    """Test scores on the same splits, allowing for the rows that the splits share.

    This is the corrected resampled t-test.

    Parameters
    ----------
    scores_a : array of shape (n_splits,)
        The first method's score on each split.
    scores_b : array of shape (n_splits,)
        The second method's, on the same splits.
    test_fraction : float
        The share of rows that one split holds out: 1 / k in k-fold cross-validation.
    n_groups : int, default=None
        The number of groups, if the splits keep groups whole. It caps the degrees of freedom.

    Returns
    -------
    Difference
        It has `difference` (a - b), `statistic`, the two-sided `pvalue`, `standard_error`, `df` and
        `confidence_interval()`.

    References
    ----------
    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. *Machine Learning* 52.

    Examples
    --------
    >>> from optifeat.stats import corrected_t_test
    >>> a, b = [0.91, 0.88, 0.93, 0.90, 0.92], [0.89, 0.87, 0.90, 0.90, 0.88]
    >>> test = corrected_t_test(a, b, test_fraction=0.2)
    >>> round(test.difference, 3), round(test.pvalue, 3)
    (0.02, 0.132)
    """
    check_share(test_fraction, "test_fraction")
    gaps = differences(scores_a, scores_b, least=2)
    return _t_test(gaps, test_fraction / (1 - test_fraction), _most_df(n_groups))


def conservative_z_test(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    halves_a: ArrayLike,
    halves_b: ArrayLike,
    *,
    n_groups: int | None = None,
) -> Difference:
    """Test scores on the same splits, with a variance measured on disjoint halves of the rows.

    Parameters
    ----------
    scores_a : array of shape (n_splits,)
        The first method's score on each split.
    scores_b : array of shape (n_splits,)
        The second method's, on the same splits.
    halves_a : array of shape (n_halvings, 2)
        The first method's mean score over splits within each half of each random halving.
    halves_b : array of shape (n_halvings, 2)
        The second method's, on the same halves.
    n_groups : int, default=None
        The number of groups, if the halves keep groups whole. The variance then rests on so few
        that Student's t is used.

    Returns
    -------
    Difference
        It has `difference` (a - b), `statistic`, the two-sided `pvalue`, `standard_error`, `df` and
        `confidence_interval()`.

    References
    ----------
    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. *Machine Learning* 52.

    Examples
    --------
    >>> from optifeat.stats import conservative_z_test
    >>> a, b = [0.91, 0.88, 0.93, 0.90, 0.92], [0.89, 0.87, 0.90, 0.90, 0.88]
    >>> halves_a, halves_b = [[0.90, 0.88], [0.87, 0.91]], [[0.87, 0.88], [0.86, 0.87]]
    >>> round(conservative_z_test(a, b, halves_a, halves_b).pvalue, 3)
    0.346
    """
    gaps = differences(scores_a, scores_b)
    a, b = checked(halves_a, "halves_a", axes=2), checked(halves_b, "halves_b", axes=2)
    if a.shape != b.shape or a.shape[1] != 2:
        raise InputError(
            f"halves_a and halves_b must both have shape (halvings, 2), not {a.shape} "
            f"and {b.shape}."
        )
    in_halves = differences(a.ravel(), b.ravel()).reshape(-1, 2)
    variance = np.mean((in_halves[:, 0] - in_halves[:, 1]) ** 2) / 2
    return tested(mean_gap(gaps), math.sqrt(variance), _most_df(n_groups))


def mcnemar_test(hits_a: ArrayLike, hits_b: ArrayLike) -> Difference:
    """Test two classifiers on one set of test rows, by McNemar's exact test.

    The statistic counts the rows that only a gets right, less those that only b does.

    Parameters
    ----------
    hits_a : array of shape (n_samples,)
        1 or True for each row that the first classifier gets right.
    hits_b : array of shape (n_samples,)
        The same for the second.

    Returns
    -------
    Difference
        It has `difference` (a - b), `statistic`, the two-sided `pvalue`, `standard_error`, `df` and
        `confidence_interval()`.

    Examples
    --------
    >>> from optifeat.stats import mcnemar_test
    >>> mcnemar_test([1] * 10, [0] * 5 + [1] * 5).pvalue
    0.0625
    """
    for hits in (hits_a, hits_b):
        if not np.isin(checked(hits, "the hits"), (0, 1)).all():
            raise InputError("A hit must be 0 or 1: whether one test row was classified correctly.")
    gaps = differences(hits_a, hits_b)
    rows, only_a, only_b = len(gaps), int(np.sum(gaps > 0)), int(np.sum(gaps < 0))
    tail = special.bdtr(min(only_a, only_b), only_a + only_b, 0.5)
    share_a, share_b = (only_a + 1) / (rows + 2), (only_b + 1) / (rows + 2)
    return DifferenceOnRows(
        difference=(only_a - only_b) / rows,
        statistic=float(only_a - only_b),
        pvalue=min(1.0, 2 * float(tail)),
        standard_error=math.sqrt((share_a + share_b - (share_a - share_b) ** 2) / (rows + 2)),
        df=math.inf,
        rows=rows,
    )


def interval_of_a_share(
    share: float, standard_error: float, df: float, one_row: float, level: float
) -> tuple[float, float]:
    """Return Clopper and Pearson's interval, for as many rows as would give this error.

    That is Korn and Graubard's method. Unlike a symmetric one, it holds near 0 and 1.
    """
    share, tail = min(max(share, 0.0), 1.0), level / 2
    variance = max(share * (1 - share), min(one_row, 0.5) * (1 - min(one_row, 0.5)))
    n_rows = variance * _precision(standard_error, df, tail)
    right, wrong = share * n_rows, (1 - share) * n_rows
    return (
        float(special.betaincinv(right, wrong + 1, tail)) if right else 0.0,
        float(special.betaincinv(right + 1, wrong, 1 - tail)) if wrong else 1.0,
    )


def interval_of_a_scale(
    mean: float, standard_error: float, df: float, level: float
) -> tuple[float, float]:
    """Return the gamma interval with this error. It leans up, as a sample misses wild rows."""
    tail = level / 2
    shape = mean**2 * _precision(standard_error, df, tail)
    low, high = mean * shape / special.gammaincinv(shape, [1 - tail, tail])
    return float(low), float(high)


def _precision(standard_error: float, df: float, tail: float) -> float:
    """Return one over the variance that makes a normal interval as wide as Student's."""
    t = special.ndtri(tail) if df == math.inf else special.stdtrit(df, tail)
    return (special.ndtri(tail) / (t * standard_error)) ** 2


def mean_gap(gaps: NDArray) -> float:
    mean = float(gaps.mean())
    return mean if abs(mean) > rounding_error(gaps) else 0.0


def _most_df(n_groups: int | None) -> float:
    if n_groups is not None and not n_groups >= 2:
        raise InputError(f"n_groups must be at least 2, not {n_groups}.")
    return math.inf if n_groups is None else n_groups - 1


def _t_test(gaps: NDArray, overlap: float, most_df: float = math.inf) -> Difference:
    variance = (gaps - gaps[0]).var(ddof=1)  # Shifted, so that a constant gap has exactly none.
    error = math.sqrt(variance * (1 / len(gaps) + overlap))
    return tested(mean_gap(gaps), error, min(len(gaps) - 1, most_df))


def tested(mean: float, standard_error: float, df: float) -> Difference:
    if standard_error > 0:
        statistic = mean / standard_error
    else:
        statistic = math.copysign(math.inf, mean) if mean else 0.0
    tail = special.ndtr(-abs(statistic)) if df == math.inf else special.stdtr(df, -abs(statistic))
    return Difference(mean, statistic, 2 * float(tail), standard_error, df)
