"""The experiments of Agarwal and Roth that a study's scores cannot give.

Errors are fractions, and the only rows kept are generated ones.
"""

from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

from optifeat.data.generators.dnf import Dnf
from optifeat.data.generators.lines import DiagonalLines, LineImages, StraightLines
from optifeat.estimators.minimum_risk import MinimumRiskClassifier
from optifeat.estimators.mtr import MTR
from optifeat.estimators.svm_selector import SVMFeatureSelector
from optifeat.exhibits import Loader
from optifeat.exhibits.bound_survey import survey
from optifeat.exhibits.related_tasks import new_task_errors
from optifeat.families.conjunctions import Conjunctions
from optifeat.families.convolution import ConvolutionFeatures
from optifeat.families.tanh import TanhFeatures

# Each table's training rows and dimensions.
_TABLES = {"pima": (500, (2, 4)), "ionosphere": (240, (4, 12))}
_GENERATED_TRAINING_ROWS = 2000
_DIGITS_TRAINING_ROWS = 1200


def compute(load: Loader, seed: int) -> dict[str, Any]:
    seeds = np.random.SeedSequence(abs(seed)).generate_state(20).tolist()
    cells = []
    for name, (n_train, widths) in _TABLES.items():
        X, y, _ = load(name)
        labels = np.unique(y, return_inverse=True)[1]
        for width in widths:
            cell = _table_cell(X, labels, n_train, width, seeds[:10])
            cells.append({"dataset": name, "dimension": width, **cell})
    return {
        "cells": cells,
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


def _table_cell(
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
        surveys.append(survey(train, known, test, truth, width, seed))
    return {"own_svm": own_svm, "study_svm": study_svm, "surveys": surveys}


def _line_problem(generator: type[LineImages], seeds: list[int]) -> list[dict[str, Any]]:
    runs: list[dict[str, Any]] = []
    for seed in seeds:
        images = generator(seed=seed)
        X, y = images.generate()
        run = _kernels_against_pixels(ConvolutionFeatures(), X, y, _GENERATED_TRAINING_ROWS, seed)
        if not runs:
            samples = [X[y == label][:2] for label in (1, 0)]
            run["samples"] = _listed(np.reshape(samples, (-1, images.size, images.size)))
        runs.append(run)
    return runs


def _digits(seed: int) -> dict[str, Any]:
    X, y = load_digits(return_X_y=True)
    family = ConvolutionFeatures(6, kernel_size=3)
    run = _kernels_against_pixels(family, X / 16, y, _DIGITS_TRAINING_ROWS, seed)
    return run | {"training_rows": _DIGITS_TRAINING_ROWS}


def _kernels_against_pixels(
    family: ConvolutionFeatures, X: np.ndarray, y: np.ndarray, n_train: int, seed: int
) -> dict[str, Any]:
    model = MinimumRiskClassifier(family, random_state=seed)
    return {
        "raw": _error(LogisticRegression(max_iter=1000), X, y, n_train),
        "learned": _error(model, X, y, n_train),
        "test_rows": len(y) - n_train,
        "kernels": _listed(family.kernels(model.theta_)[:, 0]),
    }


def _dnf(seed: int) -> dict[str, Any]:
    X, y = Dnf(seed=seed).generate()
    run: dict[str, Any] = {"raw": _error(LogisticRegression(), X, y, _GENERATED_TRAINING_ROWS)}
    for width in (2, 5):
        model = MinimumRiskClassifier(TanhFeatures(width), random_state=seed)
        error = _error(model, X, y, _GENERATED_TRAINING_ROWS)
        # In the units of the bits. Tanh is odd, so each unit can be turned to vote for "true".
        slopes = model.theta_[:, :-1] / model.scale_
        units = np.column_stack([model.theta_[:, -1] - slopes @ model.mean_, slopes])
        run[f"tanh{width}"] = {
            "error": error,
            "units": _listed(units * np.sign(model.coef_.T)),
            "weights": _listed(np.abs(model.coef_[0])),
        }
    family = Conjunctions(2)
    model = MinimumRiskClassifier(family, n_starts=1)  # the greedy search from empty terms alone
    error = _error(model, X, y, _GENERATED_TRAINING_ROWS)
    names = [f"x{number}" for number in range(1, X.shape[1] + 1)]
    return run | {"conjunctions": {"error": error, "terms": family.terms(model.theta_, names)}}


def _selects_the_xor(seed: int) -> bool:
    random = np.random.default_rng(seed)
    X, relevant = random.standard_normal((200, 52)), random.choice(52, 2, replace=False)
    selector = SVMFeatureSelector(2).fit(X, X[:, relevant].prod(axis=1) > 0)
    return bool(selector.get_support()[relevant].all())


def _listed(array: np.ndarray) -> list[Any]:
    return array.round(2).tolist()
