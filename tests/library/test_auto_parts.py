"""AutoTransform's kernel fits, against scikit-learn, refitting and finite differences."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from optifeat.numerics.class_scores import ClassScores
from optifeat.numerics.kernel_ridge import (
    Smoother,
    class_contrasts,
    contrast_gradients,
    distances_between,
    fit_ridge,
)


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
    np.testing.assert_allclose(fit.fitted, predicted(slice(None)), atol=1e-4)
    left_out = [predicted(np.arange(30) != row)[row] for row in range(30)]
    np.testing.assert_allclose(fit.left_out, left_out, atol=1e-4)


def test_gradients_match_finite_differences():
    z, labels = unit_rows(40)
    model = KernelRidge(alpha=0.3, kernel="precomputed")
    model.fit(np.exp(-cdist(z, z) / 2**0.5), class_contrasts(labels))

    def values(rows):
        return model.predict(np.exp(-cdist(rows, z) / 2**0.5))

    slopes = [(values(z + step) - values(z - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    [(fitted, gradients)] = contrast_gradients(z, labels)
    np.testing.assert_allclose(fitted, values(z), atol=1e-4)
    np.testing.assert_allclose(gradients / 2**0.5, np.stack(slopes, axis=2), atol=1e-3)


@pytest.mark.parametrize("n_rows", [90, 1100], ids=["whole", "screened on a sample"])
def test_scores_come_from_the_view_that_predicts(n_rows):
    z, labels = unit_rows(n_rows)
    views = {"noise": np.random.default_rng(1).permutation(z), "signal": z}
    scores = ClassScores(views, labels, {}, np.random.RandomState(0))
    assert list(scores.terms) == ["signal"] and scores.explained > 0.7
    np.testing.assert_allclose(scores(views), scores.fitted, atol=1e-3)
    assert np.mean(scores.posteriors(scores.left_out).argmax(axis=1) == labels) > 0.9


def test_optimism_counts_against_a_view():
    z, labels = unit_rows(90)
    scores = ClassScores({"a": z, "b": z}, labels, {"a": 5.0}, np.random.RandomState(0))
    assert list(scores.terms) == ["b"]
