"""LDA, HDA, SPCA, MMI and the negentropy reduction, on data whose answer is known."""

import warnings

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.datasets import load_wine, make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from optifeat import HDA, LDA, MMI, SPCA, NegentropyReduction
from optifeat.data.generators.source_noise import SourceNoise
from optifeat.data.generators.xorrot import XorRot
from optifeat.estimators.knn import KNN
from optifeat.metrics import mutual_information
from optifeat.numerics import model_gradients
from optifeat.numerics.lossless import lossless_width
from optifeat.numerics.sampling import Sample
from optifeat.numerics.scatter import class_means

WINE = load_wine(return_X_y=True)


def degrees(rows, other_rows):
    return np.degrees(subspace_angles(np.transpose(rows), np.transpose(other_rows)).max())


def mixed(latent, width):
    """Return the rotated rows, and the directions that give back their first columns."""
    size = latent.shape[1]
    rotation = np.linalg.qr(np.random.default_rng(9).normal(size=(size, size)))[0]
    return latent @ rotation, rotation[:width]


def xor(rows=500):
    latent = np.random.default_rng(0).uniform(-1, 1, (rows, 6))
    return *mixed(latent, 2), latent[:, 0] * latent[:, 1] > 0


@pytest.mark.parametrize("width", [1, 2])
def test_lda_agrees_with_scikit_learn(width):
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(*WINE).scalings_.T[:width]
    assert degrees(LDA(width, shrinkage=0).fit(*WINE).components_, theirs) < 1e-5


def test_the_completed_basis_adds_directions_in_which_the_means_coincide():
    X, y = WINE
    Z = LDA(complete_basis=True).fit_transform(X, y)
    assert np.linalg.matrix_rank(Z) == 13
    np.testing.assert_allclose(Z[:, :2], LDA().fit_transform(X, y), atol=1e-9)
    np.testing.assert_allclose([Z[y == k, 2:].mean(axis=0) for k in range(3)], 0, atol=1e-9)


@pytest.mark.parametrize("model", [LDA(complete_basis=True), SPCA(), SPCA(n_rounds=2)], ids=repr)
def test_outputs_are_nested_and_can_be_scaled_down(model):
    widest = model.fit_transform(*WINE)
    narrow = model.set_params(n_components=3).fit_transform(*WINE)
    np.testing.assert_allclose(narrow, widest[:, :3], atol=1e-9)
    scaled = model.set_params(scale_down=0.1).fit_transform(*WINE)
    np.testing.assert_allclose(scaled, widest * ([1] * 3 + [0.1] * 10), atol=1e-9)


def test_hda_finds_classes_that_differ_only_in_covariance():
    y = np.arange(1500) % 2
    latent = np.random.default_rng(0).normal(size=(1500, 7))
    latent[y == 1, :2] *= [3, 0.3]
    X, source = mixed(latent, 2)
    assert degrees(HDA(2).fit(X, y).components_, source) < 10
    assert degrees(LDA(2, complete_basis=True).fit(X, y).components_, source) > 30


@pytest.mark.parametrize("shrinkage", ["auto", 0])
@pytest.mark.parametrize("width", [1, 2, 3])
def test_hda_is_lda_where_the_sample_covariances_are_identical(width, shrinkage):
    random = np.random.default_rng(0)
    cloud = random.normal(size=(40, 6)) @ random.normal(size=(6, 6))
    X = np.vstack([cloud + mean for mean in random.normal(size=(4, 6))])
    y = np.repeat(np.arange(4), 40)
    hda, lda = (make(width, shrinkage=shrinkage).fit(X, y).components_ for make in (HDA, LDA))
    np.testing.assert_allclose(hda, lda, atol=1e-6)


def test_hda_reaches_the_best_value_of_its_formula():
    X, y = WINE[0][:, :2], WINE[1]

    def information(direction):
        z = X @ direction
        return (
            np.log(z.var()) - sum((y == k).mean() * np.log(z[y == k].var()) for k in range(3))
        ) / 2

    best = max(information([np.cos(t), np.sin(t)]) for t in np.linspace(0, np.pi, 720))
    model = HDA(1, shrinkage=0, pooling=0, n_starts=3, random_state=0).fit(X, y)
    assert information(model.components_[0]) == pytest.approx(best, abs=1e-4)
    assert -model.history_[-1] == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("n_rounds", [1, 3])
@pytest.mark.parametrize("gradients", ["parzen", "svm", "network", "ridge"])
def test_spca_finds_the_plane_of_a_rotated_xor(gradients, n_rounds):
    X, source, y = xor()
    model = SPCA(2, gradients=gradients, n_rounds=n_rounds, random_state=0).fit(X, y)
    assert degrees(model.components_, source) < 15


def test_ridge_on_sampled_centres_finds_it_too(monkeypatch):
    monkeypatch.setattr(model_gradients, "_MOST_CENTRES", 150)
    X, source, y = xor()
    assert degrees(SPCA(2, gradients="ridge", random_state=0).fit(X, y).components_, source) < 15


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", model_gradients.MODELS)
def test_a_models_gradients_match_its_own_posteriors(model, classes):
    random = np.random.default_rng(0)
    labels = np.arange(60) % classes
    z = random.normal(size=(60, 2)) + labels[:, None]
    # Models answer only at their training rows, so two are added on either side of a point.
    step = np.array([1e-3, 2e-3])
    z, labels = np.vstack([z, 0.5 - step, 0.5 + step]), np.append(labels, [0, 0])
    ((posteriors, gradients),) = model_gradients.MODELS[model](
        Sample(z, labels), np.random.RandomState(0)
    )
    slope = gradients[-2:].mean(axis=0) @ (2 * step)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1)
    np.testing.assert_allclose(posteriors[-1] - posteriors[-2], slope, rtol=0.02)


