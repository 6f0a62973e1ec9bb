"""Leaving out a group, against brute force and finite differences."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge

from optifeat.criteria import LossSensitivity, ParzenInformation, ParzenLoss
from optifeat.estimators.knn import KNN
from optifeat.estimators.optimiser import Objective
from optifeat.families import Linear
from optifeat.numerics.groups import Design, design_effect
from optifeat.numerics.kernel_ridge import (
    GradientFit,
    Smoother,
    distances_between,
    fit_ridge,
)
from optifeat.numerics.lossless import lossless_width
from optifeat.numerics.parzen import ParzenWindows
from optifeat.numerics.sampling import Sample


def clustered(n_samples, n_features, n_groups):
    """Groups of uneven size that mix the classes, in rows of unit total variance."""
    random = np.random.default_rng(0)
    labels, groups = random.permutation(n_samples) % 3, random.integers(n_groups, size=n_samples)
    z = random.normal(size=(n_groups, n_features))[groups] + 0.5 * labels[:, None]
    z += random.normal(0, 0.5, z.shape)
    return (z - z.mean(axis=0)) / np.sqrt(z.var(axis=0).sum()), labels, groups


def posteriors_from_other_groups(queries, z, labels, groups):
    closeness = np.where(groups[:, None] == groups, -np.inf, -cdist(queries, z, "sqeuclidean"))
    return softmax(closeness, axis=1) @ np.eye(3)[labels]


@pytest.mark.parametrize("shape", [(40, 2, 15), (900, 3, 2), (900, 7, 200)])
def test_parzen_posteriors_leave_out_the_whole_group(shape):
    z, labels, groups = clustered(*shape)
    windows = ParzenWindows(2 * z, labels, Design(groups), local_blocks=True)
    expected = posteriors_from_other_groups(2 * z, 2 * z, labels, groups)
    np.testing.assert_allclose(windows.posteriors(), expected, atol=3e-5)
    own, _ = windows.own_posteriors(0.25, 3)
    expected_own = expected[np.arange(len(z)), labels]
    np.testing.assert_allclose(np.sort(own[:, 2]), np.sort(expected_own), atol=3e-5)


@pytest.mark.parametrize("n_features", [2, 6])
@pytest.mark.parametrize("criterion", [ParzenInformation(), ParzenLoss(), LossSensitivity()])
def test_gradients_under_groups_match_finite_differences(criterion, n_features):
    X, labels, groups = clustered(90, 7, 20)
    criterion.design_ = Design(groups)
    theta, step = np.random.default_rng(1).normal(size=(2, n_features, 7))
    weights = criterion.start(X @ theta.T, labels)
    objective = Objective(Linear(penalty=0.1), criterion, X, labels, design_effect=3.0)
    above, below = (objective.evaluate(theta + h * step, weights)[0] for h in (3e-3, -3e-3))
    slope = np.vdot(objective.evaluate(theta, weights)[1], step)
    assert slope == pytest.approx((above - below) / 6e-3, rel=0.01)


@pytest.mark.parametrize(("n_samples", "n_groups"), [(60, 25), (600, 2)])
@pytest.mark.parametrize("smoother", [Smoother(1, 1.0, 0.03), Smoother(2, 1.0, 0.03)])
def test_left_out_ridge_values_match_refitting(smoother, n_samples, n_groups):
    z, labels, groups = clustered(n_samples, 4, n_groups)
    targets, gram = Sample(z, labels).targets(), smoother.kernel(cdist(z, z))
    expected = np.empty_like(targets)
    for held in groups == np.unique(groups)[:, None]:
        model = KernelRidge(alpha=smoother.ridge, kernel="precomputed")
        model.fit(gram[~held][:, ~held], targets[~held])
        expected[held] = model.predict(gram[held][:, ~held])
    fit = fit_ridge(smoother, distances_between(z, z), targets, Design(groups))
    np.testing.assert_allclose(fit.held_out, expected, atol=2e-3)


def test_near_copies_add_nothing_to_the_ridge_gradients():
    z, labels, _ = clustered(40, 4, 40)
    thrice = np.arange(40).repeat(3)
    jittered = z[thrice] + np.random.default_rng(1).normal(0, 1e-3, (120, 4))
    targets = Sample(z, labels).targets()
    [(_, once)] = GradientFit(z, targets, Design(), 1.0).gradients()
    [(_, grouped)] = GradientFit(jittered, targets[thrice], Design(thrice), 3.0).gradients()
    assert np.linalg.norm(grouped - once[thrice]) < 0.02 * np.linalg.norm(once[thrice])


@pytest.mark.parametrize("correlation", [0, 0.5, 1])
def test_the_design_effect_is_kishs_where_a_group_has_one_class(correlation):
    random, groups = np.random.default_rng(0), np.arange(500).repeat(5)
    shared, own = random.normal(size=(2, 2500, 8))
    z = correlation**0.5 * shared[groups] + (1 - correlation) ** 0.5 * own + groups[:, None] % 3
    assert design_effect(z, groups % 3, groups) == pytest.approx(1 + 4 * correlation, rel=0.05)


def test_an_offset_that_a_groups_classes_share_is_no_design_effect():
    random, groups = np.random.default_rng(0), np.arange(50).repeat(20)
    z = random.normal(size=(50, 8))[groups] + random.normal(size=(1000, 8))
    assert design_effect(z, np.arange(1000) % 2, groups) == 1


def test_lossless_folds_hold_whole_groups_and_lose_no_class():
    z, labels, groups = clustered(120, 2, 12)
    labels[groups == 4] = 3
    seen, sizes = [], np.bincount(groups)

    def basis(sample):
        assert set(sample.labels) == {0, 1, 2, 3}
        seen.append(np.bincount(sample.design.groups, minlength=12) / sizes)
        return np.eye(2)

    lossless_width(Sample(z, labels, Design(groups)), basis, 2)
    assert np.isin(seen, [0, 1]).all()
    assert (np.equal(seen, 0).sum(axis=0) == (np.arange(12) != 4)).all()


def test_large_groups_need_no_array_of_their_size_squared():
    z, labels, groups = clustered(6000, 2, 2)

    def search(rows):
        KNN().fit(z[rows], labels[rows], groups[rows])
        ParzenWindows(z[rows], labels[rows], Design(groups[rows])).posteriors()

    search(slice(100))  # loads the compiled code
    tracemalloc.start()
    try:
        search(slice(None))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3000**2 * np.float32().nbytes
