"""The experiments of Agarwal and Roth that a study's scores cannot give.

Errors are fractions, and the only rows kept are generated ones.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from optifeat.criteria.svm_bounds import RadiusMargin, SpanBound
from optifeat.data.generators.dnf import Dnf
from optifeat.data.generators.lines import DiagonalLines, LineImages, StraightLines
from optifeat.estimators.learned import LearnedTransform
from optifeat.estimators.minimum_risk import MinimumRiskClassifier
from optifeat.estimators.mtr import MTR
from optifeat.estimators.multitask import MultiTaskFeatures
from optifeat.estimators.svm_selector import SVMFeatureSelector
from optifeat.families.conjunctions import Conjunctions
from optifeat.families.convolution import ConvolutionFeatures
from optifeat.families.linear import Linear
from optifeat.families.tanh import TanhFeatures
from optifeat.numerics.decisions import winners
from optifeat.numerics.svm import PairwiseSVM

# Each table's training rows and dimensions.
_TABLES = {"pima": (500, (2, 4)), "ionosphere": (240, (4, 12))}
_GENERATED_TRAINING_ROWS = 2000
_DIGITS_TRAINING_ROWS = 1200
# The survey of the bounds: random starts, and the steps after which each is stopped.
_SURVEY_STARTS, _SURVEY_STEPS = 3, (1, 3, 10, 30, 500)
# The related tasks of section 5.3.
_TASKS, _TASK_ROWS, _TASK_TEST_ROWS, _TASK_COLUMNS, _TASK_FEATURES = 10, 40, 1000, 20, 2


def compute(
    load: Callable[[str], tuple[np.ndarray, np.ndarray, list[str]]], seed: int
) -> dict[str, Any]:
    seeds = np.random.SeedSequence(abs(seed)).generate_state(20).tolist()
    cases = []
    for name, (n_train, widths) in _TABLES.items():
        X, y, _ = load(name)
        labels = np.unique(y, return_inverse=True)[1]
        for width in widths:
            case = _table_case(X, labels, n_train, width, seeds[:10])
            cases.append({"dataset": name, "dimension": width, **case})
    return {
        "cells": cases,  # the key in stored results
        "lines": _line_problem(StraightLines, seeds[:5]),
        "diagonals": _line_problem(DiagonalLines, seeds[:5]),
        "dnf": [_dnf(one) for one in seeds],
        "digits": _digits(seeds[0]),
        "selection": [_selects_the_xor(one) for one in seeds],
        "tasks": [new_task_errors(one) for one in seeds],
    }


def _error(model: Any, X: np.ndarray, y: np.ndarray, n_train: int) -> float:
    """Fit the model on the first rows, and test it on the rest."""
    return float(1 - model.fit(X[:n_train], y[:n_train]).score(X[n_train:], y[n_train:]))


def _table_case(
    X: np.ndarray, labels: np.ndarray, n_train: int, width: int, seeds: list[int]
) -> dict[str, Any]:
    own_svm, study_svm, surveys = [], [], []
    for seed in seeds:
        mtr = MTR(width, random_state=seed)
        own_svm.append(_error(mtr, X, labels, n_train))
        svc = SVC(kernel="poly", degree=2, coef0=1)
        study_svm.append(_error(svc, mtr.transform(X), labels, n_train))
        train, test, known, truth = train_test_split(
            X, labels, train_size=n_train, stratify=labels, random_state=seed
        )
        surveys.append(_survey(train, known, test, truth, width, seed))
    return {"own_svm": own_svm, "study_svm": study_svm, "surveys": surveys}


def _survey(
    train: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    truth: np.ndarray,
    width: int,
    seed: int,
) -> dict[str, list[float]]:
    """Return both bounds and the SVM's test error for maps met while lowering the radius-margin."""
    scale = StandardScaler().fit(train).transform
    train, test = scale(train), scale(test)
    margin, span = (bound(gamma=1 / train.shape[1]) for bound in (RadiusMargin, SpanBound))
    found: dict[str, list[float]] = {"radius-margin": [], "span": [], "error": []}
    for transform in _maps_on_the_way(train, labels, margin, width, seed):
        z = transform.transform(train)
        for name, bound in (("radius-margin", margin), ("span", span)):
            found[name].append(
                float(np.exp(bound.evaluate(z, labels, bound.start(z, labels)).value))
            )
        scores = PairwiseSVM(margin.kernel_, margin.C, z, labels).scores(transform.transform(test))
        found["error"].append(float(np.mean(winners(scores) != truth)))
    return found


