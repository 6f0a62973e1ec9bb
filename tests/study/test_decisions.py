"""Every classifier decides by the metric or the costs, whatever the scale of its input."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.base import clone

from optifeat import fit_pipeline
from optifeat.estimators.knn import KNN
from optifeat.study.config.model import Study
from optifeat.study.decisions import Decider, Rule, VoteScorer
from optifeat.study.estimate import BEST_COLUMN, yardstick_key
from optifeat.study.metrics import METRICS
from optifeat.study.store.estimates import read_estimates
from optifeat.study.store.record import read_record
from optifeat.study.targets import target_of

QUICK = {
    "knn": {},
    "logistic": {},
    "svm-rbf": {},
    "forest": {"params": {"n_estimators": 30, "min_samples_leaf": 5}},
    "boosting": {"params": {"max_iter": 20, "learning_rate": 0.1, "min_samples_leaf": 20}},
}


def rare(n_rows=1000, share=0.08, seed=0):
    """The classes lie 1.6 apart, so the best balanced accuracy is 78.8 %."""
    y = np.arange(n_rows) < share * n_rows
    x = np.random.default_rng(seed).normal(size=(n_rows, 2)) + np.outer(y, [1.6, 0])
    return pd.DataFrame(x, columns=["a", "b"]).assign(y=np.where(y, "yes", "no"))


def on(study, rows, entry=(), **settings):
    rows.to_csv(study.folder / "t.csv", index=False)
    datasets = {"t": {"path": "t.csv", "target": "y", **dict(entry)}}
    defaults = {"methods": {"raw": {}}, "protocol": {"k_fold": 3}, "dimensions": ["full"]}
    return study.edit(datasets=datasets, **defaults | settings)


@pytest.mark.parametrize(
    "distort",
    [lambda p: p, lambda p: expit(6 * logit(p) - 4), lambda p: 30 * logit(p) + 7],
    ids=["honest", "overconfident", "margins"],
)
def test_any_scores_become_the_true_probabilities(distort):
    random = np.random.default_rng(0)
    true = expit(random.normal(-2, 1.2, 20_000))
    truth, given = (random.random(len(true)) < true).astype(int), distort(true)
    scores = np.column_stack([1 - given if given.min() >= 0 else -given, given])
    held_out = target_of(truth, [[0, 10], [1, 0]]).predictions(truth, 0 * truth, scores)
    decider = Decider.fit(METRICS["loss"], held_out)
    decided, probabilities = decider.decide(held_out.predicted, scores)
    assert np.abs(probabilities[:, 1] - true).mean() < 0.005
    assert decider.rule.threshold == pytest.approx(1 / 11)
    assert (decided == (probabilities[:, 1] > 1 / 11)).all()


@pytest.mark.parametrize("seed", range(10))
def test_the_threshold_is_the_rule(seed):
    random = np.random.default_rng(seed)
    rule = Rule(random.uniform(1, 9, 2), random.random((2, 2)) + 1 - np.eye(2))
    p = np.linspace(0, 1, 1001)
    assert (rule.decide(np.column_stack([1 - p, p])) == (p > rule.threshold)).all()


def test_k_follows_the_metric():
    rows = rare(400, 0.05)
    X, y = rows[["a", "b"]].to_numpy(), (rows["y"] == "yes").to_numpy(int)
    scorer = VoteScorer(METRICS["roc_auc"], None)
    assert KNN().fit(X, y).n_neighbors_ < 12 < KNN(vote_scorer=scorer).fit(X, y).n_neighbors_


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entry", "metric", "least"),
    [
        ({}, "balanced_accuracy", 0.68),  # 0.5 to 0.62 by their own decisions
        ({"loss_matrix": {"no": {"yes": 10}}}, None, -0.55),  # 0.6 to 0.8 by their own
    ],
)
def test_every_classifier_decides_by_the_metric(study, entry, metric, least):
    on(study, rare(), entry, classifiers=QUICK, metric=metric).compute()
    record, estimates = read_record(study.layout.record), read_estimates(study.layout)
    assert record.metric == (metric or "loss")
    for one in (one for key, one in estimates.items() if key.classifier):
        assert one.metric.sign * one.mean > least, one.key
        assert record.rule(one).threshold == pytest.approx(1 / 11 if entry else 0.08, abs=0.002)
    column = estimates[yardstick_key("t", BEST_COLUMN)]
    assert column.subject == "a" and column.metric.sign * column.mean > least


@pytest.mark.slow
def test_macro_f1_gains_from_its_rule(study):
    on(study, rare(1500, 0.04), classifiers={"logistic": {}, "svm-rbf": {}})
    plain, ruled = (
        study.edit(metric=metric).compute().groupby("classifier")["f1_macro"].mean()
        for metric in ("accuracy", "f1_macro")
    )
    assert (ruled > plain + 0.02).all()


@pytest.mark.parametrize("classifier", ["knn", "svm-rbf"])
def test_the_fitted_pipeline_uses_the_rule(study, classifier):
    on(study, rare(400), {"loss_matrix": {"no": {"yes": 10}}}, classifiers=QUICK)
    model, new = fit_pipeline(study.file, "raw", classifier=classifier), rare(500, seed=1)
    for fitted in (model, clone(model).fit(new[["a", "b"]], new["y"])):
        is_flagged = fitted.predict(new) == "yes"
        assert (is_flagged == (fitted.predict_proba(new)[:, 1] > 1 / 11)).all()
        assert is_flagged[new["y"] == "yes"].mean() > 0.6


def test_costs_follow_the_classes_whatever_their_order_as_text(study):
    rows = rare(400).replace({"yes": "10", "no": "9"})
    on(study, rows, {"loss_matrix": {"9": {"10": 10}}}, classifiers={"logistic": {}})
    model = fit_pipeline(study.file, "raw", classifier="logistic")
    assert list(model.classes_) == [9, 10] and model[-1].threshold_ == pytest.approx(1 / 11)


@pytest.mark.slow
def test_a_methods_scale_changes_no_score(study):
    def scaled(factor):
        params = {"func": {"estimator": "planted.times", "params": {"factor": factor}}}
        return {"estimator": "sklearn.preprocessing.FunctionTransformer", "params": params}

    names = ["local-kernel", "svm-poly2", "svm-tuned"]
    seeded = {"forest": {"params": {"n_estimators": 9, "random_state": 0}}}
    classifiers = QUICK | seeded | {name: {} for name in names}
    methods = {"tiny": scaled(1e-9), "huge": scaled(1e4)}
    on(study, rare(90, 0.4), methods=methods, classifiers=classifiers, protocol={"splits": 1})
    scores = study.compute().pivot(index="classifier", columns="method", values="roc_auc")
    for method in methods:
        pd.testing.assert_series_equal(scores[method], scores["raw"], check_names=False)


def test_a_rule_is_learned_from_one_rare_training_row(study):
    on(study, rare(40, 0.05), metric="balanced_accuracy", classifiers={"logistic": {}})
    assert set(study.edit(protocol={"k_fold": 2}).compute()["status"]) == {"ok"}


def spec_of(entry, **settings):
    study = Study(datasets={"t": {"builtin": "iris"}}, methods={"pca": entry}, **settings)
    return study.methods["pca"].spec("pca")


def test_ranges_are_drawn_as_they_say():
    tune = {"a": {"log": ["1e-3", 10]}, "b": {"int": [2, 4]}, "c": ["x", "y"]}
    tune |= {"d": {"uniform": [0, 1]}, "e": {"log_int": [1, 99]}}
    drawn = pd.DataFrame(spec_of({"tune": tune}, trials=4000).choices(0))
    assert np.log10(drawn["a"]).quantile([0, 0.5, 1]).tolist() == pytest.approx(
        [-3, -1, 1], abs=0.1
    )
    assert drawn["b"].value_counts(normalize=True).to_dict() == pytest.approx(
        dict.fromkeys([2, 3, 4], 1 / 3), abs=0.03
    )
    assert set(drawn["c"]) == {"x", "y"} and drawn["d"].mean() == pytest.approx(0.5, abs=0.02)
    assert (drawn["e"] < 10).mean() == pytest.approx(0.5, abs=0.03) and drawn["e"].max() == 99


def test_trials_bound_a_grid_and_repeat_no_setting():
    grid = {"tune": {"a": [1, 2, 3], "b": [1, 2, 3]}}
    assert len({json.dumps(one) for one in spec_of(grid, trials=8).choices(0)}) == 8
    assert spec_of(grid | {"trials": 50}, trials=2).choices(0) == spec_of(grid).choices(1)
    assert spec_of({}, trials=5) == replace(spec_of({}), trials=None)


@pytest.mark.parametrize(
    "bad", [{"log": [0, 1]}, {"int": [1, 2.5]}, {"logg": [1, 2]}, {"uniform": [2, 1]}, [], 3]
)
def test_a_bad_range_is_refused(bad):
    with pytest.raises(ValueError, match=r"range|whole numbers"):
        spec_of({"tune": {"a": bad}})


def test_a_method_and_its_classifier_share_one_budget(study):
    mine = {"estimator": "planted.Leading", "tune": {"gain": {"uniform": [1, 2]}}}
    classifiers = {"logistic": {"tune": {"C": {"log": [0.1, 10]}}}}
    study.edit(methods={"mine": mine}, classifiers=classifiers, trials=4, dimensions=[1])
    tuned = json.loads(study.edit(protocol={"splits": 1}).compute()["tuned"].iloc[-1])
    assert 1 < tuned["gain"] < 2 and 0.1 < tuned["classifier.C"] < 10
    assert len(study.fits()) == 4 * 3 + 1
