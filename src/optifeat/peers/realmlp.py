"""RealMLP, with validation rows that respect groups, and no more threads than were granted."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, Self

import numpy as np
from joblib import cpu_count
from numpy.typing import ArrayLike
from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from optifeat.numerics.checks import encode_labels, new_table, training_table
from optifeat.numerics.targets import as_numbers, check_target_varies, slices
from optifeat.peers.validation import validation_split


class _RealMLP(BaseEstimator):
    """PyTabKit's network, with the defaults that its authors tuned on other tables (RealMLP-TD).

    A fifth of the rows choose the epoch, and the network is then trained on all, up to that epoch.

    Parameters
    ----------
    n_epochs, lr, p_drop, wd : optional
        By default, PyTabKit's own choices.
    options : dict, optional
        Any other arguments of PyTabKit's class.
    device : str, default="cpu"
    random_state : int, optional

    Attributes
    ----------
    model_ : pytabkit.RealMLP_TD_Classifier or pytabkit.RealMLP_TD_Regressor

    References
    ----------
    D. Holzmüller, L. Grinsztajn and I. Steinwart, Better by default: strong pre-tuned MLPs and
    boosted trees on tabular data, 2024.
    """

    holds_rows_out = True
    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        *,
        n_epochs: int | None = None,
        lr: float | None = None,
        p_drop: float | None = None,
        wd: float | None = None,
        options: dict[str, Any] | None = None,
        device: str = "cpu",
        random_state: int | None = None,
    ) -> None:
        self.n_epochs = n_epochs
        self.lr = lr
        self.p_drop = p_drop
        self.wd = wd
        self.options = options
        self.device = device
        self.random_state = random_state

    def _fit(
        self,
        network: type,
        X: np.ndarray,
        targets: np.ndarray,
        strata: np.ndarray,
        groups: ArrayLike | None,
    ) -> Self:
        params = self.get_params()
        options = params.pop("options") or {}
        # PyTabKit would take every core of the machine.
        self.model_ = network(**{"n_refit": 1, "n_threads": cpu_count()} | params | options)
        _, held_out = validation_split(strata, groups, self.random_state, "RealMLP")
        with _quietly():
            self.model_.fit(X, targets, val_idxs=held_out)
        return self


class RealMLP(ClassifierMixin, _RealMLP):
    """RealMLP for classes."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit `model_`. Rows with the same label in `groups` are held out together."""
        rows, targets = training_table(self, X, y, dtype=float)
        self.classes_, labels = encode_labels(targets)
        return self._fit(RealMLP_TD_Classifier, rows, labels, labels, groups)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probability of each class."""
        rows = new_table(self, X, dtype=float)
        with _quietly():
            return self.model_.predict_proba(rows)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class RealMLPRegressor(RegressorMixin, _RealMLP):
    """RealMLP for a numeric target."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit `model_`. Rows with the same label in `groups` are held out together."""
        rows, targets = training_table(self, X, y, dtype=float)
        check_target_varies(values := as_numbers(targets))
        # PyTabKit standardises too, but in float32, which loses a target that lies far from zero.
        self._location, self._spread = values.mean(), values.std()
        standard = (values - self._location) / self._spread
        return self._fit(RealMLP_TD_Regressor, rows, standard, slices(values), groups)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's number."""
        rows = new_table(self, X, dtype=float)
        with _quietly():
            return self._location + self._spread * self.model_.predict(rows)


@contextmanager
def _quietly() -> Iterator[None]:
    """These warnings say nothing of the fit, and a report would list them for every cell."""
    with warnings.catch_warnings(), redirect_stdout(sys.stderr):
        warnings.filterwarnings("ignore", module="lightning_fabric|pytorch_lightning")
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        yield
