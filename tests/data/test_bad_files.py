"""What cannot be read with certainty is refused, with the cause and the remedy."""

import gzip

import numpy as np
import pandas as pd
import pytest

from optifeat.data import limits
from optifeat.errors import InputError
from tests.data.loopback import PAGE
from tests.data.samples import HEADER, ROWS, frame, text, workbook, zipped

ARFF = "@relation r\n@attribute a numeric\n@attribute class {x,y}\n@data\n"
TWO_SHEETS = workbook(old=[HEADER, [1, 2, "red", "x"], [3, 4, "red", "y"]])


@pytest.mark.parametrize(
    ("content", "message", "settings", "first"),
    [
        ('a,class\n"1,234",x\n"5,678",y\n', "`decimal", {"decimal": ","}, 1.234),
        ('a,class\n"1,234",x\n"5,678",y\n', "'1,234' in column 'a'", {"decimal": "."}, 1234),
        ("a;class\n1.234;x\n5.678;y\n", "`decimal", {"decimal": ","}, 1234),
        ("a\tb\tclass\n1.234\t0,5\tx\n5.678\t1\ty\n", "`decimal", {"decimal": ","}, 1234),
        ("a:class\n1:x\n2:y\n", "`separator`", {"separator": ":"}, 1),
        ("a,class\nя,x\nb,y\n".encode("utf-16-le"), "`encoding`", {"encoding": "utf-16-le"}, "я"),
        ("a,class\ninf,x\n2,y\n", "infinite in line 2.*`missing`", {"missing": ["inf"]}, np.nan),
        ('a,class\n1.5,x\n"2,5",y\n', "mixes decimal.*`nominal`", {"nominal": ["a"]}, "1.5"),
        (TWO_SHEETS, "'old' and 'Sheet'. Name one with `sheet`", {"sheet": "old"}, 1),
    ],
    ids=lambda value: value if isinstance(value, str) and "`" in value else "",
)
def test_the_named_setting_settles_an_ambiguity(read, content, message, settings, first):
    with pytest.raises(InputError, match=message):
        read(content)
    np.testing.assert_equal(read(content, **settings).features.iloc[0, 0], first)


def test_a_first_row_of_numbers_may_be_data_or_names(read):
    content = "0,1\n5,7\n6,8\n5,8\n"
    with pytest.raises(InputError, match=r"`header: false`.*`header: true`"):
        read(content, target="1")
    assert len(read(content, target="1", header=True).labels) == 3


REFUSED = {
    "empty": ("", "is empty"),
    "header only": ("a,class\n", "no rows"),
    "long row": (text() + "1,2,3,4,5\n", "line 6, has 5 fields where line 1 has 4"),
    "cut-off row": (text() + "1,2", "line 6, has 2 fields"),
    "open quote": ('a,class\n"1,x\n2,y\n', "line 2: a quoted field"),
    "twin columns": ("a,a,class\n1,2,x\n", "two columns called 'a'"),
    "web page": (PAGE, "web page"),
    "web page in utf-16": (PAGE.decode().encode("utf-16"), "web page"),
    "lfs pointer": ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "json": ('[{"a": 1, "class": "x"}]', "JSON"),
    "binary": (bytes(range(256)), "not a text file"),
    "xls": (b"\xd0\xcf\x11\xe0" + bytes(99), "Save it as xlsx"),
    "ods": (zipped({"content.xml": ""}), "OpenDocument"),
    "docx": (zipped({"[Content_Types].xml": "<a/>"}), "not a readable xlsx"),
    "cut-off xlsx": (workbook()[:-99], "cannot be unpacked"),
    "formula": (workbook([HEADER, ["=1+1", *ROWS[0][1:]]]), "A2, has a formula with no stored"),
    "cut-off gzip": (gzip.compress(text().encode())[:-9], "cannot be unpacked"),
    "cut-off parquet": (frame().to_parquet()[:-9], "not valid Parquet"),
    "two tables": (zipped({"a.csv": "", "b.csv": ""}), "holds a.csv and b.csv"),
    "arff undeclared": (ARFF + "1,x\n2,z\n", "line 6.*not among"),
    "arff word": (ARFF + "one,x\n", "line 5.*other than a number"),
    "arff short row": (ARFF + "1,x\n2\n", "line 6"),
    "arff no rows": (ARFF, "no rows"),
    "unknown target": ("a,clas\n1,x\n2,y\n", "table.csv: `target` names 'class'.*mean 'clas'"),
    "one class": ("a,class\n1,x\n2,x\n", "only one class, 'x'"),
    "no labels": ("a,class\n1,\n2,?\n", "no labels"),
    "no features": ("a,class\n,x\n?,y\n", "No feature"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_refusals(read, kind):
    content, message = REFUSED[kind]
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"drop": ["color"]}, "`drop` names 'color'.*'colour'"),
        ({"target": None}, "Name the column to predict.*length, income"),
        ({"groups": "length"}, "'length' has no value in row 3"),
        ({"sha256": "0" * 64}, "Checksum mismatch"),
        ({"sheet": "sheet1"}, "Did you mean 'Sheet'"),
    ],
)
def test_settings_that_do_not_fit_the_file(read, settings, message):
    with pytest.raises(InputError, match=message):
        read(workbook(), **settings)


