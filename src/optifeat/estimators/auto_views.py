"""The views through which AutoTransform looks at a table: each is one metric on its rows."""

from collections.abc import Callable, Set
from functools import partial
from typing import NamedTuple

import numpy as np

from optifeat.families.grid import Grid
from optifeat.numerics.class_scores import Candidate
from optifeat.numerics.column_weights import column_weights
from optifeat.numerics.columns import descending_eigh, principal_axes, total_spread
from optifeat.numerics.groups import design_effect, take_groups
from optifeat.numerics.kernel_ridge import contrast_gradients
from optifeat.numerics.sampling import stratified_folds
from optifeat.numerics.scatter import class_means
from optifeat.numerics.sensitivity import sensitive_basis

_N_FOLDS = 3
_ROUNDS, _LINEAR_ROUNDS = 2, 3
_ROWS_PER_TURNED_COLUMN = 2  # With fewer, the sensitive view only weighs the columns.
_INDICATOR_GAP = 1.5  # about the root mean squared gap between two standardised values
_SPHERE_SHARE = 0.3


class View(NamedTuple):
    """An optional stretch of each column, then an affine map. A flat `matrix` is a diagonal."""

    stretch: tuple[Grid, np.ndarray] | None  # only in models of format 1
    centre: np.ndarray
    matrix: np.ndarray
    columns: np.ndarray | slice = slice(None)

    def __call__(self, standardised: np.ndarray) -> np.ndarray:
        if self.stretch is not None:
            grid, theta = self.stretch
            standardised = grid.apply(theta, standardised)
        centred = standardised[:, self.columns] - self.centre
        return centred * self.matrix if self.matrix.ndim == 1 else centred @ self.matrix


class Views:
    """The views of a fitted model. Those named in `geometric` reach the output."""

    def __init__(self, named: dict[str, View], geometric: list[str]) -> None:
        self.named, self.geometric = named, geometric

    def __call__(self, standardised: np.ndarray) -> dict[str, np.ndarray]:
        return {name: view(standardised) for name, view in self.named.items()}

    def geometry(self, seen: dict[str, np.ndarray]) -> np.ndarray:
        """Return columns whose squared distances are the mean of the geometric views'."""
        return np.hstack([seen[name] for name in self.geometric]) / np.sqrt(len(self.geometric))


