from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from optifeat.data.table import Table
from optifeat.study.single_column import best_single_column
from optifeat.study.splits.make import make_splits
from optifeat.study.splits.protocol import Protocol

N = 300
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=N)
NOISE = pd.DataFrame(RANDOM.normal(size=(N, 20))).add_prefix("noise")
LETTERS = RANDOM.choice(list("abcdefghijkl"), N)


def table_of(column, labels, **roles):
    column = pd.Series(column, dtype=float if column.dtype.kind == "f" else object)
    return Table(NOISE.assign(one=column), labels.astype(str), **roles)


def found(table):
    splits, _ = make_splits("t", table, Protocol(k_fold=3), None)
    name, predictions = best_single_column(table, splits, 3)
    truth = table.labels[np.concatenate([splits.rows(k)[1] for k in range(3)])]
    probabilities = np.vstack(predictions)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    return name, np.mean(np.unique(table.labels)[probabilities.argmax(axis=1)] == truth)


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        (X, X > 0.3),
        (X + 1e12, np.abs(X) > 0.7),
        (X, np.digitize(X, np.quantile(X, np.arange(1, 10) / 10))),
        (np.where(X > 0, np.nan, RANDOM.random(N)), X > 0),
        (np.where(X > 1, X, 0), X > 1),
        (LETTERS, np.isin(LETTERS, list("aeik"))),
        (np.where(X > 0, None, LETTERS), X > 0),
    ],
    ids=["threshold", "band", "ten classes", "gaps", "zeros", "categories", "no category"],
)
def test_the_column_that_decides_the_class_is_found(column, labels):
    name, accuracy = found(table_of(column, labels))
    assert name == "one" and accuracy > 0.94


def test_noise_predicts_nothing():
    assert found(table_of(np.full(N, np.nan), X > 0))[1] < 0.58


def test_a_column_that_only_names_the_groups_is_passed_over():
    groups = np.arange(N) // 5
    labels = (X[groups] > 0) ^ (groups % 8 == 0)
    table = table_of(X[groups], labels, groups=groups.astype(str))
    names = pd.Series(table.groups, dtype=object)
    assert found(replace(table, features=table.features.assign(who=names)))[0] == "one"


def test_test_labels_play_no_part():
    table = table_of(X, X + NOISE["noise3"].to_numpy() > 0)
    splits, _ = make_splits("t", table, Protocol(splits=1), None)
    labels = table.labels.copy()
    labels[splits.rows(0)[1]] = "True"
    before, after = (
        best_single_column(t, splits, 1) for t in (table, replace(table, labels=labels))
    )
    np.testing.assert_array_equal(before.predictions, after.predictions)


@pytest.mark.parametrize("unit", [1e-12, 1e6])
def test_a_numeric_target(unit):
    table = Table(NOISE.assign(one=X), unit * (5 + np.abs(X)))
    splits, _ = make_splits("t", table, Protocol(splits=1), None)
    name, (predicted,) = best_single_column(table, splits, 1)
    truth = table.labels[splits.rows(0)[1], None]
    assert name == "one" and np.mean((predicted - truth) ** 2) < 0.2 * truth.var()
