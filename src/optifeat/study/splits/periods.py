"""Splits that train on the past and test on the future, for outer and inner splits alike."""

import numpy as np
from numpy.typing import NDArray

# However many periods are tested, about the earliest half of the rows only trains.
MOST_TESTED = 0.5
_LEAST_OF_A_PERIOD = 0.25  # the share of its rows to test on, when groups span periods

RowPair = tuple[NDArray, NDArray]  # training positions and test positions


def forward_splits(
    order: NDArray, groups: NDArray | None, n_periods: int, tested_share: float, seed: int
) -> list[RowPair]:
    """Cut the latest rows into periods, and pair each with the rows before it.

    Rows with the same `order` stay together, which may leave fewer periods, or none.
    """
    moments, counts = np.unique(order, return_counts=True)
    if len(moments) < 2:
        return []
    shares_before = np.cumsum(counts)[:-1] / len(order)
    wanted = 1 - tested_share * np.arange(n_periods, 0, -1) / n_periods
    nearest = np.interp(wanted, shares_before, np.arange(1, len(moments))).round().astype(int)
    starts = moments[np.unique(nearest)]
    period = np.searchsorted(starts, order, "right") - 1
    pairs = [(np.flatnonzero(period < k), np.flatnonzero(period == k)) for k in range(len(starts))]
    if groups is None:
        return pairs
    codes, random = np.unique(groups, return_inverse=True)[1], np.random.default_rng(seed)
    return [_without_shared_groups(*pair, codes, random) for pair in pairs]


def _without_shared_groups(
    past: NDArray, period: NDArray, codes: NDArray, random: np.random.Generator
) -> RowPair:
    """Test on the period's new groups. If they are few, others join them and lose their past."""
    sizes = np.bincount(codes[period], minlength=codes.max() + 1)
    is_held_out = np.bincount(codes[past], minlength=len(sizes)) == 0
    lacking = _LEAST_OF_A_PERIOD * len(period) - sizes[is_held_out].sum()
    returning = random.permutation(np.flatnonzero(~is_held_out & (sizes > 0)))
    added_before = np.cumsum(sizes[returning]) - sizes[returning]
    n_may_leave = np.count_nonzero(~is_held_out) // 2
    is_held_out[returning[added_before < lacking][:n_may_leave]] = True
    return past[~is_held_out[codes[past]]], period[is_held_out[codes[period]]]


def inner_forward_splits(
    order: NDArray, labels: NDArray, groups: NDArray | None, count: int, seed: int
) -> list[RowPair]:
    """Return those that have rows to test on and two classes to learn."""
    pairs = forward_splits(order, groups, count, MOST_TESTED, seed)
    return [(past, period) for past, period in pairs if len(period) and np.ptp(labels[past])]


def stretches(order: NDArray, count: int) -> NDArray:
    """Number up to `count` stretches of time that hold about as many rows each."""
    n_earlier = np.searchsorted(np.sort(order), order)
    return np.unique(n_earlier * count // len(order), return_inverse=True)[1]
