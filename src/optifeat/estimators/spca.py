"""Supervised principal component analysis."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from optifeat.errors import InputError
from optifeat.estimators.base import PairwiseProjection, keep_leading
from optifeat.numerics.checks import check_choice, check_count, check_loss_matrix
from optifeat.numerics.model_gradients import MODELS
from optifeat.numerics.sampling import MAX_ROWS, Seed
from optifeat.numerics.sensitivity import GradientSource, parzen_gradients, sensitive_basis


class SPCA(PairwiseProjection):
    """The principal components of the gradients of the expected loss.

    Each is scaled by the fourth root of its share of the sensitivity. Outputs are nested: a
    narrower fit gives the first columns of a wider one.

    Parameters
    ----------
    n_components : int or "lossless", optional
        By default the rank of X. "lossless" takes the fewest that keep the information or, given
        a loss matrix, the Bayes loss.
    loss_matrix : array of shape (classes, classes), optional
        Entry [k, j] is the loss of deciding class k when the truth is j, in the order of
        `classes_`. Without it, the gradients of all the class posteriors count.
    gradients : "parzen", "svm", "network" or "ridge"
        The model of the posteriors: Parzen windows, RBF SVMs, a neural network, or kernel ridge
        regression.
    n_rounds : int
        Each further round estimates the gradients again, in the space that the last one found.
    whiten : "auto" or bool
        Whether to whiten by the within-class covariance before estimating gradients. "auto"
        takes the choice with the better leave-one-out likelihood.
    scale_down : float above 0 and at most 1, optional
        Keep every direction, and multiply the outputs after `n_components` by this.
    max_rows : int or None
        A longer table is learned from a stratified sample of this size. None uses all pairs of
        rows, in a time that grows with their number.
    verbose : bool
        Print progress to standard error.
    random_state : int or RandomState, optional
        Used for the sample, by "network", and by "ridge" above 1,500 rows.

    Attributes
    ----------
    components_ : array of shape (outputs, columns)
        In the units of the raw columns.
    n_components_ : int
    mean_ : array of shape (columns,)
    classes_ : array of shape (classes,)
    """

    def __init__(
        self,
        n_components: int | str | None = None,
        *,
        loss_matrix: ArrayLike | None = None,
        gradients: str = "parzen",
        n_rounds: int = 1,
        whiten: bool | str = "auto",
        scale_down: float | None = None,
        max_rows: int | None = MAX_ROWS,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.loss_matrix = loss_matrix
        self.gradients = gradients
        self.n_rounds = n_rounds
        self.whiten = whiten
        self.scale_down = scale_down
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def _directions(
        self, z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None
    ) -> np.ndarray:
        width = self._width(z, labels, groups, z.shape[1], loss=self._loss())
        return keep_leading(self._basis(z, labels, groups), width, self.scale_down)

    def _basis(
        self, z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        if self.whiten not in ("auto", True, False):
            raise InputError(f"whiten must be 'auto', True or False, not {self.whiten!r}.")
        return sensitive_basis(
            z,
            labels,
            self._loss(),
            groups=groups,
            source=self._source(groups),
            n_rounds=check_count("n_rounds", self.n_rounds),
            whiten=None if self.whiten == "auto" else bool(self.whiten),
        )

    def _loss(self) -> np.ndarray | None:
        if self.loss_matrix is None:
            return None
        return check_loss_matrix(self.loss_matrix, len(self.classes_))

    def _source(self, groups: np.ndarray | None) -> GradientSource:
        check_choice("gradients", self.gradients, ["parzen", *MODELS])
        if self.gradients == "parzen":
            return partial(parzen_gradients, groups=groups)
        return partial(MODELS[self.gradients], random=check_random_state(self.random_state))
