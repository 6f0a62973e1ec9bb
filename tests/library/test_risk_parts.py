"""The families, criteria and risks of Agarwal and Roth, against independent answers."""

import numpy as np
import pytest
from scipy.signal import correlate
from scipy.stats import entropy
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from optifeat import LearnedTransform
from optifeat.criteria import LinearRisk, RadiusMargin, SpanBound, svm_bounds
from optifeat.estimators.multitask import TaskAverage
from optifeat.estimators.optimiser import Objective
from optifeat.families import (
    ConvolutionFeatures,
    Linear,
    RadialFeatures,
    Scaling,
    Stack,
    TanhFeatures,
)
from optifeat.metrics import algorithm_risk, transformation_risk
from optifeat.numerics.sampling import stratified_rows
from optifeat.numerics.svm import ridged_gram

FAMILIES = {
    "unit rows": Linear(2, unit_rows=True),
    "tanh": TanhFeatures(3),
    "radial": RadialFeatures(3),
    "convolution": ConvolutionFeatures(2, kernel_size=2, image_shape=(3, 4)),
    "perceptron": Stack([TanhFeatures(4), TanhFeatures(3), TanhFeatures(2)]),
    "mixed": Stack([Scaling(), Stack([Linear(3), RadialFeatures(2)])]),
    "two convolutions": Stack(
        [
            ConvolutionFeatures(2, kernel_size=2, image_shape=(3, 4)),
            ConvolutionFeatures(2, kernel_size=2, image_shape=(2, 2, 3)),
        ]
    ),
}
CRITERIA = {
    "logistic": LinearRisk(),
    "squared": LinearRisk("squared"),
    "tasks": TaskAverage(LinearRisk(), np.arange(30) // 12),
    "margin poly": RadiusMargin(tol=1e-11),
    "margin cubic": RadiusMargin(degree=3, C=5, tol=1e-11),
    "margin rbf": RadiusMargin("rbf", tol=1e-11),
    "margin linear": RadiusMargin("linear", tol=1e-11),
    "span poly": SpanBound(tol=1e-9),
    "span rbf": SpanBound("rbf", C=5, tol=1e-9),
    "span linear": SpanBound("linear", tol=1e-9),
}


def classes(n_classes, rows=30, columns=12):
    labels = np.arange(rows) % n_classes
    return np.random.default_rng(0).normal(size=(rows, columns)) + np.eye(columns)[labels], labels


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("criterion", CRITERIA.values(), ids=CRITERIA)
@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_gradients_match_finite_differences(family, criterion, n_classes):
    (X, labels), random = classes(n_classes), np.random.RandomState(0)
    family.prepare(X)
    theta = family.start(X, labels, random, 0)
    theta = theta + 0.3 * random.normal(size=theta.shape)
    weights = random.normal(size=criterion.start(family.apply(theta, X), labels).shape)
    evaluate = Objective(family, criterion, X, labels).evaluate
    _, grad_theta, grad_weights = evaluate(theta, weights)
    for _ in range(3):
        a, b = (1e-5 * random.normal(size=part.shape) for part in (theta, weights))
        change = (evaluate(theta + a, weights + b)[0] - evaluate(theta - a, weights - b)[0]) / 2
        expected = np.vdot(grad_theta, a) + np.vdot(grad_weights, b)
        assert change == pytest.approx(expected, rel=1e-4, abs=1e-12)


def test_convolution_is_scipys_correlation():
    random = np.random.RandomState(0)
    images = random.normal(size=(4, 2, 5, 7))
    family = ConvolutionFeatures(3, kernel_size=3, image_shape=(2, 5, 7))
    X = images.reshape(4, -1)
    family.prepare(X)
    theta = family.start(X, None, random, 0)
    units = list(zip(family.kernels(theta), theta[:, -1], strict=True))
    sums = [
        [correlate(image, kernel, "valid") + bias for kernel, bias in units] for image in images
    ]
    np.testing.assert_allclose(family.apply(theta, X), np.tanh(sums).reshape(4, -1))


def test_a_stack_of_invertible_layers_inverts_and_a_linear_one_has_components():
    X, y = classes(2)
    model = LearnedTransform(Stack([Scaling(), Scaling()]), LinearRisk()).fit(X, y)
    np.testing.assert_allclose(model.inverse_transform(model.transform(X)), X)
    np.testing.assert_allclose((X - model.mean_) @ model.components_.T, model.transform(X))


def test_the_bound_of_two_points_is_a_half():
    z, labels = np.array([[0.0], [3.0]]), np.array([0, 1])
    criterion = RadiusMargin()  # The radius equals the margin, and there are two rows.
    assert np.exp(criterion.evaluate(z, labels, criterion.start(z, labels)).value) == pytest.approx(
        0.5
    )


def test_both_bounds_against_the_true_leave_one_out_error(monkeypatch):
    monkeypatch.setattr(svm_bounds, "_SPAN_SMOOTHING", 1e-9)
    monkeypatch.setattr(svm_bounds, "_STEEPNESS", 1e3)
    z, labels = classes(2, rows=80, columns=2)
    span, margin = SpanBound("rbf"), RadiusMargin("rbf")
    by_span, grad_margin = (
        np.exp(bound.evaluate(z, labels, bound.start(z, labels)).value) for bound in (span, margin)
    )
    gram = ridged_gram(span.kernel_, z, 1)
    left_out = [(np.delete(np.arange(80), row), [row]) for row in range(80)]
    error = algorithm_risk(gram, labels, SVC(kernel="precomputed", C=1e9), cv=left_out)
    assert by_span == pytest.approx(error, abs=1 / 80)
    assert grad_margin > error > 0.1


@pytest.mark.parametrize("n_classes", [2, 3])
def test_transformation_risk_is_that_of_the_best_linear_classifier(n_classes):
    Z, y = classes(n_classes, rows=200, columns=4)
    logistic = LogisticRegression(C=1e12, tol=1e-10).fit(Z, y)
    targets = np.where(y[:, None] == ([1] if n_classes == 2 else range(3)), 1, -1)
    residuals = targets - LinearRegression().fit(Z, targets).predict(Z)
    disguised = np.column_stack([Z * [1e-9, 1, 1e6, 1] + [0, 1e6, 0, 0], Z[:, 0], np.ones(200)])
    for features in (Z, disguised):
        risk = transformation_risk(features, y)
        assert risk == pytest.approx(log_loss(y, logistic.predict_proba(Z)))
        squared = transformation_risk(features, y, "squared")
        assert squared == pytest.approx(np.square(residuals).sum() / 200)


def test_transformation_risk_runs_from_zero_to_the_class_entropy():
    y = np.array(list("aaab" * 10))
    assert transformation_risk(y == "a", y) == pytest.approx(0, abs=1e-6)
    assert transformation_risk(np.ones((40, 2)), y) == pytest.approx(entropy([3, 1]))


def test_algorithm_risk_refits_the_transform_so_noise_stays_at_chance():
    X, y = np.random.default_rng(0).normal(size=(100, 3000)), np.arange(100) % 2
    select, knn = SelectKBest(k=20), KNeighborsClassifier()
    assert algorithm_risk(X, y, knn, select) > 0.35
    assert algorithm_risk(select.fit_transform(X, y), y, knn) < 0.2


@pytest.mark.parametrize("max_rows", [4, 11, 100, 1002])
def test_a_sample_has_the_exact_size_and_every_class(max_rows):
    labels = np.random.default_rng(0).permutation(np.repeat(range(4), [700, 300, 2, 1]))
    rows = stratified_rows(labels, max_rows, np.random.RandomState(0))
    counts = np.bincount(labels[rows])
    assert len(set(rows)) == len(rows) == max_rows
    assert len(counts) == 4 and counts.all()
    assert abs(counts[0] - 0.7 * max_rows) <= 5
