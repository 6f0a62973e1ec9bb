"""A numeric target: telling it from classes, and keeping a few wild values from ruling a fit."""

import warnings
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from optifeat.errors import InputError
from optifeat.numerics.checks import check_choice
from optifeat.numerics.columns import location_and_scale

TASKS = ("auto", "classification", "regression")
_FEW_VALUES = 20
_SLICES, _ROWS_PER_SLICE = 10, 10
_WILD_SHARE = 0.1  # of the rows, at most
_WILD_GAPS = 3, 20  # the ratio of two distances from the median, in a short tail and in a long one
_ROWS_FOR_A_TAIL, _TAIL_SHARES = 200, np.array([0.15, 0.03])
_TAIL_CHANCE = 0.03  # that a table from the power law has a value beyond its end
_MOST_ASKED, _MOST_COMPARED = 100, 20_000
_CLEAR_TREND = 4.5  # standard errors, in any of many columns


def is_numeric(y: np.ndarray, task: Any = "auto") -> bool:
    """Tell whether y is to be learned as a number. Floats that are not all whole are one.

    So are whole floats that cannot be the codes of classes: they are many, skip numbers, and often
    occur only once. Such integers could be ids too, and are refused.
    """
    check_choice("task", task, TASKS)
    if task != "auto" or y.dtype.kind not in "fiu":
        return bool(task == "regression")
    if y.dtype.kind == "f" and (np.floor(y) != y).any():
        return True
    values, counts = np.unique(y, return_counts=True)
    skips = len(values) > _FEW_VALUES and float(values[-1]) - float(values[0]) >= len(values)
    if not skips or np.mean(counts == 1) < 0.25:
        return False
    if y.dtype.kind != "f":
        raise InputError(
            f"y holds {len(values):,} different whole numbers, which could be amounts or classes. "
            'Set task="regression" or task="classification".'
        )
    return True


def as_numbers(y: np.ndarray) -> np.ndarray:
    try:
        values = y.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"A numeric target is needed, but y holds something else: {error}"
        ) from None
    if not np.isfinite(values).all():
        raise InputError("y must hold finite numbers.")
    return values


def check_target_varies(values: np.ndarray) -> None:
    if values.min() == values.max():
        raise InputError(
            f"y is constant, at {values[0]:g} in all {len(values):,} samples, so there is nothing "
            "to learn."
        )


def slices(values: np.ndarray, n_slices: int | None = None) -> np.ndarray:
    """Number each value's slice of the range. Slices hold about as many rows, and ties whole."""
    n_slices = n_slices or np.clip(len(values) // _ROWS_PER_SLICE, 2, _SLICES)
    places = (rankdata(values) - 0.5) * n_slices // len(values)
    if not np.ptp(places):  # Nearly all are tied.
        places = values != np.median(values)
    return np.unique(places, return_inverse=True)[1]


def tame_rows(rows: Any, values: np.ndarray, owner: str) -> np.ndarray:
    """Return a mask without the few rows whose targets are wild, as slips and marks for gaps are.

    Those lie far beyond all the rest, and nothing in their rows accounts for it.
    """
    reaches = np.abs(values - np.median(values))
    ranked = np.sort(reaches[reaches > 0])
    is_far = reaches > min(_before_a_gap(ranked), _end_of_the_tail(ranked))
    if not is_far.any() or _is_accounted_for(rows, is_far):
        return np.ones(len(values), bool)
    warnings.warn(
        f"{owner} leaves out {is_far.sum()} of the {len(values):,} rows, whose targets, such as "
        f"{values[is_far][0]:g}, lie far beyond all others with nothing in X to account for it.",
        stacklevel=2,
    )
    return ~is_far


def _before_a_gap(ranked: np.ndarray) -> float:
    """A long tail has wide gaps of its own, so it takes a wider one to end it."""
    outer = ranked[len(ranked) - 1 - int(_WILD_SHARE * len(ranked)) :]
    needed = np.clip(2 * outer[:-1] / outer[0], *_WILD_GAPS)
    gaps = np.flatnonzero(outer[1:] > needed * outer[:-1])
    return outer[gaps[0]] if len(gaps) else np.inf


def _end_of_the_tail(ranked: np.ndarray) -> float:
    """Wild values of many sizes leave no gap. So run the tail on as a power law, to a rare size."""
    if len(ranked) < _ROWS_FOR_A_TAIL:
        return np.inf
    inner, outer = np.quantile(ranked, 1 - _TAIL_SHARES)
    steps = np.log(_TAIL_SHARES[1] * len(ranked) / _TAIL_CHANCE) / np.log(np.divide(*_TAIL_SHARES))
    return outer * max((outer / inner) ** steps, _WILD_GAPS[0])


def _is_accounted_for(rows: Any, is_far: np.ndarray) -> bool:
    """Tell whether the far rows stand out in a column, or are each other's nearest neighbours."""
    far, others = np.flatnonzero(is_far), np.flatnonzero(~is_far)
    step = 1 + len(is_far) // min(_MOST_COMPARED, max(10**7 // rows.shape[1], 100))
    far, others = far[::step], others[::step]
    some = rows[np.r_[far, others]]
    some = (some.toarray() if issparse(some) else some).astype(float)
    low, high = some[len(far) :].min(axis=0), some[len(far) :].max(axis=0)
    beyond = np.maximum(some[: len(far)] - high, low - some[: len(far)])
    if ((beyond > high - low) & (high > low)).any(axis=1).mean() > 0.5:
        return True
    location, scale = location_and_scale(some)
    standardised = (some - location) / scale
    ranks = rankdata(some, axis=0)
    shifts = np.abs(ranks[: len(far)].mean(axis=0) - ranks.mean(axis=0)) * np.sqrt(len(far))
    # A rare value has a small spread, and would pass for a trend in a single row.
    if (shifts > _CLEAR_TREND * np.maximum(ranks.std(axis=0), len(some) / 8)).any():
        return True
    distances = cdist(standardised[: min(len(far), _MOST_ASKED)], standardised)
    np.fill_diagonal(distances, np.inf)
    is_near = distances[:, : len(far)].min(axis=1) < distances[:, len(far) :].min(axis=1)
    return bool(is_near.mean() > 0.5)
