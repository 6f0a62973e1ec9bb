"""Linear discriminant analysis as a transform."""

import numpy as np

from optifeat.estimators.base import RANK_LIMIT, Projection, keep_leading
from optifeat.numerics.checks import check_number, check_width
from optifeat.numerics.scatter import discriminant_basis


class LDA(Projection):
    """The directions that spread the class means most, relative to the spread within classes.

    Outputs are nested: a narrower fit gives the first columns of a wider one.

    Parameters
    ----------
    n_components : int, optional
        By default the most there are: one fewer than the classes, or with `complete_basis`
        the rank of X.
    shrinkage : "auto" or float from 0 to 1
        How far the within-class covariance of the standardised columns moves toward a sphere.
        "auto" is Ledoit and Wolf's estimate, and 0 is the textbook method.
    complete_basis : bool
        Follow the discriminants with the principal directions of what they leave.
    scale_down : float above 0 and at most 1, optional
        Keep the whole completed basis, and multiply the outputs after `n_components` by this.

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
        shrinkage: float | str = "auto",
        complete_basis: bool = False,
        scale_down: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.complete_basis = complete_basis
        self.scale_down = scale_down

    def _directions(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        n_classes, rank = len(self.classes_), z.shape[1]
        if self.complete_basis or rank < n_classes:
            width = check_width(self.n_components, rank, RANK_LIMIT)
        else:
            reason = f"{n_classes} classes have no more discriminants; complete_basis adds others"
            width = check_width(self.n_components, n_classes - 1, reason)
        shrinkage = None
        if self.shrinkage != "auto":
            shrinkage = check_number("shrinkage, unless 'auto',", self.shrinkage, 1)
        return keep_leading(discriminant_basis(z, labels, shrinkage), width, self.scale_down)
