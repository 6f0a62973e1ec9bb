import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from optifeat.data.generators import GENERATORS
from optifeat.data.sources import builtin
from optifeat.data.spec import DataSpec


def generate(name, **settings):
    return GENERATORS[name](**settings).generate()


@pytest.mark.parametrize("name", GENERATORS)
def test_the_seed_alone_decides_the_data(name):
    first, again, other = (generate(name, rows=40, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first[0], again[0])
    np.testing.assert_array_equal(first[1], again[1])
    assert not np.array_equal(first[0], other[0])


@pytest.mark.parametrize("name", GENERATORS)
def test_each_is_a_builtin_data_set(name):
    table = builtin.load(DataSpec(builtin=name, params={"rows": 40}), [], print)
    matrix, classes = generate(name, rows=40)
    np.testing.assert_array_equal(table.columns["x2"].values, matrix[:, 1])
    assert list(table.columns["class"].as_text()) == [str(label) for label in classes]


@pytest.mark.parametrize(
    ("name", "settings"),
    [("lines", {"size": 9}), ("lines", {"noise": np.inf}), ("dnf", {"features": 4})],
)
def test_impossible_settings_are_refused_by_name(name, settings):
    with pytest.raises(ValueError, match=f"params.{next(iter(settings))}"):
        DataSpec(builtin=name, params=settings)


def test_listing_the_generators_loads_no_numpy():
    code = "import sys, optifeat.data.generators; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_xorrot_is_quadratic_and_not_linear():
    X, y = generate("xorrot", rows=600, features=3)
    quadratic = SVC(kernel="poly", degree=2, C=100).fit(X[:400], y[:400])
    assert quadratic.score(X[400:], y[400:]) > 0.9
    assert LogisticRegression().fit(X[:400], y[:400]).score(X[400:], y[400:]) < 0.65


def test_dnf_follows_its_formula():
    X, y = generate("dnf")
    assert X.shape == (3000, 25)
    assert set(X.flat) == {0, 1}
    assert y.tolist() == [bool((a and b and not c) or (d and not e)) for a, b, c, d, e in X[:, :5]]
    assert y.mean() == pytest.approx(11 / 32, abs=0.03)


@pytest.mark.parametrize(
    ("name", "label", "step"),
    [
        ("lines", 1, (0, 1)),
        ("lines", 0, (1, 0)),
        ("diagonals", 1, (1, 1)),
        ("diagonals", 0, (1, -1)),
    ],
)
def test_every_lit_pixel_lies_on_a_line_of_its_class(name, label, step):
    X, y = generate(name, rows=100, noise=0)
    lit = np.pad(X[y == label].reshape(50, 16, 16) == 1, [(0, 0), (4, 4), (4, 4)])
    shifts = np.outer(range(4), step)
    starts = np.all([np.roll(lit, -shift, axis=(1, 2)) for shift in shifts], axis=0)
    covered = np.any([np.roll(starts, shift, axis=(1, 2)) for shift in shifts], axis=0)
    np.testing.assert_array_equal(covered, lit)
    assert 4 <= lit.sum(axis=(1, 2)).min() <= lit.sum(axis=(1, 2)).max() <= 50


def test_unmixed_source_noise_has_equidistant_classes_and_classless_noise():
    generator = GENERATORS["source-noise"](rows=20_000, sources=3, noises=4, separation=2)
    X, y = generator.generate()
    latent = X @ np.linalg.inv(generator.mixing())
    means = np.array([latent[y == label].mean(axis=0) for label in range(4)])
    np.testing.assert_allclose(pdist(means[:, :3]), 2, atol=0.07)
    np.testing.assert_allclose(means[:, 3:], 0, atol=0.05)
    np.testing.assert_allclose(np.cov((latent - means[y]).T), np.eye(7), atol=0.04)
