"""MMI's stochastic descent, against the search over all pairs."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from optifeat import MMI
from optifeat.criteria import ParzenInformation
from optifeat.data.generators import GENERATORS
from optifeat.errors import InputError
from optifeat.estimators.knn import KNN
from optifeat.numerics.batch_descent import batch_cost, stratified_batches
from optifeat.numerics.groups import Design
from optifeat.numerics.pairs import References
from tests.library.test_petridis_contract import awkward_tables

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
XOR = GENERATORS["xorrot"](rows=3000, features=12).generate()


@pytest.mark.parametrize("width", [1, 2, 3, 9])
@pytest.mark.parametrize("groups", [None, np.arange(50) % 7])
@pytest.mark.parametrize("weights", [None, 1.0 + np.arange(50) % 4])
def test_a_batchs_cost_and_gradient_are_the_criterions(width, groups, weights):
    z, labels = np.random.default_rng(0).normal(size=(50, width)), np.repeat([0, 1, 2], [20, 25, 5])
    criterion = ParzenInformation(focus=1)
    criterion.design_ = Design.of(groups, weights)
    expected = criterion.evaluate(z, labels, criterion.start(z, labels))
    references = References.of(np.array([0, 20, 45, 50]), criterion.design_)
    value, grad_z = batch_cost(z.astype(np.float32), np.arange(50), *references)
    assert value == pytest.approx(expected.value, rel=1e-5)
    np.testing.assert_allclose(grad_z, expected.grad_z, atol=1e-5)


def test_batches_keep_the_classes_shares_and_use_every_row():
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1, 2, 3], [600, 390, 9, 1]))
    batches, edges = stratified_batches(labels, 100, 30, np.random.default_rng(0))
    assert edges.tolist() == [0, 60, 99, 101, 102]
    assert (labels[batches] == np.repeat(range(4), np.diff(edges))).all()
    assert all(len(set(batch)) == 102 for batch in batches) and len(np.unique(batches)) == 1000


@pytest.mark.parametrize("width", [2, None])
@pytest.mark.parametrize("table", [XOR, GENERATORS["source-noise"](rows=3000).generate()])
def test_batches_are_about_as_accurate_as_all_pairs(table, width):
    X, y = table
    models = [make_pipeline(MMI(width, batch_size=size), KNN()) for size in ("auto", None)]
    quick, exact = (one.fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) for one in models)
    assert quick > exact - 0.015 and exact > 0.85
    assert len(models[0][0].history_) == models[0][0].n_iter_


def test_a_fit_is_the_same_each_time_and_on_any_threads_unless_the_seed_differs():
    first = MMI(2).fit(*XOR).components_
    with threadpool_limits(1):
        np.testing.assert_array_equal(MMI(2).fit(*XOR).components_, first)
    assert not np.allclose(MMI(2, random_state=1).fit(*XOR).components_, first)


def test_copies_of_a_row_teach_nothing_once_they_are_a_group():
    random, groups = np.random.default_rng(0), np.arange(1200) // 20
    X, y = random.normal(size=(60, 6))[groups], random.integers(2, size=60)[groups]
    assert MMI().fit(X, y).history_[-1] < 0.3
    assert MMI(penalty=1).fit(X, y, groups).history_[-1] > 0.4


@pytest.mark.filterwarnings("ignore:The number of unique classes", "ignore:MMI found no map")
@pytest.mark.parametrize("case", awkward_tables())
def test_awkward_tables_give_finite_output(case):
    for width in (1, None):
        Z = MMI(width, batch_size=20).fit_transform(*awkward_tables()[case])
        assert np.isfinite(Z).all() and np.ptp(Z) > 0


def test_settings_that_batches_cannot_meet():
    with pytest.warns(ConvergenceWarning, match="max_iter=3 "):
        assert MMI(2, max_iter=3).fit(*XOR).n_iter_ == 3
    for settings in ({"batch_size": 1}, {"batch_size": "all"}, {"batch_size": 50, "n_starts": 2}):
        with pytest.raises(InputError, match="batch_size"):
            MMI(**settings).fit(*XOR)
