"""AutoTransform's fits, against scikit-learn, refitting and finite differences."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge

from optifeat.numerics import kernel_ridge
from optifeat.numerics.blend import Blend, Posteriors, best_shares
from optifeat.numerics.forest import Forest
from optifeat.numerics.groups import Design
from optifeat.numerics.kernel_members import kernel_members
from optifeat.numerics.kernel_ridge import GradientFit, Smoother, distances_between, fit_ridge
from optifeat.numerics.sampling import Sample, stratified_folds
from optifeat.numerics.views import LearnedView, View, ViewLearner, column_weights


def class_contrasts(labels):
    return Sample(None, labels).targets()


def unit_rows(n_rows, seed=0):
    labels = np.arange(n_rows) % 3
    z = np.random.default_rng(seed).normal(size=(n_rows, 4)) + 3 * np.eye(4)[labels]
    return (z - z.mean(axis=0)) / np.sqrt(z.var(axis=0).sum()), labels


def test_contrasts_keep_the_distances_of_one_hot_labels():
    labels = np.array([0, 0, 0, 1, 2, 3])
    contrasts, hot = class_contrasts(labels), np.eye(4)[labels]
    np.testing.assert_allclose(cdist(contrasts, contrasts), cdist(hot, hot), atol=1e-12)
    np.testing.assert_allclose(contrasts.mean(axis=0), np.zeros(3), atol=1e-12)


@pytest.mark.parametrize("smoother", [Smoother(1, 1.0, 0.03), Smoother(2, 2.0, 1.0)])
def test_fitted_and_left_out_values_match_refitting(smoother):
    z, labels = unit_rows(30)
    targets = class_contrasts(labels)
    gram = np.exp(-((cdist(z, z) / (2**0.5 * smoother.width)) ** smoother.power))

    def predicted(used):
        model = KernelRidge(alpha=smoother.ridge, kernel="precomputed")
        return model.fit(gram[used][:, used], targets[used]).predict(gram[:, used])

    fit = fit_ridge(smoother, distances_between(z, z), targets)
    np.testing.assert_allclose(gram @ fit.coefficients, predicted(slice(None)), atol=1e-4)
    left_out = [predicted(np.arange(30) != row)[row] for row in range(30)]
    np.testing.assert_allclose(fit.held_out, left_out, atol=1e-4)


def test_gradients_match_finite_differences():
    z, labels = unit_rows(40)
    model = KernelRidge(alpha=0.3, kernel="precomputed")
    model.fit(np.exp(-cdist(z, z) / 2**0.5), class_contrasts(labels))

    def values(rows):
        return model.predict(np.exp(-cdist(rows, z) / 2**0.5))

    slopes = [(values(z + step) - values(z - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    [(fitted, gradients)] = GradientFit(z, class_contrasts(labels), Design(), 1.0).gradients()
    np.testing.assert_allclose(fitted, values(z), atol=1e-4)
    np.testing.assert_allclose(gradients / 2**0.5, np.stack(slopes, axis=2), atol=1e-3)


@pytest.mark.parametrize("trial_rows", [None, 60], ids=["whole", "on a sample"])
def test_scores_come_from_the_view_that_predicts(trial_rows):
    z, labels = unit_rows(240)
    sample = Sample(np.hstack([z, np.random.default_rng(1).permutation(z)]), labels)
    generators = np.random.RandomState(0), np.random.default_rng(0)
    learner = ViewLearner(sample, trial_rows, set(), *generators)
    halves = {"noise": slice(4, 8), "signal": slice(4)}
    views = {name: LearnedView(View(np.zeros(4), np.ones(4), own)) for name, own in halves.items()}
    learner.for_scores = lambda: views
    members = kernel_members(sample, learner, [Smoother(1, 1.0, 0.03), Smoother(2, 2.0, 1.0)])
    blend, held_out = Blend.of(members, sample, 1.0)
    assert list(blend.predictors) == ["signal"] and blend.explained > 0.7
    new, truth = unit_rows(300, seed=1)
    posteriors = Posteriors.likeliest(held_out, sample)(blend(new))
    assert np.mean(posteriors.argmax(axis=1) == truth) > 0.9


def test_the_blend_is_the_best_on_the_simplex():
    random = np.random.default_rng(0)
    targets = random.normal(size=(400, 2))
    errors = random.normal(size=(400, 3, 2)) * [[1], [1.5], [2]]
    squares = np.square(errors).sum(axis=(0, 2))

    def cost(weights):
        return np.square(weights @ errors).sum() + 2 / 20 * squares @ weights**2

    on_simplex = {
        "bounds": [(0, 1)] * 3,
        "constraints": {"type": "eq", "fun": lambda w: w.sum() - 1},
    }
    best = minimize(lambda w: cost(w) / 1000, np.ones(3) / 3, **on_simplex).x
    found = best_shares({"all": targets[:, None] + errors}, targets, Design(), 1.0)["all"]
    np.testing.assert_allclose(found, best, atol=2e-3)


def test_each_region_is_the_ridge_fit_to_its_own_rows(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_MOST_ROWS", 40)
    (z, labels), smoother = unit_rows(150), Smoother(2, 1.0, 0.5)
    targets = class_contrasts(labels)
    regions, _ = kernel_ridge.fit_regions(z, targets, Design(), [smoother])
    leaves = [leaf for half in regions[2:] for leaf in half[2:]]
    assert sorted(len(leaf.centres) for leaf in leaves) == [37, 37, 38, 38]
    for leaf in leaves:
        own = cdist(z, leaf.centres).min(axis=1) == 0
        centre, gamma = targets[own].mean(axis=0), 1 / (2 * z[own].var(axis=0).sum())
        peer = KernelRidge(0.5, kernel="rbf", gamma=gamma).fit(z[own], targets[own] - centre)
        np.testing.assert_allclose(regions(z)[own], centre + peer.predict(z[own]), atol=1e-4)


@pytest.mark.slow
def test_the_forest_is_as_good_as_scikit_learns_and_its_held_out_votes_say_so():
    X, y = load_digits(return_X_y=True)
    ours = Forest(X[::2], y[::2], Design(), np.random.default_rng(0))
    peer = RandomForestClassifier(64, max_features=0.4, random_state=0).fit(X[::2], y[::2])
    np.testing.assert_allclose(
        ours(X[1::2]).mean(0), peer.predict_proba(X[1::2]).mean(0), atol=0.01
    )
    accuracy = np.mean(ours(X[1::2]).argmax(axis=1) == y[1::2])
    assert accuracy == pytest.approx(peer.score(X[1::2], y[1::2]), abs=0.015)
    assert np.mean(ours.held_out.argmax(axis=1) == y[::2]) == pytest.approx(accuracy, abs=0.03)


def test_the_forest_holds_whole_groups_out():
    groups, random = np.arange(150).repeat(4), np.random.default_rng(0)
    X, y = random.normal(size=(150, 5))[groups], groups % 2
    apart, together = (
        Forest(X, y, Design(one), random).held_out.argmax(axis=1) for one in (None, groups)
    )
    assert np.mean(apart == y) > 0.95 and np.mean(together == y) < 0.6


@pytest.mark.slow
def test_column_weights_find_an_interaction_among_chance_trends():
    random = np.random.default_rng(0)
    hidden = random.normal(size=(600, 2))
    labels = (hidden.prod(axis=1) > 0).astype(int)
    z = np.c_[hidden.repeat(5, axis=1), random.normal(size=(600, 200))]
    found = column_weights(Sample(z, labels), 1.0, stratified_folds(labels, None, 3, random))
    assert (
        found.clearly_help and np.square(found.whole[10:]).sum() < 0.05 * found.whole @ found.whole
    )


def test_folds_keep_groups_whole_and_classes_even():
    groups = np.arange(60).repeat(2)
    labels = (groups < 15).astype(int)
    folds = stratified_folds(labels, groups, 3, np.random.default_rng(0))
    assert (np.sum(folds, axis=0) == 1).all()
    for fold in folds:
        assert np.bincount(labels[fold]).tolist() == [30, 10] and (fold[::2] == fold[1::2]).all()
