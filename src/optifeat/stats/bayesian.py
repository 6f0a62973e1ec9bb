"""The Bayesian comparisons of Benavoli, Corani, Demšar and Zaffalon (2017).

`rope` is the half-width of the region of practical equivalence, in the units of the scores.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from optifeat.errors import InputError
from optifeat.stats.one_dataset import Difference, corrected_t_test
from optifeat.stats.scores import differences

_PRIOR_WEIGHT = 0.5
_SAMPLES = 20_000
# A difference that equals the rope but for rounding lies within it.
_ROPE_SLACK = 1 + 1e-9


class Probabilities(NamedTuple):
    """The probabilities that a's score is higher than b's, practically the same, or lower."""

    higher: float
    equivalent: float
    lower: float


def bayesian_t_test(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    test_fraction: float,
    rope: float = 0.01,
    *,
    n_groups: int | None = None,
) -> Probabilities:
    """Compare scores on the same splits of one data set, by the correlated t-test.

    Parameters
    ----------
    scores_a : array of shape (n_splits,)
        The first method's score on each split.
    scores_b : array of shape (n_splits,)
        The second method's, on the same splits.
    test_fraction : float
        The share of rows that one split holds out: 1 / k in k-fold cross-validation.
    rope : float, default=0.01
        The largest difference that does not matter, in the units of the scores.
    n_groups : int, default=None
        The number of groups, if the splits keep groups whole. It caps the degrees of freedom.

    Returns
    -------
    Probabilities
        The probabilities `higher`, `equivalent` and `lower`, of a's score against b's.

    References
    ----------
    A. Benavoli, G. Corani, J. Demšar and M. Zaffalon (2017). Time for a change. *Journal of Machine
    Learning Research* 18.

    Examples
    --------
    >>> from optifeat.stats import bayesian_t_test
    >>> a, b = [0.91, 0.88, 0.93, 0.90, 0.92], [0.89, 0.87, 0.90, 0.90, 0.88]
    >>> round(bayesian_t_test(a, b, test_fraction=0.2).higher, 2)
    0.8
    """
    _check_rope(rope)
    return posterior_of(
        corrected_t_test(scores_a, scores_b, test_fraction, n_groups=n_groups), rope
    )


def posterior_of(test: Difference, rope: float) -> Probabilities:
    if test.standard_error == 0:
        gap, edge = test.difference, rope * _ROPE_SLACK
        return Probabilities(float(gap > edge), float(abs(gap) <= edge), float(gap < -edge))
    higher, lower = (
        float(special.stdtr(test.df, (gap - rope) / test.standard_error))
        for gap in (test.difference, -test.difference)
    )
    return Probabilities(higher, max(0.0, 1 - higher - lower), lower)


def bayesian_signed_rank_test(
    scores_a: ArrayLike, scores_b: ArrayLike, rope: float = 0.01, random_state: int | None = 0
) -> Probabilities:
    """Compare one score a data set: how probably each outcome is the commonest on such data.

    The probabilities are sampled, with a standard error under 0.004.

    Parameters
    ----------
    scores_a : array of shape (n_datasets,)
        The first method's score on each data set.
    scores_b : array of shape (n_datasets,)
        The second method's, on the same data sets.
    rope : float, default=0.01
        The largest difference that does not matter, in the units of the scores.
    random_state : int or None, default=0
        Seeds the sampling.

    Returns
    -------
    Probabilities
        The probabilities `higher`, `equivalent` and `lower`, of a's score against b's.

    References
    ----------
    A. Benavoli, G. Corani, J. Demšar and M. Zaffalon (2017). Time for a change. *Journal of Machine
    Learning Research* 18.

    Examples
    --------
    >>> from optifeat.stats import bayesian_signed_rank_test
    >>> a, b = [0.91, 0.88, 0.93, 0.90, 0.92], [0.89, 0.87, 0.90, 0.90, 0.88]
    >>> bayesian_signed_rank_test(a, b).lower < 0.01
    True
    """
    _check_rope(rope)
    gaps = np.append(differences(scores_a, scores_b), 0)  # The prior is one tied data set.
    concentration = np.append(np.ones(len(gaps) - 1), _PRIOR_WEIGHT)
    weights = np.random.default_rng(random_state).dirichlet(concentration, _SAMPLES)
    midpoints, edge = (gaps[:, None] + gaps) / 2, rope * _ROPE_SLACK
    higher, lower = (
        np.sum(weights @ beyond.astype(float) * weights, axis=1)
        for beyond in (midpoints > edge, midpoints < -edge)
    )
    commonest = np.argmax([higher, 1 - higher - lower, lower], axis=0)
    return Probabilities(*(np.bincount(commonest, minlength=3) / _SAMPLES).tolist())


def _check_rope(rope: float) -> None:
    if not 0 <= rope < math.inf:
        raise InputError(f"rope must be zero or more, not {rope}.")
