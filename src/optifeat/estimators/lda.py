"""Linear discriminant analysis as a transform."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from optifeat.estimators.base import Projection, WeightedTransform, keep_leading, training_sample
from optifeat.numerics.checks import check_flag, check_shrinkage
from optifeat.numerics.sampling import ClassWeight, Sample
from optifeat.numerics.scatter import Scatter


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

    _mean_weight: float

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
        _, sample = training_sample(self, X, y, groups, sample_weight)
        if groups is not None or isinstance(self.n_components, str):
            return self._fit_sample(sample)
        # Nothing is held out, so the copies that weights stand for can count as further rows.
        counts = sample.design.weighted(np.full(len(sample.labels), self._mean_weight))
        self._learn_map(
            sample.rows,
            lambda z: self._directions(sample.seen_as(z), counts),
            sample.design.weights,
        )
        return self

    def _basis(self, sample: Sample, counts: np.ndarray | None = None) -> np.ndarray:
        shrinkage = check_shrinkage("shrinkage", self.shrinkage)
        weights, effect = counts, 1.0
        if counts is None:
            weights, effect = sample.design.weights, sample.design_effect()
        basis = Scatter.of(sample.rows, sample.labels, weights).discriminants(shrinkage, effect)
        return basis if check_flag("scale_outputs", self.scale_outputs) else np.linalg.qr(basis)[0]

    def _directions(self, sample: Sample, counts: np.ndarray | None = None) -> np.ndarray:
        n_classes, rank = len(self.classes_), sample.rows.shape[1]
        if self.complete_basis or rank < n_classes:
            width = self._width(sample, rank)
        else:
            reason = f"{n_classes} classes have no more discriminants; complete_basis adds others"
            width = self._width(sample, n_classes - 1, reason)
        return keep_leading(self._basis(sample, counts), width, self.scale_down)
