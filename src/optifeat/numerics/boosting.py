"""Gradient boosting, under log loss for classes and squared error for a number.

scikit-learn's spends longer on a small table than all the rest of AutoTransform, and grows a tree
for each class. Here one tree serves every class, and its splits are chosen on three random
contrasts of the gradients, so many classes cost little more than few.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from optifeat.numerics.forest import LEAF, NODE, partition
from optifeat.numerics.groups import Design
from optifeat.numerics.jit import jit
from optifeat.numerics.predictors import Rung, in_batches, linked

_compiled = jit(fastmath=True, error_model="numpy")

_STAGES = 15, 24, 40, 60, 90, 135, 200, 300, 450, 675  # the counts of trees that are tried
_ROWS_PER_TREE = 8  # With fewer, no further stage is tried.
_FEW_ROWS, _QUICK_RATE, _RATE = 1000, 0.2, 0.1
_DRAWN_SHARE, _DRAWN_PER_ROOT = 0.6, 40  # A tree's rows: a share, or so many times their root.
_MOST_CHANCE = 0.8
_TRIED_SHARE, _MOST_TRIED = 0.35, 300  # of the columns, at each split
_BINS, _ROWS_PER_BIN = (4, 128), 8
_RANKS = 16_000
_PENALTY = np.float32(1)  # on a leaf's squared value
_LONGEST_STEP = np.float32(4)
_CONTRASTS = 3


class Trees(NamedTuple):
    """A sum of trees. A leaf's `child` is its place in `leaves`, which has a value per target."""

    start: np.ndarray
    stages: list[tuple[np.ndarray, np.ndarray]]  # nodes and leaves, each with a row per tree

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return in_batches(self._values, rows)

    def _values(self, rows: np.ndarray) -> np.ndarray:
        rows, sums = np.ascontiguousarray(rows, np.float32), np.tile(self.start, (len(rows), 1))
        for nodes, leaves in self.stages:
            _add_trees(nodes, leaves, rows, sums)
        return linked(sums.astype(float))


def boosting(
    rows: np.ndarray, targets: np.ndarray, design: Design, random: np.random.Generator
) -> Iterator[Rung]:
    """Yield the sum of ever more trees."""
    n_rows = len(rows)
    depth = max(round(np.log2(n_rows) / 2), 2)
    rate = _QUICK_RATE if n_rows < _FEW_ROWS else _RATE
    for n_stages, trees in enumerate(_grown(rows, targets, design, random, depth, rate), 1):
        yield Rung(trees, partial(_grown_to, n_stages, depth, rate))
        if _STAGES[n_stages - 1] * _ROWS_PER_TREE > n_rows:
            return


def _grown_to(
    n_stages: int,
    depth: int,
    rate: float,
    rows: np.ndarray,
    targets: np.ndarray,
    design: Design,
    random: np.random.Generator,
) -> Trees:
    return next(islice(_grown(rows, targets, design, random, depth, rate), n_stages - 1, None))


def _grown(
    rows: np.ndarray,
    targets: np.ndarray,
    design: Design,
    random: np.random.Generator,
    depth: int,
    rate: float,
) -> Iterator[Trees]:
    (n_rows, n_targets), mean = targets.shape, design.mean(targets)
    rows, goals = (np.ascontiguousarray(one, np.float32) for one in (rows, targets))
    ranks = _ranks(rows)
    counts = design.weighted(np.ones(n_rows)).astype(np.float32)
    start = mean if n_targets == 1 else np.log(mean + 0.5 / n_rows)
    trees = Trees(start.astype(np.float32), [])
    sums = np.tile(trees.start, (n_rows, 1))
    for n_trees in np.diff(_STAGES, prepend=0):
        nodes = np.zeros((n_trees, 2 ** (depth + 1)), NODE)
        leaves = np.zeros((n_trees, 2**depth, n_targets), np.float32)
        _boost(nodes, leaves, rows, ranks, goals, counts, sums, depth, rate, random.integers(2**31))
        trees = trees._replace(stages=[*trees.stages, (nodes, leaves)])
        yield trees


