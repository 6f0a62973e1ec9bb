"""Rows that resemble their neighbours in the file or in time, as in a series of measurements."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.data.checks.rows import (
    FEWEST_PAIRS,
    SAMPLE_ROWS,
    CheckedRows,
    Column,
    Pairs,
    closeness,
    combined,
    firsts,
    is_shared,
    likeness,
    sampled,
)

# Neighbours are alike if they are so over all the columns, or more strongly in two.
_LEAST_CLOSENESS, _STRONG_LIKENESS = 0.3, 0.65
_WEAK_LIKENESS = 0.3  # enough to flatter, if the labels come in runs
# Labels come in runs if neighbours differ in them this much less often than other rows do.
_MOST_CHANGES = 0.6
_LEAST_SPREAD = 0.65  # of classes that recur
_FEWEST_STRETCHES, _MOST_STRETCHES = 10, 50
_FEWEST_OF_A_CLASS = 3  # stretches
_MOST_CLOCKS = 3
_MOST_DISPLACED = 0.05  # how far rows stand from their place in time, as a share of their class
_MOST_PAIRS = 2_000


def runs(rows: CheckedRows, groups: NDArray) -> tuple[Column | None, NDArray] | None:
    """Number stretches of rows, if `groups` part neighbours that are alike.

    Also return the column that puts the rows in order, or None if the file does.
    """
    for clock, order in _orders(rows):
        # A copy would pass for an alike neighbour, and says nothing of the order.
        series = _Series(rows, order[firsts(rows.hashes[order])], groups)
        if len(series.neighbours) < max(FEWEST_PAIRS, 2 * series.n_stretches):
            continue
        if series.are_neighbours_alike or (series.has_recurring_runs and series.tells_place):
            return clock, _Series(rows, order, groups).stretches()
    return None


def only_tells_place(column: Column, rows: CheckedRows) -> bool:
    """Tell a time or a running number that parts the classes, as each was recorded in turn."""
    may_be_running = column.is_whole and len(column.levels) == len(column.sample) >= FEWEST_PAIRS
    if not ((column.is_time or may_be_running) and _is_sorted(column)):
        return False
    series = _Series(rows, np.arange(len(rows)), np.arange(len(rows)))
    has_runs = series.changes.mean() <= _MOST_CHANGES / 2 * rows.chance_of_change
    return has_runs and series.spread < _LEAST_SPREAD


def _orders(rows: CheckedRows) -> Iterator[tuple[Column | None, NDArray]]:
    times = [column for column in [*rows.left_out, *rows.features] if column.is_time]
    numbers = [one for one in rows.left_out if one.is_whole and len(one.levels) == len(one.sample)]
    clocks = [column for column in [*times, *numbers] if not _is_sorted(column)]
    # A file that has its classes in blocks, each in order of time, is one series and not several.
    if not any(column.is_time and _is_sorted_in_classes(column, rows) for column in clocks):
        yield None, np.arange(len(rows))
    for column in sorted(clocks, key=lambda column: not column.is_date)[:_MOST_CLOCKS]:
        yield column, np.argsort(column.values, kind="stable")


def _is_sorted(column: Column) -> bool:
    steps = np.diff(column.sample[~np.isnan(column.sample)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _is_sorted_in_classes(column: Column, rows: CheckedRows) -> bool:
    seen = sampled(np.flatnonzero(~np.isnan(column.values)))
    both = pd.DataFrame({"place": seen, "time": column.values[seen]})
    ranks = both.groupby(rows.classes[seen]).rank(pct=True)
    return bool((ranks["place"] - ranks["time"]).abs().mean() < _MOST_DISPLACED)


class _Series:
    """The rows in one order."""

    def __init__(self, rows: CheckedRows, order: NDArray, groups: NDArray) -> None:
        self.rows, self.order, self.groups = rows, order, groups
        self.classes = rows.classes[order]
        self.changes = self.classes[1:] != self.classes[:-1]
        self.n_stretches = int(np.clip(len(order) ** 0.5 / 2, _FEWEST_STRETCHES, _MOST_STRETCHES))
        # Rows are compared within their class, so that sorting by class makes none alike.
        self._places = np.argsort(self.classes.astype(np.int16), kind="stable")

    def _pairs(self, least: float, most: float) -> Pairs:
        """Pair each row with one of its class that is between these shares of the class later."""
        by_class, classes = self.order[self._places], self.classes[self._places]
        shares = np.random.default_rng(0).uniform(least, most, len(classes))
        lags = np.maximum(shares * np.bincount(classes)[classes], 3 if least else 1).astype(int)
        starts = np.flatnonzero(np.arange(len(lags)) + lags < len(lags))
        pairs = np.column_stack([by_class[starts], by_class[starts + lags[starts]]])
        return pairs[is_shared(self.rows.classes, pairs) & ~is_shared(self.groups, pairs)]

    @cached_property
    def neighbours(self) -> Pairs:
        return self._pairs(0, 0)

    @cached_property
    def _steps(self) -> tuple[NDArray, NDArray, NDArray]:
        """The steps to the next row, to one about a stretch away, and to a distant one."""
        pairs = self.neighbours, self._pairs(0.05, 0.15), self._pairs(0.25, 0.75)
        near, apart, far = (self.rows.steps(sampled(own, _MOST_PAIRS)) for own in pairs)
        return near, apart, far

    @cached_property
    def _kinds(self) -> tuple[NDArray, NDArray]:
        """Tell which columns the rows are sorted by, and which others may drift."""
        pairs, (near, apart, _) = sampled(self.neighbours, _MOST_PAIRS), self._steps
        is_key, may_drift = np.zeros((2, len(self.rows.compared)), bool)
        for position, column in enumerate(self.rows.compared):
            steps = column.values[pairs[:, 1]] - column.values[pairs[:, 0]]
            rises, falls = np.sum(steps > 0), np.sum(steps < 0)
            # A second key falls back wherever the first moves on.
            is_key[position] = max(rises, falls) > 0.8 * (rises + falls)
            may_drift[position] = column.is_measured and not is_key[position]
            if may_drift[position] and rises + falls < len(steps) / 2:
                # It is slow if it moves by little. A town's latitude stands still, and then jumps.
                moves = near[np.abs(steps) > 0][:, [position]]
                may_drift[position] = likeness(moves, apart[:, [position]])[0] >= _STRONG_LIKENESS
        return is_key, may_drift

    def _drifts(self, steps: NDArray, has_trend: bool) -> NDArray:
        """Take off what sorting gives to a column that is related to a key, seen or hidden."""
        is_key, may_drift = self._kinds
        keys = np.column_stack([np.full(len(steps), has_trend), steps[:, is_key]])
        keys = keys[:, : 1 + len(steps) // 10].astype(float)
        return steps[:, may_drift] - keys @ np.linalg.lstsq(keys, steps[:, may_drift])[0]

    @cached_property
    def are_neighbours_alike(self) -> bool:
        near, apart = (self._drifts(steps, has_trend=True) for steps in self._steps[:2])
        n_alike = np.sum(likeness(near, apart) >= _STRONG_LIKENESS)
        return bool(n_alike >= 2 or closeness(near, apart) >= _LEAST_CLOSENESS)

    @property
    def tells_place(self) -> bool:
        """Whether even one column, such as a date, hints at where a row stands."""
        (is_key, _), (near, apart, far) = self._kinds, self._steps
        # A few runs may be a few kinds of rows, unless the rows drift within them.
        if self.changes.sum() < _FEWEST_OF_A_CLASS * (self.classes.max() + 1):
            far = apart
        # A measurement that the rows are sorted by may honestly favour one class.
        may_be_clock = [
            column.is_time or (column.variety > 0.99 and self.spread > 0.9)
            for column in self.rows.compared
        ]
        clocks = likeness(near, far)[is_key & may_be_clock]
        drifts = likeness(*(self._drifts(steps, has_trend=False) for steps in (near, far)))
        return bool((np.append(clocks, drifts) >= _WEAK_LIKENESS).any())

    @property
    def has_recurring_runs(self) -> bool:
        """Where the chance of a class only rises along the order, rows a little apart agree too."""
        starts = sampled(np.arange(len(self.order) * 9 // 10))
        lags = np.random.default_rng(0).uniform(0.02, 0.1, len(starts)) * len(self.order)
        apart = np.mean(self.classes[starts] != self.classes[starts + lags.astype(int)])
        found, expected = self.changes.sum(), apart * len(self.changes)
        has_runs = found <= min(_MOST_CHANGES * expected, expected - 2.5 * expected**0.5)
        return has_runs and self.spread >= _LEAST_SPREAD

    @cached_property
    def spread(self) -> float:
        """How widely the large classes lie along the order: 1 if evenly, 0.5 if each in a half."""
        spreads = pd.Series(np.arange(len(self.order))).groupby(self.classes).std(ddof=0)
        largest = np.argsort(-np.bincount(self.classes), kind="stable")[:2]
        return float(spreads.reindex(largest).min() * np.sqrt(12) / len(self.order))

    def stretches(self) -> NDArray:
        """Cut where the label changes, since a run on both sides of a split gives it away."""
        places = np.arange(len(self.order))
        found = self._cut(places, np.flatnonzero(self.changes) + 1, self.n_stretches)
        n_stretches = np.bincount(self.classes[firsts(combined(self.classes, found))])
        is_coarse = (
            np.mean(n_stretches[self.classes] < _FEWEST_OF_A_CLASS) > 0.25
            or np.bincount(found).max() > len(found) / 3
        )
        if is_coarse and self._forgets():  # The rows are sorted by class, or nearly.
            for own in np.split(self._places, np.cumsum(np.bincount(self.classes))[:-1]):
                count = min(_FEWEST_STRETCHES, len(own) // 2)
                found[own] = found.max() + 1 + self._cut(own, np.arange(1, len(own)), count)
        is_test = self.order >= self.rows.n_training
        if np.count_nonzero(np.diff(is_test)) == 1:
            found = 2 * found + is_test
        numbers = np.empty_like(found)
        numbers[self.order] = found
        return pd.factorize(numbers)[0]

    def _forgets(self) -> bool:
        """Tell whether rows a stretch apart are as good as unrelated. A random walk's never are."""
        near, apart, far = (self._drifts(steps, has_trend=False) for steps in self._steps)
        drifting = likeness(near, far) >= _WEAK_LIKENESS
        near, apart, far = (np.sum(own[:, drifting] ** 2) / len(own) for own in (near, apart, far))
        return bool(apart - near > (far - near) / 2)

    def _cut(self, places: NDArray, allowed: NDArray, count: int) -> NDArray:
        """Cut into up to `count` pieces, each time at the widest step nearby that is `allowed`."""
        cuts, length = [], len(places) / max(count, 1)
        for ideal in length * np.arange(1, count if len(allowed) else 0):
            distances = np.abs(allowed - ideal)
            nearby = allowed[distances <= max(length / 3, distances.min())]
            nearby = nearby[: SAMPLE_ROWS // count]
            pairs = self.order[places[np.column_stack([nearby - 1, nearby])]]
            widths = np.sum(self.rows.steps(pairs) ** 2, axis=1)
            cuts.append(nearby[np.argmax(widths * ~is_shared(self.groups, pairs))])
        return np.searchsorted(np.unique(cuts), np.arange(len(places)), "right")
