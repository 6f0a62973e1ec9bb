"""How far columns are from Gaussian, and the unsupervised reduction to the farthest."""

import warnings
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from scipy.special import entr
from sklearn.decomposition import fastica
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from optifeat.as_new import TrainingRows, fingerprints
from optifeat.estimators.base import RANK_LIMIT, LinearMap
from optifeat.numerics.checks import check_count, check_number, check_width, remember_columns
from optifeat.numerics.columns import whitener

_STEPS_PER_BLUR = 8
_MARGIN = 5  # in blurs


class NegentropyReduction(LinearMap):
    """The least Gaussian directions, which hold all the class information if noise is Gaussian.

    It needs no labels. Outputs are uncorrelated, of unit variance, and nested.

    Parameters
    ----------
    n_components : int, default=None
        By default the rank of X.
    max_iter : int, default=200
        Steps allowed to FastICA.
    tol : float, default=0.0001
        The kept subspace has settled once a step turns it by less than this, as 1 - cosine.
    random_state : int or RandomState, default=None
        Seeds FastICA.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        In the units of the raw columns.
    negentropies_ : array of shape (n_components,)
        In bits, largest first.
    mean_ : array of shape (n_features,)
        The mean of the training rows.
    n_iter_ : int
        The steps that the search took.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, section 2.3.

    Examples
    --------
    >>> import numpy as np
    >>> from optifeat import NegentropyReduction
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(1000, 3))
    >>> X[:, 1] += random.choice([-4, 4], 1000)
    >>> model = NegentropyReduction(n_components=1, random_state=0).fit(X)
    >>> int(abs(model.components_).argmax())
    1
    """

    holds_rows_out = False

    def __init__(
        self,
        n_components: int | None = None,
        *,
        max_iter: int = 200,
        tol: float = 1e-4,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn `components_` from rows X; y is ignored."""
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        remember_columns(self, X)
        self._training_rows = TrainingRows(fingerprints(rows), {})
        self._learn_map(rows, self._directions)
        return self

    def _directions(self, z: np.ndarray) -> np.ndarray:
        width = check_width(self.n_components, z.shape[1], RANK_LIMIT)
        max_iter, tol = check_count("max_iter", self.max_iter), check_number("tol", self.tol)
        random = check_random_state(self.random_state)
        found = independent_components(z, random, width, max_iter, tol)
        if not found.settled:
            warnings.warn(
                f"The kept directions were still turning after max_iter={max_iter} steps. "
                "Raise max_iter, or lower n_components: the last ones may be Gaussian.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.negentropies_, self.n_iter_ = found.negentropies[:width] / np.log(2), found.n_iter
        return found.unmixing[:, :width]


class IndependentComponents(NamedTuple):
    unmixing: np.ndarray  # (columns, rank), the least Gaussian first
    negentropies: np.ndarray  # in nats
    n_iter: int
    settled: bool


def blur_for(n_rows: int) -> float:
    """A Gaussian blur that narrows as rows are added keeps negentropy finite for tied values."""
    return 0.6 * n_rows**-0.2


def column_negentropy(unit: np.ndarray, blur: float) -> float:
    """Return the negentropy, in nats, of values with mean 0 and variance 1, once blurred."""
    step = blur / _STEPS_PER_BLUR
    edges = np.arange(unit.min() - _MARGIN * blur, unit.max() + _MARGIN * blur + step, step)
    masses = gaussian_filter1d(np.histogram(unit, edges)[0] / len(unit), _STEPS_PER_BLUR)
    entropy = entr(masses).sum() + np.log(step)
    return max(np.log(2 * np.pi * np.e * (1 + blur**2)) / 2 - entropy, 0.0)


def independent_components(
    centred: np.ndarray,
    random: np.random.RandomState,
    width: int | None = None,
    max_iter: int = 200,
    tol: float = 1e-4,
    blur: float | None = None,
) -> IndependentComponents:
    """Return FastICA's components of rows that vary, and whether the first `width` settled.

    Gaussian directions have no best rotation, and keep a joint search from ever settling. So its
    components are then refined one at a time, the least Gaussian first.
    """
    to_white = whitener(centred) * np.sqrt(len(centred))
    white, blur = centred @ to_white, blur or blur_for(len(centred))

    def search(algorithm: str, steps: int, start: np.ndarray | None) -> tuple[np.ndarray, int]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            _, rotation, _, n_iter = fastica(
                white,
                algorithm=algorithm,
                whiten=False,
                max_iter=steps,
                tol=tol,
                w_init=start,
                random_state=random,
                return_n_iter=True,
            )
        return rotation, n_iter

    def ranked(rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        negentropies = np.array([column_negentropy(white @ axis, blur) for axis in rotation])
        order = np.argsort(-negentropies, kind="stable")
        return rotation[order], negentropies[order]

    rough, _ = ranked(search("parallel", max_iter, None)[0])
    refined, n_iter = search("deflation", max_iter, rough)
    rotation, negentropies = ranked(refined)
    further = search("deflation", 1, rotation)[0]
    cosines = np.linalg.svd(rotation[:width] @ further[:width].T, compute_uv=False)
    settled = n_iter < max_iter or 1 - cosines.min() <= tol
    return IndependentComponents(to_white @ rotation.T, negentropies, n_iter, settled)
