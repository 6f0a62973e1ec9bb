"""Smooth class scores: a blend of kernel ridge regressions on several views of the same rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert
from scipy.special import softmax
from sklearn.utils import gen_batches

from optifeat.numerics.floor import POSTERIOR_FLOOR
from optifeat.numerics.groups import design_effect, take_groups
from optifeat.numerics.kernel_ridge import (
    RidgeFit,
    Smoother,
    class_contrasts,
    distances_between,
    fit_ridge,
)
from optifeat.numerics.progress import report
from optifeat.numerics.sampling import stratified_rows

# Each kernel comes once for clean classes and once for overlapping ones.
_SMOOTHERS = (
    Smoother(1, 1.0, 0.03),
    Smoother(1, 1.0, 1.5),
    Smoother(2, 1.0, 0.03),
    Smoother(2, 2.0, 1.0),
)
_MOST_TERMS = 4
_SCREENING_ROWS = 1000
_DECISIVENESS = 20  # a fit with 3.5 % more error gets half the weight
_MEMORY_COST = 0.2
_SHARPNESSES = 2 ** np.linspace(0, 5, 21)
_PAIRS_PER_TILE = 2**17


class Term(NamedTuple):
    smoother: Smoother
    coefficients: np.ndarray


class ClassScores:
    """K - 1 smooth functions that estimate the class contrasts.

    Each view holds the training rows, centred and of unit total variance. Its `optimism` is
    added to the logarithm of its errors, which flatter a view that was learned from the labels.
    `explained` is the share of the contrasts' variance that the left-out scores account for.
    Given `groups`, a row's left-out scores come from the fit to the other groups.
    """

    def __init__(
        self,
        views: Mapping[str, np.ndarray],
        labels: np.ndarray,
        optimism: Mapping[str, float],
        random: np.random.RandomState,
        groups: np.ndarray | None = None,
    ) -> None:
        targets = class_contrasts(labels)
        sample = stratified_rows(labels, max(_SCREENING_ROWS, labels.max() + 1), random)
        sampled_groups = take_groups(groups, sample)
        fits, costs = {}, {}
        for name, z in views.items():
            report(f"class scores on the {name} view")
            distances = distances_between(z[sample], z[sample]).astype(np.float32)
            effect = design_effect(z[sample], labels[sample], sampled_groups)
            for smoother in _SMOOTHERS:
                fit = fits[name, smoother] = fit_ridge(
                    smoother.stiffened(effect), distances, targets[sample], sampled_groups
                )
                costs[name, smoother] = optimism.get(name, 0) + _log_cost(fit, targets[sample])
        best = sorted(costs, key=costs.__getitem__)[:_MOST_TERMS]
        weights = softmax(-_DECISIVENESS * np.array([costs[key] for key in best]))

        self.centres = {name: views[name] for name, _ in best}
        self.terms: dict[str, list[Term]] = {name: [] for name in self.centres}
        self.fitted, self.left_out = np.zeros((2, *targets.shape))
        for (name, smoother), weight in zip(best, weights, strict=True):
            fit = fits[name, smoother]
            if len(fit.fitted) < len(targets):
                z = views[name]
                stiffened = smoother.stiffened(design_effect(z, labels, groups))
                fit = fit_ridge(stiffened, distances_between(z, z), targets, groups)
            self.terms[name].append(Term(smoother, weight * fit.coefficients))
            self.fitted += weight * fit.fitted
            self.left_out += weight * fit.left_out

        self.explained = 1 - np.square(self.left_out - targets).sum() / np.square(targets).sum()
        self._shares = np.bincount(labels) / len(labels)
        own_class = np.arange(len(labels)), labels
        self._sharpness = max(
            _SHARPNESSES,
            key=lambda sharpness: np.log(
                self._softened(self.left_out, sharpness)[own_class] + POSTERIOR_FLOOR
            ).sum(),
        )

    def __call__(self, views: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the scores of any rows, given in the same views."""
        n_rows = len(next(iter(views.values())))
        scores = np.zeros((n_rows, self.fitted.shape[1]))
        for name, centres in self.centres.items():
            block = max(_PAIRS_PER_TILE // len(centres), min(2 * centres.shape[1], 512))
            for rows in gen_batches(n_rows, block):
                distances = distances_between(views[name][rows], centres)
                for smoother, coefficients in self.terms[name]:
                    scores[rows] += smoother.kernel(distances) @ coefficients
        return scores

    def posteriors(self, scores: np.ndarray) -> np.ndarray:
        """Return the softmax of the scores that makes the left-out labels likeliest."""
        return self._softened(scores, self._sharpness)

    def _softened(self, scores: np.ndarray, sharpness: float) -> np.ndarray:
        return softmax(sharpness * (self._shares + scores @ helmert(len(self._shares))), axis=1)


def _log_cost(fit: RidgeFit, targets: np.ndarray) -> float:
    """The leave-one-out error, plus a charge for treating training rows unlike new ones."""
    error = np.square(fit.left_out - targets).mean()
    return np.log(error + _MEMORY_COST * np.square(fit.left_out - fit.fitted).mean())
