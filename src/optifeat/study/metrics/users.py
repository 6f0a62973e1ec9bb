"""A user's own metric: a scikit-learn scorer, a function of predictions, or one of embeddings."""

import inspect
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optifeat.errors import InputError
from optifeat.study.estimators.spec import imported
from optifeat.study.metrics.base import Metric
from optifeat.study.metrics.numbers import RESOLUTION
from optifeat.study.predictions import Predictions

# scikit-learn's names for an argument that takes class scores, and not decisions.
_SCORES = {"y_score", "y_prob", "y_proba", "pred_decision"}
# What the stand-in for an estimator may lack. scikit-learn names it in its message alone.
_OF_CLASSIFIERS = re.compile(r"predict_(log_)?proba|decision_function|classes_")
_TRIAL_ROWS = 200


@dataclass(eq=False, repr=False)
class UserMetric(Metric):
    """Nothing is imported until it scores, so a report needs only its name and its `traits`."""

    name: str
    sign: int = 1
    has_unit: bool = False
    weighs_classes: bool = True
    has_positive_class: bool = False
    codes: NDArray | None = None  # by which its function knows the classes

    lowest, highest, factor, digits = -np.inf, np.inf, 1, 3

    def __post_init__(self) -> None:
        self.title = self.name.rpartition(".")[2]

    @property
    def traits(self) -> dict[str, Any]:
        return {"has_unit": self.has_unit, "weighs_classes": self.weighs_classes}

    def score(self, predictions: Predictions) -> float:
        predictions = predictions if self.codes is None else _recoded(predictions, self.codes)
        function, replay = _function(self.name), _replay(predictions)
        with warnings.catch_warnings(action="ignore"):  # of classes that were never predicted
            try:
                if _parameters(function)[0] == "estimator":
                    return float(function(replay, predictions.truth[:, None], predictions.truth))
                if _parameters(function)[1] not in _SCORES or not predictions.n_classes:
                    return float(function(predictions.truth, predictions.predicted))
                if np.isnan(scores := predictions.class_scores).any():
                    return np.nan
                has_shares = predictions.probabilities is not None
                if not has_shares and "prob" in _parameters(function)[1]:
                    return np.nan
                scores = replay.predict_proba(None) if has_shares else _finite(scores)
                own = scores[:, 1] if predictions.n_classes == 2 else scores
                return float(function(predictions.truth, own))
            except AttributeError as error:
                if not _OF_CLASSIFIERS.search(str(error)):
                    raise
                if not predictions.n_classes:
                    raise ValueError("it needs classes, and the target is a number") from None
                if hasattr(replay, "predict_proba"):
                    raise
                return np.nan  # The scorer asked for probabilities, and the classifier has none.

    def row_range(self, predictions: Predictions) -> float:
        if predictions.n_classes:
            return 1.0
        truth = predictions.truth
        guessed = (replace(predictions, predicted=own) for own in (truth, 0 * truth + truth.mean()))
        return RESOLUTION * float(np.nan_to_num(np.ptp(list(map(self.score, guessed)))) or 1)

    def tried_on(self, empty: Predictions, codes: NDArray | None) -> "UserMetric":
        """Return it with its sign and traits, found by scoring made-up predictions."""
        try:
            good, bad, traits = self._trial(empty)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"The metric {self.name} cannot score this target: {error}") from None
        if not abs(good - bad) > 0:
            raise InputError(
                f"The metric {self.name} gives good and bad predictions the scores {good} and "
                f"{bad}, so it cannot rank anything."
            )
        return replace(self, sign=1 if good > bad else -1, codes=codes, **traits)

    def _trial(self, empty: Predictions) -> tuple[float, float, dict[str, Any]]:
        rows, n_classes = np.arange(max(_TRIAL_ROWS, 4 * empty.n_classes)), empty.n_classes
        random = np.random.default_rng(0)
        # The first class is the largest, so that a score for one class differs from the other's.
        truth = rows % (n_classes + 1) % n_classes if n_classes else random.uniform(1, 2, len(rows))

        def made(predicted: NDArray) -> Predictions:
            scores = 1 + 9.0 * n_classes * (predicted[:, None] == np.arange(n_classes))
            scores /= scores.sum(axis=1, keepdims=True)
            return replace(
                empty, truth=truth, predicted=predicted, class_scores=scores, split=0 * rows
            )

        def differs(other: Predictions) -> bool:
            return not np.isclose(self.score(other), self.score(bad))

        good, bad = made(truth), made(random.permutation(truth))
        if n_classes:
            traits = {
                "weighs_classes": differs(replace(bad, predicted=truth)),
                "has_positive_class": n_classes == 2 and differs(_recoded(bad, np.array([1, 0]))),
            }
        else:
            traits = {
                "has_unit": differs(replace(bad, truth=9 * truth, predicted=9 * bad.predicted))
            }
        return self.score(good), self.score(bad), traits


