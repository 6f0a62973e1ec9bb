"""Neural networks whose whole training is compiled, under log loss or squared error.

They find smooth functions of a few directions, and interactions of discrete columns, for which
kernels need far more rows. A step on a small one takes less time than the Python calls would.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from optifeat.numerics.columns import descending_eigh
from optifeat.numerics.groups import Design
from optifeat.numerics.jit import jit
from optifeat.numerics.predictors import Predictor, Rung, in_batches, linked
from optifeat.numerics.sampling import at_most

_compiled = jit(fastmath=True, error_model="numpy")

_MOST_INPUTS = 40_000_000  # values; a longer table is sampled anew for each fit
_MOST_COLUMNS, _ENCODER_ROWS = 1000, 20_000
_SOFT_LIMIT = 3  # standard deviations, toward which an input is bent
_SPHERE = 0.003  # is added to the variances that whitening divides by
_KNOTS, _MOST_HATS = 9, 300
_SMOOTHING = 0.04  # the share of a class's target that is spread over all classes
_COLUMN_PACE = 3  # Each input has a factor, which learns faster, so that useless ones fade.
_WARM_UP = 0.1  # of the steps; the rate then falls evenly to zero
_FORGETTING = np.float32(0.1), np.float32(0.05)  # Adam's, of the gradient and of its square
_HALF, _ONE = np.float32(0.5), np.float32(1)


class Plan(NamedTuple):
    """A network's size, and its training by AdamW."""

    hidden: tuple[int, ...]  # The last unit of each layer is held at 1, as the next one's bias.
    n_epochs: int
    most_rows_seen: int
    batch_size: int
    rate: float
    decay: float


Encoder = Callable[[np.ndarray], Predictor]


def networks(
    encoder: Encoder,
    plans: Callable[[int], Sequence[Plan]],
    rows: np.ndarray,
    targets: np.ndarray,
    design: Design,
    random: np.random.Generator,
) -> Iterator[Rung]:
    """Yield a network for each of the plans that suit so many rows. A wide table gets none."""
    if rows.shape[1] <= min(len(rows), _MOST_COLUMNS):
        encode = encoder(rows[at_most(len(rows), _ENCODER_ROWS)])
        for plan in plans(len(rows)):
            learn = partial(Network, encode, plan)
            yield Rung(learn(rows, targets, design, random), learn)


def bent(z: np.ndarray) -> np.ndarray:
    return z / np.sqrt(1 + np.square(z / _SOFT_LIMIT))


class Whitened(NamedTuple):
    """Inputs in which narrow directions count as much as wide ones."""

    matrix: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        variances, axes = descending_eigh(rows.T @ rows / len(rows))
        return cls(axes / np.sqrt(variances + _SPHERE) @ axes.T)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return bent(rows @ self.matrix)


