"""AutoEmbedding's picture is as good for new rows as for training rows, and no better."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from optifeat import AutoEmbedding
from optifeat.errors import InputError
from optifeat.numerics.neighbour_map import NeighbourMap
from optifeat.plots import plot_embedding
from tests.library.test_frames import shop
from tests.library.test_petridis_contract import awkward_tables


def among_their_own(places, y, groups=None):
    """Return the accuracy of neighbours' votes, with a row's group left out."""
    groups = np.arange(len(y)) if groups is None else groups
    return cross_val_score(
        KNeighborsClassifier(15), places, y, groups=groups, cv=GroupKFold()
    ).mean()


@pytest.mark.slow
@parametrize_with_checks([AutoEmbedding()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The number of unique classes")
@pytest.mark.parametrize("case", awkward_tables())
def test_awkward_tables_give_finite_places(case):
    X, y = awkward_tables()[case]
    model = AutoEmbedding(3).fit(X, y)
    assert np.isfinite([model.embedding_, model.transform(1.01 * np.asarray(X, float))]).all()


def test_the_map_keeps_neighbours_and_puts_a_new_row_in_one_cluster():
    X, y = make_blobs(400, 10, centers=8, random_state=0)
    found = NeighbourMap.of(X[:300], 2, np.random.RandomState(0))
    for rows, places in (X[:300], found.places), (X[300:], found(X[300:])):
        assert trustworthiness(rows, places) > trustworthiness(rows, PCA(2).fit_transform(rows))
    halfway = (X[y == 0].mean(axis=0) + X[y == 1].mean(axis=0)) / 2
    assert np.linalg.norm(found.places - found(halfway[None]), axis=1).min() < 1


@pytest.mark.parametrize("max_rows", [None, 300])
def test_noise_columns_hide_no_class_and_new_rows_fare_as_training_rows_do(max_rows):
    X, y = load_digits(n_class=5, return_X_y=True)
    random = np.random.default_rng(0)
    order = random.permutation(len(y))
    X, y = np.hstack([X, random.normal(size=(len(y), 100))])[order], y[order]
    model = AutoEmbedding(max_rows=max_rows).fit(X[:500], y[:500])
    knn = KNeighborsClassifier(15).fit(model.embedding_, y[:500])
    on_new = knn.score(model.transform(X[500:]), y[500:])
    assert on_new > 0.94
    assert among_their_own(model.embedding_, y[:500]) == pytest.approx(on_new, abs=0.03)


def test_the_structure_inside_a_class_stays():
    X, kind = make_blobs(300, 6, centers=6, random_state=0)
    assert among_their_own(AutoEmbedding().fit_transform(X, kind % 2), kind) > 0.98


@pytest.mark.parametrize("case", ["narrow", "wide", "sampled", "copies", "groups"])
def test_shuffled_labels_do_not_part(case):
    random = np.random.default_rng(0)
    units = np.repeat(np.arange(300), 2 if case in ("copies", "groups") else 1)
    X = random.normal(size=(300, 500 if case == "wide" else 20))[units]
    y, groups = random.permutation(np.arange(300) % 2)[units], None
    if case == "groups":
        X, groups = X + random.normal(0, 0.1, X.shape), units
    model = AutoEmbedding(max_rows=150 if case == "sampled" else None).fit(X, y, groups)
    assert among_their_own(model.transform(X), y, units) < 0.58  # chance, and 3 standard errors


@pytest.mark.parametrize("case", ["of few rows", "in other groups"])
def test_copies_do_not_give_shuffled_labels_away(case):
    random, n_distinct = np.random.default_rng(0), 45 if case == "of few rows" else 150
    units = np.arange(n_distinct).repeat(2)
    X, y = random.normal(size=(n_distinct, 20))[units], units % 2
    groups = None if case == "of few rows" else np.arange(len(y))
    assert among_their_own(AutoEmbedding().fit_transform(X, y, groups), y, units) < 0.7


def test_a_place_depends_on_the_row_alone():
    X, y = load_wine(return_X_y=True)
    model = AutoEmbedding().fit(X[::2], y[::2])
    together = model.transform(X)
    np.testing.assert_array_equal(together[::2], model.embedding_)
    alone = [model.transform(row[None])[0] for row in X[:40]]
    np.testing.assert_allclose(alone, together[:40], atol=1e-3)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).transform(X), together)
    np.testing.assert_array_equal(AutoEmbedding().fit(X[::2], y[::2]).transform(X), together)
    other = AutoEmbedding(random_state=1).fit_transform(X[::2], y[::2])
    assert not np.allclose(other, model.embedding_)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas], ids=["pandas", "polars"])
def test_a_frame_with_a_numeric_target(kind):
    frame, price = shop()
    with config_context(transform_output="pandas"):
        model = AutoEmbedding()
        old = model.fit_transform(kind(frame[:200]), price[:200])
        new = model.transform(kind(frame[200:]))
    assert list(new) == ["autoembedding0", "autoembedding1"] and model.task_ == "regression"
    assert list(model.feature_names_in_) == list(frame)
    assert KNeighborsRegressor().fit(old, price[:200]).score(new, price[200:]) > 0.9
    drawn = plot_embedding(model, kind(frame[:200]), price[:200]).collections[0].get_offsets()
    plt.close("all")
    np.testing.assert_array_equal(np.sort(drawn, axis=0), np.sort(old, axis=0))


def test_a_gap_among_plain_numbers_takes_the_median():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = AutoEmbedding().fit(X, y)
    gaps, medians = (X.assign(hue=one) for one in (np.nan, X["hue"].median()))
    np.testing.assert_array_equal(model.transform(gaps), model.transform(medians))


@pytest.mark.parametrize("bad", [{"n_components": 0}, {"max_rows": "all"}, {"task": "ranking"}])
def test_a_bad_setting_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        AutoEmbedding(**bad).fit(*load_wine(return_X_y=True))
