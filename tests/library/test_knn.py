import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    LeaveOneGroupOut,
    LeaveOneOut,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from optifeat.estimators.knn import KNN
from optifeat.numerics.neighbours import nearest, nearest_in_other_groups


def noisy_classes(n_classes, rows=120):
    return make_classification(
        rows, 5, n_informative=3, n_classes=n_classes, flip_y=0.2, random_state=0
    )


@pytest.mark.slow
@parametrize_with_checks([KNN()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("k", [1, 3, 8])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_fixed_k_agrees_with_scikit_learn_wherever_the_vote_is_not_tied(k, n_classes):
    X, y = noisy_classes(n_classes)
    ours, theirs = KNN(k).fit(X[:80], y[:80]), KNeighborsClassifier(k).fit(X[:80], y[:80])
    shares = theirs.predict_proba(X[80:])
    clear = (shares == shares.max(axis=1, keepdims=True)).sum(axis=1) == 1
    assert clear.sum() > 20
    np.testing.assert_allclose(ours.predict_proba(X[80:]), shares)
    np.testing.assert_array_equal(ours.predict(X[80:])[clear], theirs.predict(X[80:])[clear])


@pytest.mark.slow
def test_k_is_the_best_by_brute_force_leave_one_out():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 2)) + y[:, None]
    accuracy = {
        k: cross_val_score(KNeighborsClassifier(k), X, y, cv=LeaveOneOut()).mean()
        for k in range(1, 32, 2)
    }
    assert KNN().fit(X, y).n_neighbors_ == max(accuracy, key=accuracy.get) > 1


@pytest.mark.parametrize("n_groups", [3, 12])
def test_k_is_the_best_by_brute_force_leave_one_group_out(n_groups):
    random = np.random.default_rng(0)
    y, groups = np.arange(30).repeat(2) % 2, random.integers(n_groups, size=30).repeat(2)
    X = random.normal(size=(30, 2)).repeat(2, axis=0) + random.normal(y[:, None], 0.01, (60, 2))
    hits = {}
    for k in range(1, 60 - np.bincount(groups).max() + 1, 2):
        peer = KNeighborsClassifier(k)
        hits[k] = np.sum(cross_val_predict(peer, X, y, groups=groups, cv=LeaveOneGroupOut()) == y)
    assert KNN().fit(X, y, groups).n_neighbors_ == max(hits, key=hits.get) > 1


def test_rows_given_three_times_keep_their_auc_under_groups():
    y = np.arange(2200) % 2
    X = np.random.default_rng(0).normal(size=(2200, 4)) + 0.5 * y[:, None]
    thrice = np.arange(200).repeat(3)

    def auc(model):
        return roc_auc_score(y[200:], model.predict_proba(X[200:])[:, 1])

    once, grouped = KNN().fit(X[:200], y[:200]), KNN().fit(X[thrice], y[thrice], thrice)
    assert KNN().fit(X[thrice], y[thrice]).n_neighbors_ == 1
    assert grouped.n_neighbors_ / 3 == pytest.approx(once.n_neighbors_, abs=1)
    assert auc(grouped) == pytest.approx(auc(once), abs=0.01)


def test_a_tied_vote_goes_to_the_nearest_member():
    model = KNN(3).fit([[0.0], [1.0], [3.0]], ["z", "m", "a"])
    assert model.predict([[0.1], [1.2], [2.9]]).tolist() == ["z", "m", "a"]


