"""The kernel classifier whose focus and angle adapt at each point."""

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import parametrize_with_checks

from optifeat import LocalKernelClassifier
from optifeat.errors import InputError
from tests.library.test_petridis_contract import awkward_tables

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def ring(n_rows, seed, n_columns=2):
    X = np.random.default_rng(seed).normal(size=(n_rows, n_columns))
    return X, np.hypot(X[:, 0], X[:, 1]) > 1.2


@parametrize_with_checks([LocalKernelClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_columns", [2, 13])
def test_the_window_is_that_of_the_focus_and_the_angle(n_columns):
    X, y = load_wine(return_X_y=True)
    X, new = X[::2, :n_columns], X[1::8, :n_columns]
    model = LocalKernelClassifier(1).fit(X, y[::2])
    r, Q = model.focus(new), model.angle(new)
    np.testing.assert_allclose(np.linalg.det(Q), 1)
    steps = (X - new[:, None]) / model.scale_
    sums = np.exp(-r[:, None] * np.square(steps @ Q).sum(axis=2)) @ np.eye(3)[y[::2]]
    np.testing.assert_allclose(
        model.predict_proba(new), sums / sums.sum(1, keepdims=True), atol=1e-9
    )


def test_the_window_is_narrow_across_the_border_and_sharp_where_rows_are_dense():
    model = LocalKernelClassifier(4).fit(*ring(1000, 0))
    outward = np.array([[1, 0], [0, -1], [0.6, 0.8], [-0.8, 0.6]])
    narrowest = np.linalg.eigh(model.angle(1.2 * outward))[1][:, :, -1]
    assert (np.abs(np.sum(narrowest * outward, axis=1)) > 0.95).all()
    centre, edge = LocalKernelClassifier(0).fit(*ring(1000, 0)).focus([[0, 0], [3, 0]])
    assert centre > 5 * edge


def test_the_angle_helps_where_most_directions_are_noise():
    train, test = ring(600, 0, 8), ring(2000, 1, 8)
    adapted, plain = (LocalKernelClassifier(stretch).fit(*train) for stretch in ("auto", 0))
    assert adapted.stretch_ > 0 and adapted.score(*test) > plain.score(*test) + 0.02


def test_copies_of_a_row_do_not_sharpen_the_window_once_they_are_a_group():
    X, y = ring(80, 0)[0].repeat(3, axis=0), np.random.default_rng(1).integers(2, size=80).repeat(3)
    apart, together = (LocalKernelClassifier(0).fit(X, y, g) for g in (None, np.arange(240) // 3))
    assert apart.sharpness_ > 50 * together.sharpness_


def test_a_loss_matrix_moves_the_decision():
    X, y = ring(200, 0)
    model = LocalKernelClassifier(loss_matrix=[[0, 9], [1, 0]]).fit(X, y)
    new = ring(500, 1)[0]
    assert (model.predict(new) == (model.predict_proba(new)[:, 1] > 0.1)).all()


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("case", awkward_tables())
def test_awkward_tables_give_probabilities(case):
    X, y = awkward_tables()[case]
    model = LocalKernelClassifier().fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert np.isfinite(model.focus(X)).all() and np.isfinite(model.angle(X)).all()


@pytest.mark.parametrize(
    "setting", [{"stretch": -1}, {"stretch": "best"}, {"loss_matrix": [[0]]}, {"max_rows": 0}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        LocalKernelClassifier(**setting).fit(*ring(20, 0))
