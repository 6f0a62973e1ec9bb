import numpy as np
import pandas as pd
import pytest

from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError
from tests.data.samples import frame, read_new_rows, text, workbook


@pytest.fixture
def new_rows(save):
    def read(content, fitted_on=None, target="class", **settings):
        spec = DataSpec(path=save(fitted_on or text()), target=target, **settings)
        return read_new_rows(save(content, "new.csv"), spec, fetch_table(spec, [], print), print)

    return read


@pytest.mark.parametrize(
    "content",
    [
        text(),
        "A title\n" + text(";"),
        frame().drop(columns="class").iloc[:, ::-1].assign(extra="?").to_csv(),
        frame().assign(**{"class": None}).to_csv(index=False),
        frame().assign(extra=[[1], [2], [], None]).to_parquet(),
        workbook(),
        frame().rename(columns=str.upper).to_csv(index=False),
    ],
    ids=["same", "title", "reordered", "empty labels", "parquet", "xlsx", "upper case"],
)
def test_the_same_rows_give_the_same_features(new_rows, read, content):
    pd.testing.assert_frame_equal(new_rows(content), read(text()).features)


def test_every_row_is_kept_and_kinds_come_from_the_fitted_table(new_rows):
    rows = new_rows("length,income,colour\n1,,7\n,,\n\n1,,7\nNA,,NA\n,,\n")
    np.testing.assert_array_equal(rows["length"], [1, np.nan, 1, np.nan])
    assert rows["colour"].fillna("gap").tolist() == ["7", "gap", "7", "gap"]
    assert rows.dtypes.tolist() == [float, float, object]


def test_categories_take_the_fitted_spelling(new_rows):
    fitted_on = "code,ok,class\n01,TRUE,x\n02,FALSE,y\n"
    content = pd.DataFrame({"code": [2.0, 1.0, 3.0], "ok": [True, False, True]}).to_parquet()
    assert new_rows(content, fitted_on, nominal=["code"]).to_dict("list") == {
        "code": ["02", "01", "3"],
        "ok": ["TRUE", "FALSE", "TRUE"],
    }


@pytest.mark.parametrize("entry", [{}, {"drop": ["A"]}])
def test_a_column_is_not_taken_for_another_that_training_had(new_rows, entry):
    with pytest.raises(InputError, match="lack 'a'"):
        new_rows("A,b\n1,2\n", "a,A,b,class\n1,5,2,x\n2,3,4,y\n", **entry)


def test_one_feature(new_rows):
    rows = new_rows('my size\n"1,5"\n""\n2\n', "my size,class\n1,x\n2,y\n")
    np.testing.assert_array_equal(rows["my size"], [1.5, np.nan, 2])


@pytest.mark.parametrize("content", ["x,9,5,6\n", "9,5,6\n", "5,6\n", "column4,column3\n6,5\n"])
def test_columns_without_a_header_do_not_shift(new_rows, content):
    rows = new_rows(content, "x,1,2,3\ny,4,5,6\n", "column1", header=False, drop=["column2"])
    assert rows.to_dict("list") == {"column3": [5], "column4": [6]}


def test_a_file_without_a_header_must_have_a_known_width(new_rows):
    with pytest.raises(InputError, match="no header and 4 columns"):
        new_rows("1,2,3,4\n", "x,1,2\ny,4,5\n", "column1", header=False)


def test_a_set_from_another_source(save):
    spec = DataSpec(builtin="iris")
    like = fetch_table(spec, [], print)
    rows = read_new_rows(save(like.features[:1].to_csv(index=False)), spec, like, print)
    pd.testing.assert_frame_equal(rows, like.features[:1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("length,Incme,colour\n1,2,red\n", r"new\.csv: The rows lack 'income'.*also have Incme"),
        ("length,Income,INCOME,colour\n1,2,3,red\n", "lack 'income'.*have Income and INCOME"),
        ("length,income,colour\n1,2,red\n1,lots,red\n", "'income' must hold.*'lots' in line 3"),
        ("length,income,colour\ninf,2,red\n", "'length' is infinite in line 2"),
    ],
)
def test_refusals(new_rows, content, message):
    with pytest.raises(InputError, match=message):
        new_rows(content)
