"""Stochastic descent on the Parzen information of a linear map, a small batch of rows at a time.

Each batch is scored against itself alone, so a step's cost does not grow with the table. The whole
loop is compiled, since a step takes less time than the Python calls for it would.
"""

import numba
import numpy as np

from optifeat.numerics.floor import POSTERIOR_FLOOR
from optifeat.numerics.kernels import measure_and_weigh, multiply_and_pull, multiply_by_class, weigh
from optifeat.numerics.pairs import WIDEST_DIRECT

_compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

_FIRST_STEP = 0.3
_FLAT = 1e-6  # A gradient this short is rounding error, and is not to be followed at full pace.
_MOMENTUM, _MEMORY = 0.7, 0.9  # of the gradient, and of its squared length


@_compiled
def batch_cost(z: np.ndarray, edges: np.ndarray, groups: np.ndarray) -> tuple[float, np.ndarray]:
    """Return `ParzenInformation(focus=1)` and its gradient, for float32 rows sorted by class."""
    n_rows, width = z.shape
    queries = np.arange(n_rows)
    is_direct = width <= WIDEST_DIRECT
    columns = np.zeros((width + width % 2, n_rows), np.float32)
    columns[:width] = z.T
    if is_direct:
        sums = np.empty((n_rows, len(edges) - 1))
        tile = measure_and_weigh(columns, queries, edges, groups, sums)
    else:
        tile, squares = z @ z.T, (z * z).sum(axis=1)
        for i in range(n_rows):
            row = tile[i]
            for j in range(n_rows):
                row[j] = max(squares[i] + squares[j] - np.float32(2) * row[j], np.float32(0))
        sums = weigh(tile, queries, edges, groups)
    total, factors = 0.0, np.empty_like(sums)
    for k in range(len(edges) - 1):
        for i in range(edges[k], edges[k + 1]):
            mass = sums[i].sum()
            own = sums[i, k] / mass
            total -= np.log(own + POSTERIOR_FLOOR)
            slope = 1 / ((own + POSTERIOR_FLOOR) * mass * n_rows)
            factors[i] = own * slope
            factors[i, k] -= slope
    if is_direct:
        pulls = multiply_and_pull(tile, factors, edges, columns, queries)[:width].T.copy()
    else:
        multiply_by_class(tile, factors, edges)
        at_far_end = np.ones(n_rows, np.float32) @ tile  # A row of the tile sums to zero.
        pulls = tile @ z + tile.T @ z - at_far_end.reshape(-1, 1) * z
    return total / n_rows, np.float32(2) * pulls


@_compiled
def descend(
    X: np.ndarray,
    batches: np.ndarray,
    edges: np.ndarray,
    groups: np.ndarray,
    theta: np.ndarray,
    decay: np.ndarray,
) -> np.ndarray:
    """Move theta in place, one step a batch, and return each batch's cost before its step.

    The cost is that of `X @ theta.T`, plus `decay` times the squares of theta's columns. A step's
    length is a share of theta's own, and falls evenly to zero.
    """
    history = np.empty(len(batches))
    velocity, square = np.zeros_like(theta), 0.0
    for step, batch in enumerate(batches):
        rows = X[batch]
        value, by_z = batch_cost(rows @ theta.T, edges, groups[batch] if len(groups) else groups)
        shrinking = theta * decay
        history[step] = value + (shrinking * theta).sum()
        grad = by_z.T @ rows + np.float32(2) * shrinking
        velocity += np.float32(1 - _MOMENTUM) * (grad - velocity)
        square += (1 - _MEMORY) * ((grad * grad).sum() - square)
        usual = np.sqrt(square / (1 - _MEMORY ** (step + 1))) + _FLAT
        length = _FIRST_STEP * (1 - step / len(batches)) * np.sqrt((theta * theta).sum())
        theta -= np.float32(length / usual) * velocity
    return history


def stratified_batches(
    labels: np.ndarray, size: int, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return row numbers shaped (count, about size), and the edges of the classes in each batch.

    A class's rows are dealt out in turn, and shuffled again when they run out.
    """
    parts = []
    for k in range(labels.max() + 1):
        own = np.flatnonzero(labels == k)
        share = min(max(round(size * len(own) / len(labels)), 2), len(own))
        per_shuffle = len(own) // share
        shuffles = random.permuted(np.tile(own, (-(-count // per_shuffle), 1)), axis=1)
        parts.append(shuffles[:, : per_shuffle * share].reshape(-1, share)[:count])
    return np.hstack(parts), np.cumsum([0, *(part.shape[1] for part in parts)])
