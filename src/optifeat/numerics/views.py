"""The views through which AutoTransform looks at a table: each is one metric on its rows.

All start from column weights, which are a diagonal recursive feature machine. Each of its rounds
fits in the metric that the last one found, so useless columns fade quickly. In the end the rounds
fit noise, so held-out rows say when to stop, and whether to start from tests of the columns.
"""

from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

import numpy as np

from optifeat.numerics.columns import descending_eigh, principal_axes, total_spread
from optifeat.numerics.groups import Design
from optifeat.numerics.kernel_ridge import GradientFit
from optifeat.numerics.progress import note_progress
from optifeat.numerics.sampling import Sample, stratified_folds
from optifeat.numerics.scatter import class_means
from optifeat.numerics.screening import screened_weights
from optifeat.numerics.sensitivity import GradientBlocks, sensitive_basis

N_FOLDS = 3
_ROWS_FOR_A_SECOND_ROUND, _LINEAR_ROUNDS = 1000, 3
_ROWS_PER_TURNED_COLUMN = 2  # With fewer, the sensitive view only weighs the columns.
_INDICATOR_GAP = 1.5  # about the root mean squared gap between two standardised values
_SPHERE_SHARE, _MOST_SPHERE = 0.1, 0.3  # of the mean variance, times the columns per row
_MOST_WEIGHING_ROUNDS = 6
_WORTH_A_ROUND = 0.99  # of the last round's error
_NEGLIGIBLE = 1e-3  # the share of the squared weights that the dropped columns may hold
_PROBABLY, _CLEARLY = 2.5, 3  # standard errors


class View(NamedTuple):
    """An affine map of some columns. A flat `matrix` is a diagonal."""

    centre: np.ndarray
    matrix: np.ndarray
    columns: np.ndarray | slice = slice(None)

    def __call__(self, standardised: np.ndarray) -> np.ndarray:
        centred = standardised[:, self.columns] - self.centre
        return centred * self.matrix if self.matrix.ndim == 1 else centred @ self.matrix

    def times(self, factor: np.ndarray) -> "View":
        return self._replace(matrix=factor * self.matrix)


class LearnedView(NamedTuple):
    """A view of unit total variance and, if it learned from the targets, its twin for each fold."""

    whole: View
    without_fold: Sequence[View] = ()


