"""The SVM's kernels: their Gram matrices, and how a gradient passes back through them."""

from dataclasses import dataclass

import numpy as np

from optifeat.errors import InputError
from optifeat.numerics.checks import check_choice, check_count, check_number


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
                raise InputError(
                    f"The kernel of degree={self.degree} and gamma={self.gamma:g} overflows on "
                    "these rows. Lower one of them, or look for extreme values in X."
                )
        elif self.name == "rbf":
            gram *= 2
            gram -= self.gamma * (a**2).sum(axis=1)[:, None]
            gram -= self.gamma * (b**2).sum(axis=1)
            np.exp(np.minimum(gram, 0, out=gram), out=gram)
        return gram

    def pull_back(self, z: np.ndarray, gram: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Turn symmetric slopes along `gram(z, z)` into a gradient along z. Overwrites `slopes`.

        The diagonal of `gram` has no effect, so it may carry a ridge.
        """
        if self.name == "rbf":
            slopes *= gram
            return 4 * self.gamma * (slopes @ z - slopes.sum(axis=1)[:, None] * z)
        if self.name == "linear":
            return 2 * self.gamma * (slopes @ z)
        if self.degree > 1:
            slopes *= Kernel("poly", self.gamma, self.degree - 1).gram(z, z)
        return 2 * self.gamma * self.degree * (slopes @ z)
