"""The peers on awkward tables, and their presets in a study."""

import pickle
import sys
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_friedman1
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from optifeat import fit_pipeline
from optifeat.errors import InputError
from optifeat.peers.kernel_lda import KernelLDA
from optifeat.peers.lfda import LFDA
from optifeat.peers.nca import NCA
from optifeat.peers.pls import PLS
from optifeat.peers.validation import validation_split
from optifeat.study.config.experiments import check_estimators, dimension_param, study_warnings
from optifeat.study.config.loading import load_study
from optifeat.study.config.model import Method
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.store.record import read_record
from tests.peers import formulas
from tests.peers.test_direct_calls import extra

OURS = pytest.mark.parametrize("kind", [LFDA, KernelLDA, PLS])


@pytest.fixture(scope="module")
def wine():
    """With a class of one row, and one of fewer rows than LFDA's neighbours."""
    X, y = load_wine(return_X_y=True)
    return scale(X)[::2], np.r_[3, 4, 4, 4, y[8::2]]


@OURS
def test_scikit_learns_checks(kind):
    check_estimator(kind(), on_skip=None)


@pytest.mark.parametrize(
    ("model", "formula"),
    [
        (LFDA(), formulas.lfda),
        (LFDA(n_neighbors=2, shrinkage=0.3), lambda X, y: formulas.lfda(X, y, 0.3, 2)),
        (KernelLDA(relative_gamma=2, alpha=0.5), lambda X, y: formulas.kernel_lda(X, y, 2, 0.5)),
    ],
)
def test_outputs_are_those_of_the_definition(wine, model, formula):
    X, y = wine
    new = X[::-1] + 0.3
    assert abs(model.fit(X, y).transform(new)) == pytest.approx(abs(formula(X, y)(new)), abs=1e-6)


@OURS
def test_a_wide_table_with_copies_gives_nested_outputs_and_no_more_than_it_has(kind):
    X = np.random.default_rng(0).normal(size=(12, 40))[np.r_[:12, [0] * 9]]
    y = np.r_[np.arange(12) % 3, [0] * 9]
    full = kind().fit(X, y).transform(X)
    assert np.isfinite(full).all() and full.std(axis=0).min() > 0
    assert kind(2).fit(X, y).transform(X) == pytest.approx(full[:, :2], rel=1e-6, abs=1e-8)
    with pytest.raises(ValueError, match="n_components=12 is above"):
        kind(12).fit(X, y)


def test_nca_is_scikit_learns_unless_that_collapses(wine):
    check_estimator(NCA(), on_skip=None)
    X, y = wine
    ours, theirs = NCA(2), NeighborhoodComponentsAnalysis(2)
    np.testing.assert_allclose(ours.fit_transform(X, y), theirs.fit_transform(X, y))
    X = scale(np.c_[X, y == 3])  # Only the class of one row has it.
    assert theirs.fit_transform(X, y).std() > 1e10
    outputs = ours.fit_transform(X, y)
    assert outputs.shape == (len(X), 2) and outputs.std() < 1e3 and ours.init == "auto"
    assert KNeighborsClassifier().fit(outputs, y).score(outputs, y) > 0.9


def test_a_width_out_of_reach_is_no_failure(study):
    methods = {name: {} for name in ("pls", "lfda", "kernel-lda", "select-k")}
    scores = study.edit(methods=methods, dimensions=[5, "full"]).compute().query("method != 'raw'")
    assert scores["status"].tolist() == ["not_applicable", "ok"] * 4
    assert scores["width"].dropna().tolist() == [4, 4, 2, 4]


@pytest.mark.parametrize(
    ("own", "alphas"),
    [({"params": {"alpha": 3}}, None), ({"tune": {"alpha": [3]}}, [3]), ({}, [0.1, 1, 0.01])],
)
def test_an_entry_replaces_only_its_own_part_of_the_grid(own, alphas):
    tune = Method(**own).spec("kernel-lda").tune
    assert tune.get("alpha") == alphas and len(tune["relative_gamma"]) == 3


def test_a_swept_parameter_leaves_the_grid_and_the_record_shows_the_rest(study):
    study.edit(methods={"kernel-lda": {"sweep": {"alpha": [5]}}}, dimensions=[1])
    tuned = study.compute().query("method == 'kernel-lda'").set_index("variant")["tuned"]
    assert "relative_gamma" in tuned["alpha=5"] and "alpha" not in tuned["alpha=5"]
    written = read_record(study.layout.record).settings["methods"]["kernel-lda"]
    assert written["tune"] == {"relative_gamma": [1, 0.25, 4]}


@pytest.mark.parametrize("name", ["pls", "lfda", "lmnn", "kernel-lda", "umap", "select-k"])
def test_a_method_with_its_own_estimator_takes_nothing_from_its_name(study, monkeypatch, name):
    """As in a study file from before these names were shipped."""
    monkeypatch.setitem(sys.modules, "umap", None)
    path = "sklearn.decomposition.FastICA"
    method = load_study(study.edit(methods={name: {"estimator": path}}).file).methods[name]
    assert method.spec(name) == EstimatorSpec(path) and not method.is_nested(name)
    assert dimension_param(name, method) == "n_components"


