"""Each kind of table that would flatter a split, and tables like them that must be left alone."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.spatial.distance import cdist
from sklearn import datasets

from optifeat.data.checks import settle, settle_test_rows
from optifeat.data.checks.rows import SAMPLE_ROWS
from optifeat.data.fetch import fetch_table
from optifeat.data.raw import TEST, TRAIN
from optifeat.data.spec import DataSpec
from optifeat.data.table import Table
from optifeat.errors import InputError
from optifeat.study.splits.make import make_splits
from optifeat.study.splits.protocol import Protocol

LONG = 3 * SAMPLE_ROWS


def frame_of(values, y):
    return pd.DataFrame(values.round(4)).add_prefix("m").assign(y=y)


def noise(rows=200, seed=0):
    random = np.random.default_rng(seed)
    return frame_of(random.normal(size=(rows, 4)), random.integers(2, size=rows))


def visits(cases=40, rows=5, columns=6, spread=0.1, seed=0, shuffled=True):
    """Each case has its own level in every column, and a label that no column explains."""
    random = np.random.default_rng(seed)
    case = np.repeat(np.arange(cases), random.integers(rows // 2 + 1, rows * 3 // 2 + 1, cases))
    case = random.permutation(case) if shuffled else case
    values = random.normal(size=(cases, columns))[case]
    values += spread * random.normal(size=values.shape)
    return frame_of(values, (random.permutation(cases) % 2)[case]), case


def series(rows=400, columns=4, run=15, memory=1.0, error=0.0, seed=0):
    random = np.random.default_rng(seed)
    values = lfilter([1], [1, -memory], random.normal(size=(rows, columns)), axis=0)
    values += error * values.std(axis=0) * random.normal(size=values.shape)
    return frame_of(values, random.integers(2, size=rows)[np.arange(rows) // run])


def survey(rows, seed=0):
    """Independent rows, with counts, categories and columns that are related to each other."""
    random = np.random.default_rng(seed)
    size, town = random.normal(size=rows), random.integers(25, size=rows)
    values = size[:, None] * [1, 2, 3, 20] + random.normal(size=(rows, 4))
    return frame_of(values, size + random.normal(size=rows) > 0).assign(
        age=(50 + 12 * size).round(),
        income=random.integers(10**6, size=rows),
        number_of_visits=random.poisson(8, rows),
        town=[f"t{number}" for number in town],
        latitude=random.normal(size=25)[town],
        longitude=random.normal(size=25)[town],
        category_id=random.integers(5, size=rows),
        subject=random.choice(["art", "law", "maths", "music", "physics"], rows),
    )


def parts(frame, dates=(), **settings):
    spec = DataSpec(**settings if "openml" in settings else {"path": "t.csv"} | settings)
    roles = {key: frame[name].to_numpy().astype(str) for key, name in spec.roles.items()}
    others = frame.drop(columns=["y", *spec.roles.values()]).reset_index(drop=True)
    others = others.astype(
        {k: float if v.kind in "bif" else object for k, v in others.dtypes.items()}
    )
    features, labels = others.drop(columns=list(spec.drop)), frame["y"].to_numpy()
    labels = labels if labels.dtype.kind == "f" else labels.astype(str)
    notations = {name: {"kind": "dates"} for name in dates}
    return Table(features, labels, notations=notations, **roles), others[list(spec.drop)], spec


def settled(frame, **settings):
    return settle(*parts(frame, **settings))


def with_test_file(training, test, **settings):
    table, left_out, spec = parts(pd.concat([training, test]), test_path="test.csv", **settings)
    kept = settle(table.take(np.arange(len(training))), left_out[: len(training)], spec).features
    others = pd.concat([left_out, table.features.drop(columns=kept.columns)], axis=1)
    table = replace(table, features=table.features[kept.columns], n_external=len(test))
    return settle_test_rows(table, others, spec)


def split(table, **protocol):
    splits, summary = make_splits("t", table, Protocol(**protocol or {"k_fold": 5}), None)
    return [splits.rows(number) for number in range(summary.splits)], summary


def nearest_neighbour_score(table):
    """Return the balanced accuracy on the study's own folds. Here it is 0.5 on new rows."""
    values, hits = table.features.filter(regex=r"m\d").to_numpy(), np.zeros(len(table.labels))
    for train, test in split(table)[0]:
        nearest = train[cdist(values[test], values[train]).argmin(axis=1)]
        hits[test] = table.labels[nearest] == table.labels[test]
    return pd.Series(hits).groupby(table.labels).mean().mean()


