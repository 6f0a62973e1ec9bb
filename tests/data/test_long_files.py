"""A long file is read in batches, yet what stands far down counts as it would at the top."""

import csv
import io

import numpy as np
import pytest

from optifeat.data.formats import delimited
from optifeat.data.formats.text import decode
from optifeat.errors import InputError

N_ROWS = 600
LATE = 500
LINE = LATE + 2
WHOLE = [row * 37 % 101 for row in range(N_ROWS)]
FRACTIONS = np.random.default_rng(0).normal(size=N_ROWS).tolist()


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(delimited, "_FIRST_CHUNK", 200)
    monkeypatch.setattr(delimited, "_CHUNK", 1000)


def content(late=None, separator=","):
    lines = [f"{WHOLE[row]},{FRACTIONS[row]},c{row % 3},{'xy'[row % 2]}" for row in range(N_ROWS)]
    if late is not None:
        lines[LATE] = late
    return "\n".join(["whole,fraction,colour,class", *lines]).replace(",", separator)


@pytest.mark.parametrize("separator", ",;\t |")
def test_every_value_is_exact(read, separator):
    table = read(content(separator=separator))
    assert table.features.to_dict("list") == {
        "whole": WHOLE,
        "fraction": FRACTIONS,
        "colour": ["c0", "c1", "c2"] * 200,
    }
    assert table.labels.tolist() == ["x", "y"] * 300


@pytest.mark.parametrize(
    ("late", "values"),
    [
        ("NA,?,,x", [-1, -1, -1]),
        ("2.5,3,c0,x", [2.5, 3, "c0"]),
        (' 7 , "1e3" , c1 ,x', [7, 1000, "c1"]),
        ('"7","1,234.5","a, ""b""",x', [7, 1234.5, 'a, "b"']),
        ('(7),1,"' + "a\n" * 900 + 'b",x', [-7, 1, "a\n" * 900 + "b"]),
        ('7,1,5" nail,x', [7, 1, '5" nail']),
        ("\n,,,\nwhole,fraction,colour,class\n7,1,c0,x,,", [7, 1, "c0"]),
    ],
    ids=["gaps", "fraction", "spaces", "quotes", "line ends", "inches", "joined files"],
)
def test_a_late_row_in_another_form(read, late, values):
    features = read(content(late)).features
    assert features.fillna(-1).iloc[LATE].tolist() == values
    assert features["whole"].drop(LATE).tolist() == WHOLE[:LATE] + WHOLE[LATE + 1 :]


@pytest.mark.parametrize(
    ("late", "warning"),
    [
        ("many,1,c0,x", f"'many' in line {LINE}"),
        ("0x1F,1,c0,x", f"'0x1F' in line {LINE}"),
        ("007,1,c0,x", "'007' as 7"),
        ("7,1,c0,", f"no label, first line {LINE}"),
    ],
)
def test_a_late_doubt_is_named(read, late, warning):
    table = read(content(late))
    assert warning in " ".join([*table.actions, *table.notes])


@pytest.mark.parametrize(
    ("late", "message"),
    [
        ("7,1,c0", f"line {LINE}, has 3 fields"),
        ("7,1,c0,x,9", f"line {LINE}, has 5 fields"),
        ('7,1,"c0,x', f"line {LINE}: a quoted field"),
        ("7,inf,c0,x", f"infinite in line {LINE}"),
        ('7,"2,5",c0,x', "mixes decimal points and commas"),
    ],
)
def test_a_late_fault_is_placed(read, late, message):
    with pytest.raises(InputError, match=message):
        read(content(late))


@pytest.mark.parametrize("seed", range(6))
def test_fields_are_those_that_the_csv_module_finds(seed):
    random = np.random.default_rng(seed)
    separator = ",;\t|§,"[seed]
    letters = [*'ab1é"\n ', separator]
    rows = [
        ["".join(random.choice(letters, random.integers(5))) for _ in range(random.integers(2, 6))]
        for _ in range(400)
    ]
    quoting = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][seed % 2]
    csv.writer(saved := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    blocks = delimited._blocks(
        decode(saved.getvalue().encode(), "t"), delimited._Dialect(separator)
    )
    found = [row for block in blocks for row in block.rows()]
    assert [row.fields for row in found] == [[text.strip() for text in row] for row in rows]
    n_lines = [1 + "".join(row).count("\n") for row in rows]
    assert [row.position for row in found] == np.cumsum([1, *n_lines[:-1]]).tolist()
