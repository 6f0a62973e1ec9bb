"""Learning from a number: the interface, known answers, and targets that are hard to live with."""

import pickle
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.base import clone, is_regressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_friedman1, make_regression
from sklearn.feature_selection import r_regression
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from optifeat import SPCA, AutoTransform, MinimumRiskRegressor, TanhFeatures
from optifeat.errors import InputError
from optifeat.estimators.knn_regressor import KNNRegressor
from optifeat.numerics.boosting import boosting
from optifeat.numerics.groups import Design
from optifeat.numerics.network import bent, networks
from optifeat.numerics.recipe import _plans_for_numbers
from optifeat.numerics.ridge import ridge
from optifeat.numerics.targets import tame_rows
from optifeat.peers.pls import PLS
from optifeat.peers.select_k import SelectKCorrelated
from optifeat.peers.sir import SIR
from optifeat.study.config.presets import LIBRARIES, METHODS_FOR_NUMBERS, RAW, REGRESSORS
from tests.library.test_petridis_contract import awkward_tables, copies_are_held_out_together

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)

REDUCERS = [AutoTransform(1), AutoTransform(1, linear=True), SPCA(1), PLS(1), SIR(1)]
RISK = MinimumRiskRegressor(TanhFeatures(2), n_starts=1, max_iter=200, random_state=0)
LEARNERS = [AutoTransform(), *REDUCERS, RISK, KNNRegressor(), SelectKCorrelated(2)]


def one_direction(n_rows=800):
    """A target that rises along one slanted direction of five."""
    random = np.random.default_rng(0)
    X, direction = random.normal(size=(n_rows, 5)), np.array([0.6, -0.8, 0, 0, 0])
    return X, X @ direction + 0.1 * random.normal(size=n_rows), direction


def on_a_line():
    return make_regression(300, 40, n_informative=8, noise=5, random_state=0)


def patchy(n_rows=1500):
    """A trend in one column, and a level for each of 400 districts of a map in two others."""
    random = np.random.default_rng(0)
    X, levels = random.random((n_rows, 5)), random.normal(size=(20, 20))
    return X, 3 * X[:, 0] + levels[*(20 * X[:, 1:3]).astype(int).T]


def predictor(estimator):
    own = clone(estimator)
    return own if is_regressor(own) else make_pipeline(own, KNNRegressor())


