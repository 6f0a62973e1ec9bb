"""The SVM's kernels: their Gram matrices, and how a gradient passes back through them."""

from dataclasses import dataclass, replace

import numpy as np

from optifeat.errors import InputError
from optifeat.numerics.checks import check_choice, check_count, check_number


class KernelBreakdown(InputError, FloatingPointError):
    """Floats cannot hold the Gram matrix. On a trial step, the optimiser just steps back."""


@dataclass(frozen=True)
class Kernel:
    """`(1 + gamma a.b) ^ degree`, `exp(-gamma |a - b|^2)` or `gamma a.b`."""

    name: str
    gamma: float
    degree: int

    def __post_init__(self) -> None:
        check_choice("kernel", self.name, ("poly", "rbf", "linear"))
        check_number("gamma", self.gamma, zero=False)
        check_count("degree", self.degree)

    def gram(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        gram = (self.gamma * a) @ b.T
        if self.name == "poly":
            gram += 1
            with np.errstate(over="ignore"):
                gram **= self.degree
            if not np.isfinite(gram.max()):
                raise KernelBreakdown(
                    f"The kernel of degree={self.degree} and gamma={self.gamma:g} overflows on "
                    "these rows. Lower one of them, or look for extreme values in X."
                )
        elif self.name == "rbf":
            gram *= 2
            gram -= self.gamma * (a**2).sum(axis=1)[:, None]
            gram -= self.gamma * (b**2).sum(axis=1)
            np.exp(np.minimum(gram, 0, out=gram), out=gram)
        return gram

    def pull_back(self, z: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Return the gradient by z of `sum(slopes * gram(z, z))`, for symmetric slopes."""
        if self.name == "rbf":
            pulls = slopes * self.gram(z, z)
            return 4 * self.gamma * (pulls @ z - pulls.sum(axis=1)[:, None] * z)
        if self._power > 1:
            slopes = slopes * replace(self, degree=self._power - 1).gram(z, z)
        return 2 * self.gamma * self._power * (slopes @ z)

    def pull_back_outer(self, z: np.ndarray, gram: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return `pull_back(z, outer(weights, weights))` without forming that product.

        `gram` is that of z. Its diagonal has no effect, so it may carry a ridge.
        """
        weighted = weights[:, None] * z
        if self.name == "rbf":
            pulls = 2 * (gram @ weighted - (gram @ weights)[:, None] * z)
        elif self._power == 1:
            pulls = weighted.sum(axis=0)
        elif self._power == 2 and z.shape[1] < len(z):
            pulls = 2 * (weighted.sum(axis=0) + self.gamma * z @ (z.T @ weighted))
        else:
            pulls = self._power * (replace(self, degree=self._power - 1).gram(z, z) @ weighted)
        return 2 * self.gamma * weights[:, None] * pulls

    @property
    def _power(self) -> int:
        return 1 if self.name == "linear" else self.degree
