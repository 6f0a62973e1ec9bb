"""Laying rows out in a few dimensions so that neighbours stay together, and placing new rows.

The graph and the descent follow McInnes, Healy and Melville's UMAP (2018), with Cauchy's kernel.
A new row is placed with no random draw, so the rows that come with it play no part.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from optifeat.numerics.jit import jit
from optifeat.numerics.neighbours import nearest

_NEIGHBOURS = 15
_EPOCHS = 300
_PUSHES = 5  # by random rows, for each pull by a neighbour
_PUSH_WEIGHT = 4.0  # UMAP's 1 shrinks a cluster until little of its inside shows.
_START_SPREAD, _START_JITTER = 4.0, 1e-3
_LONGEST_STEP = 4.0
_SOFTENING = 1e-3  # keeps the push finite between rows that meet
_BISECTIONS, _PLACING_STEPS = 30, 30


class NeighbourMap(NamedTuple):
    """Rows, no two of them equal, and their places."""

    rows: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, width: int, random: np.random.RandomState) -> Self:
        found, weights = _neighbours(rows, None)
        starts = np.arange(len(rows) + 1) * found.shape[1]
        graph = csr_array((weights.ravel(), found.ravel(), starts), (len(rows),) * 2)
        links = (graph + graph.T - graph * graph.T).tocoo()  # the chance of a link either way
        places = _start(rows, width, random)
        heads, tails = links.row.astype(np.intp), links.col.astype(np.intp)
        _descend(places, heads, tails, links.data, _EPOCHS, random.randint(2**31))
        return cls(rows, places - places.mean(axis=0))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return where the pulls of each new row's neighbours balance.

        A plain mean would leave a row whose neighbours lie in two clusters in the gap between.
        """
        found, weights = _neighbours(self.rows, rows)
        # The last counts for nothing, so rounding may choose among rows that tie for it.
        weights = weights - weights[:, -1:] + 1e-12
        theirs, pulls = self.places[found], weights  # (rows, neighbours, width)
        for _ in range(_PLACING_STEPS):
            places = np.einsum("ij,ijk->ik", pulls, theirs) / pulls.sum(axis=1, keepdims=True)
            pulls = weights / (1 + np.square(theirs - places[:, None]).sum(axis=2))
        return places


def _neighbours(rows: np.ndarray, queries: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest rows, and weights that fall from 1 at a rate set by the local density."""
    count = min(_NEIGHBOURS, len(rows) - (queries is None))
    found, asked = nearest(rows, queries, count), rows if queries is None else queries
    distances = np.column_stack([np.linalg.norm(rows[one] - asked, axis=1) for one in found.T])
    gaps = distances - distances.min(axis=1, keepdims=True)
    gaps /= gaps.max(axis=1, keepdims=True) + 1e-6 * distances.max(axis=1, keepdims=True) + 1e-300
    log_rate, step = np.zeros((len(gaps), 1)), 4.0
    for _ in range(_BISECTIONS):
        weights = np.exp(-np.exp(log_rate) * gaps)
        log_rate += step * np.sign(weights.sum(axis=1, keepdims=True) - np.log2(count + 1))
        step /= 2
    return found, weights


def _start(rows: np.ndarray, width: int, random: np.random.RandomState) -> np.ndarray:
    """Start along the principal axes, which sets how the clusters lie to each other."""
    left, lengths, _ = randomized_svd(rows - rows.mean(axis=0), width, random_state=random)
    places = _START_JITTER * random.standard_normal((len(rows), width))
    leading = left * lengths
    places[:, : leading.shape[1]] += _START_SPREAD * leading / leading[:, 0].std()
    return places


@jit()
def _descend(
    places: np.ndarray,
    heads: np.ndarray,
    tails: np.ndarray,
    weights: np.ndarray,
    n_epochs: int,
    seed: int,
) -> None:
    """Move `places` in place. A link acts in that share of the epochs which is its weight."""
    n_rows, width = places.shape
    state = np.uint64(seed)
    for epoch in range(n_epochs):
        rate = 1 - epoch / n_epochs
        for link in range(len(heads)):
            if int((epoch + 1) * weights[link]) == int(epoch * weights[link]):
                continue
            i, j = heads[link], tails[link]
            pull = 2 * rate / (1 + _squared_gap(places, i, j))
            for axis in range(width):
                step = pull * (places[j, axis] - places[i, axis])
                places[i, axis] += step
                places[j, axis] -= step
            for _ in range(_PUSHES):
                # Knuth's congruential generator. NumPy's would take most of the time.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                j = np.intp((state >> np.uint64(32)) * np.uint64(n_rows) >> np.uint64(32))
                squared = _squared_gap(places, i, j)
                push = 2 * _PUSH_WEIGHT / ((_SOFTENING + squared) * (1 + squared))
                for axis in range(width):
                    step = push * (places[i, axis] - places[j, axis])
                    places[i, axis] += rate * min(max(step, -_LONGEST_STEP), _LONGEST_STEP)


@jit(inline="always")
def _squared_gap(places: np.ndarray, i: int, j: int) -> float:
    total = 0.0
    for axis in range(places.shape[1]):
        total += (places[i, axis] - places[j, axis]) ** 2
    return total
