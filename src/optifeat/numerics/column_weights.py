"""Column weights from the gradients of kernel fits: a diagonal recursive feature machine.

Each round fits in the metric that the last one found, so useless columns fade quickly. In the end
the rounds fit noise, so held-out rows say when to stop.
"""

from typing import NamedTuple

import numpy as np

from optifeat.numerics.groups import take_groups
from optifeat.numerics.kernel_ridge import GradientFit, class_contrasts
from optifeat.numerics.progress import report

_MOST_ROUNDS = 6
_WORTH_A_ROUND = 0.99  # of the last round's error
_NEGLIGIBLE = 1e-3  # the share of the squared weights that the dropped columns may hold
_PROBABLY, _CLEARLY = 2.5, 3  # standard errors


class ColumnWeights(NamedTuple):
    whole: np.ndarray
    without_fold: list[np.ndarray]
    clearly_help: bool
    see_signal: bool  # whether held-out predictions agree with the labels beyond chance


class _Round(NamedTuple):
    weights: list[np.ndarray]  # learned without each fold
    fits: list[GradientFit]
    errors: np.ndarray  # of each row, when its fold is held out
    agreements: np.ndarray  # the products of those predictions and the targets


def column_weights(
    z: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray | None,
    design_effect: float,
    folds: list[np.ndarray],
) -> ColumnWeights:
    """Return the weights after the best number of rounds, at least one. `folds` are masks."""
    targets, equal = class_contrasts(labels), np.ones(z.shape[1])
    if not folds:
        fit = GradientFit(z, targets, groups, design_effect)
        return ColumnWeights(_next_weights(equal, fit)[0], [], False, True)

    def tried(by_fold: list[np.ndarray]) -> _Round:
        fits, predicted = [], np.empty(targets.shape)
        for fold, weights in zip(folds, by_fold, strict=True):
            seen, others = z[:, weights > 0] * weights[weights > 0], take_groups(groups, ~fold)
            fits.append(GradientFit(seen[~fold], targets[~fold], others, design_effect))
            predicted[fold] = fits[-1](seen[fold])
        errors = np.square(predicted - targets).sum(axis=1)
        return _Round(by_fold, fits, errors, (predicted * targets).sum(axis=1))

    def both_kinds_after(last: _Round) -> list[list[np.ndarray]]:
        report("column weights")
        pairs = map(_next_weights, last.weights, last.fits)
        return [list(kind) for kind in zip(*pairs, strict=True)]

    start = tried([equal] * len(folds))
    firsts = [tried(by_fold) for by_fold in both_kinds_after(start)]
    kind = int(np.argmin([first.errors.sum() for first in firsts]))
    last, best = start, firsts[kind]
    for _ in range(_MOST_ROUNDS - 1):
        if best.errors.sum() > _WORTH_A_ROUND * last.errors.sum():
            break
        last = best
        best = min(last, tried(both_kinds_after(last)[kind]), key=lambda one: one.errors.sum())

    whole = np.sqrt(np.mean([one**2 / (one @ one) for one in best.weights], axis=0))
    # Beating equal weights is not enough, since on noise both lose to the class shares.
    rivals = start.errors, np.square(targets).sum(axis=1)
    helps = all(_exceeds(rival - best.errors, _CLEARLY, design_effect) for rival in rivals)
    sees = any(_exceeds(one.agreements, _PROBABLY, design_effect) for one in (start, best))
    return ColumnWeights(_without_the_weak(whole), best.weights, helps, sees)


def _next_weights(weights: np.ndarray, fit: GradientFit) -> list[np.ndarray]:
    """Return the root mean squared gradient along each column, and its standard deviation.

    The second ignores linear trends. Among hundreds of columns, chance trends would hide those
    that only matter together.
    """
    n_rows, sums, whole = 0, np.zeros(()), np.zeros(())
    for _, block in fit.gradients():
        n_rows, sums = n_rows + len(block), sums + block.sum(axis=0)
        whole = whole + np.einsum("ikj,ikj->j", block, block)
    found = []
    for squares in (whole, np.maximum(whole - np.square(sums).sum(axis=0) / n_rows, 0)):
        found.append(weights.copy())
        if squares.max() > 0:
            found[-1][weights > 0] = _without_the_weak(weights[weights > 0] * np.sqrt(squares))
    return found


def _without_the_weak(weights: np.ndarray) -> np.ndarray:
    ascending = np.sort(weights)
    shares = np.cumsum(ascending**2) / np.square(weights).sum()
    least = ascending[np.searchsorted(shares, _NEGLIGIBLE)]
    return np.where(weights >= least, weights / ascending[-1], 0)


def _exceeds(gains: np.ndarray, n_errors: float, design_effect: float) -> bool:
    """Tell whether the mean gain lies that many standard errors above zero."""
    return bool(gains.mean() > n_errors * gains.std() * np.sqrt(design_effect / len(gains)))