class EmbeddingMetric(UserMetric):
    """Takes a split's test rows before and after the transform, and so is measured in the fit."""

    needs_a_sample, sets_decisions, is_of_predictions = False, False, False

    def score(self, predictions: Predictions) -> float:
        return np.nan

    def measure(self, rows: NDArray, embedded: NDArray) -> float:
        return float(_function(self.name)(rows.copy(), embedded.copy()))

    def _trial(self, empty: Predictions) -> tuple[float, float, dict[str, Any]]:
        rows, other = np.random.default_rng(0).normal(size=(2, _TRIAL_ROWS, 3))
        return self.measure(rows, rows), self.measure(rows, other), {}


def user_metric(name: str) -> UserMetric:
    """Import it, to tell which kind it is."""
    parameters = _parameters(_function(name))
    if len(parameters) < 2:
        raise InputError(f"The metric {name} must take (y_true, y_pred) or (X, X_embedded).")
    return (EmbeddingMetric if parameters[0] == "X" else UserMetric)(name)


def scorer_names() -> list[str]:
    from sklearn.metrics import get_scorer_names

    return get_scorer_names()


@cache
def _function(name: str) -> Callable[..., Any]:
    from sklearn.metrics import get_scorer

    return imported(name) if "." in name else get_scorer(name)


@cache
def _parameters(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters) if callable(function) else []


def _recoded(predictions: Predictions, codes: NDArray) -> Predictions:
    return replace(
        predictions,
        truth=codes[predictions.truth],
        predicted=codes[predictions.predicted],
        class_scores=predictions.class_scores[:, np.argsort(codes)],
    )


def _finite(scores: NDArray) -> NDArray:
    """A class that a fit never saw has the score minus infinity."""
    return np.maximum(scores, scores[np.isfinite(scores)].min(initial=0))


def _replay(predictions: Predictions) -> Any:
    """Return a fitted estimator that gives the stored predictions, whatever it is asked."""
    replay, scores = _replay_class(predictions.n_classes > 0)(), predictions.class_scores
    replay.predict = _Answer("predict", predictions.predicted)
    if predictions.n_classes and not np.isnan(scores).any():
        replay.classes_ = np.arange(predictions.n_classes)
        if predictions.probabilities is not None:
            replay.predict_proba = _Answer("predict_proba", predictions.probabilities)
        else:
            margins = _finite(scores)[:, 1] if predictions.n_classes == 2 else _finite(scores)
            replay.decision_function = _Answer("decision_function", margins)
    elif predictions.n_classes:
        replay.classes_ = np.arange(predictions.n_classes)
    return replay


class _Answer:
    def __init__(self, name: str, values: NDArray):
        self.__name__, self._values = name, values  # Scorers go by a method's name.

    def __call__(self, X: object) -> NDArray:
        return self._values


@cache
def _replay_class(has_classes: bool) -> type:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    return type("Replay", (ClassifierMixin if has_classes else RegressorMixin, BaseEstimator), {})