class Binned(NamedTuple):
    """The columns, and a hat function at each of some knots: of few values, their indicators."""

    columns: np.ndarray  # of each hat
    knots: np.ndarray  # (3, hats): where each starts to rise, peaks, and has fallen
    centre: np.ndarray | float = 0.0

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        ordered, columns, knots = np.sort(rows, axis=0).T, [], [np.empty((3, 0))]
        is_new = np.diff(ordered, prepend=-np.inf) > 1e-6
        n_knots = min(_KNOTS, _MOST_HATS // max(np.sum(is_new.sum(axis=1) > 2), 1))
        quantiles = np.linspace(0, len(rows) - 1, n_knots).astype(int)
        for column, values in enumerate(ordered if n_knots > 2 else []):
            if len(own := values[is_new[column]]) > n_knots:
                own = values[quantiles]
                own = own[np.append(True, own[1:] > own[:-1] + 1e-6)]
            if len(own) > 2:
                padded = np.concatenate([[-1e30], own, [1e30]])
                columns += [column] * len(own)
                knots.append(np.array([padded[:-2], own, padded[2:]]))
        binned = cls(np.array(columns, int), np.hstack(knots))
        return binned._replace(centre=binned._hats(rows).mean(axis=0))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return np.hstack([bent(rows), 2 * (self._hats(rows) - self.centre)])

    def _hats(self, rows: np.ndarray) -> np.ndarray:
        values, (low, peak, high) = rows[:, self.columns], self.knots
        rising, falling = (values - low) / (peak - low), (high - values) / (high - peak)
        return np.maximum(np.minimum(rising, falling), 0)


class Network:
    """Layers with a smooth ramp between them, on encoded rows."""

    def __init__(
        self,
        encode: Predictor,
        plan: Plan,
        rows: np.ndarray,
        targets: np.ndarray,
        design: Design,
        random: np.random.Generator,
    ) -> None:
        self._encode, n_targets = encode, targets.shape[1]
        sizes = np.array([self._inputs(rows[:1]).shape[1], *plan.hidden, n_targets])
        if len(rows) > (most := min(_MOST_INPUTS // sizes[0], plan.most_rows_seen)):
            used = random.permutation(len(rows))[:most]
            rows, targets, design = rows[used], targets[used], design.take(used)
        layers = [random.normal(0, np.sqrt(2 / shape[0]), shape) for shape in pairwise(sizes)]
        layers[0][-1] = random.normal(0, 0.5, sizes[1])
        layers[-1] *= 0.1
        theta = np.concatenate(layers, axis=None, dtype=np.float32)
        self._factors = np.ones(sizes[0], np.float32)

        n_epochs = max(min(plan.n_epochs, plan.most_rows_seen // len(rows)), 1)
        size = min(plan.batch_size, len(rows))
        order = random.permuted(np.tile(np.arange(len(rows)), (n_epochs, 1)), axis=1)
        batches = order.ravel()[: order.size // size * size].reshape(-1, size)
        counts = design.weighted(np.ones(len(rows))).astype(np.float32)
        self._smoothing = _SMOOTHING * (n_targets > 1)
        goals = targets + self._smoothing * (1 / n_targets - targets)
        inputs = in_batches(lambda some: self._inputs(some).astype(np.float32, order="C"), rows)
        goals = np.ascontiguousarray(goals, np.float32)
        _train(inputs, goals, counts, batches, self._factors, theta, sizes, plan.rate, plan.decay)
        self._layers = _layers.py_func(theta, sizes)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        values = in_batches(self._values, rows)
        return (values - self._smoothing / values.shape[1]) / (1 - self._smoothing)

    def _inputs(self, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([self._encode(rows), np.ones(len(rows))])

    def _values(self, rows: np.ndarray) -> np.ndarray:
        # In float64, or a row's value would depend on the batch that it comes in.
        z = self._inputs(rows) * self._factors
        for layer in self._layers[:-1]:
            z = z @ layer
            z *= 0.5 + 0.5 * z / np.sqrt(1 + z * z)
            z[:, -1] = 1
        return linked(z @ self._layers[-1])


@_compiled
def _layers(flat: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    """Return each layer's matrix as a view of one flat array."""
    layers, start = [], 0
    for depth in range(len(sizes) - 1):
        end = start + sizes[depth] * sizes[depth + 1]
        layers.append(flat[start:end].reshape(sizes[depth], sizes[depth + 1]))
        start = end
    return layers


@_compiled
def _train(
    inputs: np.ndarray,
    targets: np.ndarray,
    sample_weight: np.ndarray,
    batches: np.ndarray,
    factors: np.ndarray,
    theta: np.ndarray,
    sizes: np.ndarray,
    top_rate: float,
    decay: float,
) -> None:
    """Move the factors and the layers' weights in place, one step a batch."""
    size, grad_theta, grad_factors = batches.shape[1], np.empty_like(theta), np.empty_like(factors)
    layers, grad_layers = _layers(theta, sizes), _layers(grad_theta, sizes)
    values = [np.empty((size, width), np.float32) for width in sizes]
    slopes = [np.empty((size, width), np.float32) for width in sizes]
    moments = np.zeros((2, len(theta)), np.float32)
    factor_moments = np.zeros((2, len(factors)), np.float32)
    for step, batch in enumerate(batches):
        first, last = values[0], values[-1]
        for i in range(size):
            for j in range(len(factors)):
                first[i, j] = inputs[batch[i], j] * factors[j]
        for depth in range(1, len(values)):
            np.dot(values[depth - 1], layers[depth - 1], values[depth])
            if depth < len(layers):
                _activate(values[depth], slopes[depth])
        # From here on, each layer's values give way to the loss's gradient along them.
        if sizes[-1] > 1:
            _softmax(last)
        for i in range(size):
            for k in range(sizes[-1]):
                last[i, k] = (last[i, k] - targets[batch[i], k]) * sample_weight[batch[i]]
        for depth in range(len(layers) - 1, -1, -1):
            np.dot(values[depth].T, values[depth + 1], grad_layers[depth])
            if depth:
                np.dot(values[depth + 1], layers[depth].T, values[depth])
                flat, slope = values[depth].reshape(-1), slopes[depth].reshape(-1)
                for j in range(len(flat)):
                    flat[j] *= slope[j]
        layer, grad_layer = layers[0], grad_layers[0]
        for j in range(len(factors)):  # Its gradient times its size, which Adam divides out.
            total = np.float32(0)
            for k in range(layer.shape[1]):
                total += grad_layer[j, k] * layer[j, k]
            grad_factors[j] = total if factors[j] > 0 else -total
        done = step / len(batches)
        rate = top_rate * min(done / _WARM_UP + 0.01, (1 - done) / (1 - _WARM_UP))
        shrink = np.float32(decay)
        _adam(theta, grad_theta, moments, np.float32(rate), shrink)
        _adam(factors, grad_factors, factor_moments, np.float32(_COLUMN_PACE * rate), shrink)


@_compiled
def _softmax(sums: np.ndarray) -> None:
    for i in range(len(sums)):
        top, total = sums[i, 0], np.float32(0)
        for k in range(sums.shape[1]):
            top = max(top, sums[i, k])
        for k in range(sums.shape[1]):
            sums[i, k] = np.exp(max(sums[i, k] - top, np.float32(-20)))
            total += sums[i, k]
        for k in range(sums.shape[1]):
            sums[i, k] /= total


@_compiled
def _activate(sums: np.ndarray, slopes: np.ndarray) -> None:
    """Apply a smooth ramp in place, and keep its slopes. It needs no `exp`, and so vectorises."""
    values, flat = sums.reshape(-1), slopes.reshape(-1)
    for j in range(len(values)):
        x = values[j]
        root = _ONE / np.sqrt(_ONE + x * x)
        gate = _HALF + _HALF * x * root
        values[j], flat[j] = x * gate, gate + _HALF * x * root * root * root
    for i in range(len(sums)):
        sums[i, -1], slopes[i, -1] = 1, 0


@_compiled
def _adam(
    weights: np.ndarray, grad: np.ndarray, moments: np.ndarray, rate: np.float32, decay: np.float32
) -> None:
    means, squares = moments[0], moments[1]
    for j in range(len(weights)):
        means[j] += _FORGETTING[0] * (grad[j] - means[j])
        squares[j] += _FORGETTING[1] * (grad[j] * grad[j] + np.float32(1e-16) - squares[j])
        weights[j] -= rate * (means[j] / np.sqrt(squares[j]) + decay * weights[j])
