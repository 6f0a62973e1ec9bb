import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from optifeat.errors import InputError
from optifeat.numerics.svm import (
    Kernel,
    PairwiseSVM,
    ridged_gram,
    solve_sphere_dual,
    solve_svm_dual,
)

KERNELS = [
    Kernel("poly", 0.3, 2),
    Kernel("poly", 0.3, 3),
    Kernel("rbf", 0.5, 2),
    Kernel("linear", 1, 2),
]


def problem(kernel, C=1.0, rows=60):
    random = np.random.default_rng(0)
    z = random.normal(size=(rows, 3))
    signs = np.sign(z[:, 0] + z[:, 1] ** 2 - 1 + random.normal(size=rows))
    return ridged_gram(kernel, z, C), signs


def least_squares_solution(quadratic, linear, constraint, total):
    """Minimise w'Qw/2 - linear'w over w >= 0 by NNLS, with the constraint as a heavy last row."""
    root = np.linalg.cholesky(quadratic)
    matrix = np.vstack([root.T, 1e6 * constraint])
    return nnls(matrix, np.append(np.linalg.solve(root, linear), 1e6 * total), maxiter=10_000)[0]


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_kernels_are_scikit_learns(kernel):
    a, b = np.random.default_rng(0).normal(size=(2, 9, 3))
    settings = {"gamma": kernel.gamma, "degree": kernel.degree}
    theirs = pairwise_kernels(a, b, kernel.name, filter_params=True, **settings)
    np.testing.assert_allclose(kernel.gram(a, b), theirs)


@pytest.mark.parametrize("C", [0.1, 1, 10_000])
@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_the_margin_matches_an_independent_solver(kernel, C):
    gram, signs = problem(kernel, C)
    alpha = least_squares_solution(gram * np.outer(signs, signs), np.ones(60), signs, 0)
    dual = solve_svm_dual(gram, signs, tol=1e-8)
    assert dual.converged
    np.testing.assert_allclose(dual.weights, signs * alpha, atol=1e-6 * alpha.max())
    assert dual.value == pytest.approx(alpha.sum())


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_the_sphere_matches_an_independent_solver_and_touches_the_farthest_row(kernel):
    gram, _ = problem(kernel)
    beta = least_squares_solution(gram, gram.diagonal() / 2, np.ones(60), 1)
    dual = solve_sphere_dual(gram, tol=1e-9)
    np.testing.assert_allclose(dual.weights, beta, atol=1e-6)
    distances = gram.diagonal() - 2 * gram @ beta + beta @ gram @ beta
    assert dual.value == pytest.approx(distances.max())


def test_two_points_have_the_closed_form():
    z = np.array([[1.0, 0], [1, 4]])
    assert solve_svm_dual(z @ z.T, np.array([-1.0, 1])).value == pytest.approx(1 / 2**2)
    assert solve_sphere_dual(z @ z.T).value == pytest.approx(2**2)


def test_a_warm_start_reaches_the_same_answer_and_is_left_unchanged():
    (old, signs), (new, _) = problem(KERNELS[2]), problem(KERNELS[0])
    for solve in (lambda gram, *rest: solve_svm_dual(gram, signs, *rest), solve_sphere_dual):
        start = solve(old).weights
        kept = start.copy()
        warm, cold = solve(new, start, 1e-9), solve(new, None, 1e-9)
        np.testing.assert_allclose(warm.weights, cold.weights, atol=1e-6)
        np.testing.assert_array_equal(start, kept)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_the_svm_agrees_with_scikit_learns(kernel, n_classes):
    random = np.random.default_rng(1)
    labels = np.arange(80) % n_classes
    z, new = random.normal(size=(2, 80, 4)) + 1.5 * np.eye(4)[labels]
    theirs = SVC(kernel="precomputed", C=1e9, tol=1e-7).fit(ridged_gram(kernel, z, 2), labels)
    expected = theirs.decision_function(kernel.gram(new, z))
    np.testing.assert_allclose(PairwiseSVM(kernel, 2, z, labels).scores(new), expected, atol=1e-4)


def test_a_quadratic_svm_on_raw_pima_is_solved(real_data):
    table = np.loadtxt(real_data / "uci" / "pima-indians-diabetes.data", delimiter=",")[:500]
    gram, signs = ridged_gram(Kernel("poly", 1, 2), table[:, :-1], 1), 2 * table[:, -1] - 1
    dual = solve_svm_dual(gram, signs)
    margins = signs * (gram @ dual.weights + dual.offset)
    assert dual.converged
    np.testing.assert_allclose(margins[dual.weights != 0], 1, atol=1e-2)
    assert margins.min() > 0.99


def test_a_hopeless_dual_stops_and_names_the_cause():
    z = np.random.default_rng(0).normal(size=(100, 2)) * 1e6
    with pytest.raises(InputError, match="dual did not converge"):
        PairwiseSVM(KERNELS[0], 1e6, z, np.arange(100) % 2)