@pytest.mark.parametrize(
    "name", ["forest", "boosting", "catboost", "xrfm", "realmlp", "svm-tuned", "majority"]
)
def test_nor_does_a_classifier(study, monkeypatch, name):
    monkeypatch.setitem(sys.modules, name, None)
    path = "sklearn.naive_bayes.GaussianNB"
    study.edit(
        methods={name: {"estimator": "passthrough"}}, classifiers={name: {"estimator": path}}
    )
    check_estimators(loaded := load_study(study.file))
    assert loaded.classifier_specs(name) == {name: EstimatorSpec(path)}


@pytest.mark.parametrize(
    ("kind", "name", "module"),
    [
        ("methods", "umap", "umap"),
        ("classifiers", "catboost", "catboost"),
        ("classifiers", "xrfm", "xrfm"),
        ("classifiers", "realmlp", "pytabkit"),
    ],
)
def test_a_missing_extra_is_named_before_any_fit(study, monkeypatch, kind, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    study.edit(methods={"raw": {}}).edit(**{kind: {name: {}}})
    message = rf'{kind}.{name}: .* pip install "\.\[{name}\]"'
    with pytest.raises(InputError, match=message):
        check_estimators(load_study(study.file))
    with pytest.raises(InputError, match=message):
        fit_pipeline(study.file, name if kind == "methods" else "raw")


def test_peers_that_hold_no_rows_out_get_no_warning_about_groups(study):
    study.edit(
        datasets={"visits": {"path": "visits.csv", "target": "y", "groups": "patient"}},
        methods={name: {} for name in ("pls", "lfda", "kernel-lda", "select-k", "nca")},
        classifiers={name: {} for name in ("forest", "boosting", "svm-tuned", "majority")},
    )
    summaries = {"visits": SimpleNamespace(groups=10, classes=["a", "b", "c"])}
    (warning,) = study_warnings(load_study(study.file), summaries, "classification")
    assert "groups: nca (NCA)." in warning


def test_umap_learns_the_same_under_any_names_of_the_classes(wine):
    extra("umap")
    from optifeat.peers.umap import UMAP

    X, y = wine
    namings = [y, y - 1, np.array(list("abcde"))[y]]
    first, *others = (UMAP(n_jobs=1, random_state=0).fit_transform(X, one) for one in namings)
    assert all(np.array_equal(first, other) for other in others)


def test_catboost_takes_the_threads_granted(wine):
    extra("catboost")
    from optifeat.peers.catboost import CatBoost

    assert CatBoost(iterations=2).fit(*wine).model_.get_params()["thread_count"] == 1


def test_xrfm_validates_on_whole_groups_and_learns_every_class(wine, monkeypatch):
    library = extra("xrfm").xRFM
    from optifeat.peers.xrfm import XRFM

    calls, fit = [], library.fit
    monkeypatch.setattr(library, "fit", lambda *given: calls.append(given[1:]) or fit(*given))
    X, y = np.repeat(wine[0], 2, axis=0), np.repeat(wine[1], 2)
    model = XRFM(random_state=0).fit(1000 * X, y, groups=np.arange(len(y)) // 2)
    train, _, validation, _ = calls[0]
    assert len(validation) and not {*map(tuple, train)} & {*map(tuple, validation)}
    assert set(model.predict(1000 * X + 1)) == set(y)


def test_the_validation_rows_of_peers_are_whole_groups():
    groups = np.arange(200) % 20
    kept, held_out = validation_split(groups % 2, groups, 0, "A peer")
    assert sorted([*kept, *held_out]) == list(range(200)) and len(held_out) == 40
    assert not {*groups[kept]} & {*groups[held_out]}
    with pytest.raises(InputError, match="A peer cannot respect groups"):
        validation_split(groups % 2, 0 * groups, 0, "A peer")


def test_realmlp_validates_on_whole_groups_and_leaves_no_trace(wine, monkeypatch, tmp_path, capsys):
    library = extra("realmlp").RealMLP_TD_Classifier
    from optifeat.peers.realmlp import RealMLP

    calls, fit = [], library.fit
    monkeypatch.setattr(
        library,
        "fit",
        lambda *given, val_idxs: fit(*given, val_idxs=calls.append(val_idxs) or val_idxs),
    )
    monkeypatch.chdir(tmp_path)
    X, y = np.repeat(wine[0], 2, axis=0), np.array(list("abcde"))[np.repeat(wine[1], 2)]
    model = RealMLP(n_epochs=20, random_state=0).fit(X, y, groups=np.arange(len(y)) // 2)
    assert set(np.bincount(calls[0] // 2)) == {0, 2}
    model = pickle.loads(pickle.dumps(model))
    assert model.score(X, y) > 0.9 and model.predict_proba(X).shape[1] == len(set(y))
    assert model.model_.n_threads_ == 1
    assert not list(tmp_path.iterdir()) and not capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["CatBoost", "CatBoostRegressor"])
def test_catboost_passes_scikit_learns_checks(kind):
    extra("catboost")
    from optifeat.peers import catboost

    check_estimator(getattr(catboost, kind)(iterations=60), on_skip=None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind"),
    [("catboost", "CatBoostRegressor"), ("xrfm", "XRFMRegressor"), ("realmlp", "RealMLPRegressor")],
)
def test_the_optional_regressors_predict_in_the_targets_unit(name, kind):
    extra(name)
    X, y = make_friedman1(600, noise=1, random_state=0)
    y = 1e6 + 1e3 * y
    model = getattr(import_module(f"optifeat.peers.{name}"), kind)(random_state=0)
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.8
