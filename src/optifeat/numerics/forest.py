"""A random forest that gives each training row the votes of the trees that did not see its group.

scikit-learn's cannot hold groups out, and on a small table it alone would take longer than all
the rest of AutoTransform.
"""

import numpy as np

from optifeat.numerics.groups import Design
from optifeat.numerics.jit import jit
from optifeat.numerics.threads import in_order

_N_TREES = 64
_TREES_PER_BLOCK = 16
_TRIED_SHARE = 0.4  # of a tree's columns, at each split
_MOST_TRIED = 40
_MOST_COLUMNS = 500  # for one tree, since it keeps each of them sorted
LEAF = -1
# A split sends the rows up to its threshold to the node `child`, and the rest to the next one.
# A leaf has its class in `child`.
NODE = np.dtype([("column", np.int32), ("child", np.int32), ("threshold", np.float32)])


class Forest:
    """Fully grown trees. `held_out` has each training row's shares of the out-of-bag votes."""

    def __init__(
        self,
        rows: np.ndarray,
        labels: np.ndarray,
        design: Design,
        random: np.random.Generator,
    ) -> None:
        self._n_classes = n_classes = labels.max() + 1
        rows = np.ascontiguousarray(rows, np.float32)
        columns = np.ascontiguousarray(rows.T)
        order = np.argsort(columns, axis=1).astype(np.int32)
        units = (
            np.arange(len(rows)) if design.groups is None else np.unique_inverse(design.groups)[1]
        )

        def grow(seed: int) -> tuple[list[np.ndarray], np.ndarray]:
            own = np.random.default_rng(seed)
            trees, votes = [], np.zeros((len(rows), n_classes))
            n_units = units.max() + 1
            for draws in own.integers(n_units, size=(_TREES_PER_BLOCK, n_units)):
                counts = design.weighted(np.bincount(draws, minlength=n_units)[units].astype(float))
                pool = own.permutation(len(columns))[:_MOST_COLUMNS]
                n_tried = min(int(np.ceil(_TRIED_SHARE * len(pool))), _MOST_TRIED)
                nodes = np.empty(2 * len(rows), NODE)
                in_bag = _in_bag(order, pool, counts)
                size = _grow(nodes, columns, in_bag, pool, labels, counts, n_tried, own.random())
                trees.append(nodes[:size].copy())
                _vote(trees[-1], rows, np.flatnonzero(counts == 0), votes)
            return trees, votes

        seeds = random.integers(2**63, size=_N_TREES // _TREES_PER_BLOCK).tolist()
        blocks = list(in_order(grow, seeds))
        self._trees = [tree for trees, _ in blocks for tree in trees]
        votes = np.sum([votes for _, votes in blocks], axis=0)
        votes[votes.sum(axis=1) == 0] = np.bincount(labels, design.weights)
        self.held_out = votes / votes.sum(axis=1, keepdims=True)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return each class's share of the votes."""
        rows, everyone = np.ascontiguousarray(rows, np.float32), np.arange(len(rows))
        votes = np.zeros((len(rows), self._n_classes))
        for tree in self._trees:
            _vote(tree, rows, everyone, votes)
        return votes / len(self._trees)


@jit()
def _vote(nodes: np.ndarray, rows: np.ndarray, chosen: np.ndarray, votes: np.ndarray) -> None:
    for row in chosen:
        node = nodes[0]
        while node.column != LEAF:
            node = nodes[node.child + (rows[row, node.column] > node.threshold)]
        votes[row, node.child] += 1


@jit()
def _in_bag(order: np.ndarray, pool: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the drawn rows in the order of each column of the pool, and then one spare place."""
    kept = np.empty((len(pool), np.count_nonzero(counts) + 1), np.uint32)
    for place in range(len(pool)):
        size = 0
        for row in order[pool[place]]:
            kept[place, size] = row
            size += counts[row] > 0
    return kept


@jit()
def _grow(
    nodes: np.ndarray,
    columns: np.ndarray,
    in_bag: np.ndarray,
    pool: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    n_tried: int,
    seed: float,
) -> int:
    """Fill `nodes`, and return how many there are. A node's rows are a range of `in_bag`."""
    np.random.seed(int(seed * 2**31))
    totals, below = np.empty(labels.max() + 1), np.empty(labels.max() + 1)
    places, spare = np.arange(len(pool)), np.empty(in_bag.shape[1], np.uint32)
    goes_below = np.empty(len(labels), np.uint8)
    waiting, size = [(0, 0, in_bag.shape[1] - 1)], 1
    while waiting:
        index, start, end = waiting.pop()
        node = nodes[index]
        totals[:] = 0
        for row in in_bag[0, start:end]:
            totals[labels[row]] += counts[row]
        best, best_place, n_below, n_left = 0.0, 0, 0, n_tried * (np.count_nonzero(totals) > 1)
        for turn in range(len(pool)):
            if not n_left:
                break
            other = np.random.randint(turn, len(pool))
            places[turn], places[other] = places[other], places[turn]
            values, ranked = columns[pool[places[turn]]], in_bag[places[turn], start:end]
            if values[ranked[0]] < values[ranked[-1]]:
                n_left -= 1
                purity, cut = _best_cut(values, ranked, labels, counts, totals, below)
                if purity > best * (1 + 1e-9):
                    best, best_place, n_below = purity, places[turn], cut
        if not n_below:
            node.column, node.child, node.threshold = LEAF, totals.argmax(), 0
            continue
        values, ranked = columns[pool[best_place]], in_bag[best_place, start:end]
        low, high = values[ranked[n_below - 1]], values[ranked[n_below]]
        # Just short of halfway, where an unseen value of an evenly spaced column would lie.
        node.column, node.child, node.threshold = pool[best_place], size, low + 0.49 * (high - low)
        for position, row in enumerate(ranked):
            goes_below[row] = position < n_below
        for place in range(len(pool)):
            partition(in_bag[place, start:end], goes_below, spare)
        waiting.append((size, start, start + n_below))
        waiting.append((size + 1, start + n_below, end))
        size += 2
    return size


@jit()
def _best_cut(
    values: np.ndarray,
    ranked: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
    below: np.ndarray,
) -> tuple[float, int]:
    """Return the highest Gini purity of two sides, and the number of rows on the lower one."""
    mass = squares_above = mass_below = squares_below = best = 0.0
    for label, total in enumerate(totals):
        below[label] = 0
        mass += total
        squares_above += total * total
    cut = 0
    for position in range(1, len(ranked)):
        row = ranked[position - 1]
        label, count = labels[row], counts[row]
        squares_below += count * (2 * below[label] + count)
        squares_above -= count * (2 * (totals[label] - below[label]) - count)
        below[label] += count
        mass_below += count
        if values[row] < values[ranked[position]]:
            purity = squares_below / mass_below + squares_above / max(mass - mass_below, 1e-12)
            if purity > best * (1 + 1e-9):
                best, cut = purity, position
    return best, cut


@jit()
def partition(ranked: np.ndarray, goes_below: np.ndarray, spare: np.ndarray) -> None:
    """Move the rows that go below to the front, keeping the order on each side."""
    n_below = 0
    for position in range(len(ranked)):
        row = ranked[position]
        ranked[n_below] = spare[position - n_below] = row
        n_below += goes_below[row]
    for position in range(n_below, len(ranked)):
        ranked[position] = spare[position - n_below]