def _ranks(rows: np.ndarray) -> np.ndarray:
    """Return each value's place in its column, shaped (columns, rows).

    It adds the places among the rows and among the distinct values, so that bins of equal width
    resolve both where most rows lie and a thin tail.
    """
    ranks = np.empty(rows.shape[::-1], np.int16)
    step = max(2**20 // len(rows), 1)
    for first in range(0, len(ranks), step):
        columns = np.ascontiguousarray(rows[:, first : first + step].T)
        _rank(columns, np.argsort(columns, axis=1), ranks[first : first + step])
    return ranks


@_compiled
def _rank(columns: np.ndarray, orders: np.ndarray, ranks: np.ndarray) -> None:
    n_rows = columns.shape[1]
    for column in range(len(columns)):
        values, order, n_values = columns[column], orders[column], 1
        for i in range(1, n_rows):
            n_values += values[order[i]] > values[order[i - 1]]
        start = n_passed = 0
        for end in range(1, n_rows + 1):
            if end == n_rows or values[order[end]] > values[order[start]]:
                for row in order[start:end]:
                    ranks[column, row] = _RANKS * (n_passed / n_values + (start + end) / 2 / n_rows)
                start, n_passed = end, n_passed + 1


@_compiled
def _leaf_of(nodes: np.ndarray, rows: np.ndarray, row: int) -> int:
    node = nodes[0]
    while node.column != LEAF:
        value = rows[row, np.uint32(node.column)]
        node = nodes[np.uint32(node.child + (value > node.threshold))]
    return node.child


@_compiled
def _add_trees(nodes: np.ndarray, leaves: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for tree in range(len(nodes)):
        own = nodes[tree]
        for row in range(len(rows)):
            leaf = _leaf_of(own, rows, row)
            for k in range(sums.shape[1]):
                sums[row, k] += leaves[tree, leaf, k]


@_compiled
def _boost(
    nodes: np.ndarray,
    leaves: np.ndarray,
    rows: np.ndarray,
    ranks: np.ndarray,
    targets: np.ndarray,
    sample_weight: np.ndarray,
    sums: np.ndarray,
    depth: int,
    rate: float,
    seed: int,
) -> None:
    """Fill the trees in turn. Each takes its shape from some rows, and its values from all."""
    np.random.seed(seed)
    n_rows, n_targets = sums.shape
    pulls, curvatures = np.empty_like(sums), np.empty_like(sums)
    needs, reached = np.empty(n_rows, np.float32), np.empty(n_rows, np.uint32)
    sketch, drawn = np.empty((n_rows, _CONTRASTS + 1), np.float32), np.empty(n_rows, np.uint32)
    # Moving every class's sum at once would otherwise overshoot.
    pace = np.float32(rate * (1 - 1 / n_targets if n_targets > 1 else 1))
    for tree in range(len(nodes)):
        _derivatives(sums, targets, sample_weight, pulls, curvatures, needs)
        n_drawn = _draw(pulls, curvatures, needs, sketch, drawn)
        own, values = nodes[tree], leaves[tree]
        masses = np.full(
            (_grow(own, rows, ranks, drawn[:n_drawn], sketch, depth), n_targets), _PENALTY
        )
        for row in range(n_rows):
            reached[row] = leaf = _leaf_of(own, rows, row)
            for k in range(n_targets):
                values[leaf, k] += pulls[row, k]
                masses[leaf, k] += curvatures[row, k]
        for leaf in range(len(masses)):
            for k in range(n_targets):
                step = values[leaf, k] / masses[leaf, k]
                values[leaf, k] = pace * min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
        for row in range(n_rows):
            for k in range(n_targets):
                sums[row, k] += values[reached[row], k]


@_compiled
def _derivatives(
    sums: np.ndarray,
    targets: np.ndarray,
    sample_weight: np.ndarray,
    pulls: np.ndarray,
    curvatures: np.ndarray,
    needs: np.ndarray,
) -> None:
    """Set minus the loss's gradient, its curvature, and how much a tree needs each row."""
    one, n_targets = np.float32(1), sums.shape[1]
    for row in range(len(sums)):
        weight, top, total, size = sample_weight[row], sums[row, 0], np.float32(0), np.float32(0)
        if n_targets > 1:
            for k in range(n_targets):
                top = max(top, sums[row, k])
            for k in range(n_targets):
                pulls[row, k] = np.exp(max(sums[row, k] - top, np.float32(-20)))
                total += pulls[row, k]
        for k in range(n_targets):
            fitted = pulls[row, k] / total if n_targets > 1 else top
            curvatures[row, k] = weight * fitted * (one - fitted) if n_targets > 1 else weight
            pulls[row, k] = weight * (targets[row, k] - fitted)
            size += abs(pulls[row, k])
        needs[row] = np.sqrt(weight * size) if n_targets > 1 else weight


@_compiled
def _draw(
    pulls: np.ndarray,
    curvatures: np.ndarray,
    needs: np.ndarray,
    sketch: np.ndarray,
    drawn: np.ndarray,
) -> int:
    """Draw rows by their need, and return how many. Sketch each: contrasts, then curvature."""
    n_rows, n_targets = pulls.shape
    contrasts = np.zeros((_CONTRASTS, n_targets), np.float32)
    contrasts[0, 0] = 1
    for j in range(min(_CONTRASTS, n_targets - 1)):
        own = contrasts[j]
        for k in range(n_targets):
            own[k] = np.random.randn()
        own -= own.mean()
        for earlier in contrasts[:j]:
            own -= earlier * (earlier * own).sum()
        own /= np.sqrt((own * own).sum())
    wanted = min(_DRAWN_SHARE * n_rows, _DRAWN_PER_ROOT * np.sqrt(n_rows))
    per_need, n_drawn = wanted / max(needs.sum(), 1e-9), 0
    for row in range(n_rows):
        chance = min(needs[row] * per_need, _MOST_CHANCE)
        if np.random.random() < chance:
            drawn[n_drawn], n_drawn = row, n_drawn + 1
            first = second = third = mass = np.float32(0)
            for k in range(n_targets):
                first += pulls[row, k] * contrasts[0, k]
                second += pulls[row, k] * contrasts[1, k]
                third += pulls[row, k] * contrasts[2, k]
                mass += curvatures[row, k]
            for j, value in enumerate((first, second, third, mass)):
                sketch[row, j] = value * _MOST_CHANCE / chance
    return n_drawn


@_compiled
def _grow(
    nodes: np.ndarray,
    rows: np.ndarray,
    ranks: np.ndarray,
    drawn: np.ndarray,
    sketch: np.ndarray,
    most_depth: int,
) -> int:
    """Fill `nodes`, and return how many are leaves. A node's rows are a range of `drawn`."""
    spare, goes_below = np.empty(len(drawn), np.uint32), np.empty(len(rows), np.uint8)
    columns = np.arange(len(ranks))
    waiting, size, n_leaves = [(0, 0, len(drawn), 0)], 1, 0
    while waiting:
        index, start, end, depth = waiting.pop()
        node, own, n_below = nodes[index], drawn[start:end], 0
        column, cut = LEAF, np.float32(0)
        if depth < most_depth and len(own) > 1:
            column, cut = _best_split(ranks, own, sketch, columns)
        low, high = np.float32(-3e38), np.float32(3e38)
        if column != LEAF:
            for row in own:
                goes_below[row] = is_below = ranks[column, row] < cut
                n_below += is_below
                low = max(low, rows[row, column] if is_below else low)
                high = min(high, high if is_below else rows[row, column])
        if n_below in (0, len(own)):
            node.column, node.child, n_leaves = LEAF, n_leaves, n_leaves + 1
            continue
        # Just short of halfway, where an unseen value of an evenly spaced column would lie.
        node.column, node.child, node.threshold = column, size, low + 0.49 * (high - low)
        partition(own, goes_below, spare)
        waiting.append((size, start, start + n_below, depth + 1))
        waiting.append((size + 1, start + n_below, end, depth + 1))
        size += 2
    return n_leaves


@_compiled
def _best_split(
    ranks: np.ndarray, own: np.ndarray, sketch: np.ndarray, columns: np.ndarray
) -> tuple[int, np.float32]:
    """Return the column and the rank that gain most, over bins that span these rows alone."""
    size, penalty = len(own), _PENALTY + _PENALTY
    n_bins = min(max(size // _ROWS_PER_BIN, _BINS[0]), _BINS[1])
    parts, totals = np.empty((size, 4), np.float32), np.empty((n_bins + 1, 4), np.float32)
    places, bins = np.empty(size, np.int16), np.empty(size, np.uint8)
    # The four sums are named, so that they stay in registers.
    a = b = c = mass = np.float32(0)
    for i in range(size):
        for j in range(4):
            parts[i, j] = sketch[own[i], j]
        a, b, c, mass = a + parts[i, 0], b + parts[i, 1], c + parts[i, 2], mass + parts[i, 3]
    best = np.float32((a * a + b * b + c * c) / (mass + penalty) + 1e-6)
    best_column, best_cut = LEAF, np.float32(0)
    n_left = min(np.ceil(_TRIED_SHARE * len(columns)), _MOST_TRIED)
    for turn in range(len(columns)):
        other = turn + int(np.random.random() * (len(columns) - turn))
        columns[turn], columns[other] = columns[other], columns[turn]
        column = columns[turn]
        for i in range(size):
            places[i] = ranks[column, own[i]]
        low = high = places[0]
        for i in range(size):
            low, high = min(low, places[i]), max(high, places[i])
        if low == high:
            continue
        # A random shift gives each tree other thresholds, and so smooths their sum.
        scale, shift = np.float32(n_bins / (high - low)), np.float32(np.random.uniform(0.01, 0.99))
        for i in range(size):
            bins[i] = np.uint8(np.float32(places[i] - low) * scale + shift)
        totals[:] = 0
        for i in range(size):
            at = bins[i]
            p, q = totals[at, 0] + parts[i, 0], totals[at, 1] + parts[i, 1]
            r, s = totals[at, 2] + parts[i, 2], totals[at, 3] + parts[i, 3]
            totals[at, 0], totals[at, 1], totals[at, 2], totals[at, 3] = p, q, r, s
        p = q = r = s = np.float32(0)
        for at in range(n_bins):
            p, q, r, s = p + totals[at, 0], q + totals[at, 1], r + totals[at, 2], s + totals[at, 3]
            gain = (p * p + q * q + r * r) / (s + penalty)
            gain += ((a - p) ** 2 + (b - q) ** 2 + (c - r) ** 2) / (abs(mass - s) + penalty)
            if gain > best * np.float32(1.0001):
                best, best_column, best_cut = gain, column, low + (at + 1 - shift) / scale
        n_left -= 1
        if not n_left:
            break
    return best_column, np.float32(best_cut)