def assert_no_longer_flattered(frames, **settings):
    plain = [nearest_neighbour_score(settled(one, groups=False, **settings)) for one in frames]
    scores = [nearest_neighbour_score(settled(one, **settings)) for one in frames]
    assert np.mean(plain) > 0.7 and np.mean(scores) < 0.6


def share_kept_whole(table, case):
    return np.mean(pd.Series(table.groups).groupby(case).nunique() == 1)


def assert_groups_are(table, case):
    assert pd.factorize(table.groups)[0].tolist() == pd.factorize(np.asarray(case))[0].tolist()


def assert_left_alone(frame, **settings):
    table = settled(frame, **settings)
    assert table.groups is None and not table.actions and not table.notes


# Repeated ids


@pytest.mark.parametrize("name", ["patient_id", "Subject", "mouse_id", "who"])
@pytest.mark.parametrize("spelling", [int, "P-{:03}".format])
@pytest.mark.parametrize(("cases", "rows"), [(40, 5), (150, 2)])
def test_a_repeated_id_gives_the_groups_also_once_dropped(name, spelling, cases, rows):
    frame, case = visits(cases, rows, spread=3)
    frame[name] = list(map(spelling, case))
    for drop in ([], [name]):
        table = settled(frame, drop=drop)
        assert_groups_are(table, case)
        assert name not in table.features


@pytest.mark.parametrize(("name", "cases"), [("patient", 6), ("mouse_id", 6), ("who", 12)])
def test_a_few_large_cases_are_found_too(name, cases):
    frame, case = visits(cases, 50, spread=0.4)
    assert_groups_are(settled(frame.assign(**{name: [f"c{k}" for k in case]})), case)


def test_an_id_whose_rows_are_alike_but_differ_in_label():
    frame, case = visits(spread=0.4)
    assert_groups_are(settled(frame.assign(who=case, y=np.arange(len(case)) % 2)), case)


def test_an_id_in_several_spellings():
    frame, case = visits(spread=3)
    spellings = itertools.cycle(["P-{:03}", "p{}", "P {:02}"])
    assert_groups_are(
        settled(frame.assign(patient_id=[next(spellings).format(k) for k in case])), case
    )


def test_rows_with_no_id_are_no_case():
    frame, case = visits(60, spread=3)
    table = settled(frame.assign(patient_id=[f"p{k}" if k < 40 else None for k in case]))
    assert_groups_are(table, np.where(case < 40, case, 100 + np.arange(len(case))))


def test_a_fact_about_each_case_groups_its_rows_and_stays_a_feature():
    frame, case = visits(spread=3)
    table = settled(frame.assign(height=np.random.default_rng(1).normal(size=40)[case]))
    assert_groups_are(table, case)
    assert "height" in table.features


@pytest.mark.parametrize("form", ["M{}_rep{}", "{}-{}", "scan_{:03}_{}.png"])
def test_the_name_of_a_sample_may_start_with_its_case(form):
    frame, case = visits(60, spread=0.8)
    repeat = pd.Series(case).groupby(case).cumcount()
    assert_groups_are(settled(frame.assign(sample=list(map(form.format, case, repeat)))), case)
    # A batch may have one label too, but its rows are no more alike than others.
    unrelated = noise(len(case)).assign(y=frame["y"], sample=list(map(form.format, case, repeat)))
    assert settled(unrelated).groups is None


def test_numbered_blocks_are_cases_unless_they_are_periods():
    block = np.arange(400) // 10 + 1
    assert_groups_are(settled(noise(400).assign(chick=block)), block)
    assert_left_alone(noise(400).assign(week=block))


def test_a_place_is_no_case_unless_it_has_one_label():
    frame, place = visits(60, 12, spread=0.8)
    frame["zip"] = [f"z{number}" for number in place]
    assert_groups_are(settled(frame), place)
    assert_left_alone(frame.assign(y=noise(len(place))["y"]))


def test_a_measurement_that_repeats_in_one_class_names_no_cases():
    frame = noise(800)
    assert_left_alone(frame.assign(m0=frame["m0"].where(frame["y"] == 0, frame["m0"].round(2))))


