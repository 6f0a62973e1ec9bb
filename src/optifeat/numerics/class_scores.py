"""Class scores: a blend of a forest and of kernel ridge fits on several views of the same rows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import helmert
from scipy.optimize import nnls
from scipy.special import softmax

from optifeat.numerics.floor import POSTERIOR_FLOOR
from optifeat.numerics.forest import Forest
from optifeat.numerics.groups import take_groups
from optifeat.numerics.kernel_cells import Cell, Halves, Term, fit_cells
from optifeat.numerics.kernel_ridge import (
    Smoother,
    class_contrasts,
    fit_ridge,
    short_distances,
)
from optifeat.numerics.progress import report
from optifeat.numerics.threads import in_order

_SMOOTHERS = (Smoother(1, 1.0, 0.03), Smoother(2, 1.0, 0.03), Smoother(2, 2.0, 1.0))
_VIEWS_OF_A_LONG_TABLE = 2
_CAUTION = 2  # draws the blend toward equal shares; it fades with the root of the rows
_LEAST_SHARE = 0.02
_SHARPNESSES = 2 ** np.linspace(0, 5, 21)


class Candidate(NamedTuple):
    """A view of unit total variance and, if it learned from the labels, its twin for each fold."""

    view: Any  # called on standardised rows
    without_fold: Sequence[Any] = ()


class Trial(NamedTuple):
    """The training rows on which the views were learned, and on which they are compared."""

    rows: np.ndarray | slice
    folds: list[np.ndarray]  # masks of those rows
    design_effect: float

    def whole_folds(self, n_rows: int, groups: np.ndarray | None) -> list[np.ndarray]:
        """Return the positions, among all the rows, of each fold and the rest of its groups."""
        own = [np.arange(n_rows)[self.rows][fold] for fold in self.folds]
        if groups is None:
            return own
        return [np.flatnonzero(np.isin(groups, groups[fold])) for fold in own]


class ClassScores:
    """K - 1 functions that estimate the class contrasts.

    `left_out` holds each training row's scores under fits that saw neither its label nor its
    group's, and `explained` is the share of the contrasts' variance that those account for.
    """

    def __init__(
        self,
        standardised: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray | None,
        candidates: Mapping[str, Candidate],
        trial: Trial,
        forest: Forest | None,
    ) -> None:
        self._shares = np.bincount(labels) / len(labels)
        targets = class_contrasts(labels)
        smoothers = [smoother.stiffened(trial.design_effect) for smoother in _SMOOTHERS]
        tried_rows, tried_targets = standardised[trial.rows], targets[trial.rows]
        tried_groups = take_groups(groups, trial.rows)

        def held_out_of(candidate: Candidate) -> np.ndarray:
            if candidate.without_fold:
                return _by_folds(candidate, tried_rows, tried_targets, trial.folds, smoothers)
            z = candidate.view(tried_rows)
            distances = short_distances(z, z)
            fits = (fit_ridge(one, distances, tried_targets, tried_groups) for one in smoothers)
            return np.stack([fit.left_out for fit in fits], axis=1)

        report("class scores")
        found = in_order(held_out_of, list(candidates.values()))
        held_out = dict(zip(candidates, found, strict=True))
        cells: dict[str, Cell | Halves] = {}
        judges = np.ones(len(labels), bool)
        if len(tried_targets) < len(targets):
            shares = _blend(held_out, tried_targets, trial.design_effect)
            best = sorted(shares, key=lambda name: -shares[name].sum())[:_VIEWS_OF_A_LONG_TABLE]
            report(f"class scores of all {len(labels):,} rows")
            tried, held_out = held_out, {}

            def on_all_rows(view: Any) -> tuple[Cell | Halves, np.ndarray]:
                return fit_cells(view(standardised), targets, groups, smoothers)

            fits = list(in_order(on_all_rows, [candidates[name].view for name in best]))
            for name, (cells[name], held_out[name]) in zip(best, fits, strict=True):
                # A learned view has seen the labels of the trial's rows, and so of their groups.
                if (twins := candidates[name].without_fold) and groups is None:
                    held_out[name][trial.rows] = tried[name]
                elif twins:
                    folds = trial.whole_folds(len(labels), groups)
                    for fold, (_, values) in zip(folds, in_order(on_all_rows, twins), strict=True):
                        held_out[name][fold] = values[fold]
            # Fits to the trial's few rows would count against the learned views.
            judges[trial.rows] = 2 * len(tried_targets) > len(targets)
        if forest is not None:
            held_out["forest"] = self._contrasts(forest.held_out)[:, None]
        judged = {name: values[judges] for name, values in held_out.items()}
        weights = _blend(judged, targets[judges], trial.design_effect)
        self.left_out = np.sum([weights[name] @ held_out[name] for name in weights], axis=0)

        self.forest_weight = weights.pop("forest", np.zeros(1))[0]
        self.forest = forest if self.forest_weight else None
        self.cells = {
            name: cells[name].blended(own)
            if cells
            else _one_cell(candidates[name].view(standardised), targets, smoothers, own)
            for name, own in weights.items()
            if own.any()
        }
        self.explained = 1 - np.square(self.left_out - targets).sum() / np.square(targets).sum()
        own_class = np.arange(len(labels)), labels
        self._sharpness = max(
            _SHARPNESSES,
            key=lambda sharpness: np.log(
                self._softened(self.left_out, sharpness)[own_class] + POSTERIOR_FLOOR
            ).sum(),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "centres" in state:  # Format 1 has one cell for each view, and no forest.
            offset = np.zeros(len(state["_shares"]) - 1)
            centres, terms = state.pop("centres"), state.pop("terms")
            state["cells"] = {name: Cell(centres[name], terms[name], offset) for name in centres}
            state["forest"] = None
        vars(self).update(state)

    def __call__(self, standardised: np.ndarray, seen: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the scores of new rows, which `seen` holds in the views named in `cells`."""
        parts = [cells(seen[name]) for name, cells in self.cells.items()]
        if self.forest is not None:
            parts.append(self.forest_weight * self._contrasts(self.forest(standardised)))
        return np.sum(parts, axis=0)

    def posteriors(self, scores: np.ndarray) -> np.ndarray:
        """Return the softmax of the scores that makes the left-out labels likeliest."""
        return self._softened(scores, self._sharpness)

    def _softened(self, scores: np.ndarray, sharpness: float) -> np.ndarray:
        return softmax(sharpness * (self._shares + scores @ helmert(len(self._shares))), axis=1)

    def _contrasts(self, votes: np.ndarray) -> np.ndarray:
        return (votes - self._shares) @ helmert(len(self._shares)).T


