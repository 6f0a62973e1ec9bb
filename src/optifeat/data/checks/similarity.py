"""How much more alike some pairs of rows are than others."""

from collections.abc import Iterable

import numpy as np

from optifeat.data.checks.column import Column

# A sample of the columns keeps the cost of a pair independent of the table's width.
_MAX_COLUMNS = 64
# The mean squared difference of the ranks, in a column of two equally frequent values.
_MISMATCH = 0.25
# Rows are alike if they are so over all the columns, or more strongly in at least two.
_MIN_OVERALL = 0.5
_MIN_IN_A_COLUMN = 0.7
_MIN_PAIRS = 20


def sample_columns(features: list[Column]) -> list[Column]:
    chosen = np.random.default_rng(0).permutation(len(features))[:_MAX_COLUMNS]
    return [features[position] for position in chosen]


def shuffled_within(*keys: np.ndarray) -> np.ndarray:
    """Order the rows by the keys, the first foremost, and ties at random."""
    shuffled = np.random.default_rng(0).permutation(len(keys[0]))
    return shuffled[np.lexsort([key[shuffled] for key in reversed(keys)])]


def pairs_at(lag: int, order: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Pair each row with the one `lag` places later in `order`, if they are in one stratum."""
    pairs = np.column_stack([order[:-lag], order[lag:]])
    return pairs[is_shared(strata, pairs)]


def is_shared(values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return values[pairs[:, 0]] == values[pairs[:, 1]]


def are_similar(
    ranks: Iterable[np.ndarray], pairs: np.ndarray, others: np.ndarray, allow_partial: bool = True
) -> bool:
    """Tell whether the rows of `pairs` are much closer to each other than those of `others`.

    `ranks` are those of `Column.ranks`. With `allow_partial`, two close columns are enough.
    """
    if min(len(pairs), len(others)) < _MIN_PAIRS:
        return False
    near, far, similar_columns = np.zeros(len(pairs)), np.zeros(len(others)), 0
    for column in ranks:
        within, between = _distances(column, pairs), _distances(column, others)
        near += within
        far += between
        similar_columns += _similarity(within, between) >= _MIN_IN_A_COLUMN
    # A row has two partners, and where a case has two rows, only one of them is its twin.
    overall = _similarity(np.minimum(near[1:], near[:-1]), np.minimum(far[1:], far[:-1]))
    return overall >= _MIN_OVERALL or (allow_partial and similar_columns >= 2)


def _distances(column: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    difference = column[pairs[:, 0]] - column[pairs[:, 1]]
    return difference**2 if column.dtype.kind == "f" else _MISMATCH * (difference != 0)


def _similarity(near: np.ndarray, far: np.ndarray) -> float:
    """Return the share of the distance that is saved, less two standard errors.

    Against random pairs, and in one numeric column, this is the pairs' rank correlation.
    """
    if np.count_nonzero(far) < _MIN_PAIRS:  # a column that hardly varies
        return 0.0
    ratio = near.mean() / far.mean()
    variance = near.var() / len(near) + ratio**2 * far.var() / len(far)
    return float(1 - ratio - 2 * np.sqrt(variance) / far.mean())
