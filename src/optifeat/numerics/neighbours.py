"""Nearest neighbours, and the votes for every k from one search."""

import numpy as np
from scipy.spatial import KDTree

from optifeat.numerics.jit import jit

_PAIRS_PER_TILE = 2**16
# A tree wins only on many rows of few columns.
_TREE_ROWS, _TREE_COLUMNS = 3000, 6
_NO_GROUPS = np.empty(0, np.intp)


def nearest(references: np.ndarray, queries: np.ndarray | None, count: int) -> np.ndarray:
    """Return each query's nearest references, nearest first.

    Without queries, each reference is a query, and is left out of its own neighbours.
    """
    if len(references) > _TREE_ROWS and references.shape[1] <= _TREE_COLUMNS:
        return _by_tree(references, queries, count)
    return _by_products(references, queries, count, _NO_GROUPS, _NO_GROUPS)


def nearest_in_other_groups(
    rows: np.ndarray, groups: np.ndarray, asked: np.ndarray | slice, count: int
) -> np.ndarray:
    """Return the nearest rows outside its group for each of `rows[asked]`, nearest first.

    Every group must have `count` rows outside it. A tree would have to look past a whole group.
    """
    return _by_products(rows, rows[asked], count, groups, groups[asked])


def _by_products(
    references: np.ndarray,
    queries: np.ndarray | None,
    count: int,
    groups: np.ndarray,
    query_groups: np.ndarray,
) -> np.ndarray:
    # The squares cancel badly far from zero.
    sample = np.sort(references[:: 1 + len(references) // 15], axis=0)
    centre = sample[len(sample) // 2]
    centred = references - centre
    asked = centred if queries is None else queries - centre
    halves = 0.5 * np.einsum("ij,ij->i", centred, centred)
    found = np.empty((len(asked), count), np.intp)
    block = max(_PAIRS_PER_TILE // len(references), 64)
    for first in range(0, len(asked), block):
        rows, own = slice(first, first + block), first if queries is None else -len(asked)
        _select(asked[rows] @ centred.T, halves, own, groups, query_groups[rows], found[rows])
    return found


def _by_tree(references: np.ndarray, queries: np.ndarray | None, count: int) -> np.ndarray:
    tree = KDTree(references)
    if queries is not None:
        return tree.query(queries, range(1, count + 1))[1]
    found = tree.query(references, count + 1)[1]
    is_other = found != np.arange(len(found))[:, None]
    is_other[is_other.all(axis=1), -1] = False  # Its own copies crowded the row out.
    return found[is_other].reshape(-1, count)


@jit()
def _select(
    products: np.ndarray,
    halves: np.ndarray,
    own: int,
    groups: np.ndarray,
    query_groups: np.ndarray,
    found: np.ndarray,
) -> None:
    """Keep each row's least `halves - products` in order, leaving out column `own + row`.

    Unless `groups` is empty, the columns in the row's group are left out too.
    """
    count = found.shape[1]
    kept = np.empty(count)
    for i in range(len(products)):
        kept[:] = np.inf
        found[i] = 0
        farthest = np.inf
        for j in range(len(halves)):
            distance = halves[j] - products[i, j]
            if distance < farthest and j != own + i:
                if len(groups) and groups[j] == query_groups[i]:
                    continue
                place = count - 1
                while place and kept[place - 1] > distance:
                    kept[place], found[i, place] = kept[place - 1], found[i, place - 1]
                    place -= 1
                kept[place], found[i, place] = distance, j
                farthest = kept[-1]


@jit()
def decisions(voters: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """Return the class of least loss after each row's first 1, 2, ... votes.

    A tie goes to the tied class that voted first.
    """
    n_rows, count = voters.shape
    rounding = 1e-9 * np.abs(loss).max()
    decided = np.empty_like(voters)
    risk, first_vote = np.empty(len(loss)), np.empty(len(loss), np.intp)
    for i in range(n_rows):
        risk[:], first_vote[:] = 0, count
        for rank in range(count):
            voter = voters[i, rank]
            first_vote[voter] = min(first_vote[voter], rank)
            best = 0
            for k in range(len(loss)):
                risk[k] += loss[k, voter]
                gain = risk[best] - risk[k]
                if gain > rounding or (gain >= -rounding and first_vote[k] < first_vote[best]):
                    best = k
            decided[i, rank] = best
    return decided
