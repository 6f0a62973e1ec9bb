"""The experiments of Agarwal and Roth that a study's scores cannot give.

Errors are fractions, and the only rows kept are generated ones.
"""

import itertools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from optifeat.criteria.svm_bounds import SpanBound
from optifeat.data.generators.dnf import Dnf
from optifeat.data.generators.lines import DiagonalLines, StraightLines
from optifeat.estimators.minimum_risk import MinimumRiskClassifier
from optifeat.estimators.mtr import MTR
from optifeat.estimators.multitask import MultiTaskFeatures
from optifeat.estimators.svm_selector import SVMFeatureSelector
from optifeat.families.base import Family
from optifeat.families.conjunctions import Conjunctions
from optifeat.families.convolution import ConvolutionFeatures
from optifeat.families.tanh import TanhFeatures

# Each table's training rows and dimensions.
_TABLES = {"pima": (500, (2, 4)), "ionosphere": (240, (4, 12))}
_HARD_C = {12: 10_000}  # by dimension, where a hard margin exists
_GENERATED_TRAINING_ROWS = 2000
_DIGITS_TRAINING_ROWS = 1200
# The survey of the bounds: random starts, and the steps after which each is stopped.
_SURVEY_STARTS, _SURVEY_STEPS = 3, (1, 3, 10, 30, 500)
# The related tasks of section 5.3.
_TASKS, _TASK_ROWS, _TASK_TEST_ROWS, _TASK_COLUMNS, _TASK_FEATURES = 10, 40, 1000, 20, 2
# Arguments of MinimumRiskClassifier. The penalty is also its features'.
_AS_PUBLISHED = {"penalty": 0, "n_starts": 1, "solver": "gradient-descent", "standardize": False}
_CHANGES: dict[str, dict[str, Any]] = {
    "published": {},
    "brief": {"max_iter": 300},
    "standardized": {"standardize": True},
    "decayed": {"penalty": 0.5},
    "lbfgs": {"solver": "lbfgs"},
    "restarted": {"n_starts": 3},
}
_MORE_NOISE, _IMAGE_DRAWS = 0.2, 5

Load = Callable[[str], tuple[np.ndarray, np.ndarray, list[str]]]


def compute(load: Load, seed: int) -> dict[str, Any]:
    """The fits of our defaults stand at the top, and those of other arms under `arms`."""
    seeds = np.random.SeedSequence(abs(seed)).generate_state(20).tolist()
    # Gradient descent often ends at its limit of steps, which is part of the protocol.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        surveys, as_published = (_surveys(load, seeds[:10], flag) for flag in (False, True))
        arms = {name: _features(_AS_PUBLISHED | own, seeds) for name, own in _CHANGES.items()}
        arms["noisier"] = _line_problems(_AS_PUBLISHED, seeds, noise=_MORE_NOISE)
    arms["published"]["cells"] = as_published
    defaults = _features({}, seeds)
    for draw, one in zip(defaults["dnf"], seeds, strict=True):
        draw["conjunctions"] = _conjunctions(one)
    return defaults | {
        "cells": surveys,  # the key in stored results
        "digits": _digits(seeds[0]),
        "selection": [_selects_the_xor(one) for one in seeds],
        "tasks": [new_task_errors(one) for one in seeds],
        "arms": arms,
    }


def _error(model: Any, X: np.ndarray, y: np.ndarray, n_train: int) -> float:
    """Fit the model on the first rows, and test it on the rest."""
    return float(1 - model.fit(X[:n_train], y[:n_train]).score(X[n_train:], y[n_train:]))


def _surveys(load: Load, seeds: list[int], as_published: bool) -> list[dict[str, Any]]:
    cases = []
    for name, (n_train, widths) in _TABLES.items():
        X, y, _ = load(name)
        labels = np.unique(y, return_inverse=True)[1]
        for width in widths:
            surveys = [_survey(X, labels, n_train, width, one, as_published) for one in seeds]
            cases.append({"dataset": name, "dimension": width, "surveys": surveys})
    return cases


def _survey(
    X: np.ndarray, y: np.ndarray, n_train: int, width: int, seed: int, as_published: bool
) -> dict[str, list[float]]:
    """Return both bounds and the SVM's test error for maps met while lowering the radius-margin."""
    train, test, labels, truth = train_test_split(
        X, y, train_size=n_train, stratify=y, random_state=seed
    )
    model = MTR(width, init="random", n_starts=1)
    if as_published:
        model.set_params(gamma=1, solver="gradient-descent", C=_HARD_C.get(width, 1))
    found: dict[str, list[float]] = {"radius-margin": [], "span": [], "error": []}
    starts = np.random.SeedSequence(seed).generate_state(_SURVEY_STARTS).tolist()
    for start, steps in itertools.product(starts, _SURVEY_STEPS):
        z = model.set_params(max_iter=steps, random_state=start).fit_transform(train, labels)
        span = SpanBound(gamma=model.gamma_, C=model.C)
        found["span"].append(float(np.exp(span.evaluate(z, labels, span.start(z, labels)).value)))
        found["radius-margin"].append(model.bound_)
        found["error"].append(float(1 - model.score(test, truth)))
    return found


def _features(settings: dict[str, Any], seeds: list[int]) -> dict[str, Any]:
    return _line_problems(settings, seeds) | {"dnf": [_dnf(settings, one) for one in seeds]}


