"""MMI on a long table: stochastic descent on the Parzen information of a linear map.

Each batch of rows is scored against itself alone, so a step's cost does not grow with the table.
The whole loop is compiled, since a step takes less time than the Python calls for it would.
"""

import math

import numpy as np

from optifeat.numerics.columns import descending_eigh
from optifeat.numerics.jit import jit
from optifeat.numerics.pairs import (
    WIDEST_DIRECT,
    References,
    measure_and_weigh,
    multiply_and_pull,
    multiply_by_class,
    weigh,
)
from optifeat.numerics.parzen import POSTERIOR_FLOOR
from optifeat.numerics.sampling import Sample
from optifeat.numerics.scatter import Scatter, class_means

_START_VARIANCES = np.array([3.0, 12, 48])  # of the outputs, in squared window widths
_SURVEY_STEPS = 20
_LARGEST_BATCH = 1024

_compiled = jit(fastmath=True, error_model="numpy")

_FIRST_STEP = 0.3
_FLAT = 1e-6  # A gradient this short is rounding error, and is not to be followed at full pace.
_MOMENTUM, _MEMORY = 0.7, 0.9  # of the gradient, and of its squared length


def batch_plan(n_rows: int, n_classes: int, width: int) -> tuple[int, int]:
    """Return a batch's rows and the number of steps. In many outputs, neighbours are scarcer."""
    root = math.sqrt(n_rows)
    if width <= WIDEST_DIRECT:
        size, steps = max(4 * root, 12 * n_classes), min(1.6 * root, 200)
    else:
        size, steps = max(9 * root, 20 * n_classes), min(0.8 * root, 100)
    return min(round(size), _LARGEST_BATCH), round(steps)


class BatchSearch:
    """The search for a map of centred rows, whose columns are uncorrelated.

    It runs halfway to whitening within the classes, which evens out the cost's curvature.
    """

    def __init__(
        self, sample: Sample, penalty: float, batch_size: int, random: np.random.Generator
    ) -> None:
        z, labels, self._design, _ = sample
        effect = sample.design_effect()
        whitener = Scatter.of(z, labels, self._design.weights).whitener(None, effect)
        self._stretch = np.sqrt(np.linalg.norm(whitener, axis=0))
        self._basis = whitener / self._stretch
        self._rows = (z @ self._basis).astype(np.float32)
        self._decay = (penalty * effect / len(z) * self._stretch**2).astype(np.float32)
        self._labels, self._batch_size, self._random = labels, batch_size, random

    def run(self, width: int, n_steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the map, shaped (width, columns), and the batches' costs."""
        batches, edges = stratified_batches(
            self._labels, self._batch_size, n_steps + _SURVEY_STEPS + 2, self._random
        )
        self._references = References.of(edges, self._design)
        steps, survey, judges = np.split(batches, [n_steps, -2])
        theta = self._best_start([np.diag(1 / self._stretch), np.diag(self._stretch)], judges[:1])
        if width < len(theta):
            # A few steps at full width find curved borders, to which LDA's directions are blind.
            self._descend(theta, survey)
            outputs = self._design.weighted(self._rows @ theta.T, 0.5)
            widest = descending_eigh(outputs.T @ outputs)[1][:, :width].T @ theta
            theta = self._best_start([widest, self._discriminants()[:width]], judges)
        history = self._descend(theta, steps)
        return theta @ self._basis.T, history

    def _discriminants(self) -> np.ndarray:
        roots = np.sqrt(np.bincount(self._labels, self._design.weights))[:, None]
        means = roots * class_means(self._rows, self._labels, self._design.weights) * self._stretch
        return np.linalg.svd(means)[2] * self._stretch

    def _best_start(self, maps: list[np.ndarray], batches: np.ndarray) -> np.ndarray:
        """Try each map at several scales."""
        lowest, best = np.inf, maps[0]
        for theta in maps:
            outputs = self._rows[batches] @ theta.T.astype(np.float32)
            spread = math.sqrt(outputs.var(axis=1).sum(axis=1).mean()) or 1
            for scale in (np.sqrt(_START_VARIANCES) / spread).tolist():
                cost = scale**2 * np.sum(self._decay * theta**2)
                for z, batch in zip(outputs, batches, strict=True):
                    cost += batch_cost(scale * z, batch, *self._references)[0] / len(outputs)
                if cost < lowest:
                    lowest, best = cost, scale * theta
        return np.ascontiguousarray(best, np.float32)

    def _descend(self, theta: np.ndarray, batches: np.ndarray) -> np.ndarray:
        batches = np.ascontiguousarray(batches)
        return descend(self._rows, batches, *self._references, theta, self._decay)


@_compiled
def batch_cost(
    z: np.ndarray,
    batch: np.ndarray,
    edges: np.ndarray,
    groups: np.ndarray,
    sample_weight: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Return `ParzenInformation(focus=1)` and its gradient, for float32 rows sorted by class.

    `batch` gives their positions in the table's `groups` and `sample_weight`.
    """
    groups = groups[batch] if len(groups) else groups
    sample_weight = sample_weight[batch] if len(sample_weight) else sample_weight
    n_rows, width = z.shape
    queries = np.arange(n_rows)
    is_direct = width <= WIDEST_DIRECT
    columns = np.zeros((width + width % 2, n_rows), np.float32)
    columns[:width] = z.T
    if is_direct:
        sums = np.empty((n_rows, len(edges) - 1))
        tile = measure_and_weigh(columns, queries, edges, groups, sample_weight, sums)
    else:
        tile, squares = z @ z.T, (z * z).sum(axis=1)
        for i in range(n_rows):
            row = tile[i]
            for j in range(n_rows):
                row[j] = max(squares[i] + squares[j] - np.float32(2) * row[j], np.float32(0))
        sums = weigh(tile, queries, edges, groups, sample_weight)
    total, factors = 0.0, np.empty_like(sums)
    for k in range(len(edges) - 1):
        for i in range(edges[k], edges[k + 1]):
            mass = sums[i].sum()
            own = sums[i, k] / mass
            count = sample_weight[i] if len(sample_weight) else 1.0
            total -= count * np.log(own + POSTERIOR_FLOOR)
            slope = count / ((own + POSTERIOR_FLOOR) * mass * n_rows)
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
    sample_weight: np.ndarray,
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
        value, grad_z = batch_cost(rows @ theta.T, batch, edges, groups, sample_weight)
        shrinking = theta * decay
        history[step] = value + (shrinking * theta).sum()
        grad = grad_z.T @ rows + np.float32(2) * shrinking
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
