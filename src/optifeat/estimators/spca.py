"""Supervised principal component analysis."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from optifeat.errors import InputError
from optifeat.estimators.base import PairwiseProjection, keep_leading
from optifeat.numerics.checks import (
    check_choice,
    check_count,
    check_flag,
    check_loss_matrix,
    check_number,
)
from optifeat.numerics.model_gradients import MODELS
from optifeat.numerics.sampling import MAX_ROWS, ClassWeight, Sample, Seed
from optifeat.numerics.sensitivity import (
    WINDOW_WIDENING,
    GradientSource,
    best_in_the_plane,
    parzen_gradients,
    sensitive_basis,
    starting_metrics,
)

# The wide window sees what parts many classes at once, as LDA does; the narrow one, their borders.
_WINDOWS = (WINDOW_WIDENING, 8)


class SPCA(PairwiseProjection):
    """The principal components of the gradients of the expected loss.

    Outputs are nested: a narrower fit gives the first columns of a wider one.

    Parameters
    ----------
    n_components : int or "lossless", default=None
        By default the rank of X. "lossless" takes the fewest that keep the information or, given
        a loss matrix, the Bayes loss.
    task : "auto", "classification" or "regression", default="auto"
        Whether y is classes or a number. "auto" takes floats that are not all whole as a number.
    loss_matrix : array of shape (n_classes, n_classes) or "zero-one", default=None
        Entry [k, j] is the loss of deciding class k when the truth is j, in the order of
        `classes_`. Without it, the gradients of all the class posteriors count.
    gradients : "parzen", "svm", "network" or "ridge", default="parzen"
        The model of the posteriors: Parzen windows, RBF SVMs, a neural network, or kernel ridge
        regression.
    window : "auto" or float, default="auto"
        The width of the Parzen window, as a multiple of the likeliest. "auto" takes 2, or 8 if
        the first two outputs then tell the training rows' classes clearly better.
    limit_focus : bool, default=True
        Where the classes are far apart, count from the widest window that does about as well as
        the likeliest.
    leave_out : bool, default=True
        Leave each row, or its group, out of the Parzen sums at that row.
    n_rounds : int, default=1
        Each further round estimates the gradients again, in the space that the last one found.
    whiten : "auto" or bool, default="auto"
        Whether to whiten by the within-class covariance before estimating gradients. "auto"
        takes the choice with the better leave-one-out likelihood, unless the search for the
        window finds the other clearly better.
    scale_outputs : bool, default=True
        Scale each direction by the fourth root of its share of the sensitivity.
    standardize : bool, default=True
        Whether to standardise the columns first, or take them in their own units.
    scale_down : float above 0 and at most 1, default=None
        Keep every direction, and multiply the outputs after `n_components` by this.
    class_weight : "balanced" or dict, default=None
        A factor on the weight of each class's rows. "balanced" gives all classes the same total.
    max_rows : int or None, default=10000
        A longer table is learned from a stratified sample of this size. None uses all pairs of
        rows, in a time that grows with their number.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Used for the sample, by "network", and by "ridge" above 1,500 rows.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        In the units of the raw columns.
    n_components_ : int
        The number of outputs.
    mean_ : array of shape (n_features,)
        The mean of the training rows.
    task_ : str
        The task, as given or recognised.
    classes_ : array of shape (n_classes,)
        The class labels, sorted, if y is classes.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, section 2.4.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import SPCA
    >>> X, y = load_wine(return_X_y=True)
    >>> wide, narrow = SPCA().fit(X, y), SPCA(n_components=2).fit(X, y)
    >>> wide.components_.shape
    (13, 13)
    >>> bool(abs(wide.components_[:2] - narrow.components_).max() < 1e-9)
    True
    """

    def __init__(
        self,
        n_components: int | str | None = None,
        *,
        task: str = "auto",
        loss_matrix: ArrayLike | None = None,
        gradients: str = "parzen",
        window: float | str = "auto",
        limit_focus: bool = True,
        leave_out: bool = True,
        n_rounds: int = 1,
        whiten: bool | str = "auto",
        scale_outputs: bool = True,
        standardize: bool = True,
        scale_down: float | None = None,
        class_weight: ClassWeight = None,
        max_rows: int | None = MAX_ROWS,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.task = task
        self.loss_matrix = loss_matrix
        self.gradients = gradients
        self.window = window
        self.limit_focus = limit_focus
        self.leave_out = leave_out
        self.n_rounds = n_rounds
        self.whiten = whiten
        self.scale_outputs = scale_outputs
        self.standardize = standardize
        self.scale_down = scale_down
        self.class_weight = class_weight
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def _directions(self, sample: Sample) -> np.ndarray:
        width = self._width(sample, sample.rows.shape[1], loss=self._loss())
        return keep_leading(self._basis(sample), width, self.scale_down)

    def _basis(self, sample: Sample) -> np.ndarray:
        if self.whiten not in ("auto", True, False):
            raise InputError(f"whiten must be 'auto', True or False, not {self.whiten!r}.")
        whiten = None if self.whiten == "auto" else bool(self.whiten)
        sources, metrics = self._sources(), starting_metrics(sample, whiten)
        find = partial(
            sensitive_basis,
            loss=self._loss(),
            n_rounds=check_count("n_rounds", self.n_rounds),
            scaled=check_flag("scale_outputs", self.scale_outputs),
        )
        z = sample.rows
        if len(sources) == 1:
            return metrics[0] @ find(sample.seen_as(z @ metrics[0]), sources[0])
        bases = [
            one @ find(sample.seen_as(z @ one), source) for one in metrics for source in sources
        ]
        return bases[best_in_the_plane(bases, sample)]

    def _loss(self) -> np.ndarray | None:
        if isinstance(self.loss_matrix, str):
            check_choice("loss_matrix", self.loss_matrix, ["zero-one"])
            return 1 - np.eye(len(self.classes_))
        if self.loss_matrix is None:
            return None
        return check_loss_matrix(self.loss_matrix, len(self.classes_))

    def _sources(self) -> list[GradientSource]:
        check_choice("gradients", self.gradients, ["parzen", *MODELS])
        windows: Sequence[float] = _WINDOWS
        if not (isinstance(self.window, str) and self.window == "auto"):
            windows = [check_number("window, unless 'auto',", self.window, zero=False)]
        parzen = partial(
            parzen_gradients,
            limit_focus=check_flag("limit_focus", self.limit_focus),
            leave_out=check_flag("leave_out", self.leave_out),
        )
        if self.gradients == "parzen":
            return [partial(parzen, widening=window) for window in windows]
        return [partial(MODELS[self.gradients], random=check_random_state(self.random_state))]
