"""The numbers behind Petridis's Figure 2, and behind ISONLFS's stretch curves on real data."""

from collections.abc import Callable
from typing import Any

import numpy as np

from optifeat.estimators.isonlfs import ISONLFS
from optifeat.estimators.knn import KNN

_CURVE_SETS = ("glass", "diabetes", "sonar")
_PLANE_ROWS, _NEW_ROWS = 600, 10_000
_BORDERS = np.array([[0.22, 0.3, 0.38], [0.62, 0.7, 0.78]])  # along x, and along y
_PLANE_PENALTY = 2.0  # below the default, so that the stretch is plain to see
_GRID_LINES = 21


def compute(
    load: Callable[[str], tuple[np.ndarray, np.ndarray, list[str]]], seed: int
) -> dict[str, Any]:
    return {
        "plane": _plane(np.random.default_rng(seed)),
        "curves": {name: _curves(*load(name)) for name in _CURVE_SETS},
    }


def _plane(random: np.random.Generator) -> dict[str, Any]:
    """Stretch a chequered plane whose squares are small in one band of x and one of y."""

    def sample(rows: int) -> tuple[np.ndarray, np.ndarray]:
        points = random.uniform(size=(rows, 2))
        return points, (points[:, :, None] > _BORDERS).sum(axis=(1, 2)) % 2

    (points, classes), (new_points, new_classes) = sample(_PLANE_ROWS), sample(_NEW_ROWS)
    stretch = ISONLFS(penalty=_PLANE_PENALTY).fit(points, classes)
    lines = np.linspace([0, 0], [1, 1], _GRID_LINES)

    def view(move: Callable[[np.ndarray], np.ndarray]) -> dict[str, Any]:
        classifier = KNN().fit(move(points), classes)
        return {
            "points": move(points).round(4).tolist(),
            "lines": move(lines).round(4).tolist(),  # where each line crosses x, and y
            "accuracy": float(classifier.score(move(new_points), new_classes)),
        }

    return {
        "classes": classes.tolist(),
        "penalty": _PLANE_PENALTY,
        "new_rows": _NEW_ROWS,
        "before": view(np.asarray),
        "after": view(stretch.transform),
    }


def _curves(X: np.ndarray, y: np.ndarray, names: list[str]) -> list[dict[str, Any]]:
    """Fit all the rows with the defaults; nothing is scored here."""
    model = ISONLFS().fit(X, y)
    return [
        {"name": name, "knots": _short(knots), "stretches": _short(stretches)}
        for name, knots, stretches in zip(names, model.knots_, model.stretches_, strict=True)
    ]


def _short(values: np.ndarray) -> list[float]:
    return [float(f"{value:.6g}") for value in values]
