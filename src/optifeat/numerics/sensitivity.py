"""The directions along which the class posteriors, or the expected loss, change most."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.utils import gen_batches

from optifeat.numerics.columns import descending_eigh
from optifeat.numerics.groups import Design
from optifeat.numerics.parzen import ParzenWindows, best_focus, sufficient_focus
from optifeat.numerics.progress import note_progress
from optifeat.numerics.sampling import Sample
from optifeat.numerics.scatter import Scatter
from optifeat.numerics.threads import borrowed_threads

# Blocks of posteriors (rows, classes), each with their gradients (rows, classes, columns),
# which are multiplied by the root of the row's sample weight.
GradientBlocks = Iterable[tuple[np.ndarray, np.ndarray]]
GradientSource = Callable[[Sample], GradientBlocks]

# A derivative needs more smoothing than a value does.
WINDOW_WIDENING = 2
_BLOCK_ROWS = 128
_LEAST_SENSITIVITY = 1e-12  # as a share of the largest; keeps the basis invertible


def parzen_gradients(
    sample: Sample,
    focus: float | None = None,
    *,
    widening: float = WINDOW_WIDENING,
    limit_focus: bool = True,
    leave_out: bool = True,
) -> GradientBlocks:
    """The window is `widening` times as wide as that of the focus, by default the likeliest."""
    z, labels, design, _ = sample
    if focus is None and limit_focus:
        focus = sufficient_focus(z, labels, design)
    scale = np.sqrt(focus or best_focus(z, labels, design).magnitude) / widening
    blocks = (
        ParzenWindows(z * scale, labels, design).posterior_gradients()
        if leave_out
        else _gradients_with_own_row(z * scale, labels, design)
    )
    for posteriors, gradients in blocks:
        yield posteriors, gradients * scale


def _gradients_with_own_row(z: np.ndarray, labels: np.ndarray, design: Design) -> GradientBlocks:
    """In float64, since beside a row's own weight float32 would lose those of the others."""
    members = [np.flatnonzero(labels == k) for k in range(labels.max() + 1)]
    counts = design.weighted(np.ones(len(z)))
    for block in gen_batches(len(z), _BLOCK_ROWS):
        weights = softmax(np.log(counts) - cdist(z[block], z, "sqeuclidean"), axis=1)
        posteriors = np.column_stack([weights[:, own].sum(axis=1) for own in members])
        moments = np.stack([weights[:, own] @ z[own] for own in members], axis=1)
        gradients = 2 * (moments - posteriors[:, :, None] * moments.sum(1, keepdims=True))
        yield posteriors, gradients * np.sqrt(counts[block, None, None])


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


def starting_metrics(sample: Sample, whiten: bool | None) -> list[np.ndarray]:
    """Return the identity or the within-class whitener; unless told, both, the likelier first."""
    z, labels, design, _ = sample
    whitener = Scatter.of(z, labels, design.weights).whitener(None, sample.design_effect())
    metrics = [np.eye(z.shape[1]), whitener]
    if whiten is not None:
        return [metrics[whiten]]
    return sorted(metrics, key=lambda one: -best_focus(z @ one, labels, design).log_likelihood)


def sensitive_basis(
    sample: Sample,
    source: GradientSource,
    loss: np.ndarray | None = None,
    *,
    n_rounds: int = 1,
    scaled: bool = True,
) -> np.ndarray:
    """Return a square basis, most sensitive direction first.

    It is orthonormal or, if `scaled`, each direction has the length sensitivity^(1/4).
    """
    z = sample.rows
    basis = np.eye(z.shape[1])
    for done in range(n_rounds):
        note_progress(f"gradients of {len(z):,} rows, round {done + 1} of {n_rounds}")
        # Gradients are carried back to the first space, so the rounds' scalings do not pile up.
        matrix = basis @ sensitivity_matrix(source(sample.seen_as(z @ basis)), loss) @ basis.T
        values, axes = descending_eigh(matrix)
        # Classes far apart have flat posteriors at every row, and then no direction is weaker.
        shares = values / values[0] if values[0] > 0 else np.ones_like(values)
        basis = axes * np.maximum(shares, _LEAST_SENSITIVITY) ** 0.25
    return basis if scaled else axes


def best_in_the_plane(bases: Sequence[np.ndarray], sample: Sample) -> int:
    """Return the number of the basis in whose first two directions the labels are likeliest.

    Those were fitted to the same rows, so any but the first must lead by a margin. Spare weights
    part two classes by chance far more easily than many, so it is a nat for each weight over the
    class contrasts. It is at least twice the root of the weights, by which two such gains vary.
    """
    z, labels, design, _ = sample
    scores = [best_focus(z @ basis[:, :2], labels, design).log_likelihood for basis in bases]
    n_weights = bases[0][:, :2].size
    scores[0] += (
        max(n_weights / labels.max(), 2 * np.sqrt(n_weights)) * sample.design_effect() / len(z)
    )
    return int(np.argmax(scores))
