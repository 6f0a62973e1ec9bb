"""xRFM, as scikit-learn estimators that find their own validation rows."""

from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from xrfm import xRFM

from optifeat.numerics.checks import encode_labels, new_table, training_table
from optifeat.numerics.targets import as_numbers, check_target_varies, slices
from optifeat.peers.validation import validation_split


class _XRFM(BaseEstimator):
    """A recursive feature machine. The defaults are those of PyTabKit, which its authors name.

    A fifth of the rows choose the number of iterations, and the model is then fitted to all. As in
    PyTabKit's benchmark, they judge by accuracy, or by the squared error of a standardised target.

    Parameters
    ----------
    bandwidth, exponent, diag, kernel, reg, iters
        As in xRFM's `rfm_params`.
    device : str, default="cpu"
    random_state : int, optional

    Attributes
    ----------
    model_ : xRFM

    References
    ----------
    D. Beaglehole, D. Holzmüller, A. Radhakrishnan and M. Belkin, xRFM: accurate, scalable, and
    interpretable feature learning models for tabular data, 2025.
    """

    holds_rows_out = True
    __metadata_request__fit = {"groups": True}
    _tuning_metric: str

    def __init__(
        self,
        *,
        bandwidth: float = 10.0,
        exponent: float = 1.0,
        diag: bool = True,
        kernel: str = "l2",
        reg: float = 1e-3,
        iters: int = 5,
        device: str = "cpu",
        random_state: int | None = None,
    ) -> None:
        self.bandwidth = bandwidth
        self.exponent = exponent
        self.diag = diag
        self.kernel = kernel
        self.reg = reg
        self.iters = iters
        self.device = device
        self.random_state = random_state

    def _fit(
        self, X: np.ndarray, targets: np.ndarray, strata: np.ndarray, groups: ArrayLike | None
    ) -> Self:
        # The bandwidth is meant for standardised columns, and a transform's outputs have any
        # size. One factor for all of them keeps the distances that the transform learned.
        self.mean_, self.scale_ = X.mean(axis=0), X.std(axis=0).max() or 1.0
        rows = (X - self.mean_) / self.scale_
        kept, held_out = validation_split(strata, groups, self.random_state, "xRFM")
        self.model_ = self._machine(iters=self.iters)
        self.model_.fit(rows[kept], targets[kept], rows[held_out], targets[held_out])
        (tree,) = self.model_.trees
        if tree["type"] == "leaf":  # Each part of a table that it divides has a number of its own.
            self.model_ = self._machine(
                iters=tree["model"].best_iter, early_stop_rfm=False, return_best_params=False
            )
            # It insists on validation rows, which now decide nothing.
            self.model_.fit(rows, targets, rows[held_out], targets[held_out])
        return self

    def _scaled(self, X: ArrayLike) -> np.ndarray:
        return (new_table(self, X, dtype=float) - self.mean_) / self.scale_

    def _machine(self, **fitting: object) -> xRFM:
        model = {name: getattr(self, name) for name in ("bandwidth", "exponent", "diag", "kernel")}
        return xRFM(
            {"model": model, "fit": {"reg": self.reg, **fitting}},
            device=torch.device(self.device),
            tuning_metric=self._tuning_metric,
            classification_mode="prevalence",
            random_state=self.random_state,
            verbose=False,
        )


class XRFM(ClassifierMixin, _XRFM):
    """xRFM for classes."""

    _tuning_metric = "accuracy"

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit `model_`. Rows with the same label in `groups` are held out together."""
        rows, targets = training_table(self, X, y, dtype=float)
        self.classes_, labels = encode_labels(targets)
        return self._fit(rows, labels, labels, groups)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probability of each class."""
        rows = self._scaled(X)
        return self.model_.predict_proba(rows)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class XRFMRegressor(RegressorMixin, _XRFM):
    """xRFM for a numeric target."""

    _tuning_metric = "mse"

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit `model_`. Rows with the same label in `groups` are held out together."""
        rows, targets = training_table(self, X, y, dtype=float)
        check_target_varies(values := as_numbers(targets))
        self._location, self._spread = values.mean(), values.std()
        return self._fit(rows, (values - self._location) / self._spread, slices(values), groups)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's number."""
        rows = self._scaled(X)
        return self._location + self._spread * self.model_.predict(rows)[:, 0].astype(float)
