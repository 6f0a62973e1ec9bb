"""Linear discriminant analysis as a transform."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from optifeat.estimators.base import Projection, keep_leading
from optifeat.estimators.weighted import WeightedTransform
from optifeat.numerics.checks import check_flag, check_shrinkage
from optifeat.numerics.groups import design_effect
from optifeat.numerics.scatter import Scatter
from optifeat.numerics.weights import ClassWeight


class LDA(WeightedTransform, Projection):
    """The directions that spread the class means most, relative to the spread within classes.

    Outputs are nested: a narrower fit gives the first columns of a wider one.

    Parameters
    ----------
    n_components : int or "lossless", default=None
        By default the most there are: one fewer than the classes, or with `complete_basis`
        the rank of X. "lossless" takes the fewest that keep the information.
    shrinkage : "auto" or float from 0 to 1, default="auto"
        How far the within-class covariance of the standardised columns moves toward a sphere.
        "auto" is Ledoit and Wolf's estimate, and 0 is the textbook method.
    complete_basis : bool, default=False
        Follow the discriminants with the principal directions of what they leave.
    scale_outputs : bool, default=True
        Give each output unit variance within the classes. Otherwise the directions are made
        orthonormal, in their order, so that distances along them are those between the rows.
    standardize : bool, default=True
        Whether to standardise the columns first, or take them in their own units.
    scale_down : float above 0 and at most 1, default=None
        Keep the whole completed basis, and multiply the outputs after `n_components` by this.
    class_weight : "balanced" or dict, default=None
        A factor on the weight of each class's rows. "balanced" gives all classes the same total.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        In the units of the raw columns.
    n_components_ : int
        The number of outputs.
    mean_ : array of shape (n_features,)
        The mean of the training rows.
    classes_ : array of shape (n_classes,)
        The class labels, sorted.

    References
    ----------
    R. A. Fisher (1936). The use of multiple measurements in taxonomic problems. *Annals of
    Eugenics* 7.

    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 14.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LDA
    >>> X, y = load_wine(return_X_y=True)
    >>> model = LDA().fit(X, y)
    >>> model.transform(X).shape
    (178, 2)
    >>> model.components_.shape
    (2, 13)
    """

    scale_outputs = True  # for pickles that lack it

    def __init__(
        self,
        n_components: int | str | None = None,
        *,
        shrinkage: float | str = "auto",
        complete_basis: bool = False,
        scale_outputs: bool = True,
        standardize: bool = True,
        scale_down: float | None = None,
        class_weight: ClassWeight = None,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.complete_basis = complete_basis
        self.scale_outputs = scale_outputs
        self.standardize = standardize
        self.scale_down = scale_down
        self.class_weight = class_weight

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn `components_` from rows X, dense or sparse, and their classes y.

        Rows with the same label in `groups` are not taken as independent. A row of weight 3 counts
        as three copies.
        """
        # Only the scatter takes weights. What judges groups or a width needs the rows themselves.
        as_copies = groups is not None or isinstance(self.n_components, str)
        sample = self._sample(X, y, groups, sample_weight, as_copies=as_copies)
        rows, labels, codes, _, weights = sample
        if as_copies:
            return self._fit_rows(rows, labels, codes)
        self._learn_map(rows, lambda z: self._directions(z, labels, None, weights), weights)
        return self

    def _basis(
        self,
        z: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        shrinkage = check_shrinkage("shrinkage", self.shrinkage)
        basis = Scatter.of(z, labels, weights).discriminants(
            shrinkage, design_effect(z, labels, groups)
        )
        return basis if check_flag("scale_outputs", self.scale_outputs) else np.linalg.qr(basis)[0]

    def _directions(
        self,
        z: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray | None,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        n_classes, rank = len(self.classes_), z.shape[1]
        if self.complete_basis or rank < n_classes:
            width = self._width(z, labels, groups, rank)
        else:
            reason = f"{n_classes} classes have no more discriminants; complete_basis adds others"
            width = self._width(z, labels, groups, n_classes - 1, reason)
        return keep_leading(self._basis(z, labels, groups, weights), width, self.scale_down)