class ViewLearner:
    """Learns the views that `parts` call for from standardised rows, and without each fold."""

    def __init__(
        self,
        standardised: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray | None,
        tried: np.ndarray | slice,
        parts: Set[str],
        random: np.random.Generator,
    ) -> None:
        """Only the `tried` rows' labels are used."""
        self._units = np.ones(standardised.shape[1])
        if "indicators" in parts:
            self._units = _indicator_weights(standardised)
        labels, groups = labels[tried], take_groups(groups, tried)
        self._rows, self._labels, self._groups = standardised[tried], labels, groups
        self._parts, z = parts, self._rows * self._units
        self.design_effect = design_effect(z, labels, groups)
        self.folds = stratified_folds(labels, groups, _N_FOLDS, random)
        if not all(self._can_learn_from(~fold) for fold in self.folds):
            self.folds = []
        weights = column_weights(z, labels, groups, self.design_effect, self.folds)
        squares = np.square(weights.whole * self._units)
        self.importances = squares / squares.sum()
        self._weights = [self._units] * (1 + len(self.folds))
        if "weights" in parts:
            self._weights = [self._units * one for one in (weights.whole, *weights.without_fold)]
        self._weights_help = weights.clearly_help
        self.sees_signal = weights.see_signal

    def for_scores(self) -> dict[str, Candidate]:
        found = {"plain": Candidate(_scaled_view(self._rows, self._units))}
        if self.folds and self._parts & {"weights", "sensitivity"}:
            found["sensitive"] = self._with_twins(self._sensitive)
        if self.folds and "whitening" in self._parts:
            found["whitened"] = self._with_twins(self._whitened)
        return found

    def for_geometry(self) -> list[View]:
        """Return the weighted columns, and their twins, or the plain ones if those do as well."""
        chosen = self._weights if self._weights_help else [self._units]
        return [_scaled_view(self._rows, weights) for weights in chosen]

    def linear(self) -> View:
        """Return one view that keeps every direction, and learns nothing from what may be noise."""
        weights = self._units
        if not self.sees_signal:
            return _scaled_view(self._rows, self._in_their_span(slice(None), weights)[1])
        if self._weights_help:
            weights = np.sqrt(weights * np.maximum(self._weights[0], 1e-4))
        return _scaled_view(self._rows, self._turned(slice(None), weights, _LINEAR_ROUNDS))

    def _can_learn_from(self, rows: np.ndarray) -> bool:
        return len(set(self._labels[rows])) > 1 and np.ptp(self._rows[rows], axis=0).max() > 1e-6

    def _with_twins(self, learn: Callable[[np.ndarray, np.ndarray], View]) -> Candidate:
        masks = [np.ones(len(self._rows), bool), *(~fold for fold in self.folds)]
        view, *twins = map(learn, masks, self._weights)
        return Candidate(view, twins)

    def _sensitive(self, rows: np.ndarray, weights: np.ndarray) -> View:
        kept = np.flatnonzero(weights)
        n_independent = rows.sum() / self.design_effect
        is_turned = "sensitivity" in self._parts
        is_turned &= _ROWS_PER_TURNED_COLUMN * len(kept) <= n_independent
        matrix = self._turned(rows, weights, _ROUNDS) if is_turned else weights
        return _scaled_view(self._rows[np.ix_(rows, kept)], matrix[kept])._replace(columns=kept)

    def _turned(self, rows: np.ndarray | slice, weights: np.ndarray, n_rounds: int) -> np.ndarray:
        """Return the sensitive basis of the weighted columns."""
        z, axes, labels = self._in_their_span(rows, weights)
        if "sensitivity" not in self._parts or not axes.size:
            return axes
        groups = take_groups(self._groups, rows)
        source = partial(contrast_gradients, groups=groups, design_effect=self.design_effect)
        return axes @ sensitive_basis(z, labels, source, n_rounds=n_rounds)

    def _whitened(self, rows: np.ndarray, _: np.ndarray) -> View:
        """Return a view that shrinks the directions in which the classes are widest."""
        z, axes, labels = self._in_their_span(rows, self._units)
        residuals = z - class_means(z, labels)[labels]
        variances, directions = descending_eigh(residuals.T @ residuals)
        whitener = directions / np.sqrt(variances + (_SPHERE_SHARE * variances.mean() or 1.0))
        return _scaled_view(self._rows[rows], axes @ whitener)

    def _in_their_span(
        self, rows: np.ndarray | slice, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return some weighted rows along their principal axes, those axes, and gapless labels."""
        centred = self._rows[rows] - self._rows[rows].mean(axis=0)
        axes = weights[:, None] * principal_axes(centred * weights)
        return centred @ axes, axes, np.unique(self._labels[rows], return_inverse=True)[1]


def _scaled_view(rows: np.ndarray, matrix: np.ndarray) -> View:
    """Return the view along `matrix`, in which these rows have unit total variance."""
    view = View(None, rows.mean(axis=0), matrix)
    return view._replace(matrix=matrix / total_spread(view(rows)))


def _indicator_weights(standardised: np.ndarray) -> np.ndarray:
    """Return the factors that set the values of every two-valued column equally far apart.

    Standardising alone would make a rare category outweigh all the other columns.
    """
    least, most = standardised.min(axis=0), standardised.max(axis=0)
    is_indicator = ((standardised == least) | (standardised == most)).all(axis=0)
    is_indicator &= most - least > 1  # A standardised indicator spans 2 or more; rounding does not.
    return np.divide(_INDICATOR_GAP, most - least, out=np.ones(len(most)), where=is_indicator)