@parametrize_with_checks(
    [
        AutoTransform(task="regression"),
        AutoTransform(task="regression", linear=True),
        SPCA(task="regression"),
        PLS(task="regression"),
        SIR(task="regression"),
        SelectKCorrelated(1),
        MinimumRiskRegressor(n_starts=1, max_iter=50),
        KNNRegressor(),
    ],
    expected_failed_checks=copies_are_held_out_together,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:.*lie far beyond all others")
@pytest.mark.parametrize("case", awkward_tables())
@pytest.mark.parametrize("estimator", [AutoTransform(), *REDUCERS[:3], SIR(1)], ids=repr)
def test_awkward_tables_give_finite_output(estimator, case):
    X, y = awkward_tables()[case]
    model = clone(estimator)
    Z = model.fit_transform(X, y + np.linspace(0, 0.5, len(y)))
    assert np.isfinite(Z).all() and np.isfinite(model.transform(X)).all() and np.ptp(Z) > 0


@pytest.mark.parametrize("estimator", LEARNERS, ids=repr)
def test_a_constant_target_is_refused(estimator):
    with pytest.raises(InputError, match=r"y is constant, at 2\.5"):
        clone(estimator).fit(one_direction(40)[0], np.full(40, 2.5))


@pytest.mark.parametrize("estimator", LEARNERS, ids=repr)
def test_a_few_wild_targets_do_no_harm(estimator):
    X, y, _ = one_direction()
    slipped = y[:400].copy()
    slipped[[3, 50, 200]] = 9999, -9999, 1e6
    with pytest.warns(UserWarning, match="3 of the 400 rows"):
        harmed = predictor(estimator).fit(X[:400], slipped).score(X[400:], y[400:])
    clean = predictor(estimator).fit(X[:400], y[:400]).score(X[400:], y[400:])
    assert harmed > clean - 0.01 > 0.8


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("estimator", REDUCERS, ids=repr)
def test_a_skewed_target_still_shows_its_direction(estimator):
    X, y, direction = one_direction()
    Z = clone(estimator).fit(X[:400], np.exp(2 * y[:400])).transform(X[400:])
    ranks = [np.argsort(np.argsort(one)) for one in (Z[:, 0], X[400:] @ direction)]
    assert abs(np.corrcoef(ranks)[0, 1]) > 0.9


def test_wild_targets_of_many_sizes_do_little_harm():
    X, y, _ = one_direction(1400)
    slipped = y[:1000] + np.r_[np.geomspace(3, 3000, 12), np.zeros(988)]
    with pytest.warns(UserWarning, match="leaves out"):
        assert predictor(AutoTransform()).fit(X[:1000], slipped).score(X[1000:], y[1000:]) > 0.9


@pytest.mark.filterwarnings("ignore:.*leaves out")
@pytest.mark.parametrize("spread", [0.5, 1, 2])
def test_a_long_tail_of_noise_is_seldom_cut(spread):
    random = np.random.default_rng(0)
    tables = ((random.normal(size=(500, 3)), random.lognormal(0, spread, 500)) for _ in range(100))
    assert np.mean([not tame_rows(X, y, "").all() for X, y in tables]) <= 0.05


@pytest.mark.filterwarnings("error::UserWarning")
def test_far_targets_that_the_columns_account_for_are_kept():
    X, y, _ = one_direction(400)
    X[:8, 4] += 10
    y[:8] += 1000
    assert KNNRegressor(3).fit(X, y).predict(X[:8]) == pytest.approx(1000, abs=5)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("estimator", [AutoTransform(), RISK, KNNRegressor()], ids=repr)
def test_wild_targets_are_kept_on_request(estimator):
    X, y, _ = one_direction(100)
    y[3] = 9999
    model = clone(estimator).set_params(drop_wild=False).fit(X, y)
    assert model.predict(X).max() > 50 if is_regressor(model) else model._target_scale > 50


@pytest.mark.parametrize(
    ("y", "task", "expected"),
    [
        (np.arange(60) % 3, "auto", "classification"),
        (np.arange(60.0) % 3, "auto", "classification"),
        (np.arange(60) % 3 + 0.5, "auto", "regression"),
        (np.arange(60.0) ** 2, "auto", "regression"),
        (np.arange(60) % 3, "regression", "regression"),
        (np.array(list("ab") * 30), "auto", "classification"),
    ],
)
def test_the_task_is_recognised(y, task, expected):
    model = AutoTransform(task=task).fit(one_direction(60)[0], y)
    assert model.task_ == expected and hasattr(model, "classes_") == (expected == "classification")


def test_whole_numbers_that_could_be_either_ask_for_the_task():
    with pytest.raises(InputError, match='task="regression"'):
        AutoTransform().fit(one_direction(60)[0], np.arange(60) ** 2)


def test_auto_transform_helps_neighbours_and_finds_the_columns():
    X, y = make_friedman1(1200, noise=1, random_state=0)
    model = predictor(AutoTransform()).fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > 0.9
    assert KNNRegressor().fit(X[:600], y[:600]).score(X[600:], y[600:]) < 0.75
    assert set(np.argsort(model[0].feature_importances_)[5:]) == set(range(5))


@pytest.mark.parametrize("n_copies", [1, 3])
def test_held_out_outputs_do_not_know_a_random_target(n_copies):
    random = np.random.default_rng(0)
    groups = np.arange(450) // n_copies
    X = random.normal(size=(450, 6))[groups] + 0.01 * random.normal(size=(450, 6))
    y = random.normal(size=450)[groups]
    Z = AutoTransform().fit_transform(X, y, groups=groups)
    assert LinearRegression().fit(Z, y).score(Z, y) < 0.1


def test_a_straight_line_is_found_as_well_as_by_least_squares():
    X, y = on_a_line()
    errors = [
        1 - make_pipeline(*steps, LinearRegression()).fit(X[:200], y[:200]).score(X[200:], y[200:])
        for steps in ([AutoTransform(1)], [])
    ]
    assert errors[0] < 1.1 * errors[1]


@pytest.mark.slow
def test_a_fine_pattern_on_a_map_is_found_in_any_order_of_the_rows():
    X, y = patchy(2000)
    old = np.argsort(y[:1500])
    fits = [
        pickle.loads(pickle.dumps(predictor(AutoTransform(omit=omit)).fit(X[old], y[old])))
        for omit in ([], ["nearby"])
    ]
    with_it, without = (fit.score(X[1500:], y[1500:]) for fit in fits)
    assert with_it > without + 0.05


def test_a_groups_own_level_is_not_taken_for_a_fine_pattern():
    random = np.random.default_rng(0)
    groups = np.arange(900) // 6
    X = np.c_[random.normal(size=(150, 2))[groups], random.normal(size=(900, 2))]
    y = X[:, 2] + random.normal(size=150)[groups]
    scores = AutoTransform(1).fit_transform(X, y, groups=groups)[:, 0]
    assert np.corrcoef(scores, y)[0, 1] < np.corrcoef(X[:, 2], y)[0, 1] + 0.03


@pytest.mark.parametrize(
    "rungs",
    [ridge, boosting, partial(networks, lambda _: bent, _plans_for_numbers)],
    ids=["ridge", "boosting", "network"],
)
def test_a_member_fits_the_weighted_mean(rungs):
    random = np.random.default_rng(0)
    X, is_heavy = np.repeat([[-1.0], [0], [1]], 400, axis=0), np.arange(1200) % 2
    targets = X * np.where(is_heavy, 1, -1)[:, None]
    *_, last = rungs(X, targets, Design.of(None, 1 + 8.0 * is_heavy), random)
    assert last.fit(X[::400])[:, 0] == pytest.approx([-0.8, 0, 0.8], abs=0.05)


def test_the_targets_unit_changes_nothing():
    X, y, _ = one_direction(200)
    outputs = [AutoTransform().fit_transform(X, one) for one in (y, 1024 * y)]
    np.testing.assert_allclose(*outputs, atol=1e-8)


def test_neighbours_choose_k_as_leaving_groups_out_does():
    X, y, _ = one_direction(60)
    groups, y = np.arange(60) // 6, y + np.random.default_rng(1).normal(size=60)
    folds = list(LeaveOneGroupOut().split(X, y, groups))
    fits = [
        r2_score(y, cross_val_predict(KNeighborsRegressor(k), X, y, cv=folds)) for k in range(1, 55)
    ]
    model = KNNRegressor().fit(X, y, groups)
    assert model.n_neighbors_ == KNNRegressor(cv=folds).fit(X, y).n_neighbors_
    assert model.n_neighbors_ == 1 + np.argmax(fits)
    expected = KNeighborsRegressor(model.n_neighbors_).fit(X, y).predict(X + 0.1)
    np.testing.assert_allclose(model.predict(X + 0.1), expected)


def test_the_linear_peers_match_their_definitions():
    X, y, _ = one_direction(200)
    np.testing.assert_allclose(PLS(2).fit_transform(X, y), PLSRegression(2).fit(X, y).transform(X))
    chosen = SelectKCorrelated(3).fit(X, y).get_support(indices=True)
    assert set(chosen) == set(np.argsort(-np.abs(r_regression(X, y)))[:3])

    means = X[np.argsort(y)].reshape(10, 20, 5).mean(axis=1)
    values, vectors = np.linalg.eig(np.linalg.solve(np.cov(X.T), np.cov(means.T)))
    expected = X @ vectors[:, np.argsort(-values.real)[:2]].real
    agreements = np.corrcoef(SIR(2).fit_transform(X, y).T, expected.T).diagonal(2)
    assert np.abs(agreements) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in METHODS_FOR_NUMBERS | REGRESSORS if name != RAW])
def test_every_preset_for_numbers_names_a_class_and_its_parameters(name):
    preset = (METHODS_FOR_NUMBERS | REGRESSORS)[name]
    if preset.extra and not find_spec(LIBRARIES[preset.extra]):
        pytest.skip(f'needs pip install ".[{preset.extra}]"')
    module, _, kind = preset.estimator.rpartition(".")
    known = getattr(import_module(module), kind)().get_params()
    assert {*preset.params, *preset.tune} <= set(known)


@pytest.mark.filterwarnings("error")
def test_one_far_target_stays_if_its_row_is_as_far_out_in_a_column():
    X = np.random.default_rng(0).normal(size=(300, 4))
    X[0, 0] = 40
    y = 3 * X[:, 0] + 0.1 * X[:, 3]
    assert SIR().fit(X, y).mean_ == pytest.approx(X.mean(axis=0))
