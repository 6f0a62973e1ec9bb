"""The smallest number of directions that loses nothing, within sampling error."""

import warnings
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.special import softmax

from optifeat.numerics.focus import best_focus, log_likelihoods
from optifeat.numerics.groups import take_groups
from optifeat.numerics.parzen import ParzenWindows
from optifeat.numerics.progress import report
from optifeat.numerics.scatter import Scatter, class_means
from optifeat.numerics.sensitivity import best_decisions

_FOLDS = 5
_PATIENCE = 4  # widths tried beyond the answer so far
# Standard errors by which a width may trail: the next one, any of the many wider, and the whole.
_NEXT_ERRORS, _WIDER_ERRORS, _CLEAR_ERRORS = 1, 2, 3


def lossless_width(
    z: np.ndarray,
    labels: np.ndarray,
    find_basis: Callable[..., np.ndarray],
    widest: int,
    loss: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> int:
    """Return the smallest width whose cost is within sampling error of every wider one's.

    The cost is the conditional entropy (ZIL), or with a loss matrix the Bayes loss (ZBLL). Each
    row is scored in a basis that was found without it, or without its group. Warn if the whole
    basis is clearly better. `find_basis` takes centred rows, labels and, if there are any, groups.
    """
    folds = []
    for held in _held_out(labels) if groups is None else _held_out_groups(labels, groups):
        find = find_basis if groups is None else partial(find_basis, groups=groups[~held])
        folds.append((held, find(z[~held] - z[~held].mean(axis=0), labels[~held])))
    if not folds:
        return 1 if groups is None else _untested(widest)
    scored_groups = take_groups(groups, np.any([held for held, _ in folds], axis=0))
    models = partial(_windows, groups=groups), _gaussians

    @cache
    def costs(width: int) -> np.ndarray:
        views = [(held, z @ basis[:, :width]) for held, basis in folds]
        # A window pays so much for each column that alone it would hide a weak shift in the means.
        found = min(
            (_held_out_costs(model, views, labels, loss) for model in models),
            key=np.mean,
        )
        report(f"width {width}, held-out cost {found.mean():.6g}")
        return found

    def loses(width: int, other: int, errors: float) -> bool:
        # Pairing the rows cancels how hard each one is, which is most of their spread.
        excess = costs(width) - costs(other)
        return excess.mean() > errors * _standard_error(excess, scored_groups)

    def suffices(width: int, widest_tried: int) -> bool:
        return not any(
            loses(width, other, _NEXT_ERRORS if other == width + 1 else _WIDER_ERRORS)
            for other in range(width + 1, widest_tried + 1)
        )

    whole, chosen = z.shape[1], 1
    for width in range(1, widest + 1):
        chosen = next(one for one in range(1, width + 1) if suffices(one, width))
        if width >= chosen + _PATIENCE and not loses(chosen, whole, _CLEAR_ERRORS):
            break
    if loses(chosen, whole, _CLEAR_ERRORS):
        warnings.warn(
            f"n_components='lossless' keeps {chosen} of {whole} directions, but is not lossless: "
            f"the held-out cost is {costs(chosen).mean():.3g}, and {costs(whole).mean():.3g} with "
            "all of them. The classes differ in ways that these directions miss. "
            "Try SPCA, or a larger n_components.",
            stacklevel=2,
        )
    return chosen


def _held_out(labels: np.ndarray) -> list[np.ndarray]:
    """Return stratified folds as masks. No fold holds the first row of a class, so none is lost."""
    fold = np.empty(len(labels), int)
    fold[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % _FOLDS
    fold[np.unique(labels, return_index=True)[1]] = -1
    return [fold == number for number in np.unique(fold[fold >= 0])]


def _held_out_groups(labels: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """Return folds of whole groups as masks, stratified by the class of each group's first row."""
    _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
    fold = np.empty(len(firsts), int)
    fold[np.argsort(labels[firsts], kind="stable")] = np.arange(len(firsts)) % _FOLDS
    for k in range(labels.max() + 1):
        holders = codes[labels == k]
        if np.ptp(fold[holders]) == 0:  # That fold would take the whole class with it.
            fold[holders[0]] = -1
    return [fold[codes] == number for number in np.unique(fold[fold >= 0])]


def _untested(widest: int) -> int:
    warnings.warn(
        f"n_components='lossless' keeps all {widest} directions untested: no group can be held "
        "out without losing a class.",
        stacklevel=3,
    )
    return widest


def _standard_error(values: np.ndarray, groups: np.ndarray | None) -> float:
    """Return that of the mean. A group's rows err together, so their errors are summed first."""
    if_independent = values.std() / np.sqrt(len(values))
    if groups is None:
        return if_independent
    by_group = np.bincount(groups, values - values.mean())
    return max(float(np.linalg.norm(by_group)) / len(values), if_independent)


def _held_out_costs(
    model: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    views: list[tuple[np.ndarray, np.ndarray]],
    labels: np.ndarray,
    loss: np.ndarray | None,
) -> np.ndarray:
    posteriors = np.empty((len(labels), labels.max() + 1))
    scored = np.zeros(len(labels), bool)
    for held, z in views:
        posteriors[held] = model(z, labels, held)
        scored |= held
    if loss is not None:
        return loss[best_decisions(posteriors[scored], loss), labels[scored]]
    own = np.where(scored, posteriors[np.arange(len(labels)), labels], 1)
    return -log_likelihoods(own[:, None], labels)[scored, 0]


def _windows(
    z: np.ndarray, labels: np.ndarray, held: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """Return the held rows' leave-one-out Parzen posteriors."""
    scale = np.sqrt(best_focus(z, labels, groups).magnitude)
    return ParzenWindows(z * scale, labels, groups).posteriors()[held]


def _gaussians(z: np.ndarray, labels: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Return the held rows' posteriors under Gaussians of one covariance, fitted to the others."""
    known = labels[~held]
    white = z @ Scatter.of(z[~held], known).whitener(shrinkage=0.0)
    means = class_means(white[~held], known)
    closeness = white[held] @ means.T - np.square(means).sum(axis=1) / 2
    return softmax(closeness + np.log(np.bincount(known)), axis=1)