class ViewLearner:
    """Learns the views that `parts` call for from standardised rows, and without each fold.

    Only the targets of the `trial` are used, whose rows lie at `tried` in the sample. `folds` are
    masks of the trial. `whole_folds` are positions in the sample, of each fold's whole groups.
    """

    def __init__(
        self,
        sample: Sample,
        trial_rows: int | None,
        parts: Set[str],
        sampling: np.random.RandomState,
        random: np.random.Generator,
    ) -> None:
        self._parts, self._units = parts, np.ones(sample.rows.shape[1])
        if "indicators" in parts:
            self._units = _indicator_weights(sample.rows)
        self.tried, self.trial = sample.thinned(trial_rows, sampling)
        plain = self.trial.seen_as(self.trial.rows * self._units)
        self.design_effect = plain.design_effect()
        self.folds = stratified_folds(plain.labels, plain.design.groups, N_FOLDS, random)
        if not all(can_learn_from(self.trial.take(~fold)) for fold in self.folds):
            self.folds = []
        self.whole_folds = [np.arange(len(sample.rows))[self.tried][fold] for fold in self.folds]
        if (groups := sample.design.groups) is not None:
            self.whole_folds = [
                np.flatnonzero(np.isin(groups, groups[f])) for f in self.whole_folds
            ]

        weights = column_weights(plain, self.design_effect, self.folds)
        squares = np.square(weights.whole * self._units)
        self.importances = squares / squares.sum()
        self._weights = [self._units] * (1 + len(self.folds))
        if "weights" in parts:
            self._weights = [self._units * one for one in (weights.whole, *weights.without_fold)]
        self._weights_help = weights.clearly_help
        self.sees_signal = weights.see_signal

    def for_scores(self) -> dict[str, LearnedView]:
        found = {"plain": LearnedView(_scaled_view(self.trial, self._units))}
        if self.folds and self._parts & {"weights", "sensitivity"}:
            found["sensitive"] = self._with_twins(self._sensitive)
        if self.folds and "whitening" in self._parts:
            found["whitened"] = self._with_twins(self._whitened)
        return found

    def for_geometry(self) -> LearnedView:
        """Return the weighted columns, or the plain ones if those do as well."""
        chosen = self._weights if self._weights_help else [self._units]
        whole, *twins = (_scaled_view(self.trial, weights) for weights in chosen)
        return LearnedView(whole, twins)

    def linear(self) -> View:
        """Return one view that keeps every direction, and learns nothing from what may be noise."""
        weights = self._units
        if not self.sees_signal:
            return _scaled_view(self.trial, _in_their_span(self.trial, weights)[1])
        if self._weights_help:
            weights = np.sqrt(weights * np.maximum(self._weights[0], 1e-4))
        return _scaled_view(self.trial, self._turned(self.trial, weights, _LINEAR_ROUNDS))

    def _with_twins(self, learn: Callable[[Sample, np.ndarray], View]) -> LearnedView:
        masks = [np.ones(len(self.trial.rows), bool), *(~fold for fold in self.folds)]
        whole, *twins = map(learn, map(self.trial.take, masks), self._weights)
        return LearnedView(whole, twins)

    def _sensitive(self, sample: Sample, weights: np.ndarray) -> View:
        kept = np.flatnonzero(weights)
        n_independent = len(sample.rows) / self.design_effect
        is_turned = "sensitivity" in self._parts
        is_turned &= _ROWS_PER_TURNED_COLUMN * len(kept) <= n_independent
        n_rounds = 1 + (len(self.trial.rows) > _ROWS_FOR_A_SECOND_ROUND)
        matrix = self._turned(sample, weights, n_rounds) if is_turned else weights
        narrow = sample.seen_as(sample.rows.take(kept, axis=1))
        return _scaled_view(narrow, matrix[kept])._replace(columns=kept)

    def _turned(self, sample: Sample, weights: np.ndarray, n_rounds: int) -> np.ndarray:
        """Return the sensitive basis of the weighted columns."""
        spanned, axes = _in_their_span(sample, weights)
        if "sensitivity" not in self._parts or not axes.size:
            return axes

        def source(seen: Sample) -> GradientBlocks:
            return GradientFit(
                seen.rows, seen.targets(), seen.design, self.design_effect
            ).gradients()

        return axes @ sensitive_basis(spanned, source, n_rounds=n_rounds)

    def _whitened(self, sample: Sample, _: np.ndarray) -> View:
        """Return a view that shrinks the directions in which the classes, or slices, are widest."""
        spanned, axes = _in_their_span(sample, self._units)
        z, labels, design = spanned.rows, sample.labels, sample.design
        residuals = design.weighted(z - class_means(z, labels, design.weights)[labels], 0.5)
        variances, directions = descending_eigh(residuals.T @ residuals)
        sphere = min(_SPHERE_SHARE * len(axes) * self.design_effect / len(z), _MOST_SPHERE)
        whitener = directions / np.sqrt(variances + (sphere * variances.mean() or 1.0))
        return _scaled_view(sample, axes @ whitener)


def can_learn_from(sample: Sample) -> bool:
    return bool(sample.labels.any() and np.ptp(sample.rows, axis=0).max() > 1e-6)


def _in_their_span(sample: Sample, weights: np.ndarray) -> tuple[Sample, np.ndarray]:
    """Return the weighted columns along their principal axes, and those axes."""
    centred = sample.centred().rows
    axes = weights[:, None] * principal_axes(centred * weights)
    return sample.seen_as(centred @ axes), axes


def _scaled_view(sample: Sample, matrix: np.ndarray) -> View:
    """Return the view along `matrix`, in which these rows have unit total variance."""
    view = View(sample.design.mean(sample.rows), matrix)
    return view._replace(matrix=matrix / total_spread(view(sample.rows), sample.design.weights))


