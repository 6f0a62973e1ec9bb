"""Heteroscedastic discriminant analysis."""

import numpy as np

from optifeat.criteria.gaussian import GaussianInformation
from optifeat.estimators.base import Projection
from optifeat.estimators.optimiser import optimise
from optifeat.families.linear import Linear
from optifeat.numerics.checks import check_shrinkage
from optifeat.numerics.sampling import Sample, Seed
from optifeat.numerics.scatter import ClassGaussians, fit_class_gaussians


class HDA(Projection):
    """The subspace in which Gaussian classes differ most, in their means or their covariances.

    Outputs have unit variance within the classes, and the most telling comes first.

    Parameters
    ----------
    n_components : int or "lossless", default=None
        Up to the rank of X; by default one fewer than the classes. "lossless" takes the fewest
        that keep the information.
    shrinkage : "auto" or float from 0 to 1, default="auto"
        How far the pooled covariance moves toward a sphere, as in `LDA`.
    pooling : "auto" or float from 0 to 1, default="auto"
        How far each class's covariance moves toward the pooled one; 1 gives LDA. "auto" is
        rank / (rank + rows of the class).
    n_starts : int, default=1
        Starts after the first are random. The one that ends with the most information is kept.
    max_iter : int, default=200
        The most steps of the search.
    tol : float, default=1e-06
        A start ends once a step gains less than this, relative to the information if above 1.
    random_state : int or RandomState, default=None
        Seeds the starts after the first.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        In the units of the raw columns.
    n_components_ : int
        The number of outputs.
    mean_ : array of shape (n_features,)
        The mean of the training rows.
    history_ : array of shape (n_steps,)
        Minus the Gaussian information in nats, step by step.
    n_iter_ : int
        The steps that the search took.
    classes_ : array of shape (n_classes,)
        The class labels, sorted.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, section 2.3.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import HDA
    >>> X, y = load_wine(return_X_y=True)
    >>> HDA(n_components=3).fit_transform(X, y).shape
    (178, 3)
    """

    def __init__(
        self,
        n_components: int | str | None = None,
        *,
        shrinkage: float | str = "auto",
        pooling: float | str = "auto",
        n_starts: int = 1,
        max_iter: int = 200,
        tol: float = 1e-6,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.pooling = pooling
        self.n_starts = n_starts
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _basis(self, sample: Sample) -> np.ndarray:
        whitener, classes = self._gaussians(sample)
        return whitener @ classes.telling_axes()

    def _directions(self, sample: Sample) -> np.ndarray:
        rank = sample.rows.shape[1]
        widest = min(rank, len(self.classes_) - 1) if self.n_components is None else rank
        width = self._width(sample, widest)
        whitener, classes = self._gaussians(sample)
        solution = optimise(
            Linear(width, init=classes.telling_axes()[:, :width].T),
            GaussianInformation(shrinkage=0.0, priors=classes.shares),
            *classes.stand_in_rows(),
            n_starts=self.n_starts,
            max_iter=self.max_iter,
            tol=self.tol,
            random_state=self.random_state,
        )
        self.history_, self.n_iter_ = np.array(solution.history), solution.n_iter
        subspace = np.linalg.qr(solution.theta.T)[0]
        return whitener @ subspace @ classes.seen_in(subspace).telling_axes()

    def _gaussians(self, sample: Sample) -> tuple[np.ndarray, ClassGaussians]:
        shrinkage = check_shrinkage("shrinkage", self.shrinkage)
        pooling = check_shrinkage("pooling", self.pooling)
        return fit_class_gaussians(
            sample.rows, sample.labels, shrinkage, pooling, sample.design_effect()
        )
