import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import entropy, norm

from optifeat.errors import InputError
from optifeat.metrics import (
    bayes_error_bounds,
    bayes_loss,
    information_split,
    loss_sensitivity,
    mutual_information,
    negentropy,
)


def two_gaussians(rows, gap=2.0, width=1):
    y = np.arange(rows) % 2
    X = np.random.default_rng(0).normal(size=(rows, width))
    X[:, 0] += gap * y
    return X, y


def expectation(of_posterior, gap=2.0):
    """Integrate a function of p(class 1 | x) over the mixture of `two_gaussians`."""

    def integrand(x):
        first, second = norm.pdf(x), norm.pdf(x - gap)
        return (first + second) / 2 * of_posterior(second / (first + second))

    return quad(integrand, -9, 9 + gap, points=[gap / 2], limit=200)[0]


def true_information(gap=2.0):
    return 1 - expectation(lambda p: entropy([p, 1 - p], base=2), gap)


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("gap", [1.0, 2.0, 4.0])
def test_information_and_loss_approach_their_closed_forms(gap, width):
    X, y = two_gaussians(5000, gap, width)
    assert mutual_information(X, y) == pytest.approx(true_information(gap), abs=0.035)
    assert bayes_loss(X, y) == pytest.approx(norm.cdf(-gap / 2), abs=0.015)


def test_a_skewed_loss_approaches_its_closed_form():
    X, y = two_gaussians(5000)
    X[y == 1] = 2 + 2 * (X[y == 1] - 2)  # unequal spreads tell a matrix from its transpose
    x = np.linspace(-15, 15, 6001)
    densities = np.array([norm.pdf(x), norm.pdf(x, 2, 2)]) / 2
    for loss in np.array([[[0, 5], [1, 0]], [[0, 1], [5, 0]]]):
        expected = np.trapezoid((loss @ densities).min(axis=0), x)
        assert bayes_loss(X, y, loss) == pytest.approx(expected, abs=0.02)


def test_a_given_focus_blurs_the_classes_by_its_own_variance():
    X, y = two_gaussians(4000)
    # The window exp(-s^2 / 2) adds a variance of 1, which halves the posterior's log-odds.
    blurred = expectation(lambda p: min(p, 1 - p) ** 0.5 / (p**0.5 + (1 - p) ** 0.5))
    assert bayes_loss(X, y, focus=0.5) == pytest.approx(blurred, abs=0.01)


def test_an_angle_views_the_rows_through_a_matrix_of_unit_determinant():
    X, y = two_gaussians(500, width=2)
    along, across = (
        mutual_information(X, y, focus=0.5, angle=np.diag(sizes)) for sizes in ([9, 1], [1, 9])
    )
    assert along == pytest.approx(mutual_information(X * [3, 1 / 3], y, focus=0.5))
    assert along > 5 * across


@pytest.mark.parametrize("classes", [2, 19])
@pytest.mark.parametrize("width", [1, 5, 40])
@pytest.mark.parametrize("focus", [None, 1.0, 100.0])
def test_noise_carries_no_information(classes, width, focus):
    random = np.random.default_rng(width)
    X, y = random.normal(size=(600, width)), random.integers(classes, size=600)
    assert 0 <= mutual_information(X, y, focus=focus) < 0.03
    assert bayes_loss(X, y, focus=focus) == pytest.approx(1 - np.bincount(y).max() / 600, abs=0.05)


@pytest.mark.parametrize("classes", [2, 19])
def test_the_split_of_noise_is_near_zero_in_every_term(classes):
    random = np.random.default_rng(0)
    split = information_split(random.normal(size=(600, 5)), random.integers(classes, size=600))
    assert [*split, split.information] == pytest.approx([0] * 4, abs=0.1)


