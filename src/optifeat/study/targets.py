"""The column to predict, and all that depends on its kind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optifeat.study.decisions import Rule, VoteScorer
from optifeat.study.metrics import METRICS, Metric, metric_named
from optifeat.study.metrics.base import CLASSIFICATION, REGRESSION
from optifeat.study.metrics.classes import Accuracy, BalancedAccuracy, Loss
from optifeat.study.metrics.numbers import RootMeanSquaredError
from optifeat.study.metrics.users import UserMetric
from optifeat.study.predictions import Predictions

BySplit = dict[int, Predictions]
# Above this share for one class, accuracy can hardly tell a good model from that guess.
_LOPSIDED = 0.9
_YES = {"yes", "y", "true", "t", "positive", "pos", "+"}
_MOST_STRATA, _ROWS_A_STRATUM = 10, 50


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(ABC):
    task: ClassVar[str]
    is_grouped: bool = False
    codes: NDArray | None = None  # by which a user's metric knows the classes

    @property
    def n_classes(self) -> int:
        return 0

    @property
    def metrics(self) -> list[Metric]:
        """The shipped metrics that can score it."""
        return [metric for metric in METRICS.values() if metric.task == self.task]

    @property
    @abstractmethod
    def default_metric(self) -> str: ...

    @property
    def telling_metric(self) -> str:
        """The metric for someone who has named none, and wants to know what can be learned."""
        return self.default_metric

    def accepts(self, metric: str) -> bool:
        return metric not in METRICS or METRICS[metric].task == self.task

    def metric(self, name: str) -> Metric:
        """Return a metric. A user's is first tried on made-up predictions of this target."""
        metric, none = metric_named(name), np.zeros(0, int)
        if isinstance(metric, UserMetric):
            return metric.tried_on(self.predictions(none, none, none), self.codes)
        return metric

    @abstractmethod
    def encode(self, labels: NDArray) -> NDArray:
        """Turn the table's column into the `y` that estimators see."""

    def strata(self, y: NDArray) -> NDArray:
        """Return the codes whose shares every split keeps."""
        return y

    def in_order_of(self, typed: NDArray) -> Self:
        """Return it for the same labels in their own type, which may sort otherwise than text."""
        return self

    def centres(self, y: NDArray) -> tuple[float, ...]:
        """Return what a guess needs to know of some training rows."""
        return ()

    def for_a_transform(self, y: NDArray) -> NDArray:
        return y

    def among(self, y: NDArray) -> tuple[Self, NDArray]:
        """Return the target as some training rows show it, and their `y` in its terms."""
        return self, y

    def translated(self, source: Self, y: NDArray, scores: NDArray) -> tuple[NDArray, NDArray]:
        """Put predictions that are in the terms of another view of this target into its own."""
        return y, scores

    def needs_rule(self, metric: Metric) -> bool:
        """Whether a predictor's own decisions give way to a rule."""
        return False

    def parameters(self, metric: Metric) -> dict[str, Any]:
        """Return the values for any estimator that leaves a parameter of that name open."""
        return {"task": self.task}

    @abstractmethod
    def predictions(self, truth: NDArray, predicted: NDArray, class_scores: NDArray) -> Predictions:
        """Return those of one split. `class_scores` may be flat."""

    @abstractmethod
    def from_means(self, truth: NDArray, means: NDArray, metric: Metric) -> Predictions:
        """Predict by the mean targets of like training rows, shaped (rows, outputs)."""

    @abstractmethod
    def guesses(
        self, truths: Mapping[int, NDArray], metric: Metric, centres: NDArray | None = None
    ) -> dict[str, BySplit]:
        """Return by name the predictions that need no column, the most natural first.

        `centres` are those of each split's training rows.
        """


