"""The views through which AutoTransform looks at a table: each is one metric on its rows."""

from collections.abc import Set
from functools import partial
from typing import NamedTuple

import numpy as np

from optifeat.criteria.parzen import ParzenInformation
from optifeat.estimators.optimiser import optimise
from optifeat.families.grid import Grid
from optifeat.numerics.columns import descending_eigh, principal_axes
from optifeat.numerics.groups import design_effect
from optifeat.numerics.kernel_ridge import contrast_gradients
from optifeat.numerics.scatter import class_means
from optifeat.numerics.sensitivity import sensitive_basis

TOLERANCE = 1e-3
_ROUNDS = 3
_OPTIMISM = 6  # of the sensitive view's log error, at one column an independent row
_INDICATOR_GAP = 1.5  # about the root mean squared gap between two standardised values
_SPHERE_SHARE = 0.3


class View(NamedTuple):
    """An optional stretch of each column, then an affine map."""

    stretch: tuple[Grid, np.ndarray] | None
    centre: np.ndarray
    matrix: np.ndarray

    def __call__(self, standardised: np.ndarray) -> np.ndarray:
        if self.stretch is not None:
            grid, theta = self.stretch
            standardised = grid.apply(theta, standardised)
        return (standardised - self.centre) @ self.matrix


class Views:
    """The views that `parts` call for, learned from standardised rows.

    The first one or two, named in `geometric`, reach the output. The rest only serve the scores.
    """

    def __init__(
        self,
        standardised: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray | None,
        parts: Set[str],
        max_iter: int,
    ) -> None:
        weights = _indicator_weights(standardised) if "indicators" in parts else np.ones(1)
        axes = weights[:, None] * principal_axes(standardised * weights)
        z = standardised @ axes
        effect = design_effect(z, labels, groups)
        source = partial(contrast_gradients, groups=groups, design_effect=effect)
        basis = sensitive_basis(z, labels, source, n_rounds=_ROUNDS)
        # The basis is scaled by the fourth root of the sensitivity, and this by its square root.
        slopes = axes @ (basis * np.linalg.norm(basis, axis=0))
        self.sensitivities = np.square(slopes).sum(axis=1)
        self.optimism = {"sensitive": _OPTIMISM * len(axes) * effect / len(z)}
        self.rank, self.n_iter = z.shape[1], 1

        self.named: dict[str, View] = {}
        if "sensitivity" in parts:
            self.named["sensitive"] = _linear_view(standardised, axes @ basis)
        if "scores" in parts or "sensitivity" not in parts:
            self.named["plain"] = _linear_view(standardised, axes)
        self.geometric = list(self.named)[:1]
        if "stretch" in parts:
            view, self.n_iter = _stretched_view(standardised, labels, groups, max_iter)
            self.named["stretched"] = view
            self.geometric.append("stretched")
        if "scores" in parts and "whitening" in parts:
            self.named["whitened"] = _linear_view(standardised, axes @ _partial_whitener(z, labels))

    def __call__(self, standardised: np.ndarray) -> dict[str, np.ndarray]:
        return {name: view(standardised) for name, view in self.named.items()}

    def geometry(self, seen: dict[str, np.ndarray]) -> np.ndarray:
        """Return columns whose squared distances are the mean of the geometric views'."""
        return np.hstack([seen[name] for name in self.geometric]) / np.sqrt(len(self.geometric))


def _linear_view(standardised: np.ndarray, matrix: np.ndarray) -> View:
    """Return the view along `matrix`, scaled to unit total variance."""
    spread = np.sqrt((standardised @ matrix).var(axis=0).sum())
    return View(None, standardised.mean(axis=0), matrix / spread)


def _stretched_view(
    standardised: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, max_iter: int
) -> tuple[View, int]:
    """Return ISONLFS's view, and the steps that it took."""
    grid = Grid()
    solution = optimise(
        grid,
        ParzenInformation(),
        standardised,
        labels,
        groups=groups,
        max_iter=max_iter,
        tol=TOLERANCE,
    )
    z = grid.apply(solution.theta, standardised)
    view = _linear_view(z, principal_axes(z - z.mean(axis=0)))
    return view._replace(stretch=(grid, solution.theta)), solution.n_iter


def _indicator_weights(standardised: np.ndarray) -> np.ndarray:
    """Return the factors that set the values of every two-valued column equally far apart.

    Standardising alone would make a rare category outweigh all the other columns.
    """
    least, most = standardised.min(axis=0), standardised.max(axis=0)
    is_indicator = ((standardised == least) | (standardised == most)).all(axis=0)
    is_indicator &= most - least > 1  # A standardised indicator spans 2 or more; rounding does not.
    return np.divide(_INDICATOR_GAP, most - least, out=np.ones(len(most)), where=is_indicator)


def _partial_whitener(z: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return a map that shrinks the directions in which the classes are widest."""
    residuals = z - class_means(z, labels)[labels]
    variances, axes = descending_eigh(residuals.T @ residuals)
    return axes / np.sqrt(variances + (_SPHERE_SHARE * variances.mean() or 1.0))
