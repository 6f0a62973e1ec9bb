"""What Agarwal and Roth's estimators learn."""

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from optifeat import (
    MTR,
    ConvolutionFeatures,
    MinimumRiskClassifier,
    MultiTaskFeatures,
    SVMFeatureSelector,
    TanhFeatures,
)
from optifeat.data.generators import GENERATORS
from optifeat.families import Conjunctions, RadialFeatures, Stack
from optifeat.replications.agarwal_roth.fits import new_task_errors


def error(model, X, y, n_train):
    return 1 - model.fit(X[:n_train], y[:n_train]).score(X[n_train:], y[n_train:])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["lines", "diagonals"])
def test_one_kernel_solves_the_line_problems(name):
    X, y = GENERATORS[name]().generate()
    model = MinimumRiskClassifier(ConvolutionFeatures(1, image_shape=(16, 16)), random_state=0)
    assert error(model, X, y, 2000) <= 0.02
    assert error(LogisticRegression(max_iter=1000), X, y, 2000) > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("width", [2, 5])
def test_tanh_features_solve_dnf_on_nearly_every_seed(width):
    errors = []
    for seed in range(20):
        model = MinimumRiskClassifier(TanhFeatures(width), random_state=seed)
        errors.append(error(model, *GENERATORS["dnf"](seed=seed).generate(), 2000))
    assert errors.count(0) >= 19


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_conjunctions_are_exactly_the_two_terms(seed):
    X, y = GENERATORS["dnf"](seed=seed).generate()
    model = MinimumRiskClassifier(Conjunctions(2), n_starts=1)
    assert error(model, 7 * X - 3, y, 2000) == 0
    terms = model.family_.terms(model.theta_, [f"x{k}" for k in range(1, 26)])
    assert sorted(terms) == ["x1 and x2 and not x3", "x4 and not x5"]


def test_more_starts_keep_a_lower_risk():
    X, y = GENERATORS["dnf"](rows=400).generate()
    gains = []
    for seed in range(20):
        one, many = (
            MinimumRiskClassifier(TanhFeatures(2), n_starts=n, random_state=seed).fit(X, y)
            for n in (1, 3)
        )
        gains.append(one.history_[-1] - many.history_[-1])
    assert min(gains) >= 0
    assert max(gains) > 0.01


@pytest.mark.parametrize("loss", ["logistic", "squared"])
@pytest.mark.parametrize("features", [RadialFeatures(), Stack([TanhFeatures(8), TanhFeatures(3)])])
def test_networks_solve_the_rotated_xor(features, loss):
    model = MinimumRiskClassifier(features, loss=loss, random_state=0)
    assert error(model, *GENERATORS["xorrot"](rows=800, features=4).generate(), 400) < 0.15


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_tanh_stack_is_a_multilayer_perceptron(n_classes):
    X, y = load_wine(return_X_y=True)
    X, y = StandardScaler().fit_transform(X), y % n_classes
    ours = MinimumRiskClassifier(Stack([TanhFeatures(4), TanhFeatures(3)]), random_state=0).fit(
        X, y
    )
    theirs = MLPClassifier((4, 3), activation="tanh").partial_fit(X, y, classes=ours.classes_)
    layers = [theta for _, theta in ours.family_.parts(ours.theta_)]
    theirs.coefs_ = [*(theta[:, :-1].T for theta in layers), ours.coef_.T]
    theirs.intercepts_ = [*(theta[:, -1] for theta in layers), ours.intercept_]
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_classifier_is_logistic_regression_on_the_features(n_classes):
    X, y = load_iris(return_X_y=True)
    y = y % n_classes
    ours = MinimumRiskClassifier(TanhFeatures(2), tol=1e-13, random_state=0).fit(X, y)
    Z = ours.transform(X)
    theirs = LogisticRegression(tol=1e-9).fit(Z, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(Z), atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("bound", ["radius-margin", "span"])
def test_mtr_finds_the_plane_of_the_rotated_xor(bound):
    X, y = GENERATORS["xorrot"](rows=600).generate()
    assert error(MTR(2, kernel="rbf", gamma=0.5, bound=bound, random_state=0), X, y, 200) < 0.12
    assert error(make_pipeline(PCA(2), SVC()), X, y, 200) > 0.25


@pytest.mark.parametrize("kernel", ["poly", "rbf", "linear"])
def test_mtr_has_unit_rows_raw_components_and_handles_three_classes(kernel):
    X, y = load_wine(return_X_y=True)
    model = MTR(2, kernel=kernel, random_state=0).fit(X[::2], y[::2])
    np.testing.assert_allclose(np.linalg.norm(model.components_ * X[::2].std(axis=0), axis=1), 1)
    np.testing.assert_allclose(model.transform(X), (X - model.mean_) @ model.components_.T)
    assert model.score(X[1::2], y[1::2]) > 0.9
    assert (np.diff(model.history_) < 0).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "n_train", "width", "published"),
    [
        ("pima-indians-diabetes", 500, 2, 24.25),
        ("pima-indians-diabetes", 500, 4, 20.52),
        ("ionosphere", 240, 4, 9.91),
        ("ionosphere", 240, 12, 9.91),
    ],
)
def test_mtr_comes_near_the_papers_errors(real_data, file, n_train, width, published):
    table = np.loadtxt(real_data / "uci" / f"{file}.data", delimiter=",", dtype=str)
    X, y = table[:, :-1].astype(float), table[:, -1]
    errors = [error(MTR(width, random_state=seed), X, y, n_train) for seed in range(3)]
    assert 100 * np.median(errors) <= published + 1.5