def test_a_wrong_path(fetch, save, tmp_path):
    save(text())
    with pytest.raises(InputError, match=r"no file .*Did you mean 'table\.csv'"):
        fetch(path=tmp_path / "tabel.csv")
    with pytest.raises(InputError, match="Cannot read"):
        fetch(path=tmp_path)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "content",
    [text().encode(), (ARFF + "1,x\n{0 2,1 y}\n").encode(), frame().to_parquet(), workbook()],
    ids=["csv", "arff", "parquet", "xlsx"],
)
def test_damage_never_gives_a_traceback(read, content, seed):
    random, refusals = np.random.default_rng(seed), 0
    for _ in range(25):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(len(damaged), size=2)] = random.integers(256, size=2)
        try:
            read(damaged.tobytes())
        except InputError:
            refusals += 1
    assert refusals


@pytest.mark.parametrize(
    ("header", "offset", "value"),
    [(b"PK\x03\x04", 29, 255), (b"PK\x01\x02", 10, 99), (b"PK\x01\x02", 8, 1)],
    ids=["data past the end", "unknown compression", "password"],
)
def test_a_workbook_with_a_damaged_zip_header_is_refused(read, header, offset, value):
    content = bytearray(workbook())
    content[content.rindex(header) + offset] = value
    with pytest.raises(InputError, match="not a readable xlsx"):
        read(bytes(content))


def test_a_huge_file_is_refused_unread(fetch, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="more than 1 GiB"):
        fetch(path=tmp_path / "huge.csv")


BULK = "a,class\n" + "1,x\n2,y\n" * 5000


@pytest.mark.parametrize(
    "content",
    [gzip.compress(BULK.encode()), zipped({"t.csv": BULK}), workbook([HEADER] + ROWS * 50)],
    ids=["gzip", "zip", "xlsx"],
)
def test_limit_on_unpacked_size(read, monkeypatch, content):
    monkeypatch.setattr(limits, "MAX_BYTES", 20_000)
    with pytest.raises(InputError, match="once unpacked, holds more than"):
        read(content)


def test_limit_on_columns_after_encoding(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 199)
    rows = "".join(f"p{row},q{row % 150},{'xy'[row % 2]}\n" for row in range(300))
    with pytest.raises(InputError, match=r"200 columns; the limit is 199. 'name' has the most"):
        read("name,shop,class\n" + rows, use=["name", "shop"], groups=False)


def test_limit_on_the_cells_that_a_sparse_file_stands_for(read):
    attributes = "".join(f"@attribute a{number} numeric\n" for number in range(5000))
    with pytest.raises(InputError, match="the limit is 250,000,000 values"):
        read(f"@relation r\n{attributes}@data\n" + "{}\n" * 50_001)


def test_limit_on_the_cells_of_a_parquet_file(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 99)
    with pytest.raises(InputError, match=r"table\.csv has 50 rows of 2 columns"):
        read(pd.DataFrame(np.zeros((50, 2)), columns=["a", "class"]).to_parquet())


def test_limit_on_classes(read):
    lines = ["a,class", *(f"1,c{number}" for number in range(limits.MAX_CLASSES + 1))]
    assert len(set(read("\n".join(lines[:-1])).labels)) == 1000
    with pytest.raises(InputError, match="1,001 classes; the limit is 1,000"):
        read("\n".join(lines))
