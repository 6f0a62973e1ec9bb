"""The smallest number of directions that loses nothing, within sampling error."""

from collections.abc import Callable

import numpy as np

from optifeat.numerics.focus import best_focus, log_likelihoods
from optifeat.numerics.parzen import ParzenWindows
from optifeat.numerics.progress import report
from optifeat.numerics.sensitivity import best_decisions

_FOLDS = 5
_PATIENCE = 4  # widths tried beyond the answer so far


def lossless_width(
    z: np.ndarray,
    labels: np.ndarray,
    find_basis: Callable[[np.ndarray, np.ndarray], np.ndarray],
    widest: int,
    loss: np.ndarray | None = None,
) -> int:
    """Return the smallest width whose cost is within a standard error of the best width's.

    The cost is the conditional entropy (ZIL), or with a loss matrix the Bayes loss (ZBLL). Each
    row is scored in a basis that was found without it.
    """
    folds = [
        (held, find_basis(z[~held] - z[~held].mean(axis=0), labels[~held]))
        for held in _held_out(labels)
    ]
    means, errors = [], []
    chosen = 1
    for width in range(1, widest + 1 if folds else 0):
        costs = np.concatenate(
            [_row_costs(z @ basis[:, :width], labels, loss)[held] for held, basis in folds]
        )
        report(f"width {width}, held-out cost {costs.mean():.6g}")
        means.append(costs.mean())
        errors.append(costs.std() / np.sqrt(len(costs)))
        best = np.argmin(means)
        chosen = 1 + int(np.argmax(np.array(means) <= means[best] + errors[best]))
        if width >= chosen + _PATIENCE:
            break
    return chosen


def _held_out(labels: np.ndarray) -> list[np.ndarray]:
    """Return stratified folds as masks. No fold holds the first row of a class, so none is lost."""
    fold = np.empty(len(labels), int)
    fold[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % _FOLDS
    fold[np.unique(labels, return_index=True)[1]] = -1
    return [fold == number for number in np.unique(fold[fold >= 0])]


def _row_costs(z: np.ndarray, labels: np.ndarray, loss: np.ndarray | None) -> np.ndarray:
    posteriors = ParzenWindows(z * np.sqrt(best_focus(z, labels).magnitude), labels).posteriors()
    if loss is None:
        return -log_likelihoods(posteriors[np.arange(len(z)), labels, None], labels)[:, 0]
    return loss[best_decisions(posteriors, loss), labels]
