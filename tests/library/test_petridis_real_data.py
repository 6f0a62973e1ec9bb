import numpy as np
import pytest
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from optifeat import HDA, ISONLFS, LDA, MMI, SPCA
from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.estimators.knn import KNN


@pytest.fixture
def accuracy(real_data):
    def measure(transform, splits, **source):
        table = fetch_table(DataSpec(**source), [real_data], print)
        X, y = table.features.to_numpy(float), table.labels
        cv = StratifiedShuffleSplit(splits, test_size=0.2, random_state=0)
        pipeline = make_pipeline(transform, KNN())
        return np.mean(cross_val_score(pipeline, X, y, cv=cv, error_score="raise"))

    return measure


def test_isonlfs_gains_on_glass(accuracy):
    plain = accuracy(StandardScaler(), 15, proben1="glass")
    assert accuracy(ISONLFS(), 15, proben1="glass") > plain + 0.04


def test_spca_leads_lda_on_xorrot(accuracy):
    lda = accuracy(LDA(2, complete_basis=True), 5, builtin="xorrot")
    assert accuracy(SPCA(2), 5, builtin="xorrot") > lda + 0.25


def test_spca_keeps_up_with_lda_on_many_classes_in_many_columns(real_data):
    table = fetch_table(DataSpec(talent="mfeat-factors"), [real_data], print)
    X, y = table.features.to_numpy(float), table.labels
    lda, spca = (
        make_pipeline(one, KNN()).fit(X[:600], y[:600]).score(X[600:], y[600:])
        for one in (LDA(2), SPCA(2))
    )
    assert spca > lda - 0.03


def test_spca_keeps_its_narrow_window_on_two_classes_in_many_columns(accuracy):
    assert accuracy(SPCA(10), 10, openml=40) > accuracy(SPCA(10, window=2), 10, openml=40) - 0.02


def test_whitening_helps_spca_on_iris(accuracy):
    assert accuracy(SPCA(1), 15, openml=61) > accuracy(SPCA(1, whiten=False), 15, openml=61)


@pytest.mark.parametrize("make", [LDA, HDA, SPCA, MMI])
def test_soybeans_singular_scatter_and_19_classes(accuracy, make):
    assert accuracy(make(14), 1, proben1="soybean") > 0.85


@pytest.mark.slow
def test_spca_takes_a_wide_window_for_many_classes_unless_told_otherwise(accuracy):
    lda, chosen, narrow = (
        accuracy(one, 1, openml=32) for one in (LDA(2), SPCA(2), SPCA(2, window=2))
    )
    assert chosen > lda - 0.02 > narrow + 0.05
