"""The column to predict, and all that depends on its kind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from optifeat.study.metrics import METRICS, Metric, metric_named
from optifeat.study.metrics.base import CLASSIFICATION
from optifeat.study.metrics.classes import Accuracy, BalancedAccuracy, Loss
from optifeat.study.metrics.users import UserMetric
from optifeat.study.predictions import Predictions

BySplit = dict[int, Predictions]
# Above this share for one class, accuracy can hardly tell a good model from that guess.
_LOPSIDED = 0.9


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(ABC):
    task: ClassVar[str]
    is_grouped: bool = False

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

    def metric(self, name: str) -> Metric:
        """Return a metric. A user's is first tried on made-up predictions of this target."""
        metric, none = metric_named(name), np.zeros(0, int)
        if isinstance(metric, UserMetric):
            return metric.tried_on(self.predictions(none, none, none))
        return metric

    @abstractmethod
    def predictions(self, truth: NDArray, predicted: NDArray, class_scores: NDArray) -> Predictions:
        """Return those of one split. `class_scores` may be flat."""

    @abstractmethod
    def guesses(self, truths: Mapping[int, NDArray]) -> dict[str, BySplit]:
        """Return by name the predictions that need no column, the most natural first."""


@dataclass(frozen=True, eq=False)
class Classes(Target):
    task = CLASSIFICATION
    names: list[str]
    sizes: NDArray
    loss_matrix: NDArray | None = None

    @property
    def default_metric(self) -> str:
        return Accuracy.name if self.loss_matrix is None else Loss.name

    @property
    def telling_metric(self) -> str:
        is_lopsided = self.loss_matrix is None and self.sizes.max() >= _LOPSIDED * self.sizes.sum()
        return BalancedAccuracy.name if is_lopsided else self.default_metric

    def predictions(self, truth: NDArray, predicted: NDArray, class_scores: NDArray) -> Predictions:
        scores, split = class_scores.reshape(len(truth), len(self.names)), np.zeros(len(truth), int)
        return Predictions(
            truth, predicted, scores, split, self.sizes, self.loss_matrix, self.is_grouped
        )

    def guesses(self, truths: Mapping[int, NDArray]) -> dict[str, BySplit]:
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
