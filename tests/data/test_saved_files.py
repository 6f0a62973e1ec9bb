"""However the sample is saved, it is read as the same table."""

import bz2
import gzip
import io
import lzma
import re
import unicodedata
import zipfile

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.data.samples import (
    HEADER,
    ROWS,
    assert_is_sample,
    frame,
    text,
    warnings_of,
    workbook,
    zipped,
)

CLEAN = text()
ARFF_HEADER = """% a remark
@RELATION 'a sample'
@attribute length integer
@attribute 'income'\tREAL
@attribute colour {red, café, 'dark blue'}
@attribute class {yes,no,unused}
@data
"""
ARFF = ARFF_HEADER + text(missing="?", header=None).replace("dark blue", "'dark blue'")
SPARSE = "{0 5.25,1 1200}\n{0 ?,1 34500,2 café,3 no}\n{0 -.5,1 560,2 'dark blue'}\n"


def grouped(thousands, decimal):
    return lambda value: f"{value:,}".translate({ord(","): thousands, ord("."): decimal})


def each_line(pattern):
    return "".join(pattern.format(line) + "\n" for line in CLEAN.splitlines())


def saved_by(write, **options):
    write(saved := io.BytesIO(), **options)
    return saved.getvalue()


def strict(content):
    """Give a workbook the namespaces of Excel's "Strict Open XML Spreadsheet"."""
    usual = rb"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts = {n: re.sub(usual, rb"http://purl.oclc.org/ooxml/\1/", p) for n, p in parts.items()}
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(
        b"<workbook ", b'<workbook conformance="strict" '
    )
    return zipped(parts)


