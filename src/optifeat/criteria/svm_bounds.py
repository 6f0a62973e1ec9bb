"""Estimates of an SVM's leave-one-out error that have a gradient."""

from abc import abstractmethod

import numpy as np
from scipy.special import expit

from optifeat.criteria.base import NO_WEIGHTS, Criterion, Evaluation
from optifeat.numerics.checks import check_choice, check_number
from optifeat.numerics.svm import (
    Kernel,
    KernelBreakdown,
    class_pairs,
    ridged_gram,
    solve_sphere_dual,
)

# The weight is log(gamma) over this. At full pace gamma would collapse before the map has moved.
_GAMMA_PACE = 0.2
_STEEPNESS = 5.0  # of the smooth step that counts an error
_SPAN_SMOOTHING = 0.1  # lets a row join or leave the support with no jump


class SVMBound(Criterion):
    """The logarithm of a bound, summed over the machines of all pairs of classes."""

    def __init__(
        self,
        kernel: str = "poly",
        *,
        degree: int = 2,
        gamma: float | None = None,
        C: float = 1.0,
        tol: float = 1e-3,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.C = C
        self.tol = tol

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        check_number("C", self.C, zero=False)
        check_number("tol", self.tol, 0.1, zero=False)
        gamma = 1 / z.shape[1] if self.gamma is None else self.gamma
        self.kernel_ = Kernel(self.kernel, gamma, self.degree)
        self._pairs = class_pairs(labels)
        return np.log([gamma]) / _GAMMA_PACE if self.gamma is None else NO_WEIGHTS

    def evaluate(self, z: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Evaluation:
        if weights.size:
            gamma = float(np.exp(_GAMMA_PACE * weights[0]))
            if not 0 < gamma < np.inf:
                raise KernelBreakdown("gamma left the range of floats. Give a fixed one.")
            self.kernel_ = Kernel(self.kernel, gamma, self.degree)
        errors, grad_z = self._errors(z, ridged_gram(self.kernel_, z, self.C))
        # Every kernel sees z only as sqrt(gamma) * z.
        grad_weights = np.full(weights.shape, _GAMMA_PACE * np.vdot(grad_z, z) / 2)
        return Evaluation(np.log(errors / len(z)), grad_z / errors, grad_weights / errors)

    @abstractmethod
    def _errors(self, z: np.ndarray, gram: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the bound on the count of errors, and its gradient by z."""


class RadiusMargin(SVMBound):
    """`log(radius^2 / margin^2 / rows)`: Agarwal and Roth's equation 23.

    It is summed over the machines of all pairs of classes, and holds a few rows x rows matrices.

    Parameters
    ----------
    kernel : "poly", "rbf" or "linear", default="poly"
        `(1 + gamma a.b) ^ degree`, `exp(-gamma |a - b|^2)` or `gamma a.b`.
    degree : int, default=2
        The degree of the polynomial kernel.
    gamma : float, default=None
        By default it is learned, as the criterion's one weight, from 1 / the number of features.
    C : float, default=1.0
        The SVM minimises `|w|^2 + C * sum of squared slacks`.
    tol : float, default=0.001
        The accuracy to which the duals are solved.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.Linear(2, unit_rows=True), criteria.RadiusMargin()
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 2)
    """

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        self._sphere_weights: np.ndarray | None = None
        return super().start(z, labels)

    def _errors(self, z: np.ndarray, gram: np.ndarray) -> tuple[float, np.ndarray]:
        sphere = solve_sphere_dual(gram, self._sphere_weights, self.tol)
        self._sphere_weights = sphere.weights
        # Each value is a maximum over weights, so holding them still gives the exact gradient.
        inverse_margins, grad_z = 0.0, np.zeros(z.shape)
        for pair in self._pairs:
            own_gram = gram[pair.block]
            machine = pair.solve(own_gram, self.tol)
            inverse_margins += machine.value
            grad_margin = self.kernel_.pull_back_outer(z[pair.rows], own_gram, machine.weights)
            grad_z[pair.rows] -= sphere.value * grad_margin
        on_sphere = sphere.weights > 0
        beta = sphere.weights[on_sphere]
        grad_radius = self.kernel_.pull_back(z[on_sphere], np.diag(beta) - np.outer(beta, beta))
        grad_z[on_sphere] += inverse_margins * grad_radius
        return sphere.value * inverse_margins, grad_z


class SpanBound(SVMBound):
    """The logarithm of the smoothed span estimate of the leave-one-out error rate.

    From Chapelle, Vapnik, Bousquet and Mukherjee (2002). Each evaluation inverts a matrix
    as large as the support.

    Parameters
    ----------
    kernel : "poly", "rbf" or "linear", default="poly"
        `(1 + gamma a.b) ^ degree`, `exp(-gamma |a - b|^2)` or `gamma a.b`.
    degree : int, default=2
        The degree of the polynomial kernel.
    gamma : float, default=None
        By default it is learned, from 1 / the number of features.
    C : float, default=1.0
        The SVM minimises `|w|^2 + C * sum of squared slacks`.
    tol : float, default=0.001
        The accuracy to which the duals are solved.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.Linear(2, unit_rows=True), criteria.SpanBound()
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 2)
    """

    def _errors(self, z: np.ndarray, gram: np.ndarray) -> tuple[float, np.ndarray]:
        errors, grad_z = 0.0, np.zeros(z.shape)
        for pair in self._pairs:
            weights = pair.solve(gram[pair.block], self.tol / 100).weights
            support = pair.rows[weights != 0]
            try:
                count, slopes = _span_errors(gram[np.ix_(support, support)], weights[weights != 0])
            except np.linalg.LinAlgError:
                raise KernelBreakdown(
                    "Rounding hides the spans of these rows. Lower C, gamma or degree."
                ) from None
            # Any other row counts as a support vector does whose weight has just reached 0.
            errors += count + expit(-_STEEPNESS) * (len(weights) - len(support))
            grad_z[support] += self.kernel_.pull_back(z[support], slopes)
        return errors, grad_z


def named_bound(name: str) -> type[SVMBound]:
    bounds: dict[str, type[SVMBound]] = {"radius-margin": RadiusMargin, "span": SpanBound}
    check_choice("bound", name, bounds)
    return bounds[name]


def _span_errors(gram: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the support vectors' soft count of errors, and its gradient by their Gram matrix.

    Left out, a support vector has the margin `1 - alpha * span^2`.
    """
    alpha = np.abs(weights)
    slack = _SPAN_SMOOTHING / alpha
    inverse = np.linalg.inv(_bordered(gram + np.diag(slack)))[:-1, :-1]
    spans = 1 / inverse.diagonal() - slack
    counts = expit(_STEEPNESS * (alpha * spans - 1))

    grad_product = _STEEPNESS * counts * (1 - counts)
    grad_gram = (inverse * (grad_product * alpha / inverse.diagonal() ** 2)) @ inverse
    grad_alpha = (
        grad_product * spans - (grad_gram.diagonal() - grad_product * alpha) * slack / alpha
    )
    # The weights move with the Gram matrix too, so as to keep every support margin at 1.
    response = np.linalg.solve(_bordered(gram), np.append(np.sign(weights) * grad_alpha, 0))
    through_weights = np.outer(response[:-1], weights)
    return counts.sum(), grad_gram - (through_weights + through_weights.T) / 2


def _bordered(gram: np.ndarray) -> np.ndarray:
    """Add a last row and column, which stand for the SVM's offset."""
    bordered = np.pad(gram, (0, 1), constant_values=1)
    bordered[-1, -1] = 0
    return bordered
