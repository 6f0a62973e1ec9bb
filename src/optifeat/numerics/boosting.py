"""Gradient boosting under squared error, with trees that draw their thresholds at random.

Such trees need neither sorting nor bins, and their sum is smoother than that of greedy ones.
scikit-learn's boosting spends longer on a small table than all the rest of AutoTransform.
"""

import numpy as np

from optifeat.numerics.forest import LEAF, NODE, partition
from optifeat.numerics.groups import Design
from optifeat.numerics.jit import jit

_compiled = jit(fastmath=True, error_model="numpy")

_TREES, _ROWS_PER_TREE = (50, 400), 4
_TOTAL_RATE = 25  # the learning rate times the trees
_FASTEST_RATE = 0.15
_DRAWN_SHARE, _MOST_DRAWN = 0.7, 5000  # of the rows, for each tree
_TRIES = 8, 24  # thresholds at each split: one for each column, within these limits
_REFINEMENTS, _CLOSING_IN = 8, 0.75  # further tries in the best column, each nearer the best
_SHRINKING_ROWS = np.float32(3)  # A leaf's mean is taken as if so many more rows were at zero.
_NUDGE = np.float32(1e-4)


class Boosting:
    """A sum of trees for each target. A leaf has its value in `threshold`."""

    def __init__(
        self, rows: np.ndarray, targets: np.ndarray, design: Design, random: np.random.Generator
    ) -> None:
        columns = np.ascontiguousarray(rows.T, np.float32)
        counts = design.weighted(np.ones(len(rows))).astype(np.float32)
        n_trees = np.clip(len(rows) // _ROWS_PER_TREE, *_TREES)
        depth = max(round(np.log2(len(rows)) / 2), 1)
        share = min(_DRAWN_SHARE, _MOST_DRAWN / len(rows))
        rate = min(_TOTAL_RATE / n_trees, _FASTEST_RATE)
        self._trees = np.zeros((targets.shape[1], n_trees, 2 ** (depth + 1)), NODE)
        for trees, target in zip(self._trees, targets.T, strict=True):
            residuals, seed = target.astype(np.float32), random.integers(2**31)
            _boost(trees, columns, residuals, counts, depth, share, rate, seed)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        columns = np.ascontiguousarray(rows.T, np.float32)
        sums = np.zeros((len(self._trees), len(rows)), np.float32)
        for trees, own in zip(self._trees, sums, strict=True):
            _add_trees(trees, columns, own, np.float32(1))
        return sums.T.astype(float)


@_compiled
def _add_trees(trees: np.ndarray, columns: np.ndarray, sums: np.ndarray, sign: np.float32) -> None:
    for nodes in trees:
        for row in range(len(sums)):
            node = nodes[0]
            while node.column != LEAF:
                node = nodes[node.child + (columns[node.column, row] > node.threshold)]
            sums[row] += sign * node.threshold


@_compiled
def _boost(
    trees: np.ndarray,
    columns: np.ndarray,
    residuals: np.ndarray,
    sample_weight: np.ndarray,
    most_depth: int,
    share: float,
    rate: float,
    seed: int,
) -> None:
    """Fill the trees in turn. A node's rows are a range of `drawn`."""
    np.random.seed(seed)
    n_rows, places = len(residuals), np.arange(len(columns))
    drawn, spare = np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32)
    pulls, masses = np.empty(n_rows, np.float32), np.empty(n_rows, np.float32)
    goes_below = np.empty(n_rows, np.uint8)
    for number in range(len(trees)):
        n_drawn = 0
        for row in range(n_rows):
            drawn[n_drawn] = row
            n_drawn += np.random.random() < share
        waiting, size = [(0, 0, n_drawn, 0)], 1
        while waiting:
            index, start, end, depth = waiting.pop()
            node, rows = trees[number, index], drawn[start:end]
            pull = mass = np.float32(0)
            for i, row in enumerate(rows):
                masses[i], pulls[i] = sample_weight[row], sample_weight[row] * residuals[row]
                pull, mass = pull + pulls[i], mass + masses[i]
            node.column, node.threshold = LEAF, rate * pull / (mass + _SHRINKING_ROWS)
            if depth == most_depth or len(rows) < 2:
                continue
            column, threshold = _best_split(columns, rows, pulls, masses, pull, mass, places)
            if column == LEAF:
                continue
            node.column, node.child, node.threshold = column, size, threshold
            middle = start
            for row in rows:
                goes_below[row] = columns[column, row] <= threshold
                middle += goes_below[row]
            partition(rows, goes_below, spare)
            waiting.append((size, start, middle, depth + 1))
            waiting.append((size + 1, middle, end, depth + 1))
            size += 2
        _add_trees(trees[number : number + 1], columns, residuals, np.float32(-1))


@_compiled
def _best_split(
    columns: np.ndarray,
    rows: np.ndarray,
    pulls: np.ndarray,
    masses: np.ndarray,
    pull: np.float32,
    mass: np.float32,
    places: np.ndarray,
) -> tuple[int, np.float32]:
    """Try thresholds between two random rows' values, and return the one that gains most."""
    best, best_column, best_threshold = pull * pull / (mass + _SHRINKING_ROWS), LEAF, np.float32(0)
    n_tries, reach = min(max(len(places), _TRIES[0]), _TRIES[1]), 1.0
    for attempt in range(n_tries + _REFINEMENTS):
        if attempt < n_tries or best_column == LEAF:
            turn = attempt % len(places)
            other = turn + int(np.random.random() * (len(places) - turn))
            places[turn], places[other] = places[other], places[turn]
            column = places[turn]
            first = columns[column, rows[int(np.random.random() * len(rows))]]
        else:
            column, first, reach = best_column, best_threshold, reach * _CLOSING_IN
        values = columns[column]
        second = values[rows[int(np.random.random() * len(rows))]]
        threshold = np.float32(first + (second - first) * reach * np.random.random())
        if first == second and first > 0:  # Ties are parted from the side of the column's mean.
            threshold -= _NUDGE
        pull_below = mass_below = np.float32(0)
        for i in range(len(rows)):
            is_below = np.float32(values[rows[i]] <= threshold)
            pull_below += is_below * pulls[i]
            mass_below += is_below * masses[i]
        gain = pull_below**2 / (mass_below + _SHRINKING_ROWS)
        gain += (pull - pull_below) ** 2 / (mass - mass_below + _SHRINKING_ROWS)
        if gain > best * np.float32(1.0001):
            best, best_column, best_threshold = gain, column, threshold
    return best_column, best_threshold
