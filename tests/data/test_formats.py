"""ARFF, KEEL, LIBSVM and MATLAB files, as their own tools write them."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from optifeat.data import limits
from optifeat.data.encoding import Encoding, as_rows, categories_of
from optifeat.errors import InputError
from tests.data.samples import assert_is_sample, warnings_of, zipped

HEADER = """@relation sample
@attribute length numeric
@attribute income numeric
@attribute colour {red,café,'dark blue'}
@attribute class {yes,no}
@data
"""
ROWS = "5.25,1200,red,yes\n?,34500,café,no\n-0.5,560,'dark blue',yes\n1234.5,7,red,no\n"
SPARSE = """{0 5.25, 1 1200}
{0 ?, 1 34500, 2 café, 3 no}
{0 -.5, 1 560, 2 'dark blue'}
{0 1234.5, 1 7, 3 no}
"""
KEEL = """@relation sample
@attribute class{yes, no}
@attribute length real[-0.5, 1234.5]
@attribute income integer [7, 34500]
@attribute colour {red, café, 'dark blue'}
{roles}
@data
yes, 5.25, 1200, red
no, <null>, 34500, café
yes, -0.5, 560, 'dark blue'
no, 1234.5, 7, red
"""
X = np.array([[0, 1.5, 0, 2], [3, 0, -1e-3, 0], [0, 0, 0, 0], [7, 8, 9, 0.25]])
Y = np.array([1, -1, 1, -1])
LIBSVM = "+1 2:1.5 4:2\n-1 1:3 3:-1e-3\n1\n-1 1:7 2:8 3:9 4:.25\n"


def ending(lines, suffix):
    return lines.replace("\n", f"{suffix}\n")


def svmlight(X, y, **options):
    dump_svmlight_file(X, y, saved := io.BytesIO(), **options)
    return saved.getvalue()


def matlab(compress=False, **variables):
    savemat(saved := io.BytesIO(), variables, do_compression=compress)
    return saved.getvalue()


def assert_is_matrix(table, first=1, labels=("1", "-1", "1", "-1")):
    assert list(table.features) == [f"x{first + column}" for column in range(4)]
    np.testing.assert_array_equal(table.features.to_numpy(), X, strict=True)
    assert table.labels.tolist() == list(labels)


ARFF_FILES = {
    "comments after declarations": ending(HEADER, " % it's {old, young}") + ROWS,
    "comments after rows": HEADER + ending(ROWS, " % it's 1,2"),
    "comments with no space": ending(HEADER + ROWS, "%note"),
    "tabs": (HEADER + ROWS).replace(",", "\t"),
    "spaces": (HEADER + ROWS).replace(",", "  "),
    "trailing comma": HEADER + ending(ROWS, ","),
    "trailing comma in a declaration": HEADER.replace("}", ", }") + ROWS,
    "weights of 1": HEADER + ending(ROWS, ",{1.0}"),
    "sparse": HEADER + SPARSE,
    "sparse with tabs and comments": HEADER + ending(SPARSE.replace(", ", "\t"), " % note"),
    "sparse with a trailing comma": HEADER + SPARSE.replace("}", ",},"),
}


@pytest.mark.parametrize("kind", ARFF_FILES)
def test_arff_as_weka_reads_it(read, kind):
    table = read(ARFF_FILES[kind], None)
    assert_is_sample(table)
    assert not warnings_of(table)


@pytest.mark.parametrize("weight", [",{0}", ", { 0.0 } % note", "\t{0e-3}", "{.0}"])
@pytest.mark.parametrize("rows", [ROWS, SPARSE], ids=["dense", "sparse"])
def test_the_ways_to_write_a_weight(read, rows, weight):
    assert_is_sample(read(HEADER + ending(rows, weight) + rows))


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        ("{'a % b','c,d'}", ["'a % b'", '"c,d"'], ["a % b", "c,d"]),
        ("{10%,20%}", ["10%", "20%"], ["10%", "20%"]),
        ("{<null>,<5}", ["<null>", "<5"], ["<null>", "<5"]),
        ("string", [r"'it\'s {2}'", "'a\tb'"], ["it's {2}", "a\tb"]),
        ('date "yyyy-MM"', ["1970-01", "'1970-02'"], [0, 31]),
    ],
)
def test_arff_text_stays_text(read, kind, cells, values):
    header = f"@relation r\n@attribute class {{x,y}}\n@attribute a {kind}\n@data\n"
    assert read(header + "x,{} % note\ny,{}\n".format(*cells)).features["a"].tolist() == values


BASKETS = "@relation r\n@attribute milk { t}\n@attribute eggs {1}\n@attribute class {x,y}\n@data\n"


@pytest.mark.parametrize("rows", ["t,?,x\n?,1,y\nt,1,x\n", "{1 ?}\n{0 ?,2 y}\n{}\n"])
def test_the_gaps_of_an_attribute_with_one_value_reach_the_methods(read, rows):
    table = read(BASKETS + rows)
    columns = as_rows(table.features, categories_of(table.features))
    encoded = Encoding(columns, "standard").apply(columns)
    assert encoded.tolist() == [[1, 0, 0, 1], [0, 1, 1, 0], [1, 0, 1, 0]]
    assert not warnings_of(table)


def test_sparse_rows_cannot_leave_a_gap_by_omission(read):
    assert "one value declared for 'milk'," in " ".join(read(BASKETS + "{0 t,1 ?}\n{2 y}\n").notes)


@pytest.mark.parametrize(
    "content",
    [
        KEEL.replace("{roles}", "@inputs length, income, colour\n@outputs class"),
        KEEL.replace("{roles}", "@OUTPUT class % note\n@input length,income,colour"),
        KEEL.replace("{roles}", "@inputs length, income, colour"),
        KEEL.replace("{roles}", "").replace("sample\n", "sample\n@outputs class\n"),
        KEEL.replace("{roles}", "").replace("@data", "@data\n@outputs class"),
        "@outputs class\n" + KEEL.replace("{roles}", ""),
        zipped({"t.dat": KEEL.replace("{roles}", "@outputs class"), "t-names.txt": "x"}),
    ],
)
def test_keel(read, content):
    assert_is_sample(read(content, None))


def test_keel_leaves_out_what_is_no_input(read):
    table = read(KEEL.replace("{roles}", "@inputs length\n@outputs class, colour"))
    assert list(table.features) == ["length"]


@pytest.mark.parametrize("roles", ["@outputs class, colour", "@outputs kind"])
def test_keel_without_one_known_output_needs_a_target(read, roles):
    with pytest.raises(InputError, match="`target`"):
        read(KEEL.replace("{roles}", roles), None)


@pytest.mark.parametrize(
    "content",
    [
        LIBSVM,
        ending(LIBSVM, " \r"),
        "\ufeff# a remark\n\n" + ending(LIBSVM, " # 9:9"),
        LIBSVM.replace(" ", "\t").encode("utf-16"),
        gzip.compress(LIBSVM.encode()),
        svmlight(X, Y, zero_based=False, comment="a remark"),
    ],
)
def test_libsvm(read, content):
    table = read(content, None)
    assert_is_matrix(table)
    assert "classes in 'class'" in table.notes[0]


def test_libsvm_that_counts_from_zero_and_has_queries(read):
    content = svmlight(X, Y, query_id=[4, 4, 9, 9])
    assert_is_matrix(read(content), first=0)
    assert read(content, groups="qid").groups.tolist() == ["4", "4", "9", "9"]


def test_libsvm_that_resembles_times_of_day(read):
    assert read("1 1:25 2:30\n2 1:41 2:17\n").features.to_numpy().tolist() == [[25, 30], [41, 17]]


@pytest.mark.parametrize(
    "content",
    [
        "class,when,size\nx,2024-01-31 10:30,5\ny,2024-02-01 11:45,6\n",
        "class,result\nx,won 3:1\ny,lost 0:2\n",
        "class odds\nx 3:1\ny 5:2\n",
    ],
)
def test_tables_that_resemble_libsvm(read, content):
    assert read(content, header=True).labels.tolist() == ["x", "y"]


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("classes", [Y, Y[:, None].astype(float)], ids=["row", "column"])
def test_matlab(read, classes, store, compress):
    table = read(matlab(compress, notes="other", X=store(X), Y=classes), None)
    assert_is_matrix(table)
    assert "classes in 'Y'" in table.notes[0]


@pytest.mark.parametrize("dtype", [object, str], ids=["cell array", "character matrix"])
def test_matlab_classes_that_are_text(read, dtype):
    labels = ["ash", "é", "ash", "é"]
    assert_is_matrix(read(matlab(X=X, Y=np.array(labels, dtype)), None), labels=labels)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, bool])
def test_matlab_numbers_of_any_type(read, dtype):
    table = read(matlab(X=np.eye(4, dtype=dtype), Y=Y), None)
    np.testing.assert_array_equal(table.features.to_numpy(), np.eye(4), strict=True)


def test_a_real_matlab_file(read, real_data):
    table = read((real_data / "wide/colon.mat").read_bytes(), None)
    assert table.features.shape == (62, 2000)
    assert sorted(np.unique(table.labels, return_counts=True)[1]) == [22, 40]


REFUSED = {
    "arff long row": (HEADER + "1,2,red,yes,3\n", "line 7.*one value for each"),
    "arff relational": (HEADER.replace("numeric", "relational"), "line 2.*the type is not"),
    "arff open quote": (HEADER + "1,2,'dark blue,yes\n", "line 7"),
    "libsvm word": (LIBSVM + "\n1 2:x\n", "line 6.*pairs such as"),
    "libsvm text class": ("spam 1:3\nham 2:1\n", "line 1.*a number as the class"),
    "libsvm order": (LIBSVM + "1 2:1 1:1\n-1 1:1\n", "line 5.*do not ascend"),
    "libsvm multi-label": (LIBSVM + "1,2 1:1\n", "line 5, has several classes"),
    "libsvm infinite": (LIBSVM + "1 2:inf\n", "'x2' is infinite in line 5"),
    "libsvm wide": (LIBSVM + "1 99999999999:1\n", "99,999,999,999 columns; the limit is 50,000"),
    "libsvm large": ("1 50000:1\n" * 5001, "the limit is 250,000,000 values"),
    "matlab 7.3": (b"MATLAB 7.3 MAT-file".ljust(512) + b"\x89HDF", "7.3 file.*'-v7'"),
    "matlab names": (matlab(fea=X, gnd=Y), "no variable X or Y; it holds fea and gnd"),
    "matlab transposed": (matlab(X=X[:3], Y=Y), "3 samples in X, but is 1 x 4.*`transpose: true`"),
    "matlab one-hot": (matlab(X=X, Y=np.eye(4)), "Save Y as one column"),
    "matlab complex": (matlab(X=X * 1j, Y=Y), "real numbers"),
    "matlab struct": (matlab(X={"a": X}, Y=Y), "real numbers"),
    "matlab cut off": (matlab(X=X, Y=Y)[:-9], "is damaged"),
    "matlab large": (matlab(X=sparse.csc_array((10**7, 99)), Y=Y), "250,000,000 values"),
    "octave text": ("# Created by Octave 9\n# name: X\n", "Octave's text format"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_refusals(read, kind):
    content, message = REFUSED[kind]
    with pytest.raises(InputError, match=message) as refusal:
        read(content, None)
    assert "table.csv" in str(refusal.value)


def test_libsvm_is_measured_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 3)
    with pytest.raises(InputError, match="4 columns; the limit is 3"):
        read(LIBSVM + "1 2:x\n")


@pytest.mark.parametrize(
    ("training", "content"),
    [
        (LIBSVM, "0 2:5\n0 1:6\n"),
        (LIBSVM, "2:5\n1:6\n"),
        (LIBSVM, "x1,x2,x3,x4\n0,5,0,0\n6,0,0,0\n"),
        (svmlight(X, Y), "0 1:5\n0 0:6\n"),
        (matlab(X=X, Y=Y), matlab(X=[[0, 5, 0, 0], [6, 0, 0, 0]])),
        (matlab(X=X, Y=Y), "0 2:5\n0 1:6\n"),
    ],
    ids=["narrower", "no classes", "csv", "from zero", "matlab", "matlab, then libsvm"],
)
def test_new_rows(new_rows, training, content):
    assert new_rows(training, content).to_numpy().tolist() == [[0, 5, 0, 0], [6, 0, 0, 0]]


def test_new_libsvm_rows_that_are_wider(new_rows, said):
    rows = new_rows(LIBSVM, "0 1:1 4:2 900000:3\n", drop=["x4"])
    assert rows.to_numpy().tolist() == [[1, 0, 0]]
    assert "Skipped 1 value at indices above 4, the highest in training." in said


@pytest.mark.parametrize(
    ("training", "content", "message"),
    [
        (LIBSVM, svmlight(X, Y), "count its indices from 0"),
        (svmlight(X, Y), LIBSVM, "count its indices from 1"),
        (matlab(X=X, Y=Y), matlab(X=np.eye(5)), "5 columns, and the training rows had 4"),
    ],
    ids=["from 0", "from 1", "matlab"],
)
def test_new_rows_whose_columns_may_have_shifted(new_rows, training, content, message):
    with pytest.raises(InputError, match=message):
        new_rows(training, content)


def test_new_keel_rows(new_rows):
    training = KEEL.replace("{roles}", "@outputs class")
    rows = new_rows(training, training[: training.index("yes, 5")] + "<null>, 1, <null>, red\n")
    assert rows.fillna(-1).to_numpy().tolist() == [[1, -1, "red"]]


def test_a_list_of_values_may_run_over_several_lines(read):
    header = HEADER.replace("{red,café,", "{ % colours, {all}\n red,\n\n café , % a drink\n")
    assert_is_sample(read(header.replace("yes,no}", "yes\nno\n}") + ROWS))


@pytest.mark.parametrize("written", [r"'donor\'s mark'", '''"donor's mark"''', r"'donor\'s\tmark'"])
def test_arff_names_are_unescaped(read, written):
    table = read(HEADER.replace("length", written) + ROWS)
    assert_is_sample(table, ["donor's mark", "income", "colour"])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"$FL2@(#) IBM SPSS STATISTICS" + bytes(200), "an SPSS file"),
        (bytes(12) + b"\xc2\xea\x81\x60\xb3\x14\x11\xcf" + bytes(200), "a SAS file"),
        (b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!000", "a SAS file"),
        (gzip.compress(b"X\n\0\0\0\x03\0\x04\x03\x01"), "an R data file"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\x03"), "an R data file"),
    ],
    ids=["sav", "sas7bdat", "xpt", "rds", "rdata"],
)
def test_the_files_of_other_programs_are_named(read, content, name):
    with pytest.raises(InputError, match=f"is {name}.*CSV"):
        read(content)


def test_stata_labels_are_categories_only_where_every_value_has_one(read):
    ages = [*range(20, 40), -2]
    rows = pd.DataFrame({"age": ages, "sex": [1, 2, 2] * 7, "kind": ["x", "y", "y"] * 7})
    labels = {"age": {-2: "Refused"}, "sex": {1: "male", 2: "female"}}
    rows.to_stata(saved := io.BytesIO(), write_index=False, value_labels=labels)
    features = read(saved.getvalue(), "kind", use=["age", "sex"], groups=False).features
    np.testing.assert_array_equal(features["age"], [*ages[:-1], np.nan])
    assert features["sex"][:2].tolist() == ["male", "female"]
