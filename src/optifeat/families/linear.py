"""Linear extraction."""

import numpy as np
from numpy.typing import ArrayLike

from optifeat.errors import InputError
from optifeat.families.base import Family
from optifeat.numerics.checks import check_choice, check_number, check_width
from optifeat.numerics.columns import principal_axes
from optifeat.numerics.scatter import Scatter


class Linear(Family):
    """`z = X A'`, where theta is A, shaped (outputs, inputs).

    Parameters
    ----------
    n_components : int, default=None
        By default the number of columns, or of rows if that is less.
    unit_rows : bool, default=False
        Keep each row of A at length 1.
    init : "lda", "pca", "random" or array of shape (n_components, n_features), default="lda"
        The first start, on standardised columns. Further starts are random.
    penalty : float, default=0.0
        The weight of `|A|^2`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.Linear(2), criteria.GaussianInformation()
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 2)
    """

    linear = True

    def __init__(
        self,
        n_components: int | None = None,
        *,
        unit_rows: bool = False,
        init: str | ArrayLike = "lda",
        penalty: float = 0.0,
    ) -> None:
        self.n_components = n_components
        self.unit_rows = unit_rows
        self.init = init
        self.penalty = penalty

    @property
    def full_width(self) -> bool:  # type: ignore[override]
        return self.n_components is None

    def prepare(self, X: np.ndarray) -> None:
        check_number("penalty", self.penalty)
        asked = min(X.shape) if self.n_components is None else self.n_components
        self.width_ = check_width(asked, X.shape[1], "X has no more columns than that")

    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        shape = self.width_, X.shape[1]
        if attempt == 0 and not isinstance(self.init, str):
            given = np.array(self.init, dtype=float)
            if given.shape != shape:
                raise InputError(f"init must have the shape {shape}, not {given.shape}.")
            return given
        rows = random.standard_normal(shape)
        if attempt == 0:
            informed = self._informed_rows(X - X.mean(axis=0), labels)[: self.width_]
            rows[: len(informed)] = informed
        return rows / _lengths(rows)

    def matrix(self, theta: np.ndarray) -> np.ndarray:
        """Return A."""
        return theta / _lengths(theta) if self.unit_rows else theta

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        return X @ self.matrix(theta).T

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        grad_matrix = grad_z.T @ X
        if not self.unit_rows:
            return grad_matrix
        rows = self.matrix(theta)
        return (grad_matrix - rows * (grad_matrix * rows).sum(axis=1, keepdims=True)) / _lengths(
            theta
        )

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        return grad_z @ self.matrix(theta)

    def regulariser(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        weight = 0.0 if self.unit_rows else self.penalty
        return weight * np.square(theta).sum(), 2 * weight * theta

    def _informed_rows(self, centred: np.ndarray, labels: np.ndarray) -> np.ndarray:
        check_choice("init", self.init, ("lda", "pca", "random"))
        if self.init == "random" or not centred.any():
            return centred[:0]
        axes = principal_axes(centred)
        if self.init == "lda":
            axes = axes @ Scatter.of(centred @ axes, labels).discriminants()
        return axes.T


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.linalg.norm(rows, axis=1, keepdims=True)
