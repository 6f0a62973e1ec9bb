"""Sparse tables give what dense ones do, and large ones are never made dense."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.base import clone

from optifeat import LDA, MMI, SPCA, AutoTransform
from optifeat.errors import InputError
from optifeat.estimators import auto

ESTIMATORS = [LDA(), SPCA(2), MMI(2), AutoTransform(2), AutoTransform(2, linear=True)]


def word_counts(n_rows, n_columns, per_row=8):
    """Each class favours one of the first three words."""
    random, y = np.random.default_rng(0), np.arange(n_rows) % 3
    words = random.integers(n_columns, size=(n_rows, per_row))
    words[:, 0] = np.where(random.random(n_rows) < 0.9, y, words[:, 0])
    places = np.arange(n_rows).repeat(per_row), words.ravel()
    return sparse.csr_array((random.uniform(1, 2, words.size), places), (n_rows, n_columns)), y


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("shape", [(150, 30), (60, 90)], ids=["long", "wide"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_sparse_rows_give_the_outputs_of_dense_ones(estimator, shape, is_weighted):
    X, y = word_counts(*shape)
    weights = 1 + np.arange(len(y)) % 2 if is_weighted else None
    dense = clone(estimator).fit(X.toarray(), y, sample_weight=weights).transform(X.toarray())
    model = clone(estimator).fit(sparse.coo_matrix(X), y, sample_weight=weights)
    np.testing.assert_allclose(model.transform(X), model.transform(X.toarray()), atol=1e-9)
    assert np.linalg.norm(pdist(model.transform(X)) - pdist(dense)) < 0.01 * np.linalg.norm(
        pdist(dense)
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:AutoTransform uses")
@pytest.mark.parametrize(
    ("estimator", "shape"),
    [*((one, (150, 400_000)) for one in ESTIMATORS[:4]), (LDA(), (400_000, 150))],
    ids=repr,
)
def test_a_large_table_is_never_dense(estimator, shape):
    clone(estimator).fit(*word_counts(30, 10))  # loads numba
    X, y = word_counts(*shape, per_row=3)
    tracemalloc.start()
    try:
        clone(estimator).fit_transform(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * np.prod(shape) / 2


def test_autotransform_keeps_the_commonest_columns_and_says_so(monkeypatch):
    monkeypatch.setattr(auto, "_MOST_DENSE_VALUES", 90 * 10)
    with pytest.warns(UserWarning, match="the 10 commonest of X's 500"):
        model = AutoTransform(linear=True).fit(*(table := word_counts(90, 500)))
    assert model.feature_importances_[:3].sum() > 0.8
    expected = (table[0].toarray() - model.mean_) @ model.components_.T
    np.testing.assert_allclose(model.transform(table[0]), expected, atol=1e-9)


def test_a_table_too_large_both_ways_is_refused():
    with pytest.raises(InputError, match="at most 10,000"):
        LDA().fit(*word_counts(10_001, 10_001))
