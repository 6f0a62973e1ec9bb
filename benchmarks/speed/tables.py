"""The benchmarks' data, and the accuracy that stands beside each time."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from optifeat.as_new import transform_as_new
from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.estimators.knn import KNN
from optifeat.study.config.loading import mirrors_from_environment

OPENML = {"satimage": 182, "pendigits": 32, "letter": 6}


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray
    train_labels: np.ndarray
    test_labels: np.ndarray

    def accuracy(self, fitted: Any) -> float:
        """Return the per cent of test rows that k-NN gets right after a fitted transform."""
        knn = KNN().fit(transform_as_new(fitted, self.train), self.train_labels)
        return 100 * knn.score(fitted.transform(self.test), self.test_labels)

    def warm_up(self, estimator: Any) -> None:
        """Fit a few rows, so that no time includes imports or loading compiled code."""
        clone(estimator).fit(self.train[:200, :50], self.train_labels[:200])


def fetch(**source: Any) -> tuple[pd.DataFrame, np.ndarray]:
    table = fetch_table(DataSpec(**source), mirrors_from_environment(), lambda message: None)
    return table.features, np.unique(table.labels, return_inverse=True)[1]


def load(**source: Any) -> tuple[np.ndarray, np.ndarray]:
    features, labels = fetch(**source)
    return features.to_numpy(float), labels


def standardised_split(name: str, seed: int = 0, n_rows: int | None = None) -> Split:
    """Test on a fifth of the rows, and train on `n_rows` of the rest; by default on all."""
    X, y = load(openml=OPENML[name])
    parts = train_test_split(X, y, test_size=0.2, train_size=n_rows, stratify=y, random_state=seed)
    split = Split(*parts)
    scaler = StandardScaler().fit(split.train)
    return split._replace(train=scaler.transform(split.train), test=scaler.transform(split.test))
