"""Petridis's statements, each checked by numbers, and the as-published methods by their formulas.

A joint distribution here is an array of probabilities whose last axis is the class.
"""

import numpy as np
import pytest
from scipy import linalg, special, stats
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from optifeat import ISONLFS, LDA, SPCA, LearnedTransform, families, metrics
from optifeat.criteria import ParzenInformation
from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.numerics.parzen import best_focus
from optifeat.study.config.loading import load_study
from tests.test_docs import ROOT

RANDOM = np.random.default_rng
WINE, KINDS = scale(load_wine().data), load_wine().target


def as_published(make, **changes):
    """Take the arguments that the shipped study gives."""
    entry = load_study(ROOT / "config/petridis.yaml").methods[f"{make.__name__.lower()}-published"]
    return make(**entry.params | changes)


def joint(seed, *shape):
    random = RANDOM(seed)
    return random.dirichlet(np.full(np.prod(shape), random.choice([0.1, 1]))).reshape(shape)


def loss_of(p, loss=None):
    loss = 1 - np.eye(p.shape[-1]) if loss is None else loss
    return (p @ loss.T).min(axis=-1).sum()


def information_of(p):
    flat = p.reshape(-1, p.shape[-1])
    parts = flat.sum(axis=0), flat.sum(axis=1), flat.ravel()
    return sum(
        sign * stats.entropy(one, base=2) for sign, one in zip((1, 1, -1), parts, strict=True)
    )


def random_losses(n_classes, count=300):
    return RANDOM(0).exponential(size=(count, n_classes, n_classes)) * (1 - np.eye(n_classes))


def two_gaussians(n_rows, n_columns=1):
    y = np.arange(n_rows) % 2
    return RANDOM(0).normal(size=(n_rows, n_columns)) + 2 * np.outer(y, np.eye(n_columns)[0]), y


@pytest.mark.parametrize(
    ("family", "properties"),
    [
        (families.Scaling(), (True, True, True)),
        (families.Selection(2), (True, True, False)),
        (families.InvertibleLinear(), (True, False, True)),
        (families.Linear(2), (True, False, False)),
        (families.Grid(), (False, True, True)),
        (families.TanhFeatures(2), (False, False, False)),
    ],
    ids=repr,
)
def test_table_1_gives_each_familys_properties(family, properties):
    X = WINE[:, :4]
    model = LearnedTransform(family, ParzenInformation(), tol=1e-2, random_state=0).fit(X, KINDS)
    slopes = np.stack([model.transform(X + step) - model.transform(X) for step in 0.1 * np.eye(4)])
    is_linear = np.allclose(slopes, slopes[:, :1])
    keeps_axes = ((np.abs(slopes).max(axis=1) > 1e-9).sum(axis=0) == 1).all()
    is_invertible = (np.linalg.matrix_rank(slopes.transpose(1, 0, 2)) == 4).all()
    assert (is_linear, keeps_axes, is_invertible) == properties


def test_information_and_error_can_rank_features_oppositely():
    often_wrong = np.array([[0.4, 0.1], [0.1, 0.4]])
    sure_or_silent = np.array([[0.25, 0], [0.25, 0.25], [0, 0.25]])
    assert information_of(sure_or_silent) > information_of(often_wrong)
    assert loss_of(sure_or_silent) > loss_of(often_wrong)


@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_eq_6_bounds_the_bayes_error(n_classes):
    for seed in range(200):
        p = joint(seed, 5, n_classes)
        p /= p.sum(axis=0) * n_classes
        left = np.log2(n_classes) - information_of(p)
        least, most = metrics.bayes_error_bounds(information_of(p), np.arange(n_classes))
        assert least - 1e-7 <= loss_of(p) <= most + 1e-9 <= left / 2 + 2e-9
        assert n_classes == 2 or (left - 1) / np.log2(n_classes - 1) <= least + 1e-7


def test_eq_8_no_reduction_lowers_the_loss():
    rises = [
        loss_of(p.sum(axis=1), loss) - loss_of(p, loss)
        for p, loss in zip((joint(n, 4, 3, 3) for n in range(300)), random_losses(3), strict=True)
    ]
    assert min(rises) > -1e-12 and max(rises) > 0.1


def test_zil_is_just_what_keeps_every_loss():
    def most_lost(p):
        return max(loss_of(p.sum(axis=1), loss) - loss_of(p, loss) for loss in random_losses(3))

    for seed in range(20):
        source, noise = joint(seed, 4, 1, 3), RANDOM(seed).dirichlet(np.ones(3), 4)[:, :, None]
        zil = source * noise
        assert information_of(zil) == pytest.approx(information_of(source))
        assert most_lost(zil) < 1e-12
        assert most_lost(0.7 * zil + 0.3 * joint(seed + 99, 4, 3, 3)) > 1e-6