VIEWS = pa.table(pl.from_pandas(frame()))  # whose text is of the type string_view
SAVED = {
    "csv": CLEAN,
    "tsv": text("\t"),
    "pipes": text("|"),
    "spaces": text(" ", missing="?"),
    "semicolons": text(";"),
    "decimal commas": text(";", grouped("", ",")),
    "quoted decimal commas": text(",", grouped("", ",")),
    "thousands commas": text(",", grouped(",", ".")),
    "thousands points": text(";", grouped(".", ",")),
    "thousands points in tsv": text("\t", grouped(".", ",")),
    "thousands spaces": text(";", grouped("\u202f", ",")),
    "thousands apostrophes": text(";", grouped("'", ".")),
    "exponents": text(number=lambda value: f"{value:.6E}"),
    "currency": text(number=lambda value: f"${value:,}"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "minus as brackets": CLEAN.replace("-0.5", "(0.5)"),
    "trailing minus": CLEAN.replace("-0.5", "0.5-"),
    "full-width digits": CLEAN.replace("560", "\uff15\uff16\uff10"),
    "excel hint": "sep=;\n" + text(";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": text("\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "nul padding": CLEAN.replace("red", "red\0\0"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "title": "Survey of 2024, second wave\n\n" + CLEAN,
    "padded title": "Survey,,,\n,,,\n" + CLEAN,
    "title naming the target": "Target,class,,\n" + CLEAN,
    "title longer than the table": "Survey, 2024, final\n" * 6 + text(";"),
    "remark below": CLEAN + "\nExported by hand\n",
    "empty rows": "\n" + each_line("{}\n,,,\n"),
    "empty columns": each_line(",{},,"),
    "named empty column": each_line("{},").replace("class,", "class,notes"),
    "header again": CLEAN + CLEAN.splitlines()[0],
    "stray spaces": each_line(" {} ").replace(",", " , "),
    "spaces round quotes": CLEAN.replace("red", ' "red" '),
    "spaces after empty quotes": text(missing="MARK").replace("MARK", '"" '),
    "question mark": text(missing="?"),
    "NA": text(missing="NA"),
    "#N/A": text(missing="#N/A"),
    "formula error": text(missing="#DIV/0!"),
    "target in capitals": CLEAN.replace("class", "Class"),
    "dash": text(missing="-"),
    "pandas index": frame().to_csv(),
    "arff": ARFF,
    "arff from windows": ARFF.replace("\n", "\r\n").encode("cp1252"),
    "sparse arff": ARFF_HEADER + SPARSE + "{0 1234.5,1 7,3 no}\n",
    "parquet": frame().to_parquet(),
    "parquet with index": frame().set_axis([9, 4, 7, 1]).to_parquet(),
    "parquet categories": frame().astype({"colour": "category", "income": "Int32"}).to_parquet(),
    "parquet numbers as text": frame().assign(length=["5.25", "?", "-.5", "1234.5"]).to_parquet(),
    "parquet of views": saved_by(lambda file: pq.write_table(VIEWS, file)),
    "parquet by polars": saved_by(pl.from_arrow(VIEWS).write_parquet),
    "feather": saved_by(frame().to_feather),
    "feather by polars": saved_by(pl.from_arrow(VIEWS).write_ipc, compression="zstd"),
    "xlsx": workbook(),
    "strict xlsx": strict(workbook()),
    "xlsx with title and margins": workbook(
        [["Survey"], [], *([None, *r] for r in [HEADER, *ROWS])]
    ),
    "xlsx with other sheets": workbook(readme=[["About", "this"]], empty=[]),
    "xlsx numbers as text": workbook([HEADER, ["5.25", "1200", "red ", "yes"], *ROWS[1:]]),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip of arff": gzip.compress(ARFF.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"a/t.csv": CLEAN, "__MACOSX/a/._t.csv": "x", "README.txt": "x"}),
    "zip of xlsx": zipped({"t.xlsx": workbook()}),
    "zip of gzip": zipped({"t.csv.gz": gzip.compress(CLEAN.encode()), "README": "x"}),
}


@pytest.mark.parametrize("kind", SAVED)
def test_every_form_gives_the_clean_table(read, kind):
    table = read(SAVED[kind])
    assert_is_sample(table)
    assert table.digest == read(CLEAN).digest
    assert not warnings_of(table)


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata(read, version):
    rows = frame().rename(columns={"class": "kind"})  # Stata reserves that name
    assert_is_sample(read(saved_by(rows.to_stata, write_index=False, version=version), "kind"))


@pytest.mark.parametrize("header", [None, False])
@pytest.mark.parametrize("content", [text(header=None), workbook(ROWS)], ids=["csv", "xlsx"])
def test_no_header(read, content, header):
    table = read(content, target="column4", header=header)
    assert_is_sample(table, ["column1", "column2", "column3"])


@pytest.mark.parametrize(
    ("kind", "note"),
    [
        (
            "csv",
            "Read 4 rows, 2 numeric and 1 nominal features with 1 missing value, and 2 classes",
        ),
        ("csv", "in 'class': yes (2) and no (2)."),
        ("semicolons", "with ';' between the fields"),
        ("thousands commas", "'1,234.5' as 1234.5"),
        ("minus as brackets", "'(0.5)' as -0.5 in 'length'"),
        ("windows-1252", "as windows-1252"),
        ("title", "above line 3 as a title"),
        ("remark below", "from line 7: 'Exported by hand'"),
        ("named empty column", "Left out 'notes' for being empty."),
        ("xlsx with other sheets", "the sheet 'Sheet'"),
    ],
)
def test_says_what_was_read(read, kind, note):
    assert note in " ".join(read(SAVED[kind]).notes)


def test_percentages_are_what_a_spreadsheet_stores(read):
    assert read("a,class\n12.3%,x\n7 %,y\n").features["a"].tolist() == [0.123, 0.07]


def test_a_label_spelt_like_its_column_is_not_the_header(read):
    table = read(",a,spam\n0,1.5,spam\n1,2.5,ham\n", target="spam")
    assert table.labels.tolist() == ["spam", "ham"]


def test_numbers_as_column_names(read):
    assert read("400,410,class\n1,2,x\n3,4,y\n").features.to_dict("list") == {
        "400": [1, 3],
        "410": [2, 4],
    }


def test_a_workbooks_own_numbers_keep_their_decimal_mark(read):
    table = read(workbook([["a", "b", "class"], [1.234, "1.000,5", "x"], [5.678, "2,5", "y"]]))
    assert table.features.to_dict("list") == {"a": [1.234, 5.678], "b": [1000.5, 2.5]}


def test_a_formula_gives_its_stored_result(read):
    rows = [HEADER, ["=5+0.25", *ROWS[0][1:]], ['=""', *ROWS[1][1:]], *ROWS[2:]]
    with zipfile.ZipFile(io.BytesIO(workbook(rows))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = re.sub(rb"25</f>.*?</c>", b"25</f><v>5.25</v></c>", parts[sheet])
    parts[sheet] = parts[sheet].replace(b'r="A3"', b'r="A3" t="str"')
    assert_is_sample(read(zipped(parts)))


def test_single_precision_keeps_its_digits(read):
    content = frame().assign(length=np.float32([5.1, 0.3, 2, 1])).to_parquet()
    assert read(content).features["length"].tolist() == [5.1, 0.3, 2, 1]


def test_a_merged_cell_counts_for_each_of_its_rows(read):
    table = read(workbook(change=lambda sheet: sheet.merge_cells("C2:C4")))
    assert table.features["colour"].tolist() == ["red"] * 4


@pytest.mark.parametrize("seed", range(5))
def test_floats_survive_exactly(read, seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=40) * 10.0 ** random.integers(-20, 20, 40)
    rows = [[value, "xy"[row % 2]] for row, value in enumerate(values.tolist())]
    for separator, mark in [",.", ";,"]:
        content = text(separator, grouped("", mark), header=["a", "class"], rows=rows)
        np.testing.assert_array_equal(read(content).features["a"], values)
