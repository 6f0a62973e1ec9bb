"""xRFM, as a scikit-learn classifier that finds its own validation rows."""

import warnings
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from xrfm import xRFM

_FOLDS = 5  # One is held out.


class XRFM(ClassifierMixin, BaseEstimator):
    """A recursive feature machine. The defaults are those of PyTabKit, which its authors name.

    A fifth of the rows choose the number of iterations, and the model is then fitted to all.

    Parameters
    ----------
    bandwidth, exponent, diag, kernel, reg, iters
        As in xRFM's `rfm_params`.
    device : str, default="cpu"
    random_state : int, optional

    Attributes
    ----------
    model_ : xRFM
    classes_ : ndarray of shape (n_classes,)

    References
    ----------
    D. Beaglehole, D. Holzmüller, A. Radhakrishnan and M. Belkin, xRFM: accurate, scalable, and
    interpretable feature learning models for tabular data, 2025.
    """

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

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit `model_`. Rows with the same label in `groups` are held out together."""
        self.classes_, labels = np.unique(y, return_inverse=True)
        # The bandwidth is meant for standardised columns, and a transform's outputs have any
        # size. One factor for all of them keeps the distances that the transform learned.
        X = np.asarray(X, dtype=float)
        self.mean_, self.scale_ = X.mean(axis=0), X.std(axis=0).max() or 1.0
        rows = self._scaled(X)
        kept, held_out = _validation_split(labels, groups, self.random_state)
        self.model_ = self._machine(iters=self.iters)
        self.model_.fit(rows[kept], labels[kept], rows[held_out], labels[held_out])
        (tree,) = self.model_.trees
        if tree["type"] == "leaf":  # Each part of a table that it divides has a number of its own.
            self.model_ = self._machine(
                iters=tree["model"].best_iter, early_stop_rfm=False, return_best_params=False
            )
            # It insists on validation rows, which now decide nothing.
            self.model_.fit(rows, labels, rows[held_out], labels[held_out])
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probability of each class."""
        return self.model_.predict_proba(self._scaled(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's likeliest class."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _scaled(self, X: ArrayLike) -> np.ndarray:
        return (np.asarray(X) - self.mean_) / self.scale_

    def _machine(self, **fitting: object) -> xRFM:
        model = {name: getattr(self, name) for name in ("bandwidth", "exponent", "diag", "kernel")}
        return xRFM(
            {"model": model, "fit": {"reg": self.reg, **fitting}},
            device=torch.device(self.device),
            classification_mode="prevalence",
            random_state=self.random_state,
            verbose=False,
        )


def _validation_split(
    labels: np.ndarray, groups: ArrayLike | None, seed: int | None
) -> tuple[np.ndarray, np.ndarray]:
    n_folds = min(_FOLDS, np.bincount(labels).max())
    splitter = StratifiedKFold
    if groups is not None:
        splitter, n_folds = StratifiedGroupKFold, min(n_folds, len(np.unique(groups)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The groups parameter")
        folds = splitter(n_folds, shuffle=True, random_state=seed).split(labels, labels, groups)
        return next(fold for fold in folds if len(fold[1]))
