"""A long file is read in batches, yet what stands far down counts as it would at the top."""

import numpy as np
import pytest

from optifeat.data.formats import delimited
from optifeat.errors import InputError
from tests.data.samples import warnings_of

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
        ("007,1,c0,x", "leading zeros, such as '007'"),
        ("7,1,c0,", f"no label, first line {LINE}"),
    ],
)
def test_a_late_doubt_is_named(read, late, warning):
    assert warning in " ".join(warnings_of(read(content(late))))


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
