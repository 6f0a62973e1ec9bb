import numpy as np
import pytest

from optifeat import ISONLFS
from optifeat.errors import InputError
from optifeat.metrics import bayes_loss, mutual_information

SETTINGS = [{"solver": s, "criterion": c} for s in ("direct", "local") for c in ("mii", "mil")]


def random_table(random):
    rows = random.integers(8, 120)
    columns = [
        random.normal(size=rows),
        random.lognormal(sigma=2, size=rows),
        random.integers(2, size=rows),
        random.poisson(1, size=rows),
        random.normal(size=rows) * (random.random(rows) < 0.3),
        np.full(rows, 3.0),
    ]
    X = np.column_stack(columns) * 10.0 ** random.integers(-9, 9, 6)
    return X, np.argsort(np.argsort(columns[0] + random.normal(size=rows))) * 3 // rows


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_it_is_strictly_increasing_and_inverts_beyond_the_training_range(settings, seed):
    random = np.random.default_rng(seed)
    X, y = random_table(random)
    model = ISONLFS(n_bins=1 + seed, **settings).fit(X, y)
    wide = model.mean_ + model.scale_ * np.sort(random.normal(0, 10, (400, 6)), axis=0)
    assert (np.diff(model.transform(wide), axis=0) > 0).all()
    for rows in X, wide:
        back = model.inverse_transform(model.transform(rows))
        np.testing.assert_allclose((back - rows) / model.scale_, 0, atol=1e-8)


def step_problem():
    """The class changes at the median of column 0; the other columns are noise."""
    X = np.random.default_rng(0).uniform(size=(400, 4))
    return X, X[:, 0] > 0.5


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_it_stretches_where_the_class_changes(settings):
    X, y = step_problem()
    model = ISONLFS(**settings).fit(X, y)
    telling, *noise = model.stretches_
    assert telling.argmax() == 2
    assert telling[2] > 1.5 * np.max(noise)
    Z = model.transform(X)
    assert mutual_information(Z, y, angle=np.eye(4)) > mutual_information(X, y)
    assert bayes_loss(Z, y, angle=np.eye(4)) < bayes_loss(X, y)


def test_knots_and_stretches_describe_the_transform():
    X, y = step_problem()
    model = ISONLFS().fit(100 * X + 7, y)
    knots = np.column_stack(model.knots_)
    np.testing.assert_allclose(knots, np.quantile(100 * X + 7, np.linspace(0, 1, 6), axis=0))
    slopes = np.diff(model.transform(knots), axis=0) / np.diff(knots, axis=0)
    np.testing.assert_allclose(slopes * (100 * X).std(axis=0), np.column_stack(model.stretches_))


def test_a_loss_matrix_stops_it_from_stretching_what_costs_nothing():
    X = np.random.default_rng(0).normal(size=(450, 6))
    y = np.where(X[:, 0] > 0.4, 0, 1 + (X[:, 1] > 0))  # column 1 parts classes 1 and 2 only
    steered = ISONLFS(loss_matrix=[[0, 1, 1], [1, 0, 0], [1, 0, 0]]).fit_transform(X, y).std(axis=0)
    plain = ISONLFS(criterion="mil").fit_transform(X, y).std(axis=0)
    assert steered[0] / steered[1] > 1.3 * plain[0] / plain[1]


def test_inverting_the_wrong_width_is_refused():
    with pytest.raises(InputError, match=r"3 columns.*gives 4"):
        ISONLFS().fit(*step_problem()).inverse_transform(np.zeros((2, 3)))


def test_a_wide_table_gets_advice():
    with pytest.warns(UserWarning, match="30 columns, and 20 rows.*LDA"):
        ISONLFS().fit(np.random.default_rng(0).normal(size=(20, 30)), np.arange(20) % 2)
