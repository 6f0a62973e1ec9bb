"""Weights of rows and of classes."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.covariance import ledoit_wolf
from sklearn.utils.class_weight import compute_sample_weight

from optifeat import LDA, MMI, SPCA, AutoTransform
from optifeat.errors import InputError
from optifeat.numerics.scatter import Scatter, class_means
from optifeat.numerics.weights import copied_rows

ESTIMATORS = [LDA(), SPCA(), MMI(2), AutoTransform(), AutoTransform(linear=True)]
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
Y = np.arange(90) % 3
X = np.random.default_rng(0).normal(size=(90, 5)) * [1, 1, 2, 3, 4] + 2 * np.eye(5)[Y]
COUNTS = np.random.default_rng(1).integers(4, size=90)
COPIES = np.arange(90).repeat(COUNTS)


@pytest.mark.parametrize("settings", [{}, {"shrinkage": 0}, {"complete_basis": True}], ids=str)
def test_ldas_whole_weights_equal_repeated_rows(settings):
    weighted = LDA(**settings).fit(X, Y, sample_weight=COUNTS)
    repeated = LDA(**settings).fit(X[COPIES], Y[COPIES])
    np.testing.assert_allclose(weighted.transform(X), repeated.transform(X), atol=1e-9)


def test_the_shrinkage_is_ledoit_and_wolfs():
    residuals = X[COPIES] - class_means(X[COPIES], Y[COPIES])[Y[COPIES]]
    whitener = Scatter.of(X, Y, COUNTS).whitener()
    expected = ledoit_wolf(residuals, assume_centered=True)[0]
    np.testing.assert_allclose(np.linalg.inv(whitener @ whitener.T), expected, atol=1e-9)


@pytest.mark.parametrize("estimator", [*ESTIMATORS[1:], LDA("lossless")], ids=repr)
def test_whole_weights_equal_copies_that_are_held_out_together(estimator):
    weighted = clone(estimator).fit(X, Y, sample_weight=COUNTS)
    repeated = clone(estimator).fit(X[COPIES], Y[COPIES], groups=COPIES)
    np.testing.assert_allclose(weighted.transform(X), repeated.transform(X), atol=1e-6)


@every_estimator
def test_equal_weights_below_one_change_nothing(estimator):
    weighted = clone(estimator).fit_transform(X, Y, sample_weight=np.full(90, 1 / 90))
    np.testing.assert_allclose(weighted, clone(estimator).fit_transform(X, Y), atol=1e-6)


@every_estimator
def test_class_weights_are_the_weights_of_their_rows(estimator):
    names = np.array(["a", "b", "b"])[Y]
    expected = clone(estimator).fit_transform(X, names, sample_weight=0.75 + 0.75 * (Y == 0))
    assert not np.allclose(pdist(expected), pdist(clone(estimator).fit_transform(X, names)))
    for class_weight in ("balanced", {"a": 1.5, "b": 0.75}):
        model = clone(estimator).set_params(class_weight=class_weight)
        np.testing.assert_allclose(model.fit_transform(X, names), expected, atol=1e-6)


@pytest.mark.parametrize("estimator", [LDA(1), SPCA(1), MMI(1)], ids=repr)
def test_a_light_class_loses_the_only_output(estimator):
    labels = np.repeat([0, 1, 2], [100, 100, 700])
    centres = np.repeat([[-1.5, 0], [1.5, 0], [-1.5, 4], [1.5, 4]], [100, 100, 350, 350], axis=0)
    rows = np.random.default_rng(0).normal(size=(900, 2)) + centres
    plain, light = (clone(estimator).set_params(class_weight=one) for one in (None, {2: 0.01}))
    assert np.abs(plain.fit(rows, labels).components_).argmax() == 1
    assert np.abs(light.fit(rows, labels).components_).argmax() == 0


@pytest.mark.parametrize("max_rows", [None, 40])
def test_copies_follow_any_weights_to_within_one(max_rows):
    weights = np.random.default_rng(0).lognormal(size=90)
    copies = copied_rows(weights, Y, max_rows, np.random.RandomState(0))
    shares = len(copies) * weights / weights.sum()
    assert len(copies) == (max_rows or 270)
    assert np.abs(np.bincount(copies, minlength=90) - shares).max() <= 1
    assert np.abs(np.bincount(Y[copies]) - np.bincount(Y, shares)).max() <= 1


@every_estimator
def test_a_class_of_no_weight_is_left_out_and_a_light_one_is_not(estimator):
    if "max_rows" in estimator.get_params():  # Weights this uneven fill the whole sample.
        estimator = clone(estimator).set_params(max_rows=600)
    fitted = (clone(estimator).fit(X, Y, sample_weight=np.where(Y, 1, w)) for w in (0, 1e-9))
    assert [model.classes_.tolist() for model in fitted] == [[1, 2], [0, 1, 2]]


@pytest.mark.parametrize("estimator", ESTIMATORS[:4], ids=repr)
@pytest.mark.parametrize(
    ("sample_weight", "class_weight", "message"),
    [
        (np.ones(89), None, "sample_weight must give one weight to each of the 90 rows"),
        (-np.ones(90), None, "sample_weight must be finite and not negative, but it holds -1"),
        (np.full(90, np.nan), None, "sample_weight .* holds nan"),
        (["heavy"] * 90, None, "sample_weight must hold numbers"),
        (Y == 0, None, "leave 1 class with a weight above zero"),
        (None, {3: 1}, "class_weight names 3, which is not a class"),
        (None, {0: np.inf}, "class_weight .* holds inf"),
        (None, "balance", "class_weight must be 'balanced' or a dict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_weights_are_refused_by_name(estimator, sample_weight, class_weight, message):
    with pytest.raises(InputError, match=message):
        clone(estimator).set_params(class_weight=class_weight).fit(X, Y, None, sample_weight)


def test_a_light_class_keeps_its_rows_and_lost_rows_are_counted():
    labels, random = np.arange(200) % 2, np.random.RandomState(0)
    copies = copied_rows(np.where(labels, 100.5, 1), labels, 30_000, random)
    assert len(set(copies)) == 200
    with pytest.warns(UserWarning, match="sees only [0-9]+ of the 90 rows"):
        SPCA(max_rows=300).fit(X, Y, sample_weight=np.r_[1e5, np.ones(89)])


def test_balanced_weights_are_scikit_learns():
    y = np.minimum(np.arange(90) % 9, 2)
    theirs = LDA().fit(X, y, sample_weight=compute_sample_weight("balanced", y))
    np.testing.assert_allclose(
        LDA(class_weight="balanced").fit(X, y).components_, theirs.components_
    )


@pytest.mark.parametrize("weight", [1e308, 1e-320])
def test_an_extreme_weight_is_refused_by_name(weight):
    with pytest.raises(InputError, match="sample_weight must be 0, or from"):
        SPCA().fit(X, Y, sample_weight=np.r_[weight, np.ones(89)])