def _classifiers(
    family: Family, settings: dict[str, Any], seed: int
) -> tuple[LogisticRegression, MinimumRiskClassifier]:
    """Return the classifier of the raw inputs, and that of learned features."""
    model = MinimumRiskClassifier(family, random_state=seed, **settings)
    family.set_params(penalty=model.penalty)
    C = 1 / (2 * model.penalty) if model.penalty else np.inf
    return LogisticRegression(C=C, max_iter=1000), model


def _line_problems(settings: dict[str, Any], seeds: list[int], **how: Any) -> dict[str, Any]:
    found: dict[str, list[dict[str, Any]]] = {}
    for name, generator in (("lines", StraightLines), ("diagonals", DiagonalLines)):
        for seed in seeds[:_IMAGE_DRAWS]:
            images = generator(seed=seed, **how)
            X, y = images.generate()
            draw = _kernels(ConvolutionFeatures(), settings, X, y, _GENERATED_TRAINING_ROWS, seed)
            if name not in found:
                samples = [X[y == label][:2] for label in (1, 0)]
                draw["samples"] = _rounded(np.reshape(samples, (-1, images.size, images.size)))
            found.setdefault(name, []).append(draw)
    return found


def _digits(seed: int) -> dict[str, Any]:
    X, y = load_digits(return_X_y=True)
    family = ConvolutionFeatures(6, kernel_size=3)
    draw = _kernels(family, {}, X / 16, y, _DIGITS_TRAINING_ROWS, seed)
    return draw | {"training_rows": _DIGITS_TRAINING_ROWS}


def _kernels(
    family: ConvolutionFeatures,
    settings: dict[str, Any],
    X: np.ndarray,
    y: np.ndarray,
    n_train: int,
    seed: int,
) -> dict[str, Any]:
    plain, model = _classifiers(family, settings, seed)
    return {
        "raw": _error(plain, X, y, n_train),
        "learned": _error(model, X, y, n_train),
        "test_rows": len(y) - n_train,
        "kernels": _rounded(family.kernels(model.theta_)[:, 0]),
    }


def _dnf(settings: dict[str, Any], seed: int) -> dict[str, Any]:
    X, y = Dnf(seed=seed).generate()
    draw: dict[str, Any] = {}
    for width in (2, 5):
        plain, model = _classifiers(TanhFeatures(width), settings, seed)
        error = _error(model, X, y, _GENERATED_TRAINING_ROWS)
        # In the units of the bits. Tanh is odd, so each unit can be turned to vote for "true".
        slopes = model.theta_[:, :-1] / model.scale_
        units = np.column_stack([model.theta_[:, -1] - slopes @ model.mean_, slopes])
        draw[f"tanh{width}"] = {
            "error": error,
            "units": _rounded(units * np.sign(model.coef_.T)),
            "weights": _rounded(np.abs(model.coef_[0])),
        }
    return draw | {"raw": _error(plain, X, y, _GENERATED_TRAINING_ROWS)}


def _conjunctions(seed: int) -> dict[str, Any]:
    X, y = Dnf(seed=seed).generate()
    family = Conjunctions(2)
    model = MinimumRiskClassifier(family, n_starts=1)  # the greedy search from empty terms alone
    error = _error(model, X, y, _GENERATED_TRAINING_ROWS)
    names = [f"x{number}" for number in range(1, X.shape[1] + 1)]
    return {"error": error, "terms": family.terms(model.theta_, names)}


def _selects_the_xor(seed: int) -> bool:
    random = np.random.default_rng(seed)
    X, relevant = random.standard_normal((200, 52)), random.choice(52, 2, replace=False)
    selector = SVMFeatureSelector(2).fit(X, X[:, relevant].prod(axis=1) > 0)
    return bool(selector.get_support()[relevant].all())


def new_task_errors(seed: int) -> dict[str, float]:
    """Return a new task's test error with features shared by ten others, and without them.

    Each task's class is the sign of its own mix of the same two hidden tanh features.
    """
    random = np.random.default_rng(seed)
    hidden, _ = np.linalg.qr(random.standard_normal((_TASK_COLUMNS, _TASK_FEATURES)))

    def task(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        X = random.standard_normal((n_rows, _TASK_COLUMNS))
        return X, np.tanh(X @ hidden) @ random.standard_normal(_TASK_FEATURES) > 0

    tables, labels = zip(*(task(_TASK_ROWS) for _ in range(_TASKS)), strict=True)
    shared = MultiTaskFeatures(TanhFeatures(_TASK_FEATURES), random_state=seed)
    shared.fit(np.vstack(tables), np.hstack(labels), np.arange(_TASKS).repeat(_TASK_ROWS))
    X, y = task(_TASK_ROWS + _TASK_TEST_ROWS)
    ways = {
        "shared": (LogisticRegression(), shared.transform(X)),
        "alone": (MinimumRiskClassifier(TanhFeatures(_TASK_FEATURES), random_state=seed), X),
        "raw": (LogisticRegression(), X),
    }
    return {
        way: 1
        - model.fit(rows[:_TASK_ROWS], y[:_TASK_ROWS]).score(rows[_TASK_ROWS:], y[_TASK_ROWS:])
        for way, (model, rows) in ways.items()
    }


def _rounded(array: np.ndarray) -> list[Any]:
    return array.round(2).tolist()
