"""Columns and labels that look like something they are not."""

import io

import numpy as np
import pandas as pd
import pytest

from optifeat.errors import InputError
from tests.data.samples import warnings_of, workbook

RANDOM = np.random.default_rng(0)
N = 80
WHOLE = pd.DataFrame({"a": RANDOM.normal(size=N).round(4), "class": ["x"] * 30 + ["y"] * 50})
JOINED = pd.concat([WHOLE[:30], WHOLE[30:].reset_index(drop=True)])
ORDERS = {
    "whole": WHOLE,
    "joined": JOINED,
    "joined and shuffled": JOINED.sample(frac=1, random_state=0),
    "filtered": WHOLE[WHOLE["a"] > 0],
    "filtered and shuffled": WHOLE.sample(40, random_state=0),
}


def saved_again(content, **options):
    return pd.read_csv(io.StringIO(content)).to_csv(**options)


def named(name):
    return lambda frame: frame.to_csv(index_label=name)


SAVERS = {
    "no name": lambda frame: frame.to_csv(),
    "Unnamed: 0": lambda frame: saved_again(frame.to_csv(), index=False),
    "three times": lambda frame: saved_again(saved_again(frame.to_csv())),
    "reset twice": lambda frame: frame.reset_index().reset_index().to_csv(index=False),
    "parquet": lambda frame: frame.reset_index().to_parquet(),
    **{name: named(name) for name in ("X", "X.1", "...1", "__index_level_0__")},
}


def with_column(name, values, separator=","):
    return WHOLE.assign(**{name: values}).to_csv(index=False, sep=separator)


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("order", ORDERS)
def test_a_saved_index_is_left_out_with_a_note(read, order, saver):
    table = read(SAVERS[saver](ORDERS[order]))
    assert table.digest == read(ORDERS[order].to_csv(index=False)).digest
    assert "as a saved index" in table.actions[0]
    assert not warnings_of(table)


@pytest.mark.parametrize("row_name", ["{}", "car {}"])
@pytest.mark.parametrize("header", ['"","a","class"', '"a" "class"', '"X","a","class"'])
def test_the_row_names_of_r(read, header, row_name):
    separator = "," if "," in header else " "
    rows = [(f'"{row_name.format(i + 1)}"', str(a), f'"{y}"') for i, a, y in WHOLE.itertuples()]
    table = read("\n".join([header, *map(separator.join, rows)]))
    assert table.digest == read(WHOLE.to_csv(index=False)).digest
    assert "`use`" in table.actions[0]


def test_a_header_that_lacks_its_last_name_is_not_shifted(read):
    with pytest.raises(InputError, match="has 3 fields where line 1 has 2"):
        read("a,class\n1.5,x,p\n2.5,y,q\n")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("index", RANDOM.normal(size=N)),
        ("index", RANDOM.integers(6, size=N)),
        ("X", RANDOM.integers(100, size=N)),
        ("X", RANDOM.integers(10**6, size=N)),
        ("Unnamed: 2", RANDOM.integers(20, 80, size=N)),
    ],
)
def test_a_feature_with_the_name_of_an_index_stays(read, name, values):
    assert list(read(with_column(name, values)).features) == ["a", name]


def test_coordinates_stay(read):
    grid = WHOLE.assign(X=np.arange(N) % 20, Y=np.arange(N) // 20)
    assert list(read(grid.to_csv(index=False)).features) == ["a", "X", "Y"]


def test_an_index_can_be_kept(read):
    assert "step" not in read(JOINED.to_csv(index_label="step")).features
    assert "step" in read(JOINED.to_csv(index_label="step"), use=["step"]).features


def test_a_first_column_with_no_name_is_a_feature_only_on_request(read):
    content = WHOLE.set_axis(RANDOM.integers(2, size=N)).to_csv()
    assert list(read(content).features) == ["a"]
    assert list(read(content, use=["column1"]).features) == ["column1", "a"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("b", ["00501", "04401", "60614", "94110"]),
        ("b", ["0010", "0020", "0300", "0400"]),
        ("AreaCode", ["030", "0221", "089", "040"]),
    ],
)
def test_codes_keep_their_leading_zeros(read, name, values):
    table = read(with_column(name, values * 20))
    assert table.features[name].tolist() == values * 20
    assert f"Read {name!r} as categories" in " ".join(table.notes)


def test_codes_that_a_workbook_shows_with_zeros(read):
    def as_postal_codes(sheet):
        for cell in sheet["A"]:
            cell.number_format = "00000"

    table = read(workbook([["b", "class"], [501, "x"], [60614, "y"]], as_postal_codes))
    assert table.features["b"].tolist() == ["00501", "60614"]


def test_padded_amounts_stay_numbers(read):
    amounts = [0, *RANDOM.integers(2000, size=N - 1)]
    table = read(with_column("b", [f"{amount:05}" for amount in amounts]))
    assert table.features["b"].tolist() == amounts
    assert "'00000' as 0" in " ".join(table.notes)


def counts(cells, separator="\t"):
    rows = [("n", "class"), *zip(cells, "xyxy", strict=True)]
    return "\n".join(map(separator.join, rows))


@pytest.mark.parametrize("separator", "\t,|")
def test_points_that_may_separate_thousands(read, separator):
    content = counts(["7.250", "980", "12.004", "1.300"], separator)
    with pytest.raises(InputError, match=r"'7\.250' in column 'n'.*`decimal"):
        read(content)
    assert read(content, decimal=",").features["n"].tolist() == [7250, 980, 12004, 1300]
    assert read(content, decimal=".").features["n"].tolist() == [7.25, 980, 12.004, 1.3]


@pytest.mark.parametrize(
    "content",
    [
        counts(["7.250", "0.980", "12.004", "1.300"]),
        counts(["7.25", "980", "12.004", "1.3"]),
        counts(["7.250", "1.980", "12.004", "1.300"], ","),
        workbook([["n", "class"], [7.251, "x"], [980, "y"]]),
    ],
    ids=["below one", "trimmed", "commas", "xlsx"],
)
def test_ordinary_three_decimals_are_decimals(read, content):
    assert read(content).features["n"][0] == pytest.approx(7.25, abs=0.01)


def test_times_of_day_are_not_libsvm(read):
    assert len(read("x 10:30 11:15\ny 9:00 12:45\n", target="column1").labels) == 2


def test_keel_names_its_target(read):
    header = "@relation r\n@attribute kind {p,q}\n@attribute soil {s,t}\n@inputs soil\n"
    assert read(header + "@outputs kind\n@data\np,t\nq,s\n", None).labels.tolist() == ["p", "q"]


def test_long_ids_in_parquet_stay_apart(read):
    content = WHOLE.assign(case=2**60 + np.arange(N) // 2).to_parquet()
    assert len(set(read(content, groups="case").groups)) == N // 2


def test_numbers_that_were_saved_as_categories_are_categories(read):
    table = read(WHOLE.assign(b=pd.Categorical([10, 20] * 40)).to_parquet())
    assert table.features["b"].tolist() == ["10", "20"] * 40
