"""Values are read as what they are, and each action is said and can be undone."""

import numpy as np
import pandas as pd
import pytest

from optifeat.data.encoding import Encoding, rows_of
from optifeat.errors import InputError
from tests.data.samples import warnings_of

N = 60
RANDOM = np.random.default_rng(0)
CLASSES = RANDOM.permutation(N) % 3
NOISE = RANDOM.normal(size=N).round(4)
SIZES = RANDOM.normal(70, 9, N).round(1)
BASE = pd.DataFrame({"a": NOISE, "class": np.array(["x", "y", "z"])[CLASSES]})


def with_column(values, name="b"):
    return BASE.assign(**{name: values}).to_csv(index=False)


def starting(*first, rest=SIZES):
    return with_column([*first, *rest[len(first) :]])


def assert_starts(table, *first, rest=SIZES):
    np.testing.assert_array_equal(table.features["b"], [*first, *rest[len(first) :]])


def test_a_clean_table_needs_no_action(read):
    table = read(with_column(SIZES))
    assert not table.actions and not warnings_of(table)


TWINS = [
    ("Sick", "sick"),
    ("sick", "SICK"),
    ("M", "m"),
    ("not sick", "not  sick"),
    ("not-sick", "not_sick"),
    ("sick", "\uff53ick"),
    (">50K", ">50K."),
    ("1", "1.0"),
    ("7", "007"),
]


@pytest.mark.parametrize("twins", TWINS)
@pytest.mark.parametrize("name", ["class", "b"])
def test_spellings_of_a_label_or_category_are_one(read, name, twins):
    usual, rare = twins
    written = RANDOM.permutation([usual, usual, rare, "well", "other"] * 12).tolist()

    def values(table):
        return (table.labels if name == "class" else table.features[name]).tolist()

    table = read(content := with_column(written, name))
    assert values(table) == [usual if text == rare else text for text in written]
    assert table.actions == [
        f"Read {rare!r} as {usual!r} in {name!r}. `as_written` keeps a column's spellings apart."
    ]
    assert values(read(content, as_written=[name])) == written


@pytest.mark.parametrize("key", ["groups", "folds"])
def test_spellings_of_a_group_or_fold_are_one(read, key):
    cases = [f"{'Pp'[row // 20 % 2]}{row % 20:02}" for row in range(N)]
    names = getattr(read(with_column(cases), **{key: "b"}), key)
    assert pd.factorize(names)[0].tolist() == [row % 20 for row in range(N)]


@pytest.mark.parametrize(
    "texts",
    [
        ["AA", "Aa", "aa", "unknown"],
        [*"abcdefghijklABCDEFGHIJKL"],
        ["hid", "hId", "hed", "hEd", "had", "hAd"],
        ["1_11", "11_1", "111"],
        ["A+", "A-", "A"],
        [str(2**60), str(2**60 + 1)],
    ],
    ids=["genotypes", "alphabet", "vowels", "parts", "signs", "long codes"],
)
def test_what_is_no_other_spelling(read, texts):
    table = read(with_column(np.resize(texts, N), "class"), nominal=["class"])
    assert set(table.labels) == set(texts)


def test_a_published_set_stays_as_published(fetch, save, tmp_path):
    header = (
        "@relation r\n@attribute a real\n@attribute b {u,U}\n@attribute c {yes,Yes,no}\n@data\n"
    )
    rows = zip([-999, *SIZES[1:]], "uU" * 30, ["yes", "Yes", "no"] * 20, strict=True)
    path = save(header + "".join(f"{a},{b},{c},{{2}}\n" for a, b, c in rows), "openml/61_t.arff")
    published, own = fetch(tmp_path, openml=61), fetch(path=path)
    for table, expected in [(published, (-999, 2, 3)), (own, (SIZES[1:].min(), 1, 2))]:
        a, b = table.features["a"], table.features["b"]
        assert (a.min(), b.nunique(), len(set(table.labels))) == expected
    assert not published.actions


@pytest.mark.parametrize(
    "marks",
    [
        [-999],
        [9999],
        [-99.9],
        [-999.25],
        [-9999, -9998, 99999],
        [-32768],
        [-3.4028235e38],
        [9.96921e36, -3.4e38],
        [1e20],
    ],
    ids=str,
)
def test_marks_and_fill_values_are_missing(read, marks):
    table = read(content := starting(*marks))
    assert_starts(table, *[np.nan] * len(marks))
    (action,) = table.actions
    assert "'b'" in action and "`as_written`" in action
    assert_starts(read(content, as_written=["b"]), *marks)


