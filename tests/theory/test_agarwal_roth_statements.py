"""Agarwal and Roth's statements, each checked by numbers, and their formulas as printed."""

import itertools

import numpy as np
import pytest
from scipy.optimize import approx_fprime, linprog, minimize
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, scale
from sklearn.svm import SVC

from optifeat import MTR, MinimumRiskClassifier, TanhFeatures
from optifeat.criteria import LinearRisk, RadiusMargin
from optifeat.data.generators.lines import DiagonalLines, StraightLines
from optifeat.estimators.optimiser import Objective
from optifeat.families import Linear
from optifeat.metrics import transformation_risk
from optifeat.numerics.svm import solve_sphere_dual, solve_svm_dual
from optifeat.replications.agarwal_roth.svm import QuadraticSVM
from optifeat.study.config.loading import load_study
from tests.test_docs import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
RANDOM = np.random.default_rng


def noisy_rings(n_rows=60, seed=0):
    X = RANDOM(seed).normal(size=(n_rows, 3))
    return X, (np.square(X[:, :2]).sum(axis=1) + RANDOM(seed + 1).normal(size=n_rows) > 1.5) * 1


def separable(n_rows, seed):
    X = RANDOM(seed).uniform(-1, 1, (n_rows, 2))
    y = np.arange(n_rows) % 2
    X[:, 0] = (2 * y - 1) * (0.1 + np.abs(X[:, 0]))
    return X, y


def a_plane_parts(X, y):
    sides = (1 - 2 * y)[:, None] * np.c_[X, np.ones(len(X))]
    found = linprog(np.zeros(sides.shape[1]), sides, -np.ones(len(X)), bounds=(None, None))
    assert found.status in (0, 2), found.message
    return found.status == 0


def test_eqs_10_to_16_are_the_cost_and_its_gradient():
    (X, labels), random = noisy_rings(), RANDOM(2)
    v, w, b, y = random.normal(size=(2, 4)), random.normal(size=2), 0.3, 2 * labels - 1
    x = np.c_[X, np.ones(len(X))]
    phi = np.tanh(x @ v.T)
    e = np.exp(-y * (phi @ w + b))
    gamma = -y * e / (1 + e)

    risk = LinearRisk(penalty=0)
    risk.start(phi, labels)
    objective = Objective(TanhFeatures(2, penalty=0), risk, X, labels)
    value, by_v, grad_weights = objective.evaluate(v, np.append(w, b)[:, None])
    assert value == pytest.approx(np.log(1 + e).mean())
    np.testing.assert_allclose(grad_weights[:, 0], np.append(gamma @ phi / len(X), gamma.mean()))
    np.testing.assert_allclose(by_v, (gamma[:, None] * w * (1 - phi**2)).T @ x / len(X))


def test_the_joint_minimum_is_the_risk_of_its_features():
    X, y = noisy_rings(400)
    model = MinimumRiskClassifier(TanhFeatures(2), penalty=0, tol=1e-12, random_state=0).fit(X, y)
    risk = -np.log(model.predict_proba(X)[np.arange(len(y)), y]).mean()
    assert risk == pytest.approx(transformation_risk(model.transform(X), y), abs=1e-4)


def test_gradient_descent_follows_the_gradient_to_the_same_minimum():
    X, y = noisy_rings()
    y = (X[:, 0] + y > 0.5) * 1

    def fitted(penalty=1, **settings):
        family = Linear(1, init=np.ones((1, 3)), penalty=penalty)
        return MinimumRiskClassifier(family, n_starts=1, tol=1e-12, **settings).fit(X, y)

    steepest, quick = fitted(solver="gradient-descent", max_iter=5000), fitted()
    assert steepest.history_[-1] == pytest.approx(quick.history_[-1], abs=1e-7)
    assert (np.diff(steepest.history_) < 0).all() and steepest.n_iter_ > quick.n_iter_
    # The classifier starts at zero, so only its weights have a gradient.
    first, z = fitted(0, solver="gradient-descent", max_iter=1), scale(X).sum(axis=1)
    assert (first.theta_ == 1).all()
    assert first.coef_[0, 0] / first.intercept_[0] == pytest.approx(z @ (y - 0.5) / sum(y - 0.5))


def test_eqs_20_and_21_are_the_margin_and_the_radius():
    X, y = separable(30, 0)
    machine = SVC(kernel="linear", C=1e8, tol=1e-8).fit(X, y)
    margin = np.abs(machine.decision_function(X)).min() / np.linalg.norm(machine.coef_)
    assert solve_svm_dual(X @ X.T, 2.0 * y - 1, tol=1e-9).value == pytest.approx(margin**-2, 1e-4)
    inside = {"type": "ineq", "fun": lambda ball: ball[2] - np.square(X - ball[:2]).sum(axis=1)}
    squared_radius = minimize(lambda ball: ball[2], [0, 0, 9], constraints=inside).fun
    assert solve_sphere_dual(X @ X.T, tol=1e-9).value == pytest.approx(squared_radius, 1e-4)


@pytest.mark.parametrize("n_rows", [10, 200])
def test_eq_19_bounds_the_expected_error(n_rows):
    new, errors, bounds = separable(5000, 999), [], []
    for seed in range(30):
        X, y = separable(n_rows, seed)
        errors.append(1 - SVC(kernel="linear", C=1e6).fit(X, y).score(*new))
        bound = RadiusMargin("linear", gamma=1, C=1e6)
        bounds.append(np.exp(bound.evaluate(X, y, bound.start(X, y)).value))
    assert np.mean(errors) <= np.mean(bounds)
    assert np.mean(bounds) < 1 or np.mean(errors) > 0  # So neither case passes for nothing.


