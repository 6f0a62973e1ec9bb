"""Telling a column that copies the target from one that honestly predicts it well.

A copy takes about one value, or one lump of values, for each class. A measurement that decides
the class at a threshold is none, and nor is a column whose table does as well without it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from optifeat.data.checks.rows import (
    FEWEST_MEASURED,
    SAMPLE_ROWS,
    CheckedRows,
    Column,
    combined,
    firsts,
    sampled,
)

# Errors are counted with equal weight on each class, as a share of those that guessing makes.
_MOST_ERRORS, _MOST_ERRORS_IF_PLAIN = 0.12, 0.05
_FEWEST_OTHER_ROWS = 10  # than the largest class's
_CHANCE = 0.005  # that any column of the table does as well by luck
_LUMP_DISTANCE = 6  # between two classes' medians, in interquartile ranges
_RANK_TOLERANCE = 0.02  # the share of the rows that may lie between neighbours in a numeric target
_MOST_OTHER_COLUMNS, _FOLDS = 200, 3


class Leak(NamedTuple):
    column: Column
    accuracy: float
    errors: float
    is_plain: bool  # with one value for each class
    is_measured: bool  # with lumps of values


def leaks(rows: CheckedRows, groups: NDArray) -> list[Leak]:
    """Return the features that copy the target. The rows of a group are one piece of evidence."""
    if not rows.has_classes:
        return list(_copies_of_a_number(rows))
    sizes = np.bincount(rows.classes)
    if len(rows) - sizes.max() < _FEWEST_OTHER_ROWS:
        return []
    by_class = np.split(np.argsort(rows.classes, kind="stable"), np.cumsum(sizes)[:-1])
    most = max(SAMPLE_ROWS // 2 // len(sizes), 20)
    seen = np.concatenate([sampled(own, most) for own in by_class])
    seen = np.random.default_rng(0).permutation(seen)
    classes, groups = rows.classes[seen], pd.factorize(groups[seen])[0]
    chance = np.mean(classes[1:] != classes[:-1])
    found = []
    for column in rows.features:
        along = classes[np.argsort(column.values[seen], kind="stable")]
        if np.mean(along[1:] != along[:-1]) <= 3 * _MOST_ERRORS * chance + len(sizes) / len(seen):
            found.append(_as_leak(column, seen, groups, rows))
    suspects = [leak for leak in found if leak]
    return [
        leak
        for leak in suspects
        if (leak.is_plain and leak.errors <= _MOST_ERRORS_IF_PLAIN)
        or not _has_rivals(leak, suspects, seen, groups, rows)
    ]


def _copies_of_a_number(rows: CheckedRows) -> Iterator[Leak]:
    """Find the columns that put the rows in the target's order, as its logarithm does."""
    ranks = pd.Series(rows.labels[sampled(np.arange(len(rows)))]).rank().to_numpy()
    shuffled = np.random.default_rng(0).permutation(len(ranks))
    tolerance = max(_RANK_TOLERANCE * len(ranks), 2)
    for column in rows.features:
        known = shuffled[~np.isnan(column.sample[shuffled])]
        if not column.is_measured or len(known) < max(2 * _FEWEST_OTHER_ROWS, len(ranks) / 2):
            continue
        by_chance, missed = (
            float(np.mean(np.abs(np.diff(ranks[order])) > tolerance))
            for order in (known, known[np.argsort(column.sample[known], kind="stable")])
        )
        if missed < _MOST_ERRORS * by_chance:
            yield Leak(column, 1 - missed, missed / by_chance, is_plain=True, is_measured=False)


def _as_leak(column: Column, seen: NDArray, groups: NDArray, rows: CheckedRows) -> Leak | None:
    classes, sizes = rows.classes[seen], np.bincount(rows.classes)
    values, is_measured = column.values[seen], False
    if not column.is_text and len(column.levels) > max(FEWEST_MEASURED, 2 * len(sizes)):
        values, is_measured = _lumps(values, classes)
    levels = pd.factorize(values, use_na_sentinel=False)[0]
    shape = levels.max() + 1, len(sizes)

    def crosstab(kept: NDArray | slice) -> NDArray:
        cells = (levels * shape[1] + classes)[kept]
        return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)

    shares = crosstab(slice(None)) / np.bincount(classes)
    decided = shares.argmax(axis=1)
    # A value that only one group has would always be right.
    is_proven = np.bincount(levels[firsts(combined(levels, groups))]) > 1
    recalls = np.bincount(decided, shares.max(axis=1) * is_proven, len(sizes))
    errors, accuracy = _errors(recalls), float(recalls @ sizes / len(rows))
    if errors > _MOST_ERRORS or 1 - accuracy > 1 - sizes.max() / len(rows):
        return None
    cases = crosstab(firsts(combined(combined(levels, classes), groups)))
    expected = np.outer(cases.sum(axis=1), cases.sum(axis=0)) / cases.sum()
    statistic = 2 * special.rel_entr(cases, expected).sum()
    # The G-test's p-value, which on a perfect fit is too small by about the number of cases.
    chance = special.chdtrc((shape[0] - 1) * (shape[1] - 1), statistic) * cases.sum()
    if chance * len(rows.features) > _CHANCE:
        return None
    in_largest = np.sort(shares.mean(axis=1))[-len(sizes) :].sum()
    return Leak(column, accuracy, errors, in_largest >= 0.95 and not is_measured, is_measured)


def _lumps(values: NDArray, classes: NDArray) -> tuple[NDArray, bool]:
    """Tell apart gaps, the commonest value, and the ranges of classes that lie far apart."""
    quartiles = pd.Series(values).groupby(classes).quantile(np.array([0.25, 0.5, 0.75])).unstack()
    low, middle, high = quartiles.dropna().sort_values(0.5).to_numpy().T
    widths = high - low
    is_apart = np.diff(middle) > _LUMP_DISTANCE * (widths[1:] + widths[:-1]) / 2
    cuts = ((middle[1:] + middle[:-1]) / 2)[is_apart]
    levels, counts = np.unique(values, return_counts=True)
    is_commonest = (values == levels[counts.argmax()]) & (counts.max() > len(values) / 20)
    lumps = np.where(is_commonest, -1, np.searchsorted(cuts, values))
    return np.where(np.isnan(values), -2, lumps), len(cuts) > 0


def _errors(recalls: NDArray) -> float:
    return float((1 - recalls.mean()) / (1 - 1 / len(recalls)))


def _has_rivals(
    leak: Leak, suspects: list[Leak], seen: NDArray, groups: NDArray, rows: CheckedRows
) -> bool:
    """Tell whether the other columns come close, as they do where the classes are far apart."""
    if leak.is_measured and sum(other.is_measured for other in suspects) > 1:
        return True
    from sklearn.ensemble import ExtraTreesClassifier

    copies = {other.column for other in suspects}
    others = [column for column in rows.compared if column not in copies][:_MOST_OTHER_COLUMNS]
    if not others:
        return False
    ranks = pd.DataFrame({n: column.values[seen] for n, column in enumerate(others)}).rank()
    numbers, classes = ranks.fillna(0).to_numpy(), rows.classes[seen]
    hits = np.zeros(len(seen))
    for held in (groups % _FOLDS == fold for fold in range(_FOLDS)):
        if held.any() and not held.all():
            forest = ExtraTreesClassifier(30, random_state=0).fit(numbers[~held], classes[~held])
            hits[held] = forest.predict(numbers[held]) == classes[held]
    errors = _errors(np.bincount(classes, hits) / np.bincount(classes))
    return errors <= 3 * leak.errors + _MOST_ERRORS_IF_PLAIN
