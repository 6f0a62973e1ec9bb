"""What AutoTransform promises: the library's contract, help where it can, and no harm."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_wine, make_friedman1
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from optifeat import AutoTransform
from optifeat.as_new import transform_as_new
from optifeat.errors import InputError
from optifeat.estimators import auto
from optifeat.estimators.auto import PARTS
from optifeat.estimators.knn import KNN
from optifeat.numerics import kernel_ridge
from tests.library.test_numeric_targets import on_a_line, patchy
from tests.library.test_petridis_contract import awkward_tables, copies_are_held_out_together

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FORMS = [
    AutoTransform(),
    AutoTransform(1),
    AutoTransform(linear=True),
    AutoTransform(1, linear=True),
]


def accuracy(Z, y, n_training, classifier=None):
    fitted = (KNN() if classifier is None else classifier).fit(Z[:n_training], y[:n_training])
    return fitted.score(Z[n_training:], y[n_training:])


def learned(model, X, y, n_training):
    trained = model.fit_transform(X[:n_training], y[:n_training])
    return np.vstack([trained, model.transform(X[n_training:])])


def hidden_xor():
    X = np.random.default_rng(0).uniform(-1, 1, (900, 10))
    return X, (X[:, 3] * X[:, 7] > 0).astype(int)


def thresholds():
    X = np.random.default_rng(0).lognormal(size=(1500, 6))
    return X, (X[:, 0] > 1) + 2 * (X[:, 1] > 0.8)


@pytest.mark.slow
@parametrize_with_checks(FORMS[:3], expected_failed_checks=copies_are_held_out_together)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("case", awkward_tables())
@pytest.mark.parametrize("estimator", FORMS, ids=repr)
def test_awkward_tables_give_finite_output(estimator, case):
    X, y = awkward_tables()[case]
    model = clone(estimator)
    Z = model.fit_transform(X, y)
    assert Z.shape == (len(X), estimator.n_components or model.n_components_)
    assert np.isfinite(Z).all() and np.ptp(Z) > 0
    assert model.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize("estimator", FORMS, ids=repr)
def test_units_offsets_and_label_names_change_nothing(estimator):
    X, y = load_wine(return_X_y=True)
    X = np.c_[X[:, :5], X[:, 5] > 3]
    changed = X * [1e-9, 1, 1e9, 1, 1, 7] + [0, 0, 0, 1e9, 0, 3]
    plain = pdist(clone(estimator).fit_transform(X, y))
    other = pdist(clone(estimator).fit_transform(changed, np.array(["z", "b", "m"])[y]))
    assert np.linalg.norm(other - plain) < 0.02 * np.linalg.norm(plain)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_components": 14}, "n_components=14"),
        ({"n_components": 14, "linear": True}, "n_components=14"),
        ({"n_components": 0}, "n_components"),
        ({"n_components": 1.5}, "n_components"),
        ({"omit": ["forrest"]}, "Did you mean 'forest'"),
        ({"omit": 3}, "omit"),
        ({"linear": "yes"}, "linear"),
        ({"max_iter": 0, "linear": True}, "max_iter"),
        ({"max_rows": 2}, "max_rows"),
        ({"max_rows": "all"}, "max_rows"),
    ],
    ids=str,
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        AutoTransform(**settings).fit(*load_wine(return_X_y=True))


def test_a_constant_table_and_a_lone_class_are_refused():
    with pytest.raises(InputError, match="constant"):
        AutoTransform().fit(np.tile([1.0, 0.1, 7e9], (12, 1)), np.arange(12) % 3)
    with pytest.raises(InputError, match="1 class"):
        AutoTransform().fit(np.eye(12), np.zeros(12))


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        model = AutoTransform(1, max_iter=1).fit(*load_wine(return_X_y=True))
    assert model.n_iter_ == 1


def test_pandas_float32_and_pickle():
    X, y = load_wine(return_X_y=True, as_frame=True)
    X.index += 100
    model = AutoTransform(2)
    with config_context(transform_output="pandas"):
        Z = model.fit_transform(X, y.astype(str).astype("category"))
    assert list(Z.columns) == ["autotransform0", "autotransform1"]
    pd.testing.assert_index_equal(Z.index, X.index)
    Z = model.transform(X)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).transform(X), Z)
    single = model.transform(X.astype(np.float32))
    assert single.dtype == np.float32
    np.testing.assert_allclose(single, Z, atol=1e-3)
    with pytest.raises(ValueError, match="feature names"):
        model.transform(X[X.columns[::-1]])


@pytest.mark.parametrize("width", [None, 2])
def test_the_linear_form_is_its_components_in_raw_units(width):
    X, y = load_wine(return_X_y=True)
    model = AutoTransform(width, linear=True).fit(X, y)
    expected = (X - model.mean_) @ model.components_.T
    np.testing.assert_allclose(model.transform(X), expected, atol=1e-9)
    assert not hasattr(AutoTransform(width).fit(X, y), "components_")


def test_transform_gives_training_rows_no_special_treatment():
    X, y = load_wine(return_X_y=True)
    model = AutoTransform().fit(X, y)
    np.testing.assert_allclose(model.transform(X * (1 + 1e-6)), model.transform(X), atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("part", PARTS)
def test_omitting_a_part_changes_the_output(part):
    X, y = load_wine(return_X_y=True)
    X = np.c_[X, np.arange(len(X)) % 20 == 0]
    if part in ("bending", "boosting", "network"):
        X, y = make_friedman1(600, 5, noise=1, random_state=0)
        X = np.exp(6 * X)
    if part in ("linear", "nearby"):
        X, y = on_a_line() if part == "linear" else patchy()
    if part == "forest":
        X, y = (one[:300] for one in thresholds())
    if part == "bins":
        X = np.random.default_rng(0).integers(5, size=(300, 6))
        y = (X[:, 0] + X[:, 1]) % 2
    width = 1 if part == "polish" else None
    whole = pdist(AutoTransform(width).fit_transform(X, y))
    assert not np.allclose(pdist(AutoTransform(width, omit=[part]).fit_transform(X, y)), whole)


def test_omitting_every_part_leaves_the_standardised_distances():
    X, y = load_wine(return_X_y=True)
    distances = pdist(AutoTransform(omit=PARTS).fit_transform(X, y))
    np.testing.assert_allclose(distances, pdist(X / X.std(axis=0)) / np.sqrt(13))


@pytest.mark.parametrize("linear", [False, True])
def test_it_finds_the_two_columns_of_a_hidden_xor(linear):
    X, y = hidden_xor()
    model = AutoTransform(linear=linear)
    assert accuracy(learned(model, X, y, 400), y, 400) > accuracy(X, y, 400) + 0.1
    assert model.feature_importances_[[3, 7]].min() > 0.3


def test_the_outputs_serve_a_linear_classifier_too():
    X, y = hidden_xor()
    assert accuracy(learned(AutoTransform(), X, y, 400), y, 400, LogisticRegression()) > 0.9


def test_two_outputs_part_many_classes():
    y = np.arange(800) % 8
    X = np.random.default_rng(0).normal(size=(800, 8)) + 5 * np.eye(8)[y]
    assert accuracy(learned(AutoTransform(2), X, y, 400), y, 400) > 0.95


def test_fewer_columns_than_classes_still_give_every_score():
    y = np.arange(200) % 5
    X = np.random.default_rng(0).normal(size=(200, 1)) + 6 * y[:, None]
    Z = learned(AutoTransform(), X, y, 100)
    assert Z.shape == (200, 4) and accuracy(Z, y, 100) > 0.95
    with pytest.raises(InputError, match="n_components=5"):
        AutoTransform(5).fit(X, y)


@pytest.mark.parametrize("estimator", [AutoTransform(2), AutoTransform(2, linear=True)], ids=repr)
@pytest.mark.parametrize(("shape", "n_classes"), [((60, 500), 2), ((120, 30), 3), ((120, 40), 8)])
def test_a_picture_of_noise_shows_no_separation(estimator, shape, n_classes):
    y, alike = np.arange(shape[0]) % n_classes, []
    for seed in range(5):
        Z = clone(estimator).fit_transform(np.random.default_rng(seed).normal(size=shape), y)
        alike.append(np.mean(y[cdist(Z, Z).argsort(axis=1)[:, 1:6]] == y[:, None]))
    assert np.median(alike) < 1 / n_classes + 0.05


def test_a_picture_of_noise_with_equal_rows_shows_no_separation():
    y, accuracies = np.arange(400) % 4, []
    for seed in range(4):
        Z = AutoTransform(2).fit_transform(np.random.default_rng(seed).random((400, 8)) < 0.5, y)
        accuracies.append(LogisticRegression().fit(Z / Z.std(), y).score(Z / Z.std(), y))
    assert np.median(accuracies) < 0.31


@pytest.mark.slow
@pytest.mark.parametrize("is_long", [False, True])
def test_training_rows_look_no_cleaner_than_new_ones(is_long, monkeypatch):
    if is_long:
        monkeypatch.setattr(auto, "_TRIAL_ROWS", 200)
        monkeypatch.setattr(kernel_ridge, "_MOST_ROWS", 200)

    def gap(model, seed):
        random = np.random.default_rng(seed)
        X = random.normal(size=(2600, 30))
        y = (X[:, 0] + X[:, 1] + 1.5 * random.normal(size=2600) > 0).astype(int)
        Z = learned(model, X, y, 600)
        line = LogisticRegression().fit(Z[:600], y[:600])
        assert line.score(Z[600:], y[600:]) > 0.66
        return line.score(Z[:600], y[:600]) - line.score(Z[600:], y[600:])

    # By chance alone, one table's gap has a standard deviation of 0.02.
    assert abs(np.mean([gap(AutoTransform(2), seed) for seed in range(6)])) < 0.025
    assert gap(AutoTransform(2, omit="cross-fitting"), 0) > 0.04


@pytest.mark.parametrize("n_measured", [0, 1])
def test_repeated_rows_do_not_give_their_labels_away_to_trees(n_measured):
    random = np.random.default_rng(0)
    X = np.c_[random.random((2600, 3)) < 0.5, random.random((2600, n_measured))]
    y = random.random(2600) < 0.25 + 0.5 * X[:, 0]
    trees = RandomForestClassifier(30, min_samples_leaf=5, random_state=0)
    assert accuracy(learned(AutoTransform(), X, y, 600), y, 600, trees) > 0.71


def test_the_order_of_equal_rows_is_no_evidence(monkeypatch):
    monkeypatch.setattr(auto, "_TRIAL_ROWS", 100)
    monkeypatch.setattr(kernel_ridge, "_MOST_ROWS", 200)
    X = np.zeros((400, 2))
    X[::20] = np.random.default_rng(0).normal(size=(20, 2))
    assert AutoTransform().fit(X, np.arange(400) // 200)._blend.explained < 0.05


def test_views_learned_from_a_sample_do_not_recognise_its_groups(monkeypatch):
    monkeypatch.setattr(auto, "_TRIAL_ROWS", 120)
    groups, explained = np.arange(40).repeat(10), []
    for random in map(np.random.default_rng, range(5)):
        X = random.normal(size=(40, 40))[groups] + random.normal(0, 0.3, (400, 40))
        explained.append(AutoTransform().fit(X, groups % 2, groups)._blend.explained)
    assert np.mean(explained) < 0.08


@pytest.mark.parametrize("how", ["beyond max_rows", "of no weight"])
def test_rows_outside_the_sample_are_not_recognised_by_their_groups(how):
    random, groups = np.random.default_rng(0), np.arange(150).repeat(6)
    X = random.normal(size=(150, 8))[groups] + random.normal(0, 0.05, (900, 8))
    weights = np.arange(900) % 2 if how == "of no weight" else None
    model = AutoTransform(1, max_rows=450, omit="evidence")

    def agreement(y):
        return abs(np.corrcoef(model.fit_transform(X, y, groups, weights)[:, 0], y)[0, 1])

    assert agreement(groups % 2) < 0.25
    assert agreement(X[:, 0] > 0) > 0.85


def test_a_rare_indicator_outside_the_sample_does_not_swamp_the_rest(monkeypatch):
    monkeypatch.setattr(auto, "_TRIAL_ROWS", 50)
    random = np.random.default_rng(0)
    X = np.c_[random.normal(size=(500, 2)), np.eye(500)[:, :10]]
    assert np.abs(AutoTransform().fit_transform(X, np.arange(500) % 2)).max() < 5


def test_a_picture_recognises_training_rows_among_others():
    X, y = load_wine(return_X_y=True)
    model = make_pipeline(StandardScaler(), AutoTransform(2))
    crossed = model.fit_transform(X[::2], y[::2])
    shown = transform_as_new(model, X)
    np.testing.assert_allclose(shown[::2], crossed)
    np.testing.assert_allclose(shown[1::2], model.transform(X[1::2]))
    assert not np.allclose(crossed, model.transform(X[::2]))


def test_a_hundred_useless_columns_cost_little_and_get_little_importance():
    X, y = load_wine(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(X))
    X, y = np.c_[X, np.random.default_rng(1).normal(size=(len(X), 100))][order], y[order]
    model = AutoTransform()
    assert accuracy(learned(model, X, y, 120), y, 120) > 0.92
    assert model.feature_importances_[13:].sum() < 0.1


def test_either_kind_of_tree_finds_thresholds_that_kernels_blur():
    X, y = thresholds()
    forest, boosting, neither = (
        accuracy(learned(AutoTransform(omit=omit), X, y, 500), y, 500)
        for omit in ([], ["forest"], ["forest", "boosting"])
    )
    assert min(forest, boosting) > 0.99 > neither


@pytest.mark.parametrize(
    ("n_rows", "omit", "trees"),
    [(500, [], {"forest"}), (501, [], {"forest", "boosting"}), (500, ["forest"], {"boosting"})],
)
def test_boosting_joins_a_forest_only_above_500_rows(n_rows, omit, trees):
    X, y = thresholds()
    model = AutoTransform(omit=omit).fit(X[:n_rows], y[:n_rows])
    assert {"forest", "boosting"} & set(model._blend.predictors) == trees


@pytest.mark.parametrize("shape", [(30, 4000), (40_000, 3)])
def test_no_square_array_of_the_long_side_is_formed(shape):
    X, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 2
    model = AutoTransform(max_rows=300, random_state=0).fit(X[:10, :3], y[:10])  # loads numba
    tracemalloc.start()
    try:
        model.fit_transform(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4000**2 * np.float32().nbytes / 2


def test_the_seed_decides_the_sample():
    X, y = hidden_xor()
    first, again, other = (
        AutoTransform(2, max_rows=100, random_state=seed).fit_transform(X, y) for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)
