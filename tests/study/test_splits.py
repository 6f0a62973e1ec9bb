import numpy as np
import pandas as pd
import pytest

from optifeat.data.table import Table
from optifeat.errors import InputError
from optifeat.study.splits.folds import turns_of_groups
from optifeat.study.splits.make import make_splits
from optifeat.study.splits.protocol import Protocol
from optifeat.study.splits.split_file import half_split_place

LABELS = np.repeat(["a", "b", "c"], [50, 30, 20])


def split(labels=LABELS, max_rows=None, groups=None, folds=None, halves=False, **protocol):
    table = Table(pd.DataFrame({"x": np.arange(len(labels), dtype=float)}), labels, groups, folds)
    return make_splits("t", table, Protocol(**protocol), max_rows, halves)


def test_the_default_is_thirty_different_stratified_hold_outs():
    splits, summary = split()
    tests = [splits.rows(number)[1] for number in range(summary.splits)]
    assert len({tuple(test) for test in tests}) == 30
    for test in tests:
        assert np.unique(LABELS[test], return_counts=True)[1].tolist() == [10, 6, 4]


def test_more_splits_keep_the_earlier_ones_and_a_new_seed_does_not():
    assert (split(splits=9)[0].roles[:4] == split(splits=4)[0].roles).all()
    assert (split(splits=4, seed=1)[0].roles != split(splits=4)[0].roles).any()


def test_renaming_classes_changes_no_split():
    renamed = np.repeat(["z", "y", "x"], [50, 30, 20])
    assert (split(renamed)[0].roles == split()[0].roles).all()


def test_each_repeat_of_k_fold_tests_every_row_once():
    splits, _ = split(k_fold=5, repeats=2)
    for first in (0, 5):
        tested = np.concatenate([splits.rows(number)[1] for number in range(first, first + 5)])
        assert sorted(tested) == list(range(100))


@pytest.mark.parametrize("protocol", [{"splits": 5}, {"k_fold": 4}])
def test_groups_stay_on_one_side_in_the_halves_too(protocol):
    groups = (np.arange(100) % 20).astype(str)
    splits, summary = split(groups=groups, halves=True, **protocol)
    for number in range(-summary.half_splits, summary.splits):
        train, test = splits.rows(number)
        assert len(test) and not set(groups[train]) & set(groups[test])


def test_first_rows_and_given_folds():
    mixed = np.tile(["a", "b"], 6)
    assert split(mixed, first_rows=8)[0].rows(0)[1].tolist() == [8, 9, 10, 11]
    splits, _ = split(mixed, folds=np.repeat(["10", "2", "1"], 4))
    assert [splits.rows(number)[1][0] for number in range(3)] == [8, 4, 0]


def test_max_rows_keeps_the_class_shares():
    used = np.concatenate(split(max_rows=50)[0].rows(0))
    assert np.unique(LABELS[used], return_counts=True)[1].tolist() == [25, 15, 10]


def test_halves_are_disjoint_and_test_as_many_rows_as_the_whole():
    splits, summary = split(halves=True)
    assert (splits.roles[:30] == split()[0].roles).all()
    rows = {}
    for number in range(-summary.half_splits, 0):
        halving, half, _ = half_split_place(number)
        train, test = splits.rows(number)
        assert (len(train), len(test)) == (30, 20)
        assert rows.setdefault((halving, half), {*train, *test}) == {*train, *test}
    assert all(not rows[halving, 0] & rows[halving, 1] for halving in range(10))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"labels": np.array(["a"] * 9 + ["rare"])}, "these have one: 'rare'"),
        ({"first_rows": 100}, "none is left to test on"),
        ({"first_rows": 40}, "all have the class 'a'"),
        ({"test_fraction": 0.01}, "each side needs at least 3"),
        ({"k_fold": 101}, "k_fold is 101, but there are only 100 rows"),
        ({"k_fold": 5, "groups": np.arange(100) % 4}, "only 4 groups"),
        ({"groups": np.arange(100) // 25, "labels": np.arange(100) < 50}, "needs 6"),
        ({"k_fold": 100, "repeats": 10**6}, "too many"),
        ({"test_fraction": 0.5, "halves": True}, "conservative Z"),
    ],
)
def test_rows_that_cannot_be_split_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        split(**settings)


