import numpy as np
import pandas as pd
import pytest

from tests.data.samples import warnings_of

N = 60
RANDOM = np.random.default_rng(0)
CLASSES = RANDOM.permutation(N) % 3
NOISE = RANDOM.normal(size=N).round(4)
BASE = pd.DataFrame({"a": NOISE, "class": np.array(["x", "y", "z"])[CLASSES]})


def with_column(values, name="b"):
    return BASE.assign(**{name: values}).to_csv(index=False)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("b", ["1", "2", "3", "5more"] * 15, "nominal, because of '5more' in line 5"),
        ("b", ["5 kg", "7 kg"] * 30, "'5 kg' are not plain numbers"),
        ("b", ["$5", "€7", "$6"] * 20, "because of '€7' in line 3"),
    ],
)
def test_a_doubtful_column_gets_one_warning_until_dropped(read, name, values, message):
    (warning,) = warnings_of(read(with_column(values, name)))
    assert message in warning
    assert not warnings_of(read(with_column(values, name), drop=[name]))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", RANDOM.integers(10**6, size=N)),
        ("acid", RANDOM.integers(10**6, size=N)),
        ("strong", CLASSES + NOISE / 2),
        ("colour", ["red", "blue"] * 30),
        ("constant", 1),
    ],
)
def test_an_ordinary_column_gets_none(read, name, values):
    assert not warnings_of(read(with_column(values, name)))


def test_a_stray_word_leaves_a_measurement_numeric(read):
    content = with_column([*NOISE[:5], "broken", *NOISE[6:]])
    table = read(content)
    np.testing.assert_array_equal(table.features["b"], [*NOISE[:5], np.nan, *NOISE[6:]])
    assert "'broken' in line 7" in warnings_of(table)[0]
    settled = read(content, missing=["broken"])
    assert settled.digest == table.digest
    assert not warnings_of(settled)


@pytest.mark.parametrize("mark", ["", "?", "NA"])
def test_rows_without_a_label_are_left_out_and_decide_no_kind(read, mark):
    table = read(f"a,class\ncm,{mark}\n1,x\n2,y\n")
    assert table.features["a"].tolist() == [1, 2]
    assert warnings_of(table) == ["Warning: Left out 1 row of 3 for having no label, first line 2."]


def test_na_can_be_a_name(read):
    content = "a,region,class\n?,NA,NA\n2,EU,EU\n3,NA,AS\n"
    assert "If it is a category, set `missing: []`" in " ".join(read(content).notes)
    table = read(content, missing=[])
    assert table.labels.tolist() == ["NA", "EU", "AS"]
    assert table.features["region"].tolist() == ["NA", "EU", "NA"]
    np.testing.assert_array_equal(table.features["a"], [np.nan, 2, 3])


def test_a_number_can_mark_a_missing_value(read):
    assert read("a,class\n-9.90,x\n2,y\n", missing=[-9.9]).features["a"].isna().sum() == 1
    table = read("a,class\n-999.0,x\n2,y\n", missing=[-999])
    np.testing.assert_array_equal(table.features["a"], [np.nan, 2])


def test_dates_are_announced_as_categories(read):
    assert "'b' holds dates" in " ".join(read(with_column(["2024-01-31", "1/2/24"] * 30)).notes)
