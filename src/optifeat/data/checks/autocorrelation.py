"""Finding out whether rows resemble the rows next to them, as in a time series."""

import numpy as np
import pandas as pd

from optifeat.data.checks.column import SAMPLE_ROWS, Column, sampling_step
from optifeat.data.checks.similarity import are_similar, is_shared, pairs_at, shuffled_within

# If splits can part no more than this share of the neighbours, they count as kept together.
_MAX_PARTED = 0.15
_MAX_SORT_KEYS = 12
_MIN_TIES = 20
_LAG_IF_SORTED = 20
# A column with this rank correlation to a sort key is as good as sorted itself.
_MIN_KEY_CORRELATION = 0.9
_RUN_ROWS = 500


def is_autocorrelated(
    columns: list[Column], compared: list[Column], classes: np.ndarray, groupings: list[np.ndarray]
) -> bool:
    """Compare each row with the next of its class, and with a more distant one of its class.

    `columns` are all that the table may be sorted by, and rows are compared in those of `compared`.
    Rows with equal values in one of the `groupings` stay on one side of a split.
    """
    rows = _sample_runs(classes)
    classes = classes[rows]
    order = np.argsort(classes, kind="stable")
    neighbours = parted = pairs_at(1, order, classes)
    for grouping in groupings:
        parted = parted[~is_shared(grouping[rows], parted)]
    if len(parted) <= _MAX_PARTED * len(neighbours):
        return False
    # Categories may be sorted in any order, and their codes follow their first appearance.
    numbers = {one.name: one.numbers[rows] for one in columns if not _is_row_number(one.numbers)}
    ranks = {one.name: one.ranks(rows) for one in compared if one.name in numbers}
    if not (keys := _sort_keys(numbers, neighbours)):
        return are_similar(ranks.values(), parted, pairs_at(1, shuffled_within(classes), classes))
    # Sorting gives a trend to every column that is related to the key. That leaves rows a short
    # way apart as alike as neighbours, which repeated measurements and random walks do not.
    lag = int(np.clip(np.median(np.bincount(classes)[classes]) // 10, 2, _LAG_IF_SORTED))
    key = pd.Series(numbers[keys[0]]).rank().fillna(0).to_numpy()
    ties = neighbours[is_shared(key, neighbours)]
    free = [
        v for name, v in ranks.items() if name not in keys and not _depends_on_key(v, key, ties)
    ]
    return are_similar(free, parted, pairs_at(lag, order, classes))


def _sample_runs(classes: np.ndarray) -> np.ndarray:
    """Return evenly spaced runs of rows that are consecutive within their class."""
    order = np.argsort(classes.astype(np.min_scalar_type(classes.max())), kind="stable")
    starts = range(0, len(order), _RUN_ROWS * sampling_step(len(order)))
    return np.sort(np.concatenate([order[start : start + _RUN_ROWS] for start in starts]))


def _depends_on_key(values: np.ndarray, key: np.ndarray, ties: np.ndarray) -> bool:
    """Tell whether the key fixes a column, as a town does its latitude and a radius its area."""
    if np.ptp(values) == 0 or (len(ties) > len(key) / 2 and is_shared(values, ties).all()):
        return True
    return bool(abs(np.corrcoef(values, key)[0, 1]) >= _MIN_KEY_CORRELATION)


def _is_row_number(values: np.ndarray) -> bool:
    """Tell a row number, which follows the order of the rows rather than setting it."""
    return bool(np.mean(np.diff(values[:SAMPLE_ROWS]) == 1) > 0.9)


def _sort_keys(numbers: dict[str, np.ndarray], neighbours: np.ndarray) -> list[str]:
    """Return the column that sorts each class, then the one that sorts its ties, and so on."""
    keys: list[str] = []
    while len(keys) < _MAX_SORT_KEYS and len(neighbours) >= _MIN_TIES:
        changes = {}
        for name, values in numbers.items():
            steps = values[neighbours[:, 1]] - values[neighbours[:, 0]]
            rises, falls = np.sum(steps > 0), np.sum(steps < 0)
            if bool(rises) != bool(falls):
                changes[name] = rises + falls
        if not changes:
            break
        keys.append(max(changes, key=changes.__getitem__))
        neighbours = neighbours[is_shared(numbers[keys[-1]], neighbours)]
    return keys