@pytest.mark.parametrize("n_rows", [3000, 3200])
@pytest.mark.parametrize("held_out", ["rows", "groups", "folds"])
def test_copies_in_a_table_sorted_by_class_vote_as_their_shares_say(n_rows, held_out):
    random = np.random.default_rng(0)
    x = random.integers(20, size=n_rows)
    y = (x % 2) ^ (random.random(n_rows) < 0.2)
    X, y = x[np.argsort(y), None].astype(float), np.sort(y)
    rows = np.arange(n_rows)
    folds = [(rows[::2], rows[1::2]), (rows[1::2], rows[::2])] if held_out == "folds" else None
    model = KNN(cv=folds).fit(X, y, rows // 2 if held_out == "groups" else None)
    values = np.arange(20)
    assert model.score(values[:, None], values % 2) >= 0.9  # in the file's order, 0.5


def test_renaming_classes_changes_nothing():
    X, y = noisy_classes(4)
    names = np.array(["d", "b", "a", "c"])
    plain = KNN().fit(X[:80], y[:80]).predict(X[80:])
    renamed = KNN().fit(X[:80], names[y[:80]]).predict(X[80:])
    np.testing.assert_array_equal(renamed, names[plain])


def test_a_loss_matrix_lets_one_costly_vote_outweigh_two():
    X, y = [[0.0], [0.1], [0.2]], [0, 0, 1]
    missing_class_1_is_costly = np.array([[0, 3], [1, 0]])
    assert KNN(3, missing_class_1_is_costly).fit(X, y).predict([[0.0]]) == [1]
    assert KNN(3, missing_class_1_is_costly.T).fit(X, y).predict([[0.2]]) == [0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"n_neighbors": 9}, "3 training rows"), ({"loss_matrix": [[0]]}, "2 x 2")],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        KNN(**settings).fit([[0.0], [1.0], [2.0]], [0, 0, 1])


@pytest.mark.parametrize(("rows", "columns"), [(200, 9), (3200, 2), (3200, 9)])
def test_neighbours_match_a_plain_sort_of_the_distances(rows, columns):
    random = np.random.default_rng(0)
    references = random.normal(size=(rows, columns)) + 1e7
    queries = random.normal(size=(50, columns)) + 1e7
    assert (nearest(references, queries, 5) == cdist(queries, references).argsort()[:, :5]).all()
    by_distance = cdist(references[-150:], references).argsort()
    assert (nearest(references, None, 5)[-150:] == by_distance[:, 1:6]).all()


@pytest.mark.parametrize(("rows", "columns"), [(200, 9), (3200, 2)])
@pytest.mark.parametrize("sizes", ["small", "large", "one giant"])
def test_neighbours_outside_the_group_match_a_plain_sort(rows, columns, sizes):
    random = np.random.default_rng(0)
    groups = {
        "small": random.integers(rows // 3, size=rows),
        "large": random.integers(11, size=rows),
        "one giant": np.maximum(random.permutation(rows), rows - 8) - (rows - 8),
    }[sizes]
    references = random.normal(size=(rows, columns)) + random.normal(size=(rows, columns))[groups]
    distances = np.where(groups[::7, None] == groups, np.inf, cdist(references[::7], references))
    found = nearest_in_other_groups(references, groups, slice(None, None, 7), 5)
    assert (found == distances.argsort()[:, :5]).all()


@pytest.mark.parametrize("rows", [100, 3200])
def test_a_row_among_its_copies_is_never_its_own_neighbour(rows):
    found = nearest(np.arange(rows)[:, None] % 2.0, None, 7)
    assert (found != np.arange(rows)[:, None]).all()
    assert (found % 2 == np.arange(rows)[:, None] % 2).all()


def test_calibrated_probabilities_near_the_truth_and_keep_the_decisions():
    y = np.arange(2600) % 2
    X = np.random.default_rng(0).normal(size=(2600, 1)) + 3 * (y[:, None] - 0.5)
    plain, calibrated = (KNN(calibrate=one).fit(X[:600], y[:600]) for one in (False, True))
    found = calibrated.predict_proba(X[600:])
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_array_equal(found.argmax(axis=1), plain.predict(X[600:]))
    own = np.arange(2000), y[600:]
    best = np.log1p(np.exp(-3 * X[600:, 0] * (2 * y[600:] - 1))).mean()
    assert -np.log(found[own]).mean() < best + 0.03 and plain.predict_proba(X[600:])[own].min() == 0