def test_each_setting_undoes_its_own_action():
    frame, case = visits()
    frame["patient_id"] = case
    left_out, kept = settled(frame).actions
    assert left_out == "Left out 'patient_id' (an id). To keep a column, list it under `use`."
    assert kept == (
        "Kept together the rows of each 'patient_id', in 40 groups that no split parts. "
        "`groups: false` gives plain splits."
    )
    assert settled(frame, use=["patient_id"]).actions == [kept]
    assert settled(frame, groups=False).actions == [left_out]
    plain = settled(frame, groups=False, use=["patient_id"])
    assert plain.digest == parts(frame)[0].digest


# Copies and near-copies


def oversampled(rows, rare, times, jitter, seed):
    random = np.random.default_rng(seed)
    source = random.permutation(np.append(np.arange(rows), np.tile(np.arange(rare), times - 1)))
    values = random.normal(size=(rows, 5))[source] + jitter * random.normal(size=(len(source), 5))
    return frame_of(values, source < rare)


@pytest.mark.parametrize("jitter", [0, 0.03])
@pytest.mark.parametrize("shape", [(300, 10, 4), (700, 30, 2), (200, 6, 25)])
def test_a_rare_class_that_was_copied(shape, jitter):
    assert_no_longer_flattered([oversampled(*shape, jitter, seed) for seed in range(3)])


def test_a_class_of_very_few_rows_with_many_copies():
    assert len(set(settled(oversampled(200, 3, 20, 0, 0)).groups)) == 200


def test_copies_of_categories_with_gaps_and_ids_of_their_own():
    random = np.random.default_rng(0)
    source = np.append(np.arange(300), np.tile(np.arange(12), 3))
    frame = pd.DataFrame(random.choice(["a", "b", "c", None], (300, 8))[source]).add_prefix("c")
    table = settled(frame.assign(id=range(len(source)), y=source < 12))
    assert share_kept_whole(table, source) == 1 and len(set(table.groups)) == 300


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape",
    [(40, 5, 5, 0.2), (100, 2, 5, 0.1), (40, 5, 2, 0.02), (16, 30, 6, 0.1), (30, 4, 400, 0.7)],
    ids=str,
)
def test_visits_with_no_id(shape):
    assert_no_longer_flattered([visits(*shape, seed)[0] for seed in range(3)])


def test_near_copies_are_joined_across_classes_and_despite_categories():
    frame, case = visits(spread=0.05)
    frame["y"] ^= np.arange(len(case)) % 5 == 0
    assert share_kept_whole(settled(frame.assign(sex=np.where(case % 3, "f", "m"))), case) > 0.9


# Runs


@pytest.mark.parametrize(
    "kind",
    [{}, {"columns": 1}, {"memory": 0.9}, {"error": 0.4}, {"rows": 1000, "run": 40}],
    ids=str,
)
def test_a_series_whose_labels_come_in_runs(kind):
    frames = [series(**kind, seed=seed) for seed in range(3)]
    assert np.mean([nearest_neighbour_score(settled(frame)) for frame in frames]) < 0.55
    for frame in frames:
        run = np.cumsum(frame["y"].diff() != 0)
        assert share_kept_whole(settled(frame), run) == 1


@pytest.mark.parametrize("order", [[], ["y"]])
def test_loose_visits_that_follow_each_other(order):
    frames = [visits(60, 6, spread=0.5, seed=seed, shuffled=False)[0] for seed in range(3)]
    assert_no_longer_flattered([frame.sort_values(order, kind="stable") for frame in frames])


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_date_that_tells_a_rows_place_in_a_run(shuffled):
    frame = noise(400).assign(y=series()["y"], when=19_000 + np.arange(400))
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    run = np.cumsum(series()["y"].diff() != 0)[frame.index].to_numpy()
    assert share_kept_whole(settled(frame, dates=("when",)), run) == 1


def test_a_dropped_date_orders_a_shuffled_series():
    frames = [series(seed=seed).assign(when=np.arange(400) / 3) for seed in range(3)]
    frames = [frame.sample(frac=1, random_state=0) for frame in frames]
    assert_no_longer_flattered(frames, drop=["when"], dates=("when",))


