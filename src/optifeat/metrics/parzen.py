"""Information, Bayes loss and sensitivity, from leave-one-out Parzen posteriors."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import entropy

from optifeat.metrics.inputs import grouped, standardised
from optifeat.numerics.checks import check_angle, check_loss_matrix, check_number
from optifeat.numerics.columns import location_and_scale
from optifeat.numerics.focus import best_focus, calibrated_posteriors
from optifeat.numerics.sensitivity import loss_gradients, parzen_gradients
from optifeat.numerics.threads import borrowed_threads


def mutual_information(
    X: ArrayLike,
    y: ArrayLike,
    *,
    focus: float | None = None,
    angle: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> float:
    """Return the information, in bits, that the columns of X together carry about the class.

    Parameters
    ----------
    X : array of shape (rows, columns) or (rows,)
    y : array of shape (rows,)
    focus : float, optional
        r in the window `exp(-r |Q's|^2)`. By default, the one that makes the labels likeliest, and
        its blur is then undone as far as that makes them likelier still. A given focus keeps its
        blur. Either way, confidence that the labels do not bear out is removed.
    angle : array of shape (columns, columns), optional
        Q, which is rescaled to a determinant of size 1.
    groups : array of shape (rows,), optional
        A row's posteriors come from the rows of other groups, not from all other rows.

    With neither `focus` nor `angle`, the columns are standardised first. With either, the window
    is in the units of X, and the result is the information of the effective feature vector.
    """
    rows, labels, codes = grouped(X, y, groups, "mutual_information")
    left = entropy(_posteriors(rows, labels, codes, focus, angle), base=2, axis=1).mean()
    return max(float(entropy(np.bincount(labels), base=2) - left), 0.0)


def bayes_loss(
    X: ArrayLike,
    y: ArrayLike,
    loss_matrix: ArrayLike | None = None,
    *,
    focus: float | None = None,
    angle: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> float:
    """Return the mean expected loss of the best decision; by default, the Bayes error.

    Entry [k, j] of `loss_matrix` is the loss of deciding class k when the truth is j, with the
    classes in sorted order. The other arguments, and the posteriors, are `mutual_information`'s.
    """
    rows, labels, codes = grouped(X, y, groups, "bayes_loss")
    loss = check_loss_matrix(loss_matrix, labels.max() + 1)
    return float((_posteriors(rows, labels, codes, focus, angle) @ loss.T).min(axis=1).mean())


@borrowed_threads
def loss_sensitivity(
    X: ArrayLike,
    y: ArrayLike,
    loss_matrix: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
) -> np.ndarray:
    """Return the mean squared derivative of the expected loss by each column, in the units of X.

    The sum is the Bayes loss sensitivity. Without `loss_matrix`, all the class posteriors count.
    `groups` is as in `mutual_information`.
    """
    rows, labels, codes = grouped(X, y, groups, "loss_sensitivity")
    loss = None if loss_matrix is None else check_loss_matrix(loss_matrix, labels.max() + 1)
    location, scale = location_and_scale(rows)
    z, total = (rows - location) / scale, np.zeros(len(scale))
    for block in parzen_gradients(z, labels, best_focus(z, labels, codes).magnitude, codes):
        total += np.square(loss_gradients(*block, loss)).sum(axis=(0, 1))
    return total / len(rows) / scale**2


def _posteriors(
    rows: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray | None,
    focus: float | None,
    angle: ArrayLike | None,
) -> np.ndarray:
    if angle is not None:
        rows = (rows - rows[0]) @ check_angle(angle, rows.shape[1])
    elif focus is None:
        rows = standardised(rows)
    if focus is not None:
        focus = check_number("focus", focus, zero=False)
    return calibrated_posteriors(rows, labels, focus, groups)
