import json
from types import SimpleNamespace

import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from optifeat.runner import steps
from optifeat.study.digests import seed_from
from tests.study.harness import StudyFolder

N_TRAIN = 60


class OneSplit:
    """A study of one split, and the same rows for a direct call."""

    def __init__(self, folder):
        X, y = make_classification(
            260, 5, n_informative=4, n_redundant=0, n_classes=3, flip_y=0.1, random_state=0
        )
        self.study = StudyFolder(
            folder,
            datasets={"made": {"path": "made.csv", "target": "y"}},
            protocol={"first_rows": N_TRAIN, "inner_folds": 2},
            dimensions=["full"],
        )
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(folder / "made.csv", index=False)
        X = StandardScaler().fit(X[:N_TRAIN]).transform(X)
        self.X, self.y, self.new, self.truth = X[:N_TRAIN], y[:N_TRAIN], X[N_TRAIN:], y[N_TRAIN:]

    def cell(self, method="raw", classifier="logistic", **settings):
        self.study.edit(methods={method: {}}, classifiers={classifier: {}}).edit(**settings)
        (row,) = self.study.compute().query("method == @method").itertuples()
        assert (row.status, row.reason, row.warning) == ("ok", "", "")
        tuned = json.loads(row.tuned or "{}")
        return SimpleNamespace(
            scores=pytest.approx((row.accuracy, row.roc_auc), abs=1e-9),
            width=row.width,
            tuned={key.removeprefix("classifier."): value for key, value in tuned.items()},
            seed=seed_from(0, "made", 0, "fit", method),
        )

    def scores(self, model, train=None, new=None):
        """Fit a classifier to the rows, or to a transform of them."""
        model.fit(self.X if train is None else train, self.y)
        return self.scores_of(model, self.new if new is None else new)

    def scores_of(self, model, new):
        method = getattr(model, "predict_proba", None) or model.decision_function
        areas = [roc_auc_score(self.truth == k, one) for k, one in enumerate(method(new).T)]
        return (model.predict(new).ravel() == self.truth).mean(), sum(areas) / len(areas)


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """As in a job. These fits share our process, where numba's threads can no longer be reset."""
    monkeypatch.setattr(steps, "use_threads", lambda threads: None)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with threadpool_limits(1):
        yield


@pytest.fixture
def split(tmp_path):
    return OneSplit(tmp_path)


@pytest.fixture
def study(tmp_path):
    return StudyFolder(tmp_path / "study", protocol={"splits": 1})