@dataclass(frozen=True, eq=False)
class Classes(Target):
    task = CLASSIFICATION
    names: list[str]  # sorted
    sizes: NDArray
    loss_matrix: NDArray | None = None

    def __post_init__(self) -> None:
        """Numbers go in their order. Of two classes, 1 is the positive: a yes, or the rarer."""
        if self.codes is not None:
            return
        keys: list[Any] = [str(name).casefold() for name in self.names]
        try:
            keys = list(map(float, keys))
        except ValueError:
            if len(keys) == 2:
                keys = [
                    (key in _YES, -size, key) for key, size in zip(keys, self.sizes, strict=True)
                ]
        object.__setattr__(
            self, "codes", np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
        )

    @property
    def n_classes(self) -> int:
        return len(self.names)

    @property
    def default_metric(self) -> str:
        return Accuracy.name if self.loss_matrix is None else Loss.name

    @property
    def telling_metric(self) -> str:
        is_lopsided = self.loss_matrix is None and self.sizes.max() >= _LOPSIDED * self.sizes.sum()
        return BalancedAccuracy.name if is_lopsided else self.default_metric

    def encode(self, labels: NDArray) -> NDArray:
        return np.searchsorted(self.names, labels)

    def among(self, y: NDArray) -> tuple[Self, NDArray]:
        """Estimators see classes 0, 1, ... with no gaps, even if their rows lack one."""
        seen, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        losses = None if self.loss_matrix is None else self.loss_matrix[np.ix_(seen, seen)]
        assert self.codes is not None
        names, ranks = [self.names[k] for k in seen], np.argsort(np.argsort(self.codes[seen]))
        return replace(self, names=names, sizes=sizes, loss_matrix=losses, codes=ranks), codes

    def translated(self, source: Self, y: NDArray, scores: NDArray) -> tuple[NDArray, NDArray]:
        places = np.searchsorted(self.names, source.names)
        widened = np.full((len(y), len(self.names)), -np.inf)
        widened[:, places] = scores
        return places[y], widened

    def in_order_of(self, typed: NDArray) -> Self:
        names, sizes = np.unique(typed, return_counts=True)
        return replace(self, names=names.tolist(), sizes=sizes, codes=None)

    def needs_rule(self, metric: Metric) -> bool:
        return metric.sets_decisions or self.loss_matrix is not None

    def parameters(self, metric: Metric) -> dict[str, Any]:
        found = super().parameters(metric) | {"loss_matrix": self.loss_matrix}
        if metric.name != self.default_metric:
            found["vote_scorer"] = VoteScorer(metric, self.loss_matrix)
        if self.needs_rule(metric):
            found["class_weight"] = self._class_weight(metric)
        return found

    def _class_weight(self, metric: Metric) -> dict[int, float]:
        """Return roughly the weights that the rule will find."""
        weights = np.ones(len(self.sizes))
        if metric.weighs_classes:
            weights = self.sizes ** -metric.powers[0]
        elif self.loss_matrix is not None:
            weights = np.ptp(self.loss_matrix, axis=0) + 1e-9
        return dict(enumerate((weights / np.average(weights, weights=self.sizes)).tolist()))

    def predictions(self, truth: NDArray, predicted: NDArray, class_scores: NDArray) -> Predictions:
        scores, split = class_scores.reshape(len(truth), len(self.names)), np.zeros(len(truth), int)
        return Predictions(
            truth, predicted, scores, split, self.sizes, self.loss_matrix, self.is_grouped
        )

    def from_means(self, truth: NDArray, means: NDArray, metric: Metric) -> Predictions:
        """The rule must not see the truth, and so takes classes drawn by these probabilities."""
        draws = np.random.default_rng(0).random((len(means), 1))
        drawn = np.minimum((means.cumsum(axis=1) < draws).sum(axis=1), len(self.names) - 1)
        rule = Rule.for_metric(metric, self.predictions(drawn, drawn, means))
        return self.predictions(truth, rule.decide(means), means)

    def guesses(
        self, truths: Mapping[int, NDArray], metric: Metric, centres: NDArray | None = None
    ) -> dict[str, BySplit]:
        """The largest class, and those that the test rows favour: a model must beat them all."""
        shares = np.zeros(len(self.names))
        for truth in (truth for split, truth in truths.items() if split >= 0):
            shares += np.bincount(truth, minlength=len(shares)) / len(truth)
        classes = [np.argmax(self.sizes), np.argmax(shares)]
        if self.loss_matrix is not None:
            classes.append(np.argmin(self.loss_matrix @ shares))
        priors = self.sizes / self.sizes.sum()
        return {
            self.names[k]: {
                split: self.predictions(truth, np.full(len(truth), k), np.tile(priors, len(truth)))
                for split, truth in truths.items()
            }
            for k in dict.fromkeys(classes)
        }


class NumericTarget(Target):
    task = REGRESSION

    @property
    def default_metric(self) -> str:
        return RootMeanSquaredError.name

    def encode(self, labels: NDArray) -> NDArray:
        return labels

    def strata(self, y: NDArray) -> NDArray:
        """Bins of about equal size, so that every split gets low and high values alike."""
        n_bins = np.clip(len(y) // _ROWS_A_STRATUM, 2, _MOST_STRATA)
        return np.argsort(np.argsort(y, kind="stable")) * n_bins // len(y)

    def centres(self, y: NDArray) -> tuple[float, ...]:
        return float(y.mean()), float(np.median(y))

    def for_a_transform(self, y: NDArray) -> NDArray:
        """A method that needs classes would take whole numbers for them, and not refuse."""
        return y if (y % 1).any() else y + 0.5

    def predictions(self, truth: NDArray, predicted: NDArray, class_scores: NDArray) -> Predictions:
        no_scores, split = np.zeros((len(truth), 0)), np.zeros(len(truth), int)
        return Predictions(truth, predicted, no_scores, split, np.zeros(0), None, self.is_grouped)

    def from_means(self, truth: NDArray, means: NDArray, metric: Metric) -> Predictions:
        return self.predictions(truth, means.ravel(), means)

    def guesses(
        self, truths: Mapping[int, NDArray], metric: Metric, centres: NDArray | None = None
    ) -> dict[str, BySplit]:
        names = ["the mean", "the median"][: 1 + metric.suits_the_median]
        return {
            name: {
                split: self.predictions(truth, np.full(len(truth), centres[split, place]), truth)
                for split, truth in truths.items()
                if 0 <= split < len(centres)
            }
            for place, name in enumerate(names)
            if centres is not None
        }


def target_of(labels: NDArray, loss_matrix: ArrayLike | None, is_grouped: bool = False) -> Target:
    """Return the target of a table's labels, which are floats only if it is a number."""
    if labels.dtype.kind == "f":
        return NumericTarget(is_grouped=is_grouped)
    names, sizes = np.unique(labels, return_counts=True)
    losses = None if loss_matrix is None else np.array(loss_matrix)
    return Classes(names.tolist(), sizes, losses, is_grouped=is_grouped)