def test_the_papers_gradient_of_eq_23_is_exact():
    (X, labels), v = noisy_rings(30), RANDOM(3).normal(size=(2, 3)) / 2
    y, m = 2.0 * labels - 1, len(X)

    def parts(v):
        phi = X @ v.reshape(2, 3).T
        gram = (1 + phi @ phi.T) ** 2 + np.eye(m)
        signed, beta = (
            solve_svm_dual(gram, y, tol=1e-11).weights,
            solve_sphere_dual(gram, tol=1e-11).weights,
        )
        W, U = y @ signed - signed @ gram @ signed / 2, beta @ gram.diagonal() - beta @ gram @ beta
        return phi, signed, beta, W, U

    phi, signed, beta, W, U = parts(v)
    one_end = np.einsum("ak,bj->jkab", X, phi)
    by_v = 2 * (1 + phi @ phi.T) * (one_end + one_end.swapaxes(2, 3))
    by_W = -by_v @ signed @ signed / 2
    by_U = by_v.diagonal(axis1=2, axis2=3) @ beta - by_v @ beta @ beta
    printed = 2 / m * (U * by_W + W * by_U)
    measured = approx_fprime(v.ravel(), lambda v: 2 / m * np.prod(parts(v)[3:]), 1e-6)
    np.testing.assert_allclose(printed.ravel(), measured, rtol=1e-3, atol=1e-3)

    bound = RadiusMargin(gamma=1, tol=1e-9)
    value, grad_z, _ = bound.evaluate(phi, labels, bound.start(phi, labels))
    assert np.exp(value) == pytest.approx(2 / m * U * W)
    np.testing.assert_allclose(np.exp(value) * grad_z.T @ X, printed, rtol=1e-4, atol=1e-6)


def test_mtr_as_published_has_unit_rows_and_the_studys_svm():
    X, y = noisy_rings()
    X = X * [1, 2, 0.5] + 0.3
    params = load_study(ROOT / "config/agarwal-roth.yaml").methods["mtr-published"].params
    model = MTR(2, random_state=0, **params).fit(X, y)
    np.testing.assert_allclose(np.linalg.norm(model.components_, axis=1), 1)
    np.testing.assert_allclose(z := model.transform(X), X @ model.components_.T)
    gram = (1 + z @ z.T) ** 2
    hard = SVC(kernel="precomputed", C=1e8, tol=1e-8).fit(gram + np.eye(len(z)), y)
    for scores in (model.decision_function(X), QuadraticSVM().fit(z, y).decision_function(z)):
        np.testing.assert_allclose(scores, hard.decision_function(gram), atol=1e-3)


@pytest.mark.parametrize("generator", [StraightLines, DiagonalLines])
def test_no_plane_parts_the_line_images(generator):
    """Any plane that parted the rows would give a logistic loss of zero when scaled up."""
    X, y = generator(rows=2000).generate()
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(X, y)
    assert model.n_iter_[0] < model.max_iter and model.score(X, y) < 0.97


def test_a_tanh_unit_can_be_any_conjunction():
    bits = np.array(list(itertools.product((0, 1), repeat=4)))
    for literals in map(np.array, itertools.product((-1, 0, 1), repeat=4)):
        holds = ((bits == (literals > 0)) | (literals == 0)).all(axis=1)
        unit = 20 * np.append(literals, 0.5 - np.sum(literals > 0))
        np.testing.assert_allclose(TanhFeatures(1).apply(unit[None], bits)[:, 0], 2 * holds - 1)


def test_no_quadric_parts_pima(real_data):
    rows = np.loadtxt(real_data / "uci/pima-indians-diabetes.data", delimiter=",")[:500]
    terms = PolynomialFeatures(2, include_bias=False).fit_transform(scale(rows[:, :-1]))
    assert not a_plane_parts(terms, rows[:, -1])
    assert a_plane_parts(terms[:40], rows[:40, -1])


def test_richer_features_fit_noise_that_new_rows_lack():
    def gap(n_units, n_rows):
        X, y = noisy_rings(n_rows)
        family = TanhFeatures(n_units, penalty=0)
        model = MinimumRiskClassifier(family, penalty=0, n_starts=1, max_iter=200, random_state=0)
        return model.fit(X, y).score(X, y) - model.score(*noisy_rings(4000, seed=5))

    assert gap(20, 100) > max(gap(2, 100), gap(20, 3000)) + 0.05


def test_ionosphere_has_a_hard_margin_from_12_dimensions(real_data):
    rows = np.loadtxt(real_data / "uci/ionosphere.data", str, delimiter=",")
    rows = RANDOM(0).permutation(rows)[:240]
    z, y = PCA().fit_transform(scale(rows[:, :-1].astype(float))), (rows[:, -1] == "g") * 1
    assert not a_plane_parts(PolynomialFeatures(2, include_bias=False).fit_transform(z[:, :4]), y)
    for width in (12, 33):
        scores = QuadraticSVM(10_000).fit(z[:, :width], y).decision_function(z[:, :width])
        assert ((2 * y - 1) * scores).min() > 0.95


def test_a_reduction_helps_an_svm_among_irrelevant_columns():
    X = RANDOM(0).normal(size=(2200, 12))
    y = (X[:, 0] + X[:, 1] > 0) * 1
    reduced, whole = MTR(2, random_state=0), QuadraticSVM()
    scores = [one.fit(X[:200], y[:200]).score(X[200:], y[200:]) for one in (reduced, whole)]
    assert scores[0] > scores[1] + 0.05
