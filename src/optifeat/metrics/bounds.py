"""What an amount of information says about the Bayes error."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.stats import entropy
from sklearn.utils.validation import column_or_1d

from optifeat.numerics.checks import check_number, encode_labels

_ROUNDING = 1e-9


def bayes_error_bounds(information: float, y: ArrayLike) -> tuple[float, float]:
    """Return the least and the most Bayes error of features with this many bits about labels y.

    The least solves Fano's inequality, so it holds for two classes too. The most is half the
    class entropy that remains. Neither exceeds the error of always naming the largest class.

    Parameters
    ----------
    information : float
        The mutual information of the features and the class, in bits.
    y : array of shape (n_samples,)
        Each row's class.

    Returns
    -------
    tuple of two floats
        The least and the most error rate.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 6.

    Examples
    --------
    >>> from optifeat.metrics import bayes_error_bounds
    >>> [round(bound, 2) for bound in bayes_error_bounds(0.5, ["a", "b"] * 50)]
    [0.11, 0.25]
    """
    counts = np.bincount(encode_labels(column_or_1d(y))[1])
    whole = entropy(counts, base=2)
    left = max(whole - check_number("information", information, whole + _ROUNDING), 0.0)

    def slack(error: float) -> float:
        return entropy([error, 1 - error], base=2) + error * np.log2(len(counts) - 1) - left

    guessing = 1 - 1 / len(counts)
    least = brentq(slack, 0, guessing) if slack(guessing) > 0 else guessing
    blind = 1 - counts.max() / counts.sum()
    return float(min(least, blind)), float(min(left / 2, blind))