def test_classes_that_were_exported_in_turn_for_each_month_make_no_runs():
    frame = noise(900).assign(when=19_000 + np.arange(900) / 10, month=np.arange(900) // 150)
    assert_left_alone(frame.sort_values(["month", "y"]).drop(columns="month"), dates=("when",))


def test_a_series_that_was_sorted_by_class_is_cut_in_time():
    frame = series().assign(when=19_000 + np.arange(400))
    run = np.cumsum(frame["y"].diff() != 0)
    frame = frame.sort_values("y", kind="stable")
    assert share_kept_whole(settled(frame, dates=("when",)), run[frame.index].to_numpy()) == 1


def test_a_date_is_left_out_if_the_classes_were_recorded_in_turn():
    frame = noise().assign(y=np.arange(200) < 80, when=19_000 + 3 * np.arange(200))
    assert "when" not in settled(frame, dates=("when",)).features
    # In no such order, it is a measurement like a date of birth.
    assert_left_alone(frame.sample(frac=1, random_state=0), dates=("when",))


def test_so_is_a_running_number_with_wide_gaps():
    assert "b" not in settled(noise().assign(y=np.arange(200) < 80, b=np.arange(200) ** 2)).features


def test_a_series_that_is_split_in_its_order_needs_no_groups():
    frame = series().assign(day=range(400))
    assert_left_alone(frame, order="day")
    assert_left_alone(series().assign(part=np.arange(400) // 80), folds="part")


# Several at once, and splits that the user gave


def test_cases_that_were_also_copied_under_new_ids():
    frame, case = visits(spread=3)
    twins = frame[case < 8].assign(patient_id=case[case < 8] + 100)
    both = pd.concat([frame.assign(patient_id=case), twins])
    for settings in ({}, {"groups": "patient_id"}):
        assert_groups_are(settled(both, **settings), np.append(case, case[case < 8]))


def test_named_groups_that_are_near_copies_of_each_other_are_joined():
    frame, case = visits(spread=0.05, rows=6)
    table = settled(frame.assign(visit=2 * case + np.arange(len(case)) % 2), groups="visit")
    assert share_kept_whole(table, case) > 0.9


@pytest.mark.parametrize("spread", [0.05, 0.3])
@pytest.mark.parametrize("shuffled", [False, True])
def test_named_groups_that_hold_all_related_rows_stay_as_they_are(spread, shuffled):
    frame, case = visits(spread=spread, shuffled=shuffled)
    assert not settled(frame.assign(who=case), groups="who").actions
    assert not settled(
        frame.assign(patient_id=case, site=case % 7), groups="site", drop=["patient_id"]
    ).actions


def test_a_series_with_copies_at_its_end():
    frame = series()
    table = settled(pd.concat([frame, frame[::7]]))
    assert len(set(table.groups)) >= 8 and (table.groups[400:] == table.groups[:400:7]).all()


def test_two_ids_that_cross():
    frame, case = visits(60, 8, spread=3)
    product = np.random.default_rng(1).integers(50, size=len(case))
    frame = frame.assign(customer_id=case, product_id=product)
    assert_groups_are(table := settled(frame), case)
    assert "cannot also keep together the rows of each 'product_id'" in table.actions[1]
    frame["y"] = product % 2
    with pytest.raises(InputError, match="Name as `groups`"):
        settled(frame)
    assert_groups_are(settled(frame, groups="product_id"), product)


@pytest.mark.parametrize(
    ("frame", "settings", "named"),
    [
        (noise().assign(patient_id=np.arange(200) % 3), {}, "`groups: false`"),
        (oversampled(200, 1, 30, 0, 0), {}, "the class 'True' into one group"),
        (series().assign(y=np.arange(400) // 150 % 2), {}, "`groups: false`"),
        (pd.concat([noise()] * 2).assign(site=np.arange(400) % 7), {"groups": "site"}, "`folds`"),
    ],
    ids=["three cases", "one rare row", "three runs", "copies across sites"],
)
def test_too_few_groups_stop_the_run(frame, settings, named):
    with pytest.raises(InputError, match=named):
        settled(frame, **settings)
    assert settled(frame, groups=False, use=list(frame)).groups is None


def test_given_splits_do_not_train_on_a_group_that_they_test():
    training, test = noise(300), pd.concat([noise(40, seed=1), noise(300)[:20]])
    both = pd.concat([training, test])
    for table, protocol in [
        (with_test_file(training, test), {}),
        (settled(both), {"first_rows": 300}),
        (settled(both.assign(part=np.arange(360) // 60), folds="part"), {}),
    ]:
        pairs, summary = split(table, **protocol)
        train, tested = pairs[-1]
        assert (train.tolist(), tested.tolist()) == ([*range(20, 300)], [*range(300, 360)])
        assert len(summary.actions) == 2


def test_given_splits_that_part_most_groups_stop_the_run():
    frame, case = visits(spread=3)
    frame["patient_id"] = case
    for table in [
        with_test_file(frame[:130], frame[130:]),
        settled(frame.assign(part=np.arange(len(case)) % 3), folds="part"),
        settled(series().assign(part=np.arange(400) % 5), folds="part"),
    ]:
        with pytest.raises(InputError, match="`groups: false`"):
            split(table)


def test_a_test_file_may_number_its_rows_afresh():
    table = with_test_file(noise().assign(id=range(200)), noise(90, seed=1).assign(id=range(90)))
    assert table.groups is None and "id" not in table.features


def test_with_an_order_later_cases_are_new_cases():
    frame, case = visits(80, spread=3)
    table = settled(frame.assign(patient_id=case, day=range(len(case))), order="day")
    assert all(not set(case[train]) & set(case[test]) for train, test in split(table, splits=3)[0])


def test_what_a_source_has_published_stays():
    frame = pd.concat([noise()] * 2).assign(id=range(400), copy=lambda rows: rows["y"])
    table, left_out, spec = parts(frame, openml=1)
    ours = settle(table, left_out, spec)
    assert ours.features.equals(table.features) and len(ours.caveats) == 2
    assert_groups_are(ours, np.arange(400) % 200)
    given = np.where(np.arange(400) % 3, TRAIN, TEST)[None]
    theirs = settle(replace(table, given_splits=given), left_out, spec)
    assert theirs.groups is None and "100 % of the test rows" in theirs.caveats[-1]


# Columns

Y = noise()["y"].to_numpy()
RANDOM = np.random.default_rng(7)
FLIPPED = Y ^ (np.arange(200) % 33 == 0)
NORMAL = RANDOM.normal(size=200)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("b", np.arange(200) + 1001),
        ("b", np.arange(200) % 120),
        ("b", np.argsort(np.argsort(Y + RANDOM.random(200))) + 5000 * Y),
        ("b", np.sort(RANDOM.choice(700, 200, replace=False))),
        ("PatientID", RANDOM.integers(10**6, size=200)),
        ("b", [f"P-{row}" for row in range(200)]),
        ("b", [f"seen again on day {row % 120}" for row in range(200)]),
    ],
)
def test_an_id_or_free_text_is_left_out(name, values):
    frame = noise().assign(**{name: values})
    table = settled(frame)
    assert name not in table.features and table.groups is None
    assert name in settled(frame, use=[name]).features
    with pytest.raises(InputError, match="no feature but"):
        settled(frame[[name, "y"]])


@pytest.mark.parametrize(
    "values",
    [
        Y,
        np.array(["K1", "K2"])[FLIPPED],
        FLIPPED + 2 * RANDOM.integers(3, size=200),
        Y + NORMAL / 20,
        FLIPPED * np.exp(NORMAL),
        np.where(Y, NORMAL, np.nan),
        np.where(Y, RANDOM.choice(["price", "moved"], 200), None),
    ],
    ids=["same", "renamed", "finer", "blurred", "zero or not", "gap or not", "reason or none"],
)
def test_a_copy_of_the_target_stops_the_run(values):
    frame = noise().assign(leak=values, twin=values)
    with pytest.raises(InputError, match=r"'leak' copies the target.*`drop`.*`use`"):
        settled(frame.drop(columns="twin"))
    assert not settled(frame, drop=["leak"], use=["twin"]).actions


def test_a_copy_is_found_beside_strong_columns_rare_classes_and_groups():
    values, y = datasets.load_wine(return_X_y=True)
    rare = np.arange(LONG) % 50 == 0
    cases, case = visits()
    for frame in [
        frame_of(values, y).assign(leak=y),
        noise(LONG).assign(y=rare, leak=rare ^ (np.arange(LONG) % 101 == 1)),
        cases.assign(patient_id=case, leak=cases["y"] + 2 * (case % 3)),
        noise().assign(leak=Y * np.exp(NORMAL), other=np.where(Y, NORMAL, np.nan)),
    ]:
        with pytest.raises(InputError, match="'leak'"):
            settled(frame)


def test_an_honest_strong_column_does_not():
    values, y = datasets.load_iris(return_X_y=True)
    assert_left_alone(frame_of(values, y == 0))
    assert_left_alone(noise().assign(m0=NORMAL + 5 * Y))
    assert_left_alone(noise().assign(m0=NORMAL, y=NORMAL > 0))
    assert_left_alone(noise().assign(age=(age := RANDOM.integers(20, 80, 200)), y=age > 50))
    # Like a mushroom's odour, it is nearly always right, and so are the others together.
    signs = {f"m{k}": 3 * Y + RANDOM.normal(size=200) for k in range(4)}
    assert_left_alone(noise().assign(**signs, odour=FLIPPED + 2 * RANDOM.integers(4, size=200)))


@pytest.mark.slow
def test_among_many_columns_one_may_fit_a_few_rows_by_luck():
    y = np.arange(20) % 2
    assert_left_alone(frame_of(RANDOM.integers(2, size=(20, 3000)), y).assign(m0=y))


# Clean tables


@pytest.mark.parametrize(
    "order", [[], ["y"], ["age"], ["m3"], ["town"], ["subject", "m3"]], ids=str
)
@pytest.mark.parametrize("rows", [60, 400, LONG])
def test_independent_rows_are_left_alone_however_sorted(rows, order):
    assert_left_alone(survey(rows, seed=rows).sort_values(order))


CLEAN = {
    "few values": lambda r, n: r.integers(3, size=(n, 4)),
    "one-hot": lambda r, n: np.hstack([np.eye(k)[r.integers(k, size=n)] for k in (3, 4, 5)]),
    "derived": lambda r, n: np.tile(r.integers(4, size=(n, 3)), 2),
    "rounded": lambda r, n: r.normal(size=(n, 2)).round(1),
    "often all zero": lambda r, n: r.lognormal(size=(n, 5)) * (r.random((n, 1)) < 0.6),
    "gaps": lambda r, n: np.where(r.random((n, 5)) < 0.3, np.nan, r.normal(size=(n, 5))),
    "flags": lambda r, n: np.hstack([r.normal(size=(n, 2)), r.random((n, 6)) < 0.5]),
    "kinds": lambda r, n: 9 * r.normal(size=(3, 4))[r.integers(3, size=n)] + r.normal(size=(n, 4)),
    "hours": lambda r, n: np.column_stack([np.arange(n) % 24, r.normal(size=(n, 3))]),
    "grid": lambda r, n: np.array(list(itertools.product(range(round(n**0.25)), repeat=4))),
}


@pytest.mark.parametrize("kind", CLEAN)
@pytest.mark.parametrize("rows", [150, 900])
def test_rows_that_coincide_or_cluster_by_chance_are_left_alone(kind, rows):
    random = np.random.default_rng(rows)
    values = CLEAN[kind](random, rows)
    signal = pd.Series(values[:, 1]).rank(pct=True).fillna(0.5)
    assert_left_alone(frame_of(values, signal + random.random(len(values)) > 1))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["iris", "wine", "wdbc", "digits", "xorrot", "source-noise", "lines", "diagonals", "dnf"],
)
def test_the_builtin_sets_are_left_alone(name):
    table = fetch_table(DataSpec(builtin=name), [], print)
    assert table.groups is None and not table.caveats


# A numeric target


@pytest.mark.parametrize(
    "copy", [np.log, np.negative, lambda y: y.round(2), lambda y: np.where(FLIPPED == Y, y, 1)]
)
def test_a_copy_of_a_number_stops_the_run(copy):
    price = np.exp(NORMAL)
    with pytest.raises(InputError, match="'leak' copies the target"):
        settled(noise().assign(y=price, leak=copy(price)))


@pytest.mark.parametrize("order", [[], ["y"], ["m3"]], ids=str)
def test_a_number_that_a_column_predicts_well_is_left_alone(order):
    frame = survey(400)
    assert_left_alone(frame.assign(y=frame["m3"] + 2 * noise(400, 5)["m0"]).sort_values(order))


def test_rows_belong_together_whatever_the_target():
    frame, case = visits()
    frame["y"] = NORMAL[case] + RANDOM.normal(size=len(case)) / 5
    assert share_kept_whole(settled(frame), case) > 0.9
    assert_groups_are(settled(frame.assign(who=case)), case)
    assert len(set(settled(series().assign(y=series(seed=1)["m0"])).groups)) == 10


# Long tables are judged by samples


@pytest.mark.slow
@pytest.mark.parametrize("rows", [2, 100])
@pytest.mark.parametrize("has_id", [False, True])
def test_cases_in_a_long_table(rows, has_id):
    frame, case = visits(LONG // rows, rows, columns=10, spread=3 if has_id else 0.05)
    table = settled(frame.assign(who=case) if has_id else frame)
    assert share_kept_whole(table, case) > 0.97 and len(set(table.groups)) > 0.8 * case.max()


def test_a_long_series():
    frame = series(LONG, run=30)
    assert share_kept_whole(settled(frame), np.cumsum(frame["y"].diff() != 0)) == 1
