"""A numeric target: telling it from classes, and keeping a few wild values from ruling a fit."""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from optifeat.errors import InputError
from optifeat.numerics.checks import check_choice

TASKS = ("auto", "classification", "regression")
_FEW_VALUES = 20
_SLICES, _ROWS_PER_SLICE = 10, 10
_WILD_SHARE = 0.1  # of the distinct values, at most
_WILD_GAP = 5  # times as far from the median as the next value in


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
        raise InputError(f"y is constant, at {values[0]:g}, so there is nothing to learn.")


def slices(values: np.ndarray) -> np.ndarray:
    """Number each value's slice of the range. Slices hold about as many rows, and ties whole."""
    n_slices = np.clip(len(values) // _ROWS_PER_SLICE, 2, _SLICES)
    places = (rankdata(values) - 0.5) * n_slices // len(values)
    return np.unique(places, return_inverse=True)[1]


def wild_bounds(values: np.ndarray) -> tuple[float, float]:
    """Return the range outside which a few values lie beyond a wide gap, as slips and marks do.

    A long tail has no such gap, and is left as it is.
    """
    middle = np.median(values)
    reaches = np.unique(np.abs(values - middle))
    n_outer = min(int(_WILD_SHARE * len(reaches)), len(reaches) - 2)
    outer = reaches[len(reaches) - 1 - max(n_outer, 0) :]
    gaps = np.flatnonzero(outer[1:] > _WILD_GAP * outer[:-1])
    if not len(gaps) or np.mean(np.abs(values - middle) > outer[gaps[0]]) > _WILD_SHARE:
        return -np.inf, np.inf
    return middle - outer[gaps[0]], middle + outer[gaps[0]]
