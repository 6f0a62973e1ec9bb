"""Weights of rows and classes, and the copies of rows that stand for them."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optifeat.errors import InputError, suggest

ClassWeight = Mapping[Any, float] | str | None

_MOST_GROWTH = 3  # copies for each row, on average, unless weights are whole or classes uneven
_MOST_EXACT_COPIES = 100_000
_LARGEST = 1e60  # Products and ratios of weights must stay finite.


def row_weights(
    sample_weight: ArrayLike | None,
    class_weight: ClassWeight,
    labels: np.ndarray,
    classes: np.ndarray,
) -> np.ndarray | None:
    """Return the product of the two kinds of weight, or None if neither is given."""
    if sample_weight is None and class_weight is None:
        return None
    weights = np.ones(len(labels))
    if sample_weight is not None:
        weights = _checked("sample_weight", sample_weight, len(labels), "rows")
    totals = np.bincount(labels, weights)
    if isinstance(class_weight, Mapping):
        known = classes.tolist()
        for name in class_weight:
            if name not in known:
                hint = suggest(str(name), list(map(str, known)))
                if str(name) in map(str, known):
                    hint = f"The classes are of type {type(known[0]).__name__}."
                raise InputError(f"class_weight names {name!r}, which is not a class of y. {hint}")
        given = [class_weight.get(name, 1) for name in known]
        weights = weights * _checked("class_weight", given, len(known), "classes")[labels]
    elif isinstance(class_weight, str) and class_weight == "balanced":
        weights = weights * (totals[totals > 0].mean() / np.where(totals > 0, totals, 1))[labels]
    elif class_weight is not None:
        raise InputError(
            f"class_weight must be 'balanced' or a dict of class: weight, not {class_weight!r}."
        )
    if (n_left := np.count_nonzero(np.bincount(labels, weights))) < 2:
        raise InputError(
            f"sample_weight and class_weight leave {n_left} class with a weight above zero; "
            "at least 2 are needed."
        )
    return weights


def _checked(name: str, given: ArrayLike, length: int, things: str) -> np.ndarray:
    try:
        weights = np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers.") from None
    if weights.shape != (length,):
        raise InputError(
            f"{name} must give one weight to each of the {length} {things}; "
            f"its shape is {weights.shape}."
        )
    if len(bad := weights[~(np.isfinite(weights) & (weights >= 0))]):
        raise InputError(f"{name} must be finite and not negative, but it holds {bad[0]:g}.")
    if len(bad := weights[(weights > _LARGEST) | ((weights > 0) & (weights < 1 / _LARGEST))]):
        raise InputError(
            f"{name} must be 0, or from {1 / _LARGEST:g} to {_LARGEST:g}, but it holds {bad[0]:g}."
        )
    return weights


def copied_rows(
    weights: np.ndarray, labels: np.ndarray, max_rows: int | None, random: np.random.RandomState
) -> np.ndarray:
    """Index each row in proportion to its positive weight: exactly, if whole weights fit.

    Otherwise each row is within one copy of its share, and so is each class.
    """
    most = max_rows or max(_MOST_EXACT_COPIES, _MOST_GROWTH * len(weights))
    if weights.max() < 2**53 and not (weights % 1).any():
        counts = weights.astype(np.int64) // np.gcd.reduce(weights.astype(np.int64))
        if counts.sum(dtype=float) <= most:
            return np.repeat(np.arange(len(weights)), counts)
    relative = weights / weights.max()
    # A light class keeps its rows, though a few light rows may be lost.
    lightest_class = np.min(np.bincount(labels, relative) / np.bincount(labels))
    enough = max(_MOST_GROWTH * len(weights), round(relative.sum() / lightest_class))
    total = min(most, enough, round(relative.sum() / relative.min()))
    order = np.lexsort((random.random_sample(len(weights)), labels))
    ends = np.round(np.cumsum(relative[order]) * total / relative.sum()).astype(int)
    counts = np.diff(ends, prepend=0)[order.argsort()]
    for lost in np.flatnonzero(np.bincount(labels, counts) == 0):
        counts[np.where(labels == lost, weights, 0).argmax()] = 1
    if 2 * (n_kept := np.count_nonzero(counts)) < min(len(weights), most // _MOST_GROWTH):
        warnings.warn(
            f"sample_weight and class_weight are so uneven that the fit sees only {n_kept:,} of "
            f"the {len(weights):,} rows. Make them less so.",
            stacklevel=4,
        )
    return np.repeat(np.arange(len(weights)), counts)
