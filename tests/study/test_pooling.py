"""Means over classes where a split lacks one, against scikit-learn and against constant guesses."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from optifeat.study.estimate import GUESS, yardstick_key
from optifeat.study.store.estimates import read_estimates
from tests.report.answers import findings

AVERAGES = ["balanced_accuracy", "f1_macro", "roc_auc"]


def dummy(**params):
    return {"estimator": "sklearn.dummy.DummyClassifier", "params": params}


def on_table(study, table, entry=(), **settings):
    table.to_csv(study.folder / "t.csv", index=False)
    datasets = {"t": {"path": "t.csv", "target": "y", **dict(entry)}}
    return study.edit(datasets=datasets, methods={"raw": {}}, **settings).compute()


def reported(study, metric):
    return {
        key.classifier: one.mean
        for key, one in read_estimates(study.layout, metric).items()
        if key.classifier
    }


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
def test_a_constant_guess_scores_chance(study, seed):
    random = np.random.default_rng(seed)
    n_classes = random.integers(2, 5)
    group_classes = np.repeat(np.arange(n_classes), random.integers(3, 6, n_classes))
    group = np.repeat(np.arange(len(group_classes)), random.integers(1, 5, len(group_classes)))
    y = group_classes[group]
    if random.random() < 0.3:
        y = random.permutation(y)
    table = pd.DataFrame({"x": random.normal(size=len(y)), "y": y, "g": group})
    entry, protocol = [
        ({"groups": "g"}, {"splits": 40, "test_fraction": 0.2}),
        ({"groups": "g"}, {"k_fold": int(random.integers(3, 5)), "repeats": 2}),
        ({"groups": "g"}, {"k_fold": len(group_classes)}),
        ({"folds": "g"}, {}),
        ({"drop": ["g"], "groups": False}, {"k_fold": len(y)}),
    ][seed % 5]
    classifiers = {"constant": dummy(strategy="constant", constant=0), "prior": dummy()}
    on_table(study, table, entry, protocol=protocol, classifiers=classifiers)
    assert reported(study, "balanced_accuracy")["constant"] == pytest.approx(1 / n_classes)
    assert reported(study, "roc_auc") == pytest.approx({"constant": 0.5, "prior": 0.5})
    for metric, chance in ("balanced_accuracy", 1 / n_classes), ("roc_auc", 0.5):
        assert read_estimates(study.layout, metric)[
            yardstick_key("t", GUESS)
        ].mean == pytest.approx(chance)


def test_leave_one_out_gives_every_metric_as_scikit_learn_does(study):
    y = np.repeat([0, 1, 2], [14, 10, 6])
    X = np.random.default_rng(0).normal(size=(30, 2)) + y[:, None]
    lda = {"lda": {"estimator": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"}}
    table = pd.DataFrame(X, columns=["a", "b"]).assign(y=y)
    scores = on_table(study, table, protocol={"k_fold": 30}, classifiers=lda, metric="roc_auc")
    assert len(scores) == 30 and scores[AVERAGES].isna().all(axis=None)
    odds = cross_val_predict(
        LinearDiscriminantAnalysis(), X, y, cv=LeaveOneOut(), method="predict_proba"
    )
    expected = {
        "accuracy": metrics.accuracy_score(y, odds.argmax(axis=1)),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, odds.argmax(axis=1)),
        "f1_macro": metrics.f1_score(y, odds.argmax(axis=1), average="macro"),
        "roc_auc": metrics.roc_auc_score(y, odds, multi_class="ovr"),
    }
    assert {name: reported(study, name)["lda"] for name in expected} == pytest.approx(expected)
    assert "ranked_across_splits" in findings(study.layout.root)


def test_the_auc_of_one_patient_a_fold_is_not_the_auc_within_patients(study):
    """The column tells patients apart, and says nothing within the few who have both labels."""
    patient = np.repeat(np.arange(20), 10)
    y = (patient % 2) ^ ((patient < 12) & (np.arange(200) % 10 == 0))
    table = pd.DataFrame({"x": patient % 2 + np.sin(np.arange(200)) / 9, "y": y, "p": patient})
    settings = {"protocol": {"k_fold": 20}, "classifiers": {"logistic": {}}}
    on_table(study, table, {"groups": "p"}, **settings)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    odds = cross_val_predict(
        model, table[["x"]], y, groups=patient, cv=LeaveOneGroupOut(), method="predict_proba"
    )
    expected = metrics.roc_auc_score(y, odds[:, 1])
    assert reported(study, "roc_auc")["logistic"] == pytest.approx(expected) and expected > 0.85


def test_the_bias_of_leave_one_out_is_said(study):
    table = pd.DataFrame({"x": np.sin(np.arange(20)), "y": [0, 1] * 10})
    on_table(study, table, protocol={"k_fold": 20}, classifiers={"majority": dummy()})
    assert reported(study, "accuracy")["majority"] == 0
    assert "one_class_splits" in findings(study.layout.root)


def test_a_class_that_is_never_tested_is_named(study):
    table = pd.DataFrame({"x": np.sin(np.arange(30)), "y": ["early"] * 6 + ["a", "b"] * 12})
    on_table(study, table, protocol={"first_rows": 20}, metric="balanced_accuracy")
    found = findings(study.layout.root)
    assert "no_scores" in found and found["untested_classes"]["classes"] == ["early"]


@pytest.mark.parametrize("metric", AVERAGES)
def test_an_inner_choice_works_where_the_training_rows_lack_a_class(study, metric):
    fold = np.repeat(np.arange(7), [8, 4, 8, 4, 8, 4, 6])
    y = np.array([0, 1, 0, 1, 0, 1, 2])[fold]
    table = pd.DataFrame({"x": y + np.sin(np.arange(42)) / 9, "y": y, "g": fold})
    tuned = {"knn": {"tune": {"n_neighbors": [24, 1]}}}
    scores = on_table(study, table, {"folds": "g", "use": ["x"]}, classifiers=tuned, metric=metric)
    assert set(scores["status"]) == {"ok"} and scores["k"].iloc[-1] == 1