@pytest.mark.parametrize("k_fold", [51, 77, 100])
def test_k_fold_goes_all_the_way_to_leave_one_out(k_fold):
    splits, summary = split(k_fold=k_fold)
    tests = [splits.rows(number)[1] for number in range(summary.splits)]
    assert sorted(np.concatenate(tests)) == list(range(100))
    assert len(tests) == k_fold and np.ptp(list(map(len, tests))) <= 1
    assert ("leave-one-out" in summary.splitting) == (k_fold == 100)


@pytest.mark.parametrize("with_groups", [False, True])
def test_halves_keep_given_folds_whole_and_test_one_at_a_time(with_groups):
    groups = np.random.default_rng(0).integers(30, size=100)
    folds = (groups % 7).astype(str)
    splits, summary = split(folds=folds, groups=groups if with_groups else None, halves=True)
    for number in range(-summary.half_splits, 0):
        roles = pd.Series(splits.roles[number]).groupby(folds)
        assert (roles.nunique() == 1).all()
        assert len(set(folds[splits.rows(number)[1]])) == 1


def test_three_given_folds_cannot_be_halved_and_are_left_untested():
    _, summary = split(folds=np.arange(100) % 3, halves=True)
    assert summary.half_splits == 0 and "needs 4 of them, not 3" in summary.caveats[0]


def test_uneven_groups_are_halved_in_many_ways():
    groups = np.repeat(np.arange(10), [1, 3, 5, 7, 9, 11, 13, 15, 17, 19]).astype(str)
    splits, _ = split(np.tile(["a", "b"], 50), groups=groups, halves=True, splits=2)
    halves = {frozenset(groups[roles > 0]) for roles in splits.roles[2:]}
    assert len(halves) >= 16  # of 20


def test_more_splits_keep_the_halves_of_uneven_groups():
    groups = np.sqrt(np.random.default_rng(0).permutation(100) * 9).astype(int).astype(str)
    fewer, more = (split(groups=groups, halves=True, splits=n)[0].roles for n in (3, 10))
    assert (fewer[-60:] == more[-60:]).all()


def held_out(labels, groups, **protocol):
    splits, summary = split(labels.astype(str), groups=groups.astype(str), **protocol)
    return [splits.rows(number)[1] for number in range(summary.splits)]


@pytest.mark.parametrize("protocol", [{"splits": 10}, {"k_fold": 5, "repeats": 2}])
def test_groups_of_one_class_each_keep_the_class_shares(protocol):
    groups = np.arange(300) // 10
    labels = groups % 3 == 0
    tests = held_out(labels, groups, **protocol)
    assert [np.bincount(labels[test]).tolist() for test in tests] == [[40, 20]] * 10
    assert len({tuple(test) for test in tests}) == 10


@pytest.mark.parametrize("share", [0.1, 0.35, 0.8])
@pytest.mark.parametrize("n_groups", [150, 3000])
def test_uneven_mixed_groups_keep_the_share_of_a_rare_class(n_groups, share):
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(n_groups), random.geometric(0.15, n_groups))
    labels = random.random(len(groups)) < 0.05
    for test in held_out(labels, groups, splits=3, test_fraction=share):
        shares = np.bincount(labels[test]) / np.bincount(labels)
        np.testing.assert_allclose(shares, share, atol=0.04)


def test_groups_take_turns_by_class_and_any_may_be_first():
    groups = np.arange(60) // 5
    labels, random = groups < 4, np.random.default_rng(0)
    draws = [turns_of_groups(labels, groups, random) for _ in range(100)]
    assert all(np.bincount(labels[turns < 3]).tolist() == [10, 5] for turns in draws)
    assert len({groups[turns.argmin()] for turns in draws}) == 12


def test_a_large_group_is_held_out_as_often_as_a_small_one():
    groups = np.repeat(np.arange(12), [60, *[6] * 11])
    tests = held_out(np.arange(len(groups)) % 2, groups, splits=200)
    times = np.bincount(np.concatenate([np.unique(groups[test]) for test in tests]))
    np.testing.assert_allclose(times / 200, 0.2, atol=0.09)


@pytest.mark.parametrize("groups", [None, np.arange(200) // 2])
@pytest.mark.parametrize("protocol", [{"splits": 5}, {"k_fold": 5}])
def test_every_split_gets_low_and_high_values_of_a_number(protocol, groups):
    splits, summary = split(np.arange(200.0) ** 3, groups=groups, halves=True, **protocol)
    assert summary.classes == summary.class_sizes == summary.caveats == []
    assert [np.sum(splits.rows(number)[1] < 100) for number in range(5)] == [20] * 5
