"""Rows that belong together must get advice that keeps them together."""

import numpy as np
import pandas as pd
import pytest

from optifeat.data import table as tables
from optifeat.data.checks.column import SAMPLE_ROWS
from optifeat.data.checks.diagnostics import diagnose
from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from tests.data.samples import warnings_of

NEIGHBOURS = "Warning: Neighbouring rows are alike"


def measurements(values):
    return pd.DataFrame(values.round(4)).add_prefix("m")


def visits(cases=40, rows=8, uneven=False, seed=0):
    """Each case has its own level in every column, and a label by the toss of a coin."""
    random = np.random.default_rng(seed)
    case = np.repeat(np.arange(cases), random.integers(1, 2 * rows, cases) if uneven else rows)
    values = 2 * random.normal(size=(cases, 5))[case] + random.normal(size=(len(case), 5))
    labels = random.choice(["x", "y"], cases)[case]
    return measurements(values).assign(who=case + 700, **{"class": labels})


def walks(rows=400):
    random = np.random.default_rng(0)
    labels = random.choice(["x", "y"], rows // 20).repeat(20)
    return measurements(random.normal(size=(rows, 4)).cumsum(axis=0)).assign(**{"class": labels})


def survey(rows, seed):
    """Independent rows, with counts, categories and columns that are related to each other."""
    random = np.random.default_rng(seed)
    size, town = random.normal(size=rows), random.integers(25, size=rows)
    return measurements(size[:, None] * [1, 2, 3, 20] + random.normal(size=(rows, 4))).assign(
        age=(50 + 12 * size).round(),
        number_of_visits=random.poisson(8, rows),
        town=[f"t{number}" for number in town],
        latitude=random.normal(size=25)[town],
        longitude=random.normal(size=25)[town],
        category_id=random.integers(8, size=rows),
        subject=random.choice(["art", "law", "maths", "music", "physics"], rows),
        **{"class": np.where(size + random.normal(size=rows) > 0, "x", "y")},
    )


@pytest.fixture
def warned(read):
    return lambda frame, **settings: warnings_of(read(frame.to_csv(index=False), **settings))


@pytest.mark.parametrize("name", ["patient_id", "who"])
@pytest.mark.parametrize("spelling", ["{}", "P-{}"])
@pytest.mark.parametrize(
    "frame",
    [visits(), visits(uneven=True).sample(frac=1, random_state=0), visits(150, 2, uneven=True)],
    ids=["blocks", "shuffled", "few visits"],
)
def test_repeated_ids_are_advised_as_groups_also_once_dropped(warned, frame, spelling, name):
    frame = frame.assign(who=frame["who"].map(spelling.format)).rename(columns={"who": name})
    for drop in ([], [name]):
        (warning,) = warned(frame, drop=drop)
        assert f"{name!r} looks like repeated ids" in warning
        assert "`groups`" in warning and "`drop`" not in warning
    assert not warned(frame, groups=name)
    assert not warned(frame, folds=name)


@pytest.mark.parametrize("name", ["patient", "mouse_id", "who"])
@pytest.mark.parametrize("cases", [6, 20])
def test_a_few_large_cases_are_advised_as_groups_too(warned, name, cases):
    frame = visits(cases, 40, uneven=True).sample(frac=1, random_state=0)
    frame = frame.assign(**{"class": frame["who"] % 2}).rename(columns={"who": name})
    for drop in ([], [name]):
        assert any(repr(name) in one and "`groups`" in one for one in warned(frame, drop=drop))
    assert not warned(frame, groups=name)


@pytest.mark.parametrize("key", ["groups", "folds"])
def test_ids_are_safe_only_if_nested_in_the_groups(warned, key):
    frame = visits().rename(columns={"who": "patient"})
    assert not warned(frame.assign(part=frame["patient"] % 4), **{key: "part"})
    (warning,) = warned(frame.assign(part=np.arange(len(frame)) % 4), **{key: "part"})
    assert "'patient' looks like repeated ids" in warning


def test_ids_whose_rows_have_different_labels(warned):
    frame = visits().sample(frac=1, random_state=0).assign(**{"class": ["x", "y"] * 160})
    assert "'who' looks like repeated ids" in warned(frame)[0]


def test_an_id_that_seldom_repeats_is_not_to_be_dropped(warned):
    (warning,) = warned(survey(100, 0).assign(record_id=[*range(97), 3, 4, 5]))
    assert "`groups`" in warning and "`drop`" not in warning


def test_facts_about_a_case_do_not_give_the_class_away(warned):
    frame = visits()
    random, case = np.random.default_rng(0), frame["who"] - 700
    frame = frame.assign(height=random.normal(size=40)[case], pay=random.permutation(9999)[case])
    (warning,) = warned(frame)
    assert "'who' looks like repeated ids" in warning
    assert not warned(frame, groups="who")
    assert all("`groups`" in warning for warning in warned(frame.drop(columns=["who", "pay"])))


def test_a_real_leak_is_still_found_among_groups(warned):
    frame = visits()
    (warning,) = warned(frame.assign(ward=frame["class"]), groups="who")
    assert "'ward' gives the class away" in warning and "`groups`" not in warning
    by_class = frame.assign(patient=frame["who"] + 1000 * (frame["class"] == "x"))
    assert "'patient' gives the class away" in warned(by_class, groups="who")[0]


@pytest.mark.parametrize("order", [[], ["class"], ["age"], ["m3"], ["town"], ["class", "m2"]])
@pytest.mark.parametrize("rows", [60, 300, 1500])
def test_independent_rows_get_no_warning_however_sorted(warned, rows, order):
    assert not warned(survey(rows, seed=rows).sort_values(order))


def test_sorting_by_a_dropped_column(warned):
    assert not warned(survey(300, 0).sort_values("m3"), drop=["m3"])


def test_a_count_that_decides_the_class_is_no_id(warned):
    frame = survey(300, 0)[["age", "latitude", "m0"]].sort_values("age")
    (warning,) = warned(frame.assign(**{"class": frame["age"] > 50}))
    assert "'age' gives the class away" in warning


@pytest.mark.parametrize(
    "frame",
    [
        walks(),
        walks().assign(time=np.linspace(0, 1, 400)),
        walks().assign(**{f"noise{i}": np.random.default_rng(i).random(400) for i in range(12)}),
        visits().drop(columns="who"),
        visits(100, 2).drop(columns="who"),
    ],
    ids=["walks", "with a clock", "among noise", "visits", "pairs"],
)
def test_neighbours_that_are_alike(warned, frame):
    assert warned(frame)[-1].startswith(NEIGHBOURS)
    assert NEIGHBOURS not in " ".join(warned(frame.sample(frac=1, random_state=0)))


@pytest.mark.parametrize("key", ["groups", "folds"])
def test_neighbours_that_are_kept_together(warned, key):
    rows = np.arange(400)
    assert not warned(walks().assign(part=rows // 40), **{key: "part"})
    assert warned(walks().assign(part=rows % 5), **{key: "part"})[0].startswith(NEIGHBOURS)


@pytest.mark.parametrize("name", ["iris", "wine", "wdbc", "digits"])
def test_the_bundled_sets_have_no_caveat(name):
    assert not fetch_table(DataSpec(builtin=name), [], print).caveats


def test_caveats_are_the_notes_that_undermine_a_verdict(read, tmp_path):
    frame = walks().assign(id=range(400), colour=["Red", "red"] * 200)
    frame.loc[:1, "class"] = ["X", None]
    table = read(frame.to_csv(index=False))
    labels, row_number, neighbours = table.caveats
    assert "two classes" in labels and "'id'" in row_number
    assert neighbours.startswith(tables.NEIGHBOURS_ALIKE)
    assert set(table.caveats) < set(warnings_of(table))
    tables.write_table(table, tmp_path / "stored")
    assert tables.read_table(tmp_path / "stored").caveats == table.caveats


LARGE = 3 * SAMPLE_ROWS + 7


def diagnosed(frame):
    features = frame.drop(columns="class")
    kinds = {name: float if kind.kind in "if" else object for name, kind in features.dtypes.items()}
    classes, names = pd.factorize(frame["class"].to_numpy())
    return diagnose(features.astype(kinds), pd.DataFrame(), classes, names, None, None)


@pytest.mark.parametrize("order", [[], ["class"], ["age"], ["m3"], ["town"], ["class", "m2"]])
def test_sampling_a_large_table_finds_nothing_in_independent_rows(order):
    frame = survey(LARGE, 0)
    assert not diagnosed(frame.assign(income=(200 * frame["m2"]).round()).sort_values(order))


@pytest.mark.parametrize(("cases", "rows"), [(LARGE // 2, 2), (LARGE // 100, 100)])
@pytest.mark.parametrize("spelling", [int, "P-{}".format])
def test_sampling_a_large_table_finds_repeated_ids(cases, rows, spelling):
    frame = visits(cases, rows, uneven=True).sample(frac=1, random_state=0)
    frame["class"] = np.resize(["x", "y"], len(frame))
    (warning,) = diagnosed(frame.assign(who=frame["who"].map(spelling)))
    assert "'who' looks like repeated ids" in warning


@pytest.mark.parametrize("frame", [walks(30_000), visits(LARGE // 2, 2).drop(columns="who")])
def test_sampling_a_large_table_finds_similar_neighbours(frame):
    assert diagnosed(frame)[-1].startswith(NEIGHBOURS)


@pytest.mark.parametrize(("wrong", "leaks"), [(0.002, True), (0.02, False)])
def test_a_leak_in_a_large_table_is_judged_by_all_rows(wrong, leaks):
    frame = survey(LARGE, 0)
    random = np.random.default_rng(1)
    side = (frame["class"] == "x") ^ (random.random(LARGE) < wrong)
    warnings = diagnosed(frame.assign(score=side + random.random(LARGE) / 2))
    assert ["'score' gives the class away" in one for one in warnings] == [True] * leaks