def test_zbll_is_weaker_than_zil_on_three_classes():
    """The noise only moves probability between two classes that are never decided."""
    p = np.array([[[0.6, 0.3, 0.1], [0.6, 0.1, 0.3]]]) / 2
    assert 1 - 2 * p.max(axis=-1) == pytest.approx(loss_of(p.sum(axis=1)))
    assert information_of(p) > information_of(p.sum(axis=1)) + 0.05


def test_zbll_is_zil_on_two_classes():
    """For one source and two equally likely noises, eq. 11 holds only at equal posteriors."""
    shares = np.stack(np.meshgrid(*[np.linspace(0, 1, 41)] * 2), axis=-1).reshape(-1, 2)
    posteriors = np.stack([shares, 1 - shares], axis=-1)
    for loss in random_losses(2, 20):
        given_both = (posteriors @ loss.T).min(axis=-1)
        given_source = (posteriors.mean(axis=1, keepdims=True) @ loss.T).min(axis=-1)
        is_zbll = np.isclose(given_both, given_source, rtol=0, atol=1e-12).all(axis=1)
        assert (is_zbll == (np.ptp(shares, axis=1) == 0)).all()


def test_the_gaussian_term_and_the_negentropy_peak_at_the_source():
    y = np.arange(20_000) % 2
    X = RANDOM(0).normal(size=(len(y), 2))
    X[:, 0] = X[:, 0] * (1 + 2 * y) + 2 * y
    angles = np.radians([0, 20, 45, 70, 90])
    found = [metrics.information_split(X @ [[np.cos(a)], [np.sin(a)]], y) for a in angles]
    for term in ("gaussian", "negentropy", "information"):
        assert (np.diff([getattr(one, term) for one in found]) < 0).all()


def test_the_source_holds_all_the_sensitivity():
    source, *noise = metrics.loss_sensitivity(*two_gaussians(4000, 3), 1 - np.eye(2))
    assert sum(noise) < 0.02 * source


def test_spca_as_published_is_eq_16():
    focus = best_focus(WINE, KINDS).magnitude

    def posteriors(points):
        weights = np.exp(-focus * cdist(points, WINE, "sqeuclidean"))
        return weights @ np.eye(3)[KINDS] / weights.sum(axis=1, keepdims=True)

    decided = np.arange(len(WINE)), posteriors(WINE).argmax(axis=1)
    steps = 1e-4 * np.eye(13)
    gradients = np.transpose(
        [(posteriors(WINE - h) - posteriors(WINE + h))[decided] for h in steps]
    )
    axes = np.linalg.svd(gradients, full_matrices=False)[2]
    ours = as_published(SPCA).fit(WINE, KINDS).components_
    np.testing.assert_allclose(np.abs(ours @ axes.T)[:5, :5], np.eye(5), atol=1e-3)


def test_lda_as_published_is_eq_14():
    X = WINE * np.arange(1, 14)
    within = sum(np.mean(k == KINDS) * np.cov(X[k == KINDS].T, bias=True) for k in range(3))
    best = linalg.eigh(np.cov(X.T, bias=True), within)[1][:, ::-1]
    ours = as_published(LDA).fit(X, KINDS).components_
    np.testing.assert_allclose(ours @ ours.T, np.eye(13), atol=1e-9)
    for width in (1, 2):
        assert linalg.subspace_angles(ours[:width].T, best[:, :width]).max() < 1e-6


def test_an_invertible_map_changes_neither_loss_nor_information():
    """Both are expectations of the true posteriors, which are worked out in each space."""
    X, _ = two_gaussians(50, 3)
    means, matrix = np.array([[0, 0, 0], [2, 0, 0]]), RANDOM(1).normal(size=(3, 3))

    def posteriors(A):
        densities = np.transpose(
            [stats.multivariate_normal(m @ A, A.T @ A).pdf(X @ A) for m in means]
        )
        return densities / densities.sum(axis=1, keepdims=True)

    np.testing.assert_allclose(posteriors(matrix), posteriors(np.eye(3)))
    np.testing.assert_allclose(
        posteriors(matrix[:, :2] @ matrix[:2, :2]), posteriors(matrix[:, :2])
    )
    assert not np.allclose(posteriors(matrix[:, :2]), posteriors(np.eye(3)), atol=0.01)


@pytest.mark.parametrize("make", [LDA, SPCA])
def test_eq_17_runs_from_a_rotation_to_rejection(make):
    def distances(factor):
        return pdist(
            as_published(make, n_components=2, scale_down=factor).fit_transform(WINE, KINDS)
        )

    np.testing.assert_allclose(distances(1), pdist(WINE))
    np.testing.assert_allclose(distances(1e-6), distances(None), atol=1e-6)


