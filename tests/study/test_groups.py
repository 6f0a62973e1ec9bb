"""Groups reach every choice made within the training rows."""

import warnings

import numpy as np
import pandas as pd
import pytest

from optifeat import fit_pipeline
from optifeat.study.estimators.fitting import fit_and_predict, fit_and_transform
from optifeat.study.estimators.groups import Holding
from optifeat.study.estimators.spec import EstimatorSpec
from tests.report.answers import ranking_text
from tests.study.harness import LEADING

SEED = {"random_state": 0}


def tripled(n_cases=150):
    random = np.random.default_rng(0)
    y = np.arange(n_cases) % 2
    columns = random.normal(size=(n_cases, 3)) + np.outer(y, [1.1, 0, 0])
    cases = pd.DataFrame(columns).add_prefix("x").assign(y=y, case=range(n_cases))
    return pd.concat([cases] * 3).assign(fold=lambda rows: rows["case"] % 5)


def run(study, table, entry, **settings):
    table.to_csv(study.folder / "t.csv", index=False)
    study.edit(datasets={"t": {"path": "t.csv", "target": "y"} | entry}, dimensions=["full"])
    return study.edit(**settings).compute()


@pytest.mark.parametrize(
    "entry", [{"groups": "case", "drop": ["fold"]}, {"folds": "fold", "drop": ["case"]}], ids=str
)
def test_copies_within_a_group_do_not_choose_k(study, entry):
    scores = run(study, tripled(), entry, methods={"raw": {}}, protocol={"splits": 30})
    # The best possible area is 0.78, and one neighbour gives about 0.6.
    assert scores["k"].median() > 9 and scores["roc_auc"].mean() > 0.68


def test_the_exported_pipeline_chooses_k_by_groups_too(study):
    entry = {"groups": "case", "drop": ["fold"]}
    pls = {"estimator": "sklearn.cross_decomposition.PLSRegression"}
    run(study, tripled(), entry, methods={"pls": pls, "nca": {}}, protocol={"splits": 1})
    with warnings.catch_warnings(action="error"):
        assert fit_pipeline(study.file, "pls", classifier="knn")[-1].n_neighbors_ > 9
    with pytest.warns(UserWarning, match="cannot take groups: NCA"):
        fit_pipeline(study.file, "nca")


def test_every_fit_is_given_its_own_rows_groups(study):
    table = tripled(20).assign(x0=lambda rows: rows["case"] + 0.5)
    spy = {"estimator": "planted.Grouped", "tune": {"gain": [1, 2]}}
    in_pipeline = {
        "estimator": "sklearn.pipeline.Pipeline",
        "params": {"steps": [["spy", {"estimator": "planted.Grouped"}]]},
    }
    methods = {"spy": spy, "in-pipeline": in_pipeline}
    scores = run(study, table, {"groups": "case"}, methods=methods, scaling="none")
    fits = study.fits()
    assert set(scores["status"]) == {"ok"} and len(fits) == 3 * (7 + 1)
    for fit in fits:
        assert pd.factorize(np.array(fit["groups"]))[0].tolist() == list(
            pd.factorize(np.array(fit["first_column"]))[0]
        )


def test_scikit_learns_own_searches_get_folds_that_keep_groups():
    table = tripled()
    X, y, groups = table.filter(like="x").to_numpy(), *table[["y", "case"]].to_numpy().T
    search = {
        "estimator": {"estimator": "sklearn.neighbors.KNeighborsClassifier"},
        "param_grid": {"n_neighbors": [1, 45]},
    }
    spec = EstimatorSpec("sklearn.model_selection.GridSearchCV", search)
    remembers = [
        (fit_and_predict(spec, {}, SEED, X, y, Holding(g), X)[0] == y).all() for g in (None, groups)
    ]
    assert remembers == [True, False]


def test_pls_in_a_pipeline_works_with_groups():
    table = tripled(20)
    X, y, groups = table.filter(like="x").to_numpy(), *table[["y", "case"]].to_numpy().T
    steps = [
        ["pls", {"estimator": "sklearn.cross_decomposition.PLSRegression"}],
        ["spca", {"estimator": "optifeat.SPCA"}],
    ]
    spec = EstimatorSpec("sklearn.pipeline.Pipeline", {"steps": steps})
    assert fit_and_transform(spec, {}, SEED, X, y, Holding(groups), X)[1].shape == (60, 2)


def test_the_conservative_z_is_made_with_four_folds_and_an_inner_choice(study):
    entry, test = {"folds": "fold", "drop": ["case"]}, {"test": "conservative_z"}
    table = tripled(40).assign(fold=lambda rows: rows["case"] // 10)
    run(study, table, entry, methods={"pca": {"dimensions": ["auto"]}}, report=test)
    assert "the conservative Z test" in ranking_text(study.layout.root)


def test_an_inner_choice_survives_a_site_of_one_class(study):
    table = tripled(60).assign(fold=lambda rows: rows["case"] // 20).query("fold > 0 or y == 0")
    methods = {"lda": {"dimensions": ["auto"]}, "nca": {}}
    scores = run(study, table, {"folds": "fold", "drop": ["case"]}, methods=methods)
    text = ranking_text(study.layout.root)
    assert set(scores["status"]) == {"ok"} and "under lda could not respect groups" in text
    assert "These cannot take groups: nca" in text


def test_a_fit_that_cannot_respect_groups_fails_with_that_reason(study):
    parts = {
        "family": {"estimator": "optifeat.families.Scaling"},
        "criterion": {"estimator": "optifeat.criteria.RadiusMargin"},
    }
    methods = {"bound": {"estimator": "optifeat.LearnedTransform", "params": parts}}
    run(study, tripled(20), {"groups": "case"}, methods=methods, protocol={"splits": 2})
    assert "LearnedTransform cannot respect groups" in study.layout.scores.read_text("utf-8")


def test_estimators_that_cannot_take_groups_are_named_beside_the_verdict(study):
    early = {"estimator": "sklearn.linear_model.SGDClassifier", "tune": {"early_stopping": [True]}}
    run(
        study,
        tripled(20),
        {"groups": "case"},
        methods={"pca": {}, "lda": {}, "spca": {}, "nca": {}, "mine": LEADING},
        classifiers={"knn": {}, "logistic": {}, "early": early},
        protocol={"splits": 2},
    )
    names = "early (SGDClassifier), nca (NCA), mine (Leading)."
    assert f"These cannot take groups: {names}" in ranking_text(study.layout.root)
