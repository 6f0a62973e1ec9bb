"""A small neural network under squared error, whose whole training is compiled.

It finds smooth functions of a few directions, for which kernels need far more rows. A step on so
small a network takes less time than the Python calls for it would.
"""

from itertools import pairwise

import numpy as np

from optifeat.numerics.groups import Design
from optifeat.numerics.jit import jit

_compiled = jit(fastmath=True, error_model="numpy")

_HIDDEN = (64, 32, 32, 32)  # The last unit of each layer is held at 1, as the next one's bias.
_MOST_EPOCHS, _MOST_ROWS_SEEN, _ROWS_PER_EPOCH = 130, 850_000, 8
_BATCH_SIZES = (32, 128)
_SOFT_LIMIT = 3  # standard deviations, toward which an input is bent
_RATE = 0.02
_COLUMN_PACE = 3  # Each column has a factor, which learns faster, so that useless ones fade.
_WARM_UP = 0.1  # of the steps; the rate then falls evenly to zero
_FORGETTING = np.float32(0.1), np.float32(0.05)  # Adam's, of the gradient and of its square
_HALF, _ONE = np.float32(0.5), np.float32(1)


class Network:
    """Four narrow layers, trained by AdamW for a set number of steps."""

    def __init__(
        self,
        rows: np.ndarray,
        targets: np.ndarray,
        design: Design,
        random: np.random.Generator,
        decay: float,
    ) -> None:
        inputs = _inputs(rows)
        shapes = pairwise([inputs.shape[1], *_HIDDEN, targets.shape[1]])
        layers = [random.normal(0, np.sqrt(2 / shape[0]), shape) for shape in shapes]
        layers[0][-1] = random.normal(0, 0.5, _HIDDEN[0])
        layers[-1] *= 0.1
        self._layers = tuple(layer.astype(np.float32) for layer in layers)
        self._factors = np.ones(inputs.shape[1], np.float32)

        # On few rows the kernels are both quick and hard to beat, so little is spent here.
        n_epochs = min(len(rows) // _ROWS_PER_EPOCH, _MOST_EPOCHS, _MOST_ROWS_SEEN // len(rows))
        size = min(np.clip(len(rows) // 8, *_BATCH_SIZES), len(rows))
        order = random.permuted(np.tile(np.arange(len(rows)), (max(n_epochs, 1), 1)), axis=1)
        batches = order.ravel()[: order.size // size * size].reshape(-1, size)
        counts = design.weighted(np.ones(len(rows))).astype(np.float32)
        goals = np.ascontiguousarray(targets, np.float32)
        _train(inputs, goals, counts, batches, self._factors, self._layers, np.float32(decay))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        # In float64, or a row's value would depend on the batch that it comes in.
        z = _inputs(rows).astype(float) * self._factors
        for layer in self._layers[:-1]:
            z = z @ layer
            z *= 0.5 + 0.5 * z / np.sqrt(1 + z * z)
            z[:, -1] = 1
        return z @ self._layers[-1]


def _inputs(standardised: np.ndarray) -> np.ndarray:
    bent = standardised / np.hypot(1, standardised / _SOFT_LIMIT)
    return np.column_stack([bent, np.ones(len(bent))]).astype(np.float32, order="C")


@_compiled
def _train(
    inputs: np.ndarray,
    targets: np.ndarray,
    sample_weight: np.ndarray,
    batches: np.ndarray,
    factors: np.ndarray,
    layers: tuple[np.ndarray, ...],
    decay: np.float32,
) -> None:
    """Move the factors and the layers in place, one step a batch."""
    size = batches.shape[1]
    values = [np.empty((size, len(layer)), np.float32) for layer in layers]  # each layer's inputs
    slopes = [np.empty((size, len(layer)), np.float32) for layer in layers]
    moments = [np.zeros((2, layer.size), np.float32) for layer in layers]
    factor_moments, grad_factors = np.zeros((2, len(factors)), np.float32), np.empty_like(factors)
    for step, batch in enumerate(batches):
        done = step / len(batches)
        rate = _RATE * min(done / _WARM_UP + 0.01, (1 - done) / (1 - _WARM_UP))
        first = values[0]
        for i in range(size):
            for j in range(len(factors)):
                first[i, j] = inputs[batch[i], j] * factors[j]
        for depth in range(1, len(layers)):
            np.dot(values[depth - 1], layers[depth - 1], values[depth])
            _activate(values[depth], slopes[depth])
        grad = values[-1] @ layers[-1]
        for i in range(size):
            for k in range(grad.shape[1]):
                grad[i, k] = (grad[i, k] - targets[batch[i], k]) * sample_weight[batch[i]]
        for depth in range(len(layers) - 1, -1, -1):
            layer, grad_layer = layers[depth], values[depth].T @ grad
            if depth:
                grad = grad @ layer.T.copy()
                flat, slope = grad.reshape(-1), slopes[depth].reshape(-1)
                for j in range(len(flat)):
                    flat[j] *= slope[j]
            else:  # This is the gradient times the factor's size, which Adam divides out.
                for j in range(len(factors)):
                    total = np.float32(0)
                    for k in range(layer.shape[1]):
                        total += grad_layer[j, k] * layer[j, k]
                    grad_factors[j] = total if factors[j] > 0 else -total
            _adam(
                layer.reshape(-1), grad_layer.reshape(-1), moments[depth], np.float32(rate), decay
            )
        _adam(factors, grad_factors, factor_moments, np.float32(_COLUMN_PACE * rate), decay)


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