@pytest.mark.parametrize("seed", range(25))
def test_the_estimates_respect_the_bounds(seed):
    random = np.random.default_rng(seed)
    classes = random.integers(2, 8)
    y = random.choice(classes, 200, p=random.dirichlet(np.full(classes, 3)))
    X = random.normal(size=(200, 3)) + random.uniform(0, 4) * random.normal(size=(classes, 3))[y]
    focus = [None, 0.1, 5.0][seed % 3]
    least, most = bayes_error_bounds(mutual_information(X, y, focus=focus), y)
    assert least - 1e-9 <= bayes_loss(X, y, focus=focus) <= most + 1e-9


def test_the_bounds_at_known_points():
    assert bayes_error_bounds(0, [0, 1]) == pytest.approx((0.5, 0.5))
    assert bayes_error_bounds(1, [0, 1]) == pytest.approx((0, 0))
    assert bayes_error_bounds(0, list("abcd") * 3) == pytest.approx((0.75, 0.75))
    assert bayes_error_bounds(0, np.arange(38) % 19) == pytest.approx((18 / 19, 18 / 19))
    assert bayes_error_bounds(0, [0] * 9 + [1]) == pytest.approx((0.1, 0.1))
    assert bayes_error_bounds(1.5, list("abcd") * 3)[1] == pytest.approx(0.25)
    # A channel that errs evenly meets Fano's bound.
    left = entropy([0.7, 0.1, 0.1, 0.1], base=2)
    assert bayes_error_bounds(2 - left, list("abcd") * 3)[0] == pytest.approx(0.3)
    with pytest.raises(InputError, match="at most 1"):
        bayes_error_bounds(1.5, [0, 1])


def test_sensitivity_is_in_the_units_of_the_columns():
    X, y = two_gaussians(3000, width=2)
    found = loss_sensitivity(X, y, [[0, 1], [1, 0]])
    # The wide window flattens the posterior, so the estimate lies below the truth.
    assert 0.5 < found[0] / expectation(lambda p: (2 * p * (1 - p)) ** 2) < 1
    assert found[1] < found[0] / 50
    np.testing.assert_allclose(loss_sensitivity(X * [10, 1], y), 2 * found / [100, 1], rtol=1e-3)


def test_negentropy_approaches_its_closed_forms():
    random = np.random.default_rng(0)
    laplace = np.log2(np.pi / np.e) / 2
    assert negentropy(random.normal(size=(20_000, 3))) < 0.005
    assert negentropy(random.laplace(size=20_000)) == pytest.approx(laplace, abs=0.015)
    mixture = random.laplace(size=(20_000, 2)) @ [[2, 1], [1, 3]]
    assert negentropy(mixture) == pytest.approx(2 * laplace, abs=0.03)


def test_the_split_adds_up_to_the_information():
    split = information_split(*two_gaussians(20_000, gap=4.0, width=2))
    assert split.gaussian == pytest.approx(np.log2(1 + 4) / 2, abs=0.02)
    assert split.class_negentropy < 0.005
    assert split.information == pytest.approx(true_information(4.0), abs=0.03)


def test_the_split_refuses_an_impossible_sum():
    with pytest.raises(InputError, match="Use mutual_information"):
        information_split(np.random.default_rng(0).lognormal(size=(600, 5)), np.arange(600) % 19)


def test_the_split_names_a_flat_class():
    with pytest.raises(InputError, match="Class 'b'"):
        information_split([0, 1, 2, 5, 5], list("aaabb"))


@pytest.mark.parametrize("metric", [mutual_information, bayes_loss])
def test_awkward_columns_and_bad_arguments(metric):
    X, y = two_gaussians(200)
    expected = metric(X, y)
    for changed in X[:, 0], 1e-9 * X, X + 1e9, np.c_[X, X, np.ones(200)]:
        assert metric(changed, np.array(["b", "a"])[y]) == pytest.approx(expected, abs=1e-3)
    with pytest.raises(InputError, match="1 class"):
        metric(X, np.zeros(200))
    with pytest.raises(InputError, match="focus"):
        metric(X, y, focus=0)
    with pytest.raises(InputError, match="invertible"):
        metric(X, y, angle=[[0]])
    with pytest.raises(ValueError, match="NaN"):
        metric(X * np.nan, y)
