"""The smallest number of directions that loses nothing, within sampling error."""

import warnings
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import softmax

from optifeat.numerics.groups import Design
from optifeat.numerics.parzen import ParzenWindows, best_focus, log_mixed
from optifeat.numerics.progress import note_progress
from optifeat.numerics.sampling import Sample
from optifeat.numerics.scatter import Scatter, class_means
from optifeat.numerics.sensitivity import best_decisions

_FOLDS = 5
_PATIENCE = 4  # widths tried beyond the answer so far
# Standard errors by which a width may trail: the next one, any of the many wider, and the whole.
_NEXT_ERRORS, _WIDER_ERRORS, _CLEAR_ERRORS = 1, 2, 3


def lossless_width(
    sample: Sample,
    find_basis: Callable[[Sample], np.ndarray],
    widest: int,
    loss: np.ndarray | None = None,
) -> int:
    """Return the smallest width whose cost is within sampling error of every wider one's.

    The cost is the conditional entropy (ZIL), or with a loss matrix the Bayes loss (ZBLL). Each
    row is scored in a basis that was found without it, or without its group. Warn if the whole
    basis is clearly better. `find_basis` takes centred rows.
    """
    z, labels, design, _ = sample
    masks = _held_out(labels) if design.groups is None else _held_out_groups(labels, design.groups)
    folds = [(held, find_basis(sample.take(~held).centred())) for held in masks]
    if not folds:
        return 1 if design.groups is None else _untested(widest)
    scored = design.take(np.any(masks, axis=0))

    @cache
    def costs(width: int) -> np.ndarray:
        views = [(held, z @ basis[:, :width]) for held, basis in folds]
        # A window pays so much for each column that alone it would hide a weak shift in the means.
        found = min(
            (_held_out_costs(model, views, sample, loss) for model in (_windows, _gaussians)),
            key=lambda one: float(scored.mean(one)),
        )
        note_progress(f"width {width}, held-out cost {scored.mean(found):.6g}")
        return found

    def loses(width: int, other: int, errors: float) -> bool:
        # Pairing the rows cancels how hard each one is, which is most of their spread.
        excess = costs(width) - costs(other)
        return bool(scored.mean(excess) > errors * _standard_error(excess, scored))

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
            f"the held-out cost is {scored.mean(costs(chosen)):.3g}, and "
            f"{scored.mean(costs(whole)):.3g} with all of them. These directions miss something. "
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


def _standard_error(values: np.ndarray, design: Design) -> float:
    """Return that of the mean. A group's rows err together, so their errors are summed first."""
    errors = design.weighted(values - design.mean(values))
    by_group = errors if design.groups is None else np.bincount(design.groups, errors)
    return float(max(np.linalg.norm(by_group), np.linalg.norm(errors))) / len(values)


def _held_out_costs(
    model: Callable[[Sample, np.ndarray], np.ndarray],
    views: list[tuple[np.ndarray, np.ndarray]],
    sample: Sample,
    loss: np.ndarray | None,
) -> np.ndarray:
    labels = sample.labels
    posteriors = np.empty((len(labels), labels.max() + 1))
    scored = np.zeros(len(labels), bool)
    for held, z in views:
        posteriors[held] = model(sample.seen_as(z), held)
        scored |= held
    if loss is not None:
        return loss[best_decisions(posteriors[scored], loss), labels[scored]]
    own = np.where(scored, posteriors[np.arange(len(labels)), labels], 1)
    return -log_mixed(own, sample.design.shares(labels)[labels], len(labels))[scored]


def _windows(sample: Sample, held: np.ndarray) -> np.ndarray:
    """Return the held rows' leave-one-out Parzen posteriors."""
    z, labels, design, _ = sample
    scale = np.sqrt(best_focus(z, labels, design).magnitude)
    return ParzenWindows(z * scale, labels, design).posteriors()[held]


def _gaussians(sample: Sample, held: np.ndarray) -> np.ndarray:
    """Return the held rows' posteriors under Gaussians of one covariance, fitted to the others."""
    z, known, (_, weights), _ = sample.take(~held)
    white = sample.rows @ Scatter.of(z, known, weights).whitener(shrinkage=0.0)
    means = class_means(white[~held], known, weights)
    closeness = white[held] @ means.T - np.square(means).sum(axis=1) / 2
    return softmax(closeness + np.log(np.bincount(known, weights)), axis=1)
