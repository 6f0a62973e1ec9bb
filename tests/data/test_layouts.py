"""Tables as R, spreadsheets and gene databases lay them out."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from optifeat.errors import InputError
from optifeat.study.config.model import Dataset
from tests.data.samples import (
    HEADER,
    ROWS,
    assert_is_sample,
    frame,
    text,
    warnings_of,
    workbook,
)

IRON = [1.5 * row for row in range(12)]
ZINC = [row * 7 % 11 / 2 for row in range(12)]
LABELS = ["x", "y"] * 6
BODY = [list(row) for row in zip(IRON, ZINC, LABELS, strict=True)]


def as_csv(rows):
    return text(header=None, rows=rows)


def assert_is_body(table, names):
    assert table.features.to_dict("list") == dict(zip(names, [IRON, ZINC], strict=True))
    assert table.labels.tolist() == LABELS


csv_and_xlsx = pytest.mark.parametrize("saved", [as_csv, workbook], ids=["csv", "xlsx"])


@pytest.mark.parametrize(("separator", "decimal"), [" .", "\t.", ";,"])
def test_r_write_table(read, separator, decimal):
    lines = ['"size"|"said"|"class"', '"1"|1.5|"a \\"b\\""|"x"', '"2"|NA|"c d"|"y"']
    table = read("\n".join(lines).replace("|", separator).replace(".", decimal))
    assert table.features.fillna(-1).to_dict("list") == {
        "size": [1.5, -1],
        "said": ['a "b"', "c d"],
    }
    assert "'column1'" in table.actions[0]


@pytest.mark.parametrize(
    "content",
    [
        "a\t\tb\tclass\n1\t\t2\tx\n30000000\t4\ty\n",
        "a\tb\tclass\n1\t\t2\t\tx\n30000000\t4\ty\n",
        "a\t\t\tb\tclass\n1\t\t2\t\tx\n30000000\t4\t\t\ty\n",
        "1\t\t2\tx\n30000000\t4\ty\n1\t2\t\tx\n",
    ],
)
def test_runs_of_tabs_that_align_the_columns(read, content):
    table = read(content, "class" if "class" in content else "column3")
    assert table.features.to_numpy()[:2].tolist() == [[1, 2], [30_000_000, 4]]
    assert table.labels[:2].tolist() == ["x", "y"]


def test_two_tabs_are_otherwise_a_missing_value(read):
    assert_is_sample(read(text("\t")))
    with pytest.raises(InputError, match="line 2, has 4 fields"):
        read("a\tb\tclass\n1\t\t2\tx\n3\t\ty\n")


@csv_and_xlsx
@pytest.mark.parametrize(
    ("upper", "lower", "names"),
    [
        (["Blood", None, "class"], ["iron", "zinc", None], ["iron", "zinc"]),
        (["Blood", "Blood", "class"], ["iron", "zinc", None], ["iron", "zinc"]),
        (["Blood", "Blood", "class"], [2020, 2021, None], ["2020", "2021"]),
        (["Blood", None, "Outcome"], ["iron", "zinc", "class"], ["iron", "zinc"]),
        (["iron", "zinc", "class"], ["mg", "mg", None], ["iron", "zinc"]),
        (["iron", "zinc", "class"], ["mg", "kg", "text"], ["iron", "zinc"]),
    ],
)
def test_a_header_of_two_rows(read, saved, upper, lower, names):
    table = read(saved([upper, lower, *BODY]))
    assert_is_body(table, names)
    assert not warnings_of(table)


def test_a_header_of_merged_cells(read):
    def merge(sheet):
        sheet.merge_cells("A1:B1")
        sheet.merge_cells("C1:C2")

    table = read(workbook([["Blood", None, "class"], ["iron", "zinc"], *BODY], merge))
    assert_is_body(table, ["iron", "zinc"])
    assert "Read rows 1 and 2 as one header" in " ".join(table.notes)


@csv_and_xlsx
def test_names_that_repeat_take_their_groups(read, new_rows, saved):
    header = [["Left", None, "Right", None, None], ["x", "y", "x", "y", "class"]]
    content = saved([*header, *([-iron, -zinc, iron, zinc, label] for iron, zinc, label in BODY)])
    features = read(content).features
    assert list(features) == ["Left x", "Left y", "Right x", "Right y"]
    assert features["Right x"].tolist() == IRON
    new = saved([header[0][:4], header[1][:4], [-1, -2, 3, 4]])
    assert new_rows(content, new, target="class").to_numpy().tolist() == [[-1, -2, 3, 4]]


@csv_and_xlsx
@pytest.mark.parametrize(
    "top",
    [
        [["Exported", "by hand", None], ["iron", None, "class"]],
        [["iron", None, "class"], [7, 8, None]],
    ],
    ids=["a title", "a row with no label"],
)
def test_what_is_no_second_header_row(read, saved, top):
    assert_is_body(read(saved([*top, *BODY])), ["iron", "column2"])


def test_a_third_header_row_is_named_as_the_cause(read):
    top = [["Blood", None, "class"], ["iron", "zinc", None], ["mg", "mg", "text"]]
    with pytest.raises(InputError, match=r"table.csv: Line 3 looks like another header row.*'mg'"):
        read(as_csv([*top, *BODY]))


# 1234.5, -1234.5 and 0, as a spreadsheet shows them and saves them as text.
ACCOUNTING = {
    "us": [" $1,234.50 ", " $(1,234.50)", " $-   "],
    "us, padded": [" $  1,234.50 ", " $ (1,234.50)", " $        -   "],
    "us currency": ["$1,234.50 ", "($1,234.50)", "$0.00 "],
    "british": [" £1,234.50 ", "-£  1,234.50 ", " £-   "],
    "german": [" 1.234,50 € ", "-   1.234,50 € ", " -   € "],
    "french": [" 1\u00a0234,50 € ", "(1\u00a0234,50) €", " -   € "],
    "dutch": [" € 1.234,50 ", " € 1.234,50-", " € -   "],
    "swiss": [" CHF 1'234.50 ", " CHF -1'234.50 ", " CHF -   "],
    "brazilian": [" R$ 1.234,50 ", "-R$ 1.234,50 ", " R$ -   "],
}


@pytest.mark.parametrize("style", ACCOUNTING)
def test_accounting_formats(read, new_rows, style):
    content = "sum;class\n{};x\n{};y\n{};x\n".format(*ACCOUNTING[style])
    assert read(content).features["sum"].tolist() == [1234.5, -1234.5, 0]
    for amount, number in zip(ACCOUNTING[style], [1234.5, -1234.5, 0], strict=True):
        assert new_rows(content, f"sum\n{amount}\n", target="class")["sum"].tolist() == [number]


def test_a_bare_dash_among_amounts_may_be_zero(read):
    table = read('sum,class\n"1,234.50",x\n"(20.00)",y\n - ,x\n')
    np.testing.assert_array_equal(table.features["sum"], [1234.5, -20, np.nan])
    assert "'-' in line 4" in table.actions[0] and table.parts == {"sum": ["missing"]}


@pytest.mark.parametrize("grades", [["CAD1", "CAD2"], ["CHF 1", "CHF 4"], ["CAD-1", "CAD-3"]])
def test_grades_are_no_money(read, grades):
    table = read("grade,class\n{},x\n{},y\n".format(*grades))
    assert table.features["grade"].tolist() == grades


COLUMNS = [list(column) for column in zip(HEADER, *ROWS, strict=True)]
SAMPLES = ["s1", "s2", "s3", "s4"]


@csv_and_xlsx
@pytest.mark.parametrize(
    "top",
    [
        [],
        [["gene", *SAMPLES]],
        [[None, *SAMPLES]],
        [["id", 7, 8, 9, 10]],
        [["Run 7"], [None, *SAMPLES]],
    ],
    ids=["no names", "names", "empty corner", "numbers as names", "title"],
)
def test_transpose(read, saved, top):
    assert_is_sample(read(saved([*top, *COLUMNS]), transpose=True))


def test_transpose_of_what_r_writes(read):
    assert_is_sample(read(text(" ", missing="NA", header=SAMPLES, rows=COLUMNS), transpose=True))


def test_transpose_of_a_matlab_matrix(read):
    savemat(saved := io.BytesIO(), {"X": [IRON, ZINC], "Y": LABELS})
    assert_is_body(read(saved.getvalue(), None, transpose=True), ["x1", "x2"])


@pytest.mark.parametrize("names", [["gene", *SAMPLES], [None, *SAMPLES], SAMPLES, None])
@pytest.mark.parametrize("step", [1, -1], ids=["labels last", "labels first"])
def test_transpose_is_suggested(read, names, step):
    with pytest.raises(InputError, match=r"table\.csv.*set `transpose: true`"):
        read(text(header=names, rows=COLUMNS[::step]))


@pytest.mark.parametrize(
    "content",
    [as_csv([["iron", "zinc", "class"], *BODY]), frame().to_parquet(), "1 1:2\n2 1:3\n"],
    ids=["csv", "parquet", "libsvm"],
)
def test_transpose_where_the_samples_are_rows(read, content):
    with pytest.raises(InputError, match=r"table\.csv.*[Rr]emove `transpose`"):
        read(content, transpose=True)


def test_transpose_is_in_a_tables_key_only_where_it_is_set():
    settings = {"path": "genes.csv", "target": "kind"}
    assert Dataset(**settings).source_settings() == settings
    settings["transpose"] = True
    assert Dataset(**settings).source_settings() == settings


def test_new_rows_are_transposed_as_in_training(new_rows):
    new = "gene,s5,s6\nincome,10,20\ncolour,red,café\nlength,1.5,2\n"
    rows = new_rows(as_csv(COLUMNS), new, target="class", transpose=True)
    assert rows.to_numpy().tolist() == [[1.5, 10, "red"], [2, 20, "café"]]


@pytest.mark.slow
@pytest.mark.parametrize("place", ["Z1048576", "XFD3", "XFD1048576", "A500000"])
def test_a_stray_cell_costs_no_memory(read, place):
    content = workbook(change=lambda sheet: sheet.__setitem__(place, "x"))
    read(workbook())  # for its imports
    tracemalloc.start()
    try:
        table = read(content)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_is_sample(table)
    assert f"far from the table, first 'x' in {place}." in " ".join(table.notes)
    assert peak < 4_000_000  # less than a pointer for each of the empty rows


def test_pandas_columns_of_two_levels(read):
    names = [("Blood", "iron"), ("Blood", "zinc"), ("class", "")]
    content = pd.DataFrame(BODY, columns=pd.MultiIndex.from_tuples(names)).to_csv()
    assert_is_body(read(content), ["iron", "zinc"])


@pytest.mark.parametrize(
    "header",
    [
        [["continuous", "continuous", "discrete"], [None, None, "class"]],
        [["c", "c", "d"], [None, None, "c"]],
        [["c", "c", "d"], [None, None, None], [None, None, "class"]],
        [["c", None, "x y"], ["unit=mg", None, "class"]],
        [["continuous", "continuous", "discrete"], [None, None, None]],
    ],
    ids=["long", "short", "blank row", "values", "no roles"],
)
def test_oranges_header(read, new_rows, header):
    content = text("\t", header=["iron", "zinc", "class"], rows=[*header, *BODY])
    assert_is_body(read(content), ["iron", "zinc"])
    assert new_rows(content, content, target="class")["iron"].tolist() == IRON


def test_oranges_types_and_roles_count(read):
    rows = [["c", "d", "d", "s"], [None, None, "class", "meta"], *([*row, "a"] for row in BODY)]
    table = read(
        text("\t", header=["iron", "zinc", "kind", "remark"], rows=rows), None, use=["zinc"]
    )
    assert table.features.dtypes.to_dict() == {"iron": float, "zinc": object}
    assert table.labels.tolist() == LABELS


def test_rows_of_letters_are_no_orange_header(read):
    assert len(read("a,b,class\nc,d,s\nc,i,m\nd,d,s\n").labels) == 3


@csv_and_xlsx
def test_qualtrics_header(read, saved):
    ids = [f'{{"ImportId":"QID{number}"}}' for number in (1, 2, 3)]
    rows = [["Q1", "Q2", "class"], ["How much iron?", "And zinc, in mg?", "Which?"], ids, *BODY]
    content = (
        workbook(rows)
        if saved is workbook
        else pd.DataFrame(rows).to_csv(index=False, header=False)
    )
    assert_is_body(read(content), ["Q1", "Q2"])


def hiding(rows=(), columns=""):
    def hide(sheet):
        for row in rows:
            sheet.row_dimensions[row].hidden = True
        for column in columns:
            sheet.column_dimensions[column].hidden = True

    return hide


def test_hidden_rows_stop_until_the_user_says_what_they_are(read):
    content = workbook([["iron", "zinc", "class"], [7, 7, "x"], *BODY], hiding([2]))
    with pytest.raises(InputError, match=r"1 hidden row of 13, first row 2.*`hidden_rows"):
        read(content)
    assert_is_body(read(content, hidden_rows="skip"), ["iron", "zinc"])
    assert read(content, hidden_rows="read").features["iron"].tolist() == [7, *IRON]


def test_hidden_rows_outside_the_table_change_nothing(read):
    assert_is_sample(read(workbook([["A title"], HEADER, [], *ROWS], hiding([1, 3, 99]))))


def test_a_hidden_column_is_left_out_unless_it_is_used(read):
    content = workbook(change=hiding(columns="B"))
    assert list(read(content).features) == ["length", "colour"]
    assert_is_sample(read(content, use=["income"]))


def test_hidden_samples_in_columns(read):
    content = workbook([[*row, row[1]] for row in COLUMNS], hiding(columns="F"))
    assert_is_sample(read(content, transpose=True, hidden_rows="skip"))
