"""Checking scores, and telling a real difference between them from rounding error."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optifeat.errors import InputError

_RELATIVE_ROUNDING = 1e-12


def checked(scores: ArrayLike, name: str, axes: int = 1) -> NDArray:
    try:
        values = np.asarray(scores, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers.") from None
    if values.ndim != axes or values.size == 0:
        raise InputError(f"{name} must be a {axes}-D array with values, not shape {values.shape}.")
    if missing := np.count_nonzero(~np.isfinite(values)):
        raise InputError(
            f"{missing} of the {values.size} values of {name} are missing or infinite. "
            "Decide what they mean, then leave them out or fill them in."
        )
    return values


def check_share(value: float, name: str) -> None:
    if not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1, not {value}.")


def rounding_error(*scores: NDArray) -> float:
    return _RELATIVE_ROUNDING * max(float(np.abs(values).max()) for values in scores)


def with_ties_joined(values: NDArray, error: float) -> NDArray:
    """Give values that lie within `error` of their neighbour one and the same value."""
    order = np.argsort(values)
    rising = values[order]
    starts = np.concatenate([[True], np.diff(rising) > error])
    joined = np.empty_like(values)
    joined[order] = rising[starts][np.cumsum(starts) - 1]
    return joined


def differences(scores_a: ArrayLike, scores_b: ArrayLike, least: int = 1) -> NDArray:
    """Return a - b, such that 0.9 - 0.8 equals 0.8 - 0.7 and 0.1 + 0.2 - 0.3 is zero."""
    a, b = checked(scores_a, "the first scores"), checked(scores_b, "the second scores")
    if len(a) != len(b):
        raise InputError(f"The scores must be paired, but there are {len(a)} and {len(b)}.")
    if len(a) < least:
        raise InputError(
            f"This test needs at least {least} pairs of scores, not {len(a)}. "
            "For a single split, use mcnemar_test."
        )
    sizes = with_ties_joined(np.append(np.abs(a - b), 0), rounding_error(a, b))[:-1]
    return np.sign(a - b) * sizes + 0.0
