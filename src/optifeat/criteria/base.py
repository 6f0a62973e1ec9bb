"""What a criterion tells the optimiser."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from optifeat.numerics.groups import INDEPENDENT, Design

NO_WEIGHTS = np.empty(0)


class Evaluation(NamedTuple):
    """A criterion's value, and its gradients by the rows and by its own weights."""

    value: float
    grad_z: np.ndarray
    grad_weights: np.ndarray = NO_WEIGHTS


class Criterion(BaseEstimator, ABC):
    """A cost of transformed rows z, so lower is better. Write `evaluate`; the rest is optional.

    As in scikit-learn, `__init__` only stores settings. Each start works on its own copy, which
    may keep state from one evaluation to the next. Labels run from 0 to K - 1.
    """

    affine_invariant = False  # no invertible linear map of z changes the value
    needs_linear_family = False  # bending z could lower the value with no real gain
    respects_groups = False  # it holds no rows out, or holds out all of `groups_` that share a code

    design_: Design = INDEPENDENT  # set before `start`

    @property
    def groups_(self) -> np.ndarray | None:
        """A code for each row, if there are groups."""
        return self.design_.groups

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Check the settings, reset any state, and return the criterion's own first weights.

        Weights, such as a classifier's, are optimised together with the family's theta.
        """
        return NO_WEIGHTS

    @abstractmethod
    def evaluate(self, z: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Evaluation:
        """Return the cost of z and its gradients."""
