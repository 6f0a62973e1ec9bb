"""Linear extraction by maximum mutual information."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from optifeat.criteria.parzen import ParzenInformation
from optifeat.errors import InputError
from optifeat.estimators.base import PairwiseProjection
from optifeat.estimators.optimiser import optimise
from optifeat.families.linear import Linear
from optifeat.numerics.batch_descent import BatchSearch, batch_plan
from optifeat.numerics.checks import check_count, check_number
from optifeat.numerics.columns import descending_eigh, total_variance
from optifeat.numerics.parzen import POSTERIOR_FLOOR, ParzenWindows
from optifeat.numerics.progress import note_progress
from optifeat.numerics.sampling import MAX_ROWS, ClassWeight, Sample, Seed
from optifeat.numerics.sensitivity import parzen_gradients, sensitive_basis, starting_metrics

_MOST_ROWS_AT_ONCE = 1000
_START_ROUNDS = 3
_START_VARIANCES = 2.0 ** np.arange(6)  # of the outputs, in squared window widths
_COLLAPSED = 0.05  # window widths; rows this close all weigh the same


class MMI(PairwiseProjection):
    """The linear map whose outputs tell most about the class, as Parzen windows estimate it.

    Outputs are in window widths, and the widest comes first.

    Parameters
    ----------
    n_components : int or "lossless", default=None
        By default the rank of X. "lossless" takes the fewest SPCA directions that keep the
        information, and refines those.
    penalty : float, default=20.0
        The weight of the squared map of the standardised columns, against a cost summed over
        the rows. It fades by itself as rows are added.
    batch_size : "auto", int or None, default="auto"
        With a number, each step of a stochastic descent sees that many rows. With None, L-BFGS
        sees all pairs of rows, starting from SPCA. "auto" takes batches on over 1,000 rows, unless
        there are several starts.
    n_starts : int, default=1
        Starts after the first are random. The one that ends with the lowest cost is kept.
    max_iter : int, default=200
        The most steps of the search.
    tol : float, default=0.0001
        L-BFGS ends once a step gains less than this many nats.
    class_weight : "balanced" or dict, default=None
        A factor on the weight of each class's rows. "balanced" gives all classes the same total.
    max_rows : int or None, default=10000
        A longer table is learned from a stratified sample of this size. None uses every row.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Used for the sample, further starts and the batches. Unset, the batches have a fixed seed.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        In the units of the raw columns.
    n_components_ : int
        The number of outputs.
    mean_ : array of shape (n_features,)
        The mean of the training rows.
    history_ : array of shape (n_steps,)
        The penalised conditional entropy, step by step: of each batch, if there are batches.
    n_iter_ : int
        The steps that the search took.
    classes_ : array of shape (n_classes,)
        The class labels, sorted.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, section 2.1.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import MMI
    >>> X, y = load_wine(return_X_y=True)
    >>> model = MMI(n_components=2).fit(X, y)
    >>> model.transform(X).shape
    (178, 2)
    >>> bool(model.history_[-1] < model.history_[0])
    True
    """

    def __init__(
        self,
        n_components: int | str | None = None,
        *,
        penalty: float = 20.0,
        batch_size: int | str | None = "auto",
        n_starts: int = 1,
        max_iter: int = 200,
        tol: float = 1e-4,
        class_weight: ClassWeight = None,
        max_rows: int | None = MAX_ROWS,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.penalty = penalty
        self.batch_size = batch_size
        self.n_starts = n_starts
        self.max_iter = max_iter
        self.tol = tol
        self.class_weight = class_weight
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def _basis(self, sample: Sample) -> np.ndarray:
        metric = starting_metrics(sample, None)[0]
        seen = sample.seen_as(sample.rows @ metric)
        return metric @ sensitive_basis(seen, parzen_gradients, n_rounds=_START_ROUNDS)

    def _directions(self, sample: Sample) -> np.ndarray:
        z = sample.rows
        width = self._width(sample, z.shape[1])
        penalty = check_number("penalty", self.penalty)
        search = self._in_batches if self._takes_batches(len(z)) else self._on_all_pairs
        theta = search(sample, width, penalty)
        outputs = sample.design.weighted(z @ theta.T, 0.5)
        if outputs.std(axis=0).max() < _COLLAPSED:
            warnings.warn(
                f"MMI found no map that is worth penalty={penalty:g}, so its outputs have shrunk "
                "to nearly zero. The rows may be too few, or say little about the class. "
                "Lower the penalty, or try LDA.",
                stacklevel=2,
            )
        return theta.T @ descending_eigh(outputs.T @ outputs)[1]

    def _takes_batches(self, n_rows: int) -> bool:
        has_one_start = check_count("n_starts", self.n_starts) == 1
        if self.batch_size is None or str(self.batch_size) == "auto":
            return bool(self.batch_size) and n_rows > _MOST_ROWS_AT_ONCE and has_one_start
        check_count("batch_size, unless 'auto' or None,", self.batch_size, least=2)
        if not has_one_start:
            raise InputError("Batches take one start. Set n_starts=1, or batch_size=None.")
        return True

    def _in_batches(self, sample: Sample, width: int, penalty: float) -> np.ndarray:
        size, n_steps = batch_plan(len(sample.rows), len(self.classes_), width)
        size = size if isinstance(self.batch_size, str | None) else self.batch_size
        check_number("tol", self.tol)
        if check_count("max_iter", self.max_iter) < n_steps:
            warnings.warn(
                f"MMI stops after max_iter={self.max_iter} of its {n_steps} steps. Raise max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.n_iter_ = min(n_steps, self.max_iter)
        note_progress(f"{self.n_iter_} steps on batches of {size:,} rows")
        seed = check_random_state(self.random_state or 0).randint(2**31)
        search = BatchSearch(sample, penalty, size, np.random.default_rng(seed))
        theta, self.history_ = search.run(width, self.n_iter_)
        return theta

    def _on_all_pairs(self, sample: Sample, width: int, penalty: float) -> np.ndarray:
        start = self._basis(sample)[:, :width].T
        solution = optimise(
            Linear(width, init=_best_scaled(start, sample, penalty), penalty=penalty),
            ParzenInformation(focus=1.0),
            sample.rows,
            sample.labels,
            design=sample.design,
            n_starts=self.n_starts,
            max_iter=self.max_iter,
            tol=self.tol,
            random_state=self.random_state,
        )
        self.history_, self.n_iter_ = np.array(solution.history), solution.n_iter
        return solution.theta


def _best_scaled(theta: np.ndarray, sample: Sample, penalty: float) -> np.ndarray:
    """From too large a start, the penalty's pull can carry the search all the way to zero."""
    z, labels, design, _ = sample
    theta = theta / np.sqrt(total_variance(z @ theta.T, design.weights))
    windows = ParzenWindows(z @ theta.T, labels, design)
    own, scored = windows.own_posteriors(_START_VARIANCES[0], len(_START_VARIANCES))
    n_independent = len(z) / sample.design_effect()
    penalties = penalty * np.square(theta).sum() * _START_VARIANCES / n_independent
    costs = penalties - design.take(scored).mean(np.log(own + POSTERIOR_FLOOR))
    return np.sqrt(_START_VARIANCES[costs.argmin()]) * theta
