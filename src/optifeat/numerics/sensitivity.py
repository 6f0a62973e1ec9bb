"""The directions along which the class posteriors, or the expected loss, change most."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from optifeat.numerics.columns import descending_eigh
from optifeat.numerics.focus import best_focus, sufficient_focus
from optifeat.numerics.groups import design_effect
from optifeat.numerics.parzen import ParzenWindows
from optifeat.numerics.progress import report
from optifeat.numerics.scatter import within_class_whitener
from optifeat.numerics.threads import borrowed_threads

# Blocks of posteriors (rows, classes), each with their gradients (rows, classes, columns).
GradientBlocks = Iterable[tuple[np.ndarray, np.ndarray]]
GradientSource = Callable[[np.ndarray, np.ndarray], GradientBlocks]

# A derivative needs more smoothing than a value does.
WINDOW_WIDENING = 2
_LEAST_SENSITIVITY = 1e-12  # as a share of the largest; keeps the basis invertible


def parzen_gradients(
    z: np.ndarray, labels: np.ndarray, focus: float | None = None, groups: np.ndarray | None = None
) -> GradientBlocks:
    scale = np.sqrt(focus or sufficient_focus(z, labels, groups)) / WINDOW_WIDENING
    for posteriors, gradients in ParzenWindows(z * scale, labels, groups).posterior_gradients():
        yield posteriors, gradients * scale


def best_decisions(posteriors: np.ndarray, loss: np.ndarray) -> np.ndarray:
    return (posteriors @ loss.T).argmin(axis=1)


def loss_gradients(
    posteriors: np.ndarray, gradients: np.ndarray, loss: np.ndarray | None
) -> np.ndarray:
    """Return the gradient of the best decision's expected loss, shaped (rows, 1, columns).

    With no loss matrix, any class may matter, so the posteriors' own gradients are returned.
    """
    if loss is None:
        return gradients
    return loss[best_decisions(posteriors, loss), None] @ gradients


@borrowed_threads
def sensitivity_matrix(blocks: GradientBlocks, loss: np.ndarray | None) -> np.ndarray:
    """Return the sum over the rows of the outer products of their loss gradients."""
    slopes = (loss_gradients(*block, loss) for block in blocks)
    flat = (block.reshape(-1, block.shape[2]) for block in slopes)
    return np.asarray(sum(block.T @ block for block in flat))


def starting_metric(
    z: np.ndarray, labels: np.ndarray, whiten: bool | None, groups: np.ndarray | None
) -> np.ndarray:
    """Return the identity or the within-class whitener; unless told, the likelier of the two."""
    whitener = within_class_whitener(z, labels, None, design_effect(z, labels, groups))
    metrics = [np.eye(z.shape[1]), whitener]
    if whiten is None:
        return max(
            metrics, key=lambda metric: best_focus(z @ metric, labels, groups).log_likelihood
        )
    return metrics[whiten]


def sensitive_basis(
    z: np.ndarray,
    labels: np.ndarray,
    loss: np.ndarray | None = None,
    *,
    groups: np.ndarray | None = None,
    source: GradientSource | None = None,
    n_rounds: int = 1,
    whiten: bool | None = None,
) -> np.ndarray:
    """Return a square basis, most sensitive direction first, each scaled by sensitivity^(1/4).

    By default the gradients are those of Parzen windows.
    """
    source = source or partial(parzen_gradients, groups=groups)
    metric = starting_metric(z, labels, whiten, groups)
    z, basis = z @ metric, np.eye(z.shape[1])
    for done in range(n_rounds):
        report(f"gradients of {len(z):,} rows, round {done + 1} of {n_rounds}")
        # Gradients are carried back to the first space, so the rounds' scalings do not pile up.
        matrix = basis @ sensitivity_matrix(source(z @ basis, labels), loss) @ basis.T
        values, axes = descending_eigh(matrix)
        # Classes far apart have flat posteriors at every row, and then no direction is weaker.
        shares = values / values[0] if values[0] > 0 else np.ones_like(values)
        basis = axes * np.maximum(shares, _LEAST_SENSITIVITY) ** 0.25
    return metric @ basis
