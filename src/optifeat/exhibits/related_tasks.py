"""Small tasks that share their features, for Agarwal and Roth's section 5.3."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from optifeat.estimators.minimum_risk import MinimumRiskClassifier
from optifeat.estimators.multitask import MultiTaskFeatures
from optifeat.families.tanh import TanhFeatures

_TASKS, _ROWS, _TEST_ROWS, _COLUMNS, _FEATURES = 10, 40, 1000, 20, 2


def new_task_errors(seed: int) -> dict[str, float]:
    """Return a new task's test error with features shared by ten others, and without them.

    Each task's class is the sign of its own mix of the same two hidden tanh features.
    """
    random = np.random.default_rng(seed)
    hidden, _ = np.linalg.qr(random.standard_normal((_COLUMNS, _FEATURES)))

    def task(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        X = random.standard_normal((n_rows, _COLUMNS))
        return X, np.tanh(X @ hidden) @ random.standard_normal(_FEATURES) > 0

    tables, labels = zip(*(task(_ROWS) for _ in range(_TASKS)), strict=True)
    shared = MultiTaskFeatures(TanhFeatures(_FEATURES), random_state=seed)
    shared.fit(np.vstack(tables), np.hstack(labels), np.arange(_TASKS).repeat(_ROWS))
    X, y = task(_ROWS + _TEST_ROWS)
    ways = {
        "shared": (LogisticRegression(), shared.transform(X)),
        "alone": (MinimumRiskClassifier(TanhFeatures(_FEATURES), random_state=seed), X),
        "raw": (LogisticRegression(), X),
    }
    return {
        way: 1 - model.fit(rows[:_ROWS], y[:_ROWS]).score(rows[_ROWS:], y[_ROWS:])
        for way, (model, rows) in ways.items()
    }
