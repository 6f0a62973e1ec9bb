"""Supervised principal component analysis."""

import numpy as np
from numpy.typing import ArrayLike

from optifeat.errors import InputError
from optifeat.estimators.base import RANK_LIMIT, Projection, keep_leading
from optifeat.numerics.checks import check_loss_matrix, check_width
from optifeat.numerics.sensitivity import sensitive_basis


class SPCA(Projection):
    """The principal components of the gradients of the expected loss.

    Outputs are nested: a narrower fit gives the first columns of a wider one.

    Parameters
    ----------
    n_components : int, optional
        By default the rank of X.
    loss_matrix : array of shape (classes, classes), optional
        Entry [k, j] is the loss of deciding class k when the truth is j, in the order of
        `classes_`. Without it, the gradients of all the class posteriors count.
    whiten : "auto" or bool
        Whether to whiten by the within-class covariance before estimating gradients. "auto"
        takes the choice with the better leave-one-out likelihood.
    scale_down : float above 0 and at most 1, optional
        Keep every direction, and multiply the outputs after `n_components` by this.

    Attributes
    ----------
    components_ : array of shape (outputs, columns)
        In the units of the raw columns.
    mean_ : array of shape (columns,)
    classes_ : array of shape (classes,)
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        loss_matrix: ArrayLike | None = None,
        whiten: bool | str = "auto",
        scale_down: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.loss_matrix = loss_matrix
        self.whiten = whiten
        self.scale_down = scale_down

    def _directions(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        width = check_width(self.n_components, z.shape[1], RANK_LIMIT)
        loss = None
        if self.loss_matrix is not None:
            loss = check_loss_matrix(self.loss_matrix, len(self.classes_))
        if self.whiten not in ("auto", True, False):
            raise InputError(f"whiten must be 'auto', True or False, not {self.whiten!r}.")
        whiten = None if self.whiten == "auto" else bool(self.whiten)
        return keep_leading(sensitive_basis(z, labels, loss, whiten=whiten), width, self.scale_down)
