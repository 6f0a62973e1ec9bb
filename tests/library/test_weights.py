"""Weights of rows and of classes."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.base import clone
from sklearn.covariance import ledoit_wolf
from sklearn.utils.class_weight import compute_sample_weight

from optifeat import LDA, MMI, SPCA, AutoTransform
from optifeat.criteria import ParzenInformation
from optifeat.errors import InputError
from optifeat.numerics.groups import Design
from optifeat.numerics.parzen import ParzenWindows
from optifeat.numerics.sampling import Sample
from optifeat.numerics.scatter import Scatter, class_means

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


@pytest.mark.parametrize(
    "estimator",
    [
        *ESTIMATORS[1:],
        LDA("lossless"),
        AutoTransform(1),
        SPCA(leave_out=False),
        *(SPCA(gradients=name) for name in ("svm", "ridge")),
    ],
    ids=repr,
)
def test_whole_weights_equal_copies_that_are_held_out_together(estimator):
    weighted = clone(estimator).fit(X, Y, sample_weight=COUNTS)
    repeated = clone(estimator).fit(X[COPIES], Y[COPIES], groups=COPIES)
    found, expected = (pdist(model.transform(X)) for model in (weighted, repeated))
    unweighted = pdist(clone(estimator).fit(X[COUNTS > 0], Y[COUNTS > 0]).transform(X))
    error, without = (
        np.linalg.norm(one - expected) / np.linalg.norm(expected) for one in (found, unweighted)
    )
    assert error < 0.02 and error < without / 5


@pytest.mark.parametrize("width", [2, 5])
def test_weighted_posteriors_and_their_gradient_are_the_definitions(width):
    z, design = X[:, :width] / 3, Design.of(None, np.random.default_rng(0).lognormal(0, 2, 90))

    def posteriors(z):
        closeness = np.log(design.weights) - cdist(z, z, "sqeuclidean") - 1e9 * np.eye(90)
        return softmax(closeness, axis=1) @ np.eye(3)[Y]

    def cost(z):
        return design.mean(-np.log(posteriors(z)[range(90), Y] + 0.01))

    windows, step = ParzenWindows(z, Y, design), np.random.default_rng(1).normal(size=z.shape)
    own, rows = windows.own_posteriors(0.5, 2)
    np.testing.assert_allclose(own[:, 1], posteriors(z)[rows, Y[rows]], atol=1e-5)
    value, gradient = windows.mean_score(ParzenInformation().row_costs)
    assert value == pytest.approx(cost(z), rel=1e-5)
    slope = (cost(z + 1e-6 * step) - cost(z - 1e-6 * step)) / 2e-6
    assert np.vdot(gradient, step) == pytest.approx(slope, rel=1e-3)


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


def test_a_weighted_sample_keeps_the_heavy_rows_and_stands_for_the_rest():
    weights = np.random.default_rng(0).lognormal(0, 2, 90)
    whole, means = Sample(X, Y, Design.of(None, weights)), []
    for seed in range(200):
        used, sample = whole.thinned(40, np.random.RandomState(seed))
        assert len(set(used)) == 40 and set(weights.argsort()[-5:]) <= set(used)
        np.testing.assert_allclose(sample.design.shares(Y[used]), whole.design.shares(Y))
        means.append(sample.design.mean(sample.rows))
    np.testing.assert_allclose(np.mean(means, axis=0), whole.design.mean(X), atol=0.03)


@every_estimator
def test_a_class_of_no_weight_is_left_out_and_a_light_one_is_not(estimator):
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


@pytest.mark.filterwarnings("error::RuntimeWarning")
@every_estimator
@pytest.mark.parametrize("spread", [3, 30])
def test_very_uneven_weights_copy_no_row_and_lose_none(estimator, spread, monkeypatch):
    sizes, design_effect = set(), Sample.design_effect
    monkeypatch.setattr(
        Sample, "design_effect", lambda s: sizes.add(len(s.rows)) or design_effect(s)
    )
    weights = np.random.default_rng(0).lognormal(0, spread, 90)
    outputs = clone(estimator).fit_transform(X, Y, groups=np.arange(90), sample_weight=weights)
    assert sizes == {90} and np.isfinite(outputs).all()


@every_estimator
def test_class_weight_may_name_a_class_that_this_fold_lacks(estimator):
    fitted = (
        clone(estimator).set_params(class_weight=weights).fit_transform(X, Y)
        for weights in ({0: 2, 1: 1, 2: 1, 3: 9}, {0: 2})
    )
    np.testing.assert_array_equal(*fitted)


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
