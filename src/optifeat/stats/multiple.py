"""Allowing for the number of comparisons made."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optifeat.errors import InputError
from optifeat.stats.scores import checked


def holm(pvalues: ArrayLike) -> NDArray:
    """Return p-values adjusted by Holm's step-down procedure (1979), in the order given.

    Rejecting those at or under a level keeps the chance of any false alarm within that level.

    Parameters
    ----------
    pvalues : array of shape (n_tests,)
        The p-values of one family of tests.

    Returns
    -------
    array of shape (n_tests,)
        The adjusted p-values.

    Examples
    --------
    >>> from optifeat.stats import holm
    >>> holm([0.01, 0.04, 0.03]).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    if np.size(pvalues) == 0:
        return np.empty(0)
    values = checked(pvalues, "pvalues")
    if values.min() < 0 or values.max() > 1:
        raise InputError("pvalues must lie from 0 to 1.")
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(adjusted, 1)