def accuracy_on_new_rows(model, X, y, n_train):
    z = model.fit(X[:n_train], y[:n_train]).transform(X)
    return KNN().fit(z[:n_train], y[:n_train]).score(z[n_train:], y[n_train:])


@pytest.mark.slow
@pytest.mark.parametrize("n_rounds", [1, 3])
@pytest.mark.parametrize("first_label", [None, 0, 6], ids=["right", "wrong", "lone"])
def test_spca_keeps_every_direction_that_parts_distant_classes(n_rounds, first_label):
    for seed in range(10):
        X, y = make_blobs(400, 8, centers=6, cluster_std=1.5, random_state=seed)
        y[0] = y[0] if first_label is None else first_label
        assert accuracy_on_new_rows(SPCA(n_rounds=n_rounds), X, y, 280) > 0.98


@pytest.mark.parametrize("model", [SPCA(2, n_rounds=3), MMI(2), MMI()], ids=repr)
def test_a_wide_table_does_not_collapse_onto_one_direction(model):
    for seed in range(3):
        random, y = np.random.default_rng(seed), np.arange(260) % 3
        X = random.standard_normal((len(y), 6000))
        X[:, :150] += random.standard_normal((3, 150))[y]
        assert accuracy_on_new_rows(model, X, y, 60) > accuracy_on_new_rows(LDA(), X, y, 60) - 0.1


def test_mmi_improves_on_its_start():
    X, source, y = xor()
    model = MMI(2).fit(X, y)
    assert degrees(model.components_, source) < 5
    spca = SPCA(2).fit_transform(X, y)
    assert mutual_information(model.transform(X), y) > mutual_information(spca, y)


def test_mmis_penalty_does_not_collapse_the_map():
    X, y = XorRot().generate()
    for rows in np.array_split(np.random.default_rng(0).permutation(500), 10):
        kept = np.delete(np.arange(500), rows)
        assert mutual_information(MMI(2).fit(X[kept], y[kept]).transform(X), y) > 0.7


def test_negentropy_rejects_gaussian_noise_without_labels():
    generator = SourceNoise(rows=2000, sources=2, noises=5, separation=5.0)
    X, _ = generator.generate()
    model = NegentropyReduction(2, random_state=0).fit(X)
    assert degrees(model.components_, np.linalg.inv(generator.mixing()).T[:2]) < 12
    np.testing.assert_allclose(np.cov(model.transform(X).T, bias=True), np.eye(2), atol=1e-6)


@pytest.mark.filterwarnings("error:.*not lossless")
@pytest.mark.parametrize("sources", [1, 2, 3])
@pytest.mark.parametrize("make", [SPCA, MMI, HDA, LDA])
def test_lossless_finds_the_width_of_the_source(make, sources):
    X, y = SourceNoise(rows=600, sources=sources, seed=sources).generate()
    assert make("lossless").fit_transform(X, y).shape == (600, sources)


def test_lossless_sees_a_source_that_no_single_direction_shows():
    X, _, y = xor()
    assert SPCA("lossless").fit(X, y).n_components_ == 2


@pytest.mark.slow
def test_lossless_keeps_a_weak_source_beside_a_strong_one():
    def width(seed, t):
        y = np.arange(800) % 4
        X = np.random.default_rng(seed).normal(size=(800, 5))
        X -= class_means(X, y)[y]
        X[:, 0] += 1.5 * (y % 2)
        X[:, 1] += t * np.sqrt(4 / 800) * (y // 2)
        return LDA("lossless").fit(X, y).n_components_

    assert [width(seed, t=0) for seed in range(5)] == [1] * 5
    assert [width(seed, t=6) for seed in range(5)] == [2] * 5


def test_lossless_warns_where_no_width_on_offer_is_lossless():
    X = np.random.default_rng(0).uniform(-1, 1, (500, 4))
    with pytest.warns(UserWarning, match="keeps 1 of 4 directions, but is not lossless"):
        LDA("lossless").fit(X, X[:, 0] * X[:, 1] > 0)


def test_lossless_scans_on_while_the_whole_basis_is_clearly_better():
    y = np.arange(300) % 2
    z = np.random.default_rng(0).normal(size=(300, 8))
    z[:, 6] += 6 * y
    assert lossless_width(Sample(z, y), lambda sample: np.eye(8), widest=8) == 7


def test_a_known_loss_needs_fewer_dimensions():
    y = np.arange(900) % 3
    latent = np.random.default_rng(0).normal(size=(900, 6))
    latent[:, :2] += np.array([[3, 0], [0, 2], [0, -2]])[y]
    latent[y == 0, 1] += np.tile([2, -2], 150)  # so column 1 says nothing about class 0
    X, source = mixed(latent, 1)
    assert SPCA("lossless").fit(X, y).n_components_ == 2
    model = SPCA("lossless", loss_matrix=[[0, 1, 1], [1, 0, 0], [1, 0, 0]]).fit(X, y)
    assert model.n_components_ == 1
    assert degrees(model.components_, source) < 15


def test_mmi_warns_when_its_penalty_shrinks_the_outputs_to_nothing():
    X, y = np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 2
    with pytest.warns(UserWarning, match="MMI found no map that is worth penalty=20"):
        assert MMI().fit_transform(X, y).std() < 0.05
    with warnings.catch_warnings(action="error"):
        MMI().fit(X + 2 * y[:, None], y)
