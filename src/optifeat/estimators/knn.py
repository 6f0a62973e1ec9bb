"""The study's nearest-neighbour classifier, which chooses its own k."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from optifeat.errors import InputError
from optifeat.numerics.checks import as_loss_matrix, new_table, remember_columns, training_table
from optifeat.numerics.groups import design_effect, encode_groups, usable_groups
from optifeat.numerics.neighbours import decisions, nearest, nearest_in_other_groups
from optifeat.numerics.sampling import stratified_rows
from optifeat.numerics.votes import led_by, likeliest_mix, votes

LARGEST_K = 31
_MOST_PAIRS = 10**10  # Beyond, a sample of the rows scores k.
# Under groups these bound the time and memory: the factor on that limit, and the rows that score k.
_MOST_WIDENING, _MOST_SCORED = 5, 5000

Folds = Sequence[tuple[NDArray, NDArray]]


class KNN(ClassifierMixin, BaseEstimator):
    """k-NN in which a tied vote goes to the tied class with the nearest member.

    Equally near rows are taken in a fixed random order.

    Parameters
    ----------
    n_neighbors : int, optional
        By default, the smallest odd k up to 31 with the best leave-one-out score. If `fit` is
        given `groups`, each row is scored without its whole group, and the limit rises with the
        number of rows that are worth one independent row, up to 155.
    loss_matrix : array of shape (classes, classes), optional
        Entry [k, j] is the loss of deciding class k when the truth is j. With it, both the
        decision and the choice of k minimise the loss instead of the error.
    cv : list of (train, test) index arrays, optional
        Folds on which to choose k, in place of leaving one row or group out.
    calibrate : bool, default=False
        Give as probabilities the mix of the class shares and of the votes at several k that makes
        the held-out rows likeliest. It needs the default `n_neighbors`, and changes no decision.
    vote_scorer : callable, optional
        Chooses k in place of the errors or their loss. It takes the held-out rows' class numbers,
        their votes of shape (rows, classes) and the class sizes. Higher is better.
    """

    holds_rows_out = True
    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        n_neighbors: int | None = None,
        loss_matrix: ArrayLike | None = None,
        cv: Folds | None = None,
        calibrate: bool = False,
        vote_scorer: Callable[[NDArray, NDArray, NDArray], float] | None = None,
    ):
        self.n_neighbors = n_neighbors
        self.loss_matrix = loss_matrix
        self.cv = cv
        self.calibrate = calibrate
        self.vote_scorer = vote_scorer

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Keep rows X and their classes y. Rows that share one of `groups` are held out as one."""
        if _is_clean(X) and _is_coded(y, len(X)) and not hasattr(self, "feature_names_in_"):
            rows, labels, self.n_features_in_ = X, y, X.shape[1]
            remember_columns(self, X)
        else:
            rows, labels = training_table(self, X, y, dtype=np.float64)
            check_classification_targets(labels)
        # Among equally near rows the first are taken, and a file is often sorted by class.
        order = np.random.default_rng(0).permutation(len(rows))
        self.classes_, self._codes = np.unique(labels[order], return_inverse=True)
        self._loss = as_loss_matrix(self.loss_matrix, len(self.classes_))
        self._rows = rows[order]
        self._mix: NDArray | None = None
        group_codes = encode_groups(groups, len(rows))
        if self.n_neighbors is None:
            truth, voters = self._held_out_voters(group_codes, order)
            self.n_neighbors_ = 1 + 2 * int(self._scores_at_odd_k(truth, voters).argmax())
            if self.calibrate:
                self._mix = likeliest_mix(voters, truth, self._class_shares())
        elif isinstance(self.n_neighbors, Integral) and 1 <= self.n_neighbors <= len(rows):
            self.n_neighbors_ = int(self.n_neighbors)
        else:
            raise InputError(
                f"n_neighbors must be a whole number from 1 to the {len(rows)} training rows, "
                f"not {self.n_neighbors!r}."
            )
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        decided = decisions(self._voters(X), self._loss)[:, -1]
        return self.classes_[decided]

    def predict_proba(self, X: ArrayLike) -> NDArray:
        """Return each class's share of the votes, or the calibrated probabilities."""
        if not hasattr(self, "_mix"):
            check_is_fitted(self)
        if self._mix is None:
            return votes(self._voters(X), 1, len(self.classes_)) / self.n_neighbors_
        voters = self._voters(X, len(self._mix) - 1)
        probabilities = votes(voters, self._mix[1:], len(self.classes_))
        probabilities += self._mix[0] * self._class_shares()
        if self.loss_matrix is not None:
            return probabilities
        return led_by(decisions(voters[:, : self.n_neighbors_], self._loss)[:, -1], probabilities)

    def _scores_at_odd_k(self, truth: NDArray, voters: NDArray) -> NDArray:
        if self.vote_scorer is not None:
            sizes, odd = np.bincount(self._codes), range(1, voters.shape[1] + 1, 2)
            counts = (votes(voters[:, :k], 1, len(sizes)) for k in odd)
            scores = np.array([self.vote_scorer(truth, own, sizes) for own in counts])
            if not np.isnan(scores).any():  # The held-out rows may lack a class.
                return scores
        return -self._loss[decisions(voters, self._loss)[:, ::2], truth[:, None]].sum(axis=0)

    def _class_shares(self) -> NDArray:
        return np.bincount(self._codes) / len(self._codes)

    def _held_out_voters(self, groups: NDArray | None, order: NDArray) -> tuple[NDArray, NDArray]:
        """Return some training rows' classes, and those of their neighbours once held out."""
        groups = None if groups is None else groups[order]
        if self.cv is not None:
            truth, neighbours = self._neighbours_in_folds(self.cv, order.argsort())
        elif (
            groups := usable_groups(groups, self._codes, self.classes_, type(self).__name__)
        ) is None:
            truth, count = self._codes, min(LARGEST_K, len(self._codes) - 1)
            if len(truth) ** 2 <= _MOST_PAIRS:
                neighbours = nearest(self._rows, None, count)
            else:
                first, each = slice(_MOST_SCORED), np.arange(len(truth))  # They are shuffled.
                truth, neighbours = (
                    truth[first],
                    nearest_in_other_groups(self._rows, each, first, count),
                )
        else:
            n_scored = max(_MOST_SCORED, len(self.classes_))
            scored = stratified_rows(self._codes, n_scored, np.random.RandomState(0))
            truth = self._codes[scored]
            neighbours = nearest_in_other_groups(
                self._rows, groups, scored, self._largest_k(groups)
            )
        return truth, self._codes[neighbours]

    def _neighbours_in_folds(self, folds: Folds, places: NDArray) -> tuple[NDArray, NDArray]:
        if not isinstance(folds, list | tuple) or not folds:
            raise InputError(f"cv must be a list of (train, test) index arrays, not {folds!r}.")
        folds = [(np.sort(places[train]), places[test]) for train, test in folds]
        rows, count = self._rows, min(LARGEST_K, *(len(train) for train, _ in folds))
        found = [np.take(train, nearest(rows[train], rows[test], count)) for train, test in folds]
        return self._codes[np.concatenate([test for _, test in folds])], np.vstack(found)

    def _largest_k(self, groups: NDArray) -> int:
        """Among rows that come three times, 93 neighbours are only 31 opinions."""
        widening = min(design_effect(self._rows, self._codes, groups), _MOST_WIDENING)
        return min(round(LARGEST_K * widening), len(groups) - np.bincount(groups).max())

    def _voters(self, X: ArrayLike, count: int | None = None) -> NDArray:
        if _is_clean(X) and X.shape[1] == getattr(self, "n_features_in_", None):
            rows = X
        else:
            rows = new_table(self, X, dtype=np.float64)
        return self._codes[nearest(self._rows, rows, count or self.n_neighbors_)]


def _is_clean(X: object) -> TypeGuard[NDArray]:
    """Such rows are spared scikit-learn's checks, which cost a study more than the search does."""
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2:
        return False
    return X.size > 0 and bool(np.isfinite(X).all())


def _is_coded(y: object, n_rows: int) -> TypeGuard[NDArray]:
    return type(y) is np.ndarray and y.dtype.kind == "i" and y.shape == (n_rows,) and n_rows > 1
