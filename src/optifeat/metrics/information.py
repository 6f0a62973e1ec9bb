"""Information, Bayes loss and sensitivity of any features, and the terms and bounds they obey."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import digamma
from scipy.stats import entropy
from sklearn.utils.validation import check_array, check_X_y, column_or_1d

from optifeat.criteria.gaussian import GaussianInformation
from optifeat.errors import InputError
from optifeat.estimators.negentropy import blur_for, independent_components
from optifeat.numerics.checks import (
    as_target,
    check_angle,
    check_loss_matrix,
    check_number,
    encode_labels,
)
from optifeat.numerics.columns import check_varies, location_and_scale, principal_axes
from optifeat.numerics.groups import Design, encode_groups, usable_groups
from optifeat.numerics.parzen import best_focus, calibrated_posteriors
from optifeat.numerics.sampling import Sample
from optifeat.numerics.sensitivity import loss_gradients, parzen_gradients
from optifeat.numerics.threads import borrowed_threads

_ROUNDING = 1e-9
_DRAWS = 5
_SLACK = 0.2  # bits by which chance may carry an estimate of the information below zero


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
    rows, labels, design, _ = labelled(X, y, groups, "mutual_information")
    left = entropy(_posteriors(rows, labels, design, focus, angle), base=2, axis=1).mean()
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
    rows, labels, design, _ = labelled(X, y, groups, "bayes_loss")
    loss = check_loss_matrix(loss_matrix, labels.max() + 1)
    return float((_posteriors(rows, labels, design, focus, angle) @ loss.T).min(axis=1).mean())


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
    rows, labels, design, _ = labelled(X, y, groups, "loss_sensitivity")
    loss = None if loss_matrix is None else check_loss_matrix(loss_matrix, labels.max() + 1)
    location, scale = location_and_scale(rows)
    z, total = (rows - location) / scale, np.zeros(len(scale))
    for block in parzen_gradients(
        Sample(z, labels, design), best_focus(z, labels, design).magnitude
    ):
        total += np.square(loss_gradients(*block, loss)).sum(axis=(0, 1))
    return total / len(rows) / scale**2


def _posteriors(
    rows: np.ndarray,
    labels: np.ndarray,
    design: Design,
    focus: float | None,
    angle: ArrayLike | None,
) -> np.ndarray:
    if angle is not None:
        rows = (rows - rows[0]) @ check_angle(angle, rows.shape[1])
    elif focus is None:
        rows = standardised(rows)
    if focus is not None:
        focus = check_number("focus", focus, zero=False)
    return calibrated_posteriors(rows, labels, focus, design)


def bayes_error_bounds(information: float, y: ArrayLike) -> tuple[float, float]:
    """Return the least and the most Bayes error of features with this many bits about labels y.

    The least solves Fano's inequality, so it holds for two classes too. The most is half the
    class entropy that remains. Neither exceeds the error of always naming the largest class.

    Parameters
    ----------
    information : float
        The mutual information of the features and the class, in bits.
    y : array of shape (n_samples,)
        Each row's class.

    Returns
    -------
    tuple of two floats
        The least and the most error rate.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 6.

    Examples
    --------
    >>> from optifeat.metrics import bayes_error_bounds
    >>> [round(bound, 2) for bound in bayes_error_bounds(0.5, ["a", "b"] * 50)]
    [0.11, 0.25]
    """
    counts = np.bincount(encode_labels(column_or_1d(as_target(y)))[1])
    whole = entropy(counts, base=2)
    left = max(whole - check_number("information", information, whole + _ROUNDING), 0.0)

    def slack(error: float) -> float:
        return entropy([error, 1 - error], base=2) + error * np.log2(len(counts) - 1) - left

    guessing = 1 - 1 / len(counts)
    least = brentq(slack, 0, guessing) if slack(guessing) > 0 else guessing
    blind = 1 - counts.max() / counts.sum()
    return float(min(least, blind)), float(min(left / 2, blind))


class InformationSplit(NamedTuple):
    """In bits."""

    gaussian: float  # from the means and covariances alone
    negentropy: float  # of all the rows
    class_negentropy: float  # within the classes, weighted by their shares

    @property
    def information(self) -> float:
        return self.gaussian - (self.negentropy - self.class_negentropy)


def negentropy(X: ArrayLike, *, random_state: int = 0) -> float:
    """Return how much less entropy X has, in bits, than a Gaussian of its covariance.

    This is the sum over FastICA's components, so it falls short where they remain dependent.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The rows.
    random_state : int, default=0
        Seeds FastICA.

    Returns
    -------
    float
        The negentropy in bits.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 12.

    Examples
    --------
    >>> import numpy as np
    >>> from optifeat.metrics import negentropy
    >>> random = np.random.default_rng(0)
    >>> negentropy(random.normal(size=(5000, 1))) < 0.02
    True
    >>> negentropy(random.uniform(size=(5000, 1))) > 0.1
    True
    """
    z = standardised(_features(X))
    check_varies(z)
    found = independent_components(z, np.random.RandomState(random_state))
    return float(found.negentropies.sum() / np.log(2))


def information_split(
    X: ArrayLike, y: ArrayLike, *, random_state: int = 0, groups: ArrayLike | None = None
) -> InformationSplit:
    """Split the information that X carries about y into Gaussian and negentropy terms.

    Every class must vary in all the directions that X does, or the Gaussian term is infinite.
    Each term has had its small-sample bias on Gaussian rows taken off, so it can fall below zero.
    Rows so far from Gaussian that the terms add up to a negative information are refused.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The rows.
    y : array of shape (n_samples,)
        Each row's class.
    random_state : int, default=0
        Seeds FastICA, and the draws from any groups.
    groups : array of shape (n_samples,), default=None
        Each group then counts once: the terms are means over draws of one row from each.

    Returns
    -------
    InformationSplit
        In bits: `gaussian`, `negentropy`, `class_negentropy`, and the `information` that they give.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 13.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat.metrics import information_split
    >>> X, y = load_wine(return_X_y=True)
    >>> information_split(X[:, :2], y).gaussian > 0.5
    True
    """
    rows, labels, (codes, _), _ = labelled(X, y, groups, "information_split")
    names, random = encode_labels(np.ravel(as_target(y)))[0], np.random.RandomState(random_state)
    draws: list[np.ndarray | slice] = [slice(None)]
    if codes is not None:
        orders = (random.permutation(len(codes)) for _ in range(_DRAWS))
        draws = [order[np.unique(codes[order], return_index=True)[1]] for order in orders]
    terms = [_split(rows[drawn], labels[drawn], names.tolist(), random) for drawn in draws]
    split = InformationSplit(*np.mean(terms, axis=0).tolist())
    if split.information < -_SLACK:
        raise InputError(
            f"The terms add up to {split.information:.2f} bits, which no information can be: the "
            "classes are too small, or too far from Gaussian. Use mutual_information."
        )
    # Between classes far apart the blur hides negentropy, but the sum cannot pass their entropy.
    excess = max(split.information - entropy(np.bincount(labels), base=2), 0)
    return split._replace(negentropy=float(split.negentropy + excess))


def _split(
    rows: np.ndarray, labels: np.ndarray, names: list[object], random: np.random.RandomState
) -> InformationSplit:
    z = standardised(rows)
    check_varies(z)
    z = z @ principal_axes(z)
    classes = [z[labels == k] for k in range(len(names))]
    for name, members in zip(names, classes, strict=True):
        if len(members) < 2 or np.linalg.matrix_rank(members - members[0], 1e-6) < z.shape[1]:
            raise InputError(
                f"Class {name!r} varies in fewer than the {z.shape[1]} directions that X does, "
                "so the Gaussian term is infinite. Use fewer columns, or more rows or groups."
            )
    criterion = GaussianInformation(shrinkage=0.0)
    gaussian = -criterion.evaluate(z, labels, criterion.start(z, labels)).value
    shares = np.bincount(labels) / len(z)
    gaussian -= (_log_det_bias(z) - float(shares @ [_log_det_bias(own) for own in classes])) / 2

    def beyond_chance(own: np.ndarray) -> float:
        # One blur for the classes and the whole, or their negentropies would differ by that alone.
        real, chance = (
            independent_components(standardised(one), random, blur=blur_for(len(z))).negentropies
            for one in (own, random.standard_normal(own.shape))
        )
        return real.sum() - chance.sum()

    within = shares @ [beyond_chance(own) for own in classes]
    return InformationSplit(*np.array([gaussian, beyond_chance(z), within]) / np.log(2))


def _log_det_bias(z: np.ndarray) -> float:
    """Return the mean error in the log determinant of the covariance of so many Gaussian rows."""
    rows, columns = z.shape
    return np.sum(digamma((rows - 1 - np.arange(columns)) / 2) - np.log(rows / 2))


def _features(X: ArrayLike) -> np.ndarray:
    """Return a float matrix; a flat array is one feature."""
    rows = check_array(X, dtype=np.float64, ensure_2d=False, ensure_min_samples=2, input_name="X")
    return rows.reshape(len(rows), -1)


def labelled(
    X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, metric: str = ""
) -> Sample:
    """Return the checked features, labels and groups. Messages name the metric."""
    rows, targets = check_X_y(_features(X), as_target(y))
    classes, labels = encode_labels(targets)
    codes = usable_groups(encode_groups(groups, len(rows)), labels, classes, metric)
    return Sample(rows, labels, Design(codes))


def standardised(rows: np.ndarray) -> np.ndarray:
    location, scale = location_and_scale(rows)
    return (rows - location) / scale
