"""What the members of the blend have in common: each is a function of standardised rows."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from optifeat.numerics.groups import Design

_BATCH = 4096


class Predictor(Protocol):
    """From standardised rows to values shaped (rows, targets). It is pickled with the model."""

    def __call__(self, rows: np.ndarray, /) -> np.ndarray: ...


Learner = Callable[[np.ndarray, np.ndarray, Design, np.random.Generator], Predictor]


class Rung(NamedTuple):
    """A trial fit, and how to make its like from other rows."""

    fit: Predictor
    learn: Learner


def linked(sums: np.ndarray) -> np.ndarray:
    """Return the softmax of several targets' sums, or a number's as it is."""
    if sums.shape[-1] == 1:
        return sums
    odds = np.exp(sums - sums.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def in_batches(function: Predictor, rows: np.ndarray) -> np.ndarray:
    """Apply a function whose steps would take far more memory than its result."""
    firsts = range(0, max(len(rows), 1), _BATCH)
    return np.concatenate([function(rows[first : first + _BATCH]) for first in firsts])


class Chain(NamedTuple):
    """One function of the rows, and then another."""

    first: Predictor
    then: Predictor

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.then(self.first(rows))