def test_a_negative_mark_among_large_amounts(read):
    incomes = 1000 * SIZES**2
    assert_starts(read(starting(-999, rest=incomes)), np.nan, rest=incomes)


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        (999, 14 * SIZES),
        (-999, 900 * NOISE),
        (99, RANDOM.poisson(2, N)),
        (500, SIZES),
        (3e30, 1e28 * SIZES),
        (999, np.zeros(N)),
    ],
    ids=["in range", "signed", "one count", "plain outlier", "masses", "two values"],
)
def test_what_is_no_mark(read, first, rest):
    assert_starts(read(starting(first, rest=rest)), first, rest=rest)


@pytest.mark.parametrize("gap", [999, "not detected", "None"])
def test_a_gap_that_tells_of_the_label_still_reaches_the_methods(read, gap):
    is_gap = (CLASSES == 0) & (np.arange(N) > 8)
    table = read(
        with_column([gap if own else size for own, size in zip(is_gap, SIZES, strict=True)])
    )
    rows = rows_of(table)
    assert Encoding(rows, "standard", table.labels).apply(rows)[:, 2].tolist() == is_gap.tolist()
    assert Encoding(rows, "standard", RANDOM.permutation(table.labels)).width == 2


@pytest.mark.parametrize(
    ("text", "number"),
    [(">93.7", 93.7), ("<0.1", 0.1), ("<= 5", 5), ("≥100", 100), ("90+", 90), ("<-2", -2)],
)
def test_a_censored_value_is_the_number_at_its_bound(read, text, number):
    table = read(content := starting(*[text] * 25))
    assert_starts(table, *[number] * 25)
    assert repr(text) in table.actions[0]
    assert read(content, nominal=["b"], use=["b"]).features["b"][0] == text


@pytest.mark.parametrize(
    "texts",
    [["<5", "5-10", ">10"], ["1", "2", "3", ">3"], ["1", "2", "5more"], ["2 doors", "4 doors"]],
)
def test_bands_are_categories(read, texts):
    assert set(read(with_column(np.resize(texts, N))).features["b"]) == set(texts)


@pytest.mark.parametrize("form", ["{} kg", "{}kg", "{}°C", "{} mg/dL", "{}m", "$ {}"])
def test_a_measurement_may_have_its_unit_beside_it(read, form):
    assert_starts(read(with_column(list(map(form.format, SIZES)))))


@pytest.mark.parametrize("forms", [("{} kg", "{} lb"), ("${}", "€{}"), ("{}", "{}%")])
def test_a_measurement_in_two_units_stops(read, forms):
    content = with_column([forms[row % 3 == 0].format(size) for row, size in enumerate(SIZES)])
    with pytest.raises(InputError, match=r"'b' mixes units.*`nominal`"):
        read(content)


@pytest.mark.parametrize("words", [["broken"], ["unknown"] * 30, ["lost", "?!", "n.d.", "xx"]])
def test_stray_words_leave_a_measurement_numeric(read, words):
    table = read(content := starting(*words))
    assert_starts(table, *[np.nan] * len(words))
    assert f"{words[0]!r} in line 2" in table.actions[0]
    assert not read(content, missing=words).actions


@pytest.mark.parametrize("mark", ["", "?", "NA"])
def test_rows_without_a_label_are_left_out_and_decide_no_kind(read, mark):
    table = read(f"a,class\ncm,{mark}\n1,x\n2,y\n")
    assert table.features["a"].tolist() == [1, 2]
    assert table.actions[-1] == "Left out 1 row of 3 for having no label, first line 2."


def test_na_can_be_a_name(read):
    content = "a,region,class\n?,NA,NA\n2,EU,EU\n3,NA,AS\n"
    assert "`missing: []`" in " ".join(read(content).actions)
    table = read(content, missing=[])
    assert table.labels.tolist() == ["NA", "EU", "AS"]
    assert table.features["region"].tolist() == ["NA", "EU", "NA"]
    np.testing.assert_array_equal(table.features["a"], [np.nan, 2, 3])


def test_the_user_can_name_a_number_that_marks_a_gap(read):
    assert read("a,class\n-9.90,x\n2,y\n", missing=[-9.9]).features["a"].isna().sum() == 1
    table = read("a,class\n-1.0,x\n2,y\n", missing=[-1])
    np.testing.assert_array_equal(table.features["a"], [np.nan, 2])


def test_one_line_covers_many_columns(read):
    marked = {f"{{c{number}}}": [-999, *RANDOM.normal(size=N - 1)] for number in range(30)}
    (action,) = read(BASE.assign(**marked).to_csv(index=False)).actions
    assert "'{c0}'" in action and "22 more" in action