def _by_folds(
    candidate: Candidate,
    rows: np.ndarray,
    targets: np.ndarray,
    folds: list[np.ndarray],
    smoothers: Sequence[Smoother],
) -> np.ndarray:
    """Return each fold's values, from the view and the fits that the other folds give."""
    values = np.empty((len(rows), len(smoothers), targets.shape[1]))
    for fold, view in zip(folds, candidate.without_fold, strict=True):
        z = view(rows)
        distances = short_distances(z, z[~fold])
        within, across = distances[~fold], distances[fold]
        for place, smoother in enumerate(smoothers):
            values[fold, place] = smoother.kernel(across) @ smoother.solve(within, targets[~fold])
    return values


def _one_cell(
    z: np.ndarray, targets: np.ndarray, smoothers: Sequence[Smoother], weights: np.ndarray
) -> Cell:
    distances = short_distances(z, z)
    terms = [
        Term(smoother, weight * smoother.solve(distances, targets))
        for smoother, weight in zip(smoothers, weights, strict=True)
        if weight
    ]
    return Cell(z, terms, np.zeros(targets.shape[1]))


def _blend(
    held_out: Mapping[str, np.ndarray], targets: np.ndarray, design_effect: float
) -> dict[str, np.ndarray]:
    """Return the weights, which sum to 1, whose mix of held-out values has the least error."""
    values = np.concatenate(list(held_out.values()), axis=1)
    residuals = (values - targets[:, None]).transpose(1, 0, 2).reshape(values.shape[1], -1)
    products = residuals @ residuals.T / np.square(targets).sum()
    products += np.diag(_CAUTION * products.diagonal() * np.sqrt(design_effect / len(targets)))
    products += 1e-9 * np.eye(len(products))
    # w'Pw - 2 sum(w) is least at a multiple of the best weights that sum to 1.
    root = np.linalg.cholesky(products)
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))[0]
    weights[weights < _LEAST_SHARE * weights.sum()] = 0
    ends = np.cumsum([own.shape[1] for own in held_out.values()])[:-1]
    return dict(zip(held_out, np.split(weights / weights.sum(), ends), strict=True))