def test_tied_rows_keep_soybean_from_converging(real_data):
    table = fetch_table(DataSpec(proben1="soybean"), [real_data], print)
    X, y = scale(table.features.to_numpy(float)), np.asarray(table.labels)

    def share_tied_with_another_class(factor):
        Z = as_published(LDA, n_components=2, scale_down=factor).fit_transform(X, y)
        return np.mean(((cdist(Z, Z) < 1e-6) & (y[:, None] != y)).any(axis=1))

    assert share_tied_with_another_class(None) > 0.8
    assert share_tied_with_another_class(1e-5) < 0.01


def test_four_of_soybeans_classes_supply_the_narrow_windows_gradients(real_data):
    table = fetch_table(DataSpec(proben1="soybean"), [real_data], print)
    X = scale(table.features.to_numpy(float))
    y = np.unique(np.asarray(table.labels), return_inverse=True)[1]
    likeliest = best_focus(X, y).magnitude

    def share_of_four_classes(window):
        weights = special.softmax(-likeliest / window**2 * cdist(X, X, "sqeuclidean"), axis=1)
        decided = (weights @ np.eye(19)[y]).argmax(axis=1)
        own = weights * (y == decided[:, None])
        gradients = own @ X - own.sum(axis=1, keepdims=True) * weights @ X
        by_class = np.sort(np.bincount(y, np.square(gradients).sum(axis=1)))
        return by_class[-4:].sum() / by_class.sum()

    assert share_of_four_classes(1) > 0.99 and share_of_four_classes(2) < 0.6


def test_stretching_changes_what_a_fixed_focus_sees():
    X, y = two_gaussians(2000, 2)
    stretches = [1 / 2, 2], [1, 1], [2, 1 / 2]
    found = [metrics.mutual_information(X * stretch, y, focus=0.25) for stretch in stretches]
    assert (np.diff(found) > 0.05).all()


def test_a_vanishing_stretch_ends_at_the_reduction():
    X, y = two_gaussians(500, 2)
    for score in (metrics.mutual_information, metrics.bayes_loss):
        assert score(X * [1, 1e-4], y, focus=2) == pytest.approx(score(X[:, 0], y, focus=2), 1e-4)


def test_eq_19_is_the_rows_plus_the_windows_noise():
    """A focus of 1/2 adds a variance of 1, which leaves the means sqrt(2) deviations apart."""
    X, y = two_gaussians(8000)
    effective = metrics.bayes_loss(X + RANDOM(1).normal(size=X.shape), y)
    assert effective == pytest.approx(stats.norm.cdf(-(0.5**0.5)), abs=0.01)
    assert effective < metrics.bayes_loss(X, y, focus=0.5) < effective + 0.04


@pytest.mark.parametrize("angle", [None, [[1, 0.5], [0, 2]]])
def test_eq_20_a_sharper_focus_nears_the_truth(angle):
    X, y = two_gaussians(8000, 2)
    found = [metrics.bayes_loss(X, y, focus=focus, angle=angle) for focus in (0.1, 1, 30)]
    gaps = np.array(found) - stats.norm.cdf(-1)
    assert gaps[0] > gaps[1] > 0.03 and abs(gaps[2]) < 0.015


@pytest.mark.parametrize("classifier", [KNeighborsClassifier(), SVC()], ids=repr)
def test_isotropic_classifiers_gain_from_a_stretch(classifier):
    X = RANDOM(0).uniform(-1, 1, (1500, 5))
    y, rows = np.sin(6 * X[:, 0]) > 0, np.arange(500)
    plain, stretched = (
        classifier.fit(z[rows], y[rows]).score(z[500:], y[500:])
        for z in (X, ISONLFS().fit(X[rows], y[rows]).transform(X))
    )
    assert stretched > plain + 0.1


def test_one_bin_is_linear_scaling():
    z = ISONLFS(n_bins=1).fit_transform(WINE, KINDS)
    np.testing.assert_allclose(scale(z), WINE, atol=1e-9)


def test_isonlfs_as_published_follows_the_mean_of_each_bin():
    X = RANDOM(0).normal(size=(200, 2))
    y = (np.abs(X[:, 0] + 0.3 * RANDOM(1).normal(size=200)) > 0.6).astype(int)
    focus, rows = best_focus(X, y).magnitude, np.arange(200)

    def own_information(log_stretches):
        z = X * np.exp(log_stretches)
        weights = np.exp(-focus * cdist(z, z, "sqeuclidean")) * (1 - np.eye(200))
        return np.log((weights @ np.eye(2)[y])[rows, y] / weights.sum(axis=1) + 0.01)

    local = [own_information(h) - own_information(-h) for h in 1e-5 * np.eye(2)]
    by_bin = [
        own[np.argsort(x)].reshape(5, -1).mean(axis=1) for own, x in zip(local, X.T, strict=True)
    ]
    ours = np.log(as_published(ISONLFS).fit(X, y).stretches_)
    np.testing.assert_allclose(ours / linalg.norm(ours), by_bin / linalg.norm(by_bin), atol=1e-3)