def test_selection_finds_an_xor_among_fifty_irrelevant_columns():
    X = np.random.default_rng(0).normal(size=(200, 53)) * np.arange(1, 54)
    X[:, 3] = 5
    selector = SVMFeatureSelector(2).fit(X, X[:, 7] * X[:, 30] > 0)
    assert selector.get_support(indices=True).tolist() == [7, 30]
    np.testing.assert_array_equal(selector.transform(X), X[:, [7, 30]])
    assert sorted(selector.ranking_) == [1, *range(1, 53)]
    assert selector.ranking_[3] == 52


def test_a_shared_transform_helps_on_a_new_task():
    errors = [new_task_errors(seed) for seed in range(10)]
    shared, alone = (np.mean([one[way] for one in errors]) for way in ("shared", "alone"))
    assert shared < alone - 0.03


def test_each_task_has_its_own_classes_and_classifier():
    X = np.random.default_rng(0).normal(size=(450, 3))
    tasks = np.array(["up", "down", "thirds"] * 150)
    thirds = np.array(["low", "mid", "high"])[np.digitize(X[:, 0], [-0.5, 0.5])]
    y = np.where(tasks == "thirds", thirds, np.where((X[:, 0] > 0) == (tasks == "up"), "yes", "no"))
    model = MultiTaskFeatures(TanhFeatures(2), random_state=0).fit(X[:300], y[:300], tasks[:300])
    assert np.mean(model.predict(X[300:], tasks[300:]) == y[300:]) > 0.9
    assert [len(classes) for classes in model.task_classes_] == [2, 3, 2]


@pytest.mark.parametrize("estimator", [MTR, MinimumRiskClassifier])
def test_a_long_table_is_learned_from_a_seeded_sample(estimator):
    X, y = GENERATORS["source-noise"](rows=600, separation=5).generate()
    first, again, other, whole = (
        estimator(max_rows=rows, n_starts=1, random_state=seed).fit(X, y)
        for rows, seed in [(150, 0), (150, 0), (150, 1), (None, 0)]
    )
    np.testing.assert_array_equal(first.transform(X), again.transform(X))
    assert not np.allclose(first.mean_, other.mean_)
    np.testing.assert_allclose(whole.mean_, X.mean(axis=0))
    assert first.score(X, y) > 0.95


def test_mtr_is_not_drawn_to_low_variance_and_a_constant_column_changes_nothing():
    X, y = np.random.default_rng(0).normal(size=(600, 3)), np.arange(600) % 2
    X[:, 0] += 1.5 * y
    X[:, 2] = X[:, 1] + 0.1 * X[:, 2]
    plain, padded = (MTR(1, random_state=0) for _ in range(2))
    assert error(plain, X, y, 200) < 0.28  # The Bayes error is 0.227.
    assert error(padded, np.column_stack([X, np.ones(600)]), y, 200) < 0.28
    assert padded.bound_ == pytest.approx(plain.bound_, rel=0.01)


def test_a_learned_gamma_does_not_collapse_before_the_xor_is_found():
    X, y = GENERATORS["xorrot"](rows=800).generate()
    assert error(make_pipeline(MTR(2, random_state=0), SVC()), X, y, 400) < 0.1
