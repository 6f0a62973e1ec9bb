"""The fits of ISONLFS that a study's scores cannot give: Figure 2, its stretches, and sonar."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

from optifeat.estimators.isonlfs import ISONLFS
from optifeat.estimators.knn import KNN

_CURVE_SETS = ("glass", "diabetes", "sonar")
_PLANE_ROWS, _NEW_ROWS = 600, 10_000
_BORDERS = np.array([[0.22, 0.3, 0.38], [0.62, 0.7, 0.78]])  # along x, and along y
_PLANE_PENALTY = 2.0  # below the default, so that the stretch is plain to see
_GRID_LINES = 21
_EXPERIMENTS, _SPLITS = 10, 30
_BIN_COUNTS, _NEIGHBOURS = (5, 3, 10), (None, 1, 3, 5, 9)


def compute(
    load: Callable[[str], tuple[np.ndarray, np.ndarray, list[str]]], seed: int
) -> dict[str, Any]:
    return {
        "plane": _plane(np.random.default_rng(seed)),
        "curves": {name: _curves(*load(name)) for name in _CURVE_SETS},
        "sonar": _repeated_experiments(*load("sonar")[:2], seed),
    }


def _repeated_experiments(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, Any]:
    """Return mean accuracies by arm and kind of split, shaped (experiments, bins, k)."""

    def means(model: ISONLFS, splitter: Any, bin_counts: tuple[int, ...]) -> list[Any]:
        splits = splitter(_EXPERIMENTS * _SPLITS, test_size=0.2, random_state=abs(seed) % 2**32)
        scores = []
        for (train, test), n_bins in itertools.product(splits.split(X, y), bin_counts):
            z = model.set_params(n_bins=n_bins).fit(X[train], y[train]).transform(X)
            scores += [KNN(k).fit(z[train], y[train]).score(z[test], y[test]) for k in _NEIGHBOURS]
        shape = _EXPERIMENTS, _SPLITS, len(bin_counts), len(_NEIGHBOURS)
        return np.reshape(scores, shape).mean(axis=1).round(5).tolist()

    arms = {
        "as published": ISONLFS(solver="local", penalty=0, equalize=False),
        "default": ISONLFS(),
    }
    return {
        name: {
            "stratified": means(model, StratifiedShuffleSplit, _BIN_COUNTS),
            "plain": means(model, ShuffleSplit, _BIN_COUNTS[:1]),
        }
        for name, model in arms.items()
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