def weighted(weights):
    header = "@relation r\n@attribute a real\n@attribute class {x,y,z}\n@data\n"
    rows = zip(NOISE, BASE["class"], np.resize(weights, N), strict=True)
    return header + "".join(f"{a},{label},{{{weight}}}\n" for a, label, weight in rows)


@pytest.mark.parametrize(
    ("weights", "copies"),
    [
        ([0, 1], [0, 1]),
        ([2.5, 2.5], [1, 1]),
        ([1, 3, 0], [1, 3, 0]),
        ([0.2, 0.3], [2, 3]),
        ([0.6923, 1.8], [5, 13]),
        ([1, 2.0718, 2.9], [1, 2, 3]),
    ],
    ids=str,
)
def test_weights_count_as_frequencies(read, weights, copies):
    table, copies = read(weighted(weights)), np.resize(copies, N)
    assert table.features["a"].tolist() == np.repeat(NOISE, copies).tolist()
    assert table.labels.tolist() == np.repeat(BASE["class"], copies).tolist()
    if copies.max() > 1:
        assert (
            pd.factorize(table.groups)[0].tolist() == pd.factorize(table.features["a"])[0].tolist()
        )
    plain = read(weighted(weights), weights=False)
    assert plain.features["a"].tolist() == NOISE.tolist() and plain.groups is None


def test_weights_that_copies_cannot_stand_for(read):
    with pytest.raises(InputError, match=r"1e-06 to 1.*`weights: false`"):
        read(weighted([1e-6, 1]))


def test_a_test_file_has_weights_too(read, save):
    test = save(weighted([2, 0, 1]), "test.arff")
    table = read(weighted([1]), test_path=test, groups=False)
    assert (table.n_training, table.n_external) == (N, N)
    assert table.features["a"][N:].tolist() == np.repeat(NOISE, [2, 0, 1] * 20).tolist()


@pytest.mark.parametrize(
    "texts", [["Yes", "No", "Y", "n"], ["TRUE", "FALSE", "1", "0"], ["male", "female", "M", "F"]]
)
def test_two_ways_to_give_one_answer_are_one(read, new_rows, texts):
    content = with_column(np.resize([*texts[:2], *texts], N))
    assert read(content).features["b"].tolist() == texts[:2] * (N // 2)
    assert read(content, as_written=["b"]).features["b"].nunique() == 4
    new = new_rows(content, f"a,b\n0,{texts[3]}\n0,{texts[2]}\n", target="class")
    assert new["b"].tolist() == [texts[1], texts[0]]


@pytest.mark.parametrize("texts", [["0", "1", "N"], ["Y", "N", "T", "F", "A"]])
def test_letters_that_may_be_other_values_stay_apart(read, texts):
    assert read(with_column(np.resize(texts, N))).features["b"].nunique() == len(texts)


def test_minus_one_is_a_mark_only_far_below_a_measurement(read):
    assert_starts(read(starting(-1, -1)), np.nan, np.nan)
    for rest in (CLASSES // 2 + 5, (SIZES - SIZES.min()).round(1)):
        assert_starts(read(starting(-1, -1, rest=rest)), -1, -1, rest=rest)


SALES = pd.DataFrame({"shop": "a", "visits": CLASSES + 5, "area": SIZES, "class": NOISE + 9})
SUMS, MEANS = SALES.iloc[:, 1:].sum().to_dict(), SALES.iloc[:, 1:].mean().round(2).to_dict()


@pytest.mark.parametrize(
    "below",
    [
        [SUMS],
        [{"shop": "Total:", "class": SUMS["class"]}],
        [{"shop": "Average", **MEANS}, {"shop": "Grand total", **SUMS}],
    ],
    ids=["sums", "one named sum", "two rows"],
)
def test_totals_below_the_table_are_no_rows(read, save, below):
    content = pd.concat([SALES, pd.DataFrame(below)]).to_csv(index=False)
    table = read(content, test_path=save(content, "test.csv"), groups=False)
    np.testing.assert_array_equal(table.labels, np.tile(SALES["class"], 2))
    assert table.actions[0] == f"Left out the totals or averages from line {N + 2} on."


@pytest.mark.parametrize(
    "last", [MEANS, {"shop": "Average", "class": 5}, {"area": SUMS["area"], "class": 900}]
)
def test_a_last_row_that_only_resembles_totals_stays(read, last):
    assert len(read(pd.concat([SALES, pd.DataFrame([last])]).to_csv(index=False)).labels) == N + 1