def _maps_on_the_way(
    X: np.ndarray, labels: np.ndarray, bound: RadiusMargin, width: int, seed: int
) -> Iterator[LearnedTransform]:
    family = Linear(width, unit_rows=True, init="random")
    for start in np.random.SeedSequence(seed).generate_state(_SURVEY_STARTS).tolist():
        for steps in _SURVEY_STEPS:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                transform = LearnedTransform(family, bound, max_iter=steps, random_state=start)
                transform.fit(X, labels)
            yield transform


def _line_problem(generator: type[LineImages], seeds: list[int]) -> list[dict[str, Any]]:
    draws: list[dict[str, Any]] = []
    for seed in seeds:
        images = generator(seed=seed)
        X, y = images.generate()
        draw = _kernels_against_pixels(ConvolutionFeatures(), X, y, _GENERATED_TRAINING_ROWS, seed)
        if not draws:
            samples = [X[y == label][:2] for label in (1, 0)]
            draw["samples"] = _rounded(np.reshape(samples, (-1, images.size, images.size)))
        draws.append(draw)
    return draws


def _digits(seed: int) -> dict[str, Any]:
    X, y = load_digits(return_X_y=True)
    family = ConvolutionFeatures(6, kernel_size=3)
    draw = _kernels_against_pixels(family, X / 16, y, _DIGITS_TRAINING_ROWS, seed)
    return draw | {"training_rows": _DIGITS_TRAINING_ROWS}


def _kernels_against_pixels(
    family: ConvolutionFeatures, X: np.ndarray, y: np.ndarray, n_train: int, seed: int
) -> dict[str, Any]:
    model = MinimumRiskClassifier(family, random_state=seed)
    return {
        "raw": _error(LogisticRegression(max_iter=1000), X, y, n_train),
        "learned": _error(model, X, y, n_train),
        "test_rows": len(y) - n_train,
        "kernels": _rounded(family.kernels(model.theta_)[:, 0]),
    }


def _dnf(seed: int) -> dict[str, Any]:
    X, y = Dnf(seed=seed).generate()
    draw: dict[str, Any] = {"raw": _error(LogisticRegression(), X, y, _GENERATED_TRAINING_ROWS)}
    for width in (2, 5):
        model = MinimumRiskClassifier(TanhFeatures(width), random_state=seed)
        error = _error(model, X, y, _GENERATED_TRAINING_ROWS)
        # In the units of the bits. Tanh is odd, so each unit can be turned to vote for "true".
        slopes = model.theta_[:, :-1] / model.scale_
        units = np.column_stack([model.theta_[:, -1] - slopes @ model.mean_, slopes])
        draw[f"tanh{width}"] = {
            "error": error,
            "units": _rounded(units * np.sign(model.coef_.T)),
            "weights": _rounded(np.abs(model.coef_[0])),
        }
    family = Conjunctions(2)
    model = MinimumRiskClassifier(family, n_starts=1)  # the greedy search from empty terms alone
    error = _error(model, X, y, _GENERATED_TRAINING_ROWS)
    names = [f"x{number}" for number in range(1, X.shape[1] + 1)]
    return draw | {"conjunctions": {"error": error, "terms": family.terms(model.theta_, names)}}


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