def _indicator_weights(standardised: np.ndarray) -> np.ndarray:
    """Return the factors that set the values of every two-valued column equally far apart.

    Standardising alone would make a rare category outweigh all the other columns.
    """
    least, most = standardised.min(axis=0), standardised.max(axis=0)
    is_indicator = ((standardised == least) | (standardised == most)).all(axis=0)
    is_indicator &= most - least > 1  # A standardised indicator spans 2 or more; rounding does not.
    return np.divide(_INDICATOR_GAP, most - least, out=np.ones(len(most)), where=is_indicator)


class ColumnWeights(NamedTuple):
    whole: np.ndarray
    without_fold: list[np.ndarray]
    clearly_help: bool
    see_signal: bool  # whether held-out predictions agree with the targets beyond chance


class _Round(NamedTuple):
    weights: list[np.ndarray]  # learned without each fold
    fits: list[GradientFit]
    errors: np.ndarray  # of each row, when its fold is held out
    mean_error: float
    agreements: np.ndarray  # the products of those predictions and the targets


def column_weights(sample: Sample, design_effect: float, folds: list[np.ndarray]) -> ColumnWeights:
    """Return the weights after the best number of rounds, at least one. `folds` are masks."""
    z, targets, design = sample.rows, sample.targets(), sample.design
    equal = np.ones(z.shape[1])
    if not folds:
        fit = GradientFit(z, targets, design, design_effect)
        return ColumnWeights(_next_weights(equal, fit), [], False, True)

    def tried(by_fold: list[np.ndarray]) -> _Round:
        fits, predicted = [], np.empty(targets.shape)
        for fold, weights in zip(folds, by_fold, strict=True):
            seen = z[:, weights > 0] * weights[weights > 0]
            fits.append(GradientFit(seen[~fold], targets[~fold], design.take(~fold), design_effect))
            predicted[fold] = fits[-1](seen[fold])
        errors = np.square(predicted - targets).sum(axis=1)
        agreements = (predicted * targets).sum(axis=1)
        return _Round(by_fold, fits, errors, float(design.mean(errors)), agreements)

    def after(last: _Round) -> _Round:
        note_progress("column weights")
        return tried(list(map(_next_weights, last.weights, last.fits)))

    last = start = tried([equal] * len(folds))
    best = after(start)
    screened = [screened_weights(z[~f], targets[~f], design.take(~f), design_effect) for f in folds]
    if all(one.any() for one in screened):
        best = min(best, tried(screened), key=lambda one: one.mean_error)
    for _ in range(_MOST_WEIGHING_ROUNDS - 1):
        if best.mean_error > _WORTH_A_ROUND * last.mean_error:
            break
        last, best = best, min(best, after(best), key=lambda one: one.mean_error)

    whole = np.sqrt(np.mean([one**2 / (one @ one) for one in best.weights], axis=0))
    # Beating equal weights is not enough, since on noise both lose to the targets' mean.
    gains = (rival - best.errors for rival in (start.errors, np.square(targets).sum(axis=1)))
    helps = all(_exceeds(gain, _CLEARLY, design, design_effect) for gain in gains)
    sees = any(_exceeds(one.agreements, _PROBABLY, design, design_effect) for one in (start, best))
    return ColumnWeights(_without_the_weak(whole), best.weights, helps, sees)


def _next_weights(weights: np.ndarray, fit: GradientFit) -> np.ndarray:
    """Return the root mean squared gradient along each column."""
    found, squares = weights.copy(), fit.squared_gradients()
    if squares.max() > 0:
        found[weights > 0] = _without_the_weak(weights[weights > 0] * np.sqrt(squares))
    return found


def _without_the_weak(weights: np.ndarray) -> np.ndarray:
    ascending = np.sort(weights)
    shares = np.cumsum(ascending**2) / np.square(weights).sum()
    least = ascending[np.searchsorted(shares, _NEGLIGIBLE)]
    return np.where(weights >= least, weights / ascending[-1], 0)


def _exceeds(gains: np.ndarray, n_errors: float, design: Design, design_effect: float) -> bool:
    """Tell whether the mean gain lies that many standard errors above zero."""
    mean = design.mean(gains)
    variance = design.mean(np.square(gains - mean)) * design_effect / len(gains)
    return bool(mean > n_errors * np.sqrt(variance))
