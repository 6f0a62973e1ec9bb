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

    With neither `focus` nor `angle`, the columns are standardised first. With either, the window
    is in the units of X, and the result is the information of the effective feature vector.

    Parameters
    ----------
    X : array of shape (n_samples, n_features) or (n_samples,)
        The rows.
    y : array of shape (n_samples,)
        Each row's class.
    focus : float, default=None
        r in the window `exp(-r |Q's|^2)`. By default, the one that makes the labels likeliest, and
        its blur is then undone as far as that makes them likelier still. A given focus keeps its
        blur. Either way, confidence that the labels do not bear out is removed.
    angle : array of shape (n_features, n_features), default=None
        Q, which is rescaled to a determinant of size 1.
    groups : array of shape (n_samples,), default=None
        A row's posteriors come from the rows of other groups, not from all other rows.

    Returns
    -------
    float
        The information in bits.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 5.

    Examples
    --------
    >>> import numpy as np
    >>> from optifeat.metrics import mutual_information
    >>> y = np.arange(400) % 2
    >>> x = 20 * y + np.random.default_rng(0).normal(size=400)
    >>> round(mutual_information(x, y), 1)
    1.0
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

    The posteriors are those of `mutual_information`.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The rows.
    y : array of shape (n_samples,)
        Each row's class.
    loss_matrix : array of shape (n_classes, n_classes), default=None
        Entry [k, j] is the loss of deciding class k when the truth is j, in sorted class order.
    focus : float, default=None
        As in `mutual_information`.
    angle : array of shape (n_features, n_features), default=None
        As in `mutual_information`.
    groups : array of shape (n_samples,), default=None
        A row's posteriors come from the rows of other groups, not from all other rows.

    Returns
    -------
    float
        The loss for one row, on average.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 2.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat.metrics import bayes_loss
    >>> X, y = load_wine(return_X_y=True)
    >>> bayes_loss(X, y) < bayes_loss(X[:, 0], y)
    True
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

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The rows.
    y : array of shape (n_samples,)
        Each row's class.
    loss_matrix : array of shape (n_classes, n_classes), default=None
        Entry [k, j] is the loss of deciding class k when the truth is j, in sorted class order.
        Without it, all the class posteriors count.
    groups : array of shape (n_samples,), default=None
        A row's posteriors come from the rows of other groups, not from all other rows.

    Returns
    -------
    array of shape (n_features,)
        Its sum is the Bayes loss sensitivity.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 15.

    Examples
    --------
    >>> import numpy as np
    >>> from optifeat.metrics import loss_sensitivity
    >>> X = np.random.default_rng(0).normal(size=(300, 3))
    >>> int(loss_sensitivity(X, X[:, 2] > 0).argmax())
    2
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
