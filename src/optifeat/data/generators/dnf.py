"""Agarwal and Roth's Boolean problem (their section 4.1.2)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from optifeat.data.generators.base import Generator

if TYPE_CHECKING:
    import numpy as np


class Dnf(Generator):
    """Fair coin flips, of class 1 where (x1 and x2 and not x3) or (x4 and not x5)."""

    rows: int = Field(default=3000, ge=4, le=10_000_000)
    features: int = Field(default=25, ge=5, le=10_000)

    def generate(self) -> tuple[np.ndarray, np.ndarray]:
        import numpy as np

        bits = np.random.default_rng(self.seed).random((self.rows, self.features)) < 0.5
        x1, x2, x3, x4, x5 = bits[:, :5].T
        return bits.astype(float), ((x1 & x2 & ~x3) | (x4 & ~x5)).astype(int)
