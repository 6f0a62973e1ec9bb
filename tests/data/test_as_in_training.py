"""New rows are read as the training rows were, or are refused or warned of by column."""

import io
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.base import clone
from typer.testing import CliRunner

from optifeat import fit_pipeline
from optifeat.cli import app
from optifeat.data.table import read_table, write_table
from tests.data.samples import workbook

PERCENT = ["0.2%", "16%", "49.5%", "30%"]
PLAIN = ["0.2", "16", "49.5", "30"]
DATES = ["2024-03-14", "2024-01-05"]


def column(cells, separator=","):
    frame = pd.DataFrame({"b": cells, "class": np.resize(["x", "y"], len(cells))})
    return frame.to_csv(index=False, sep=separator)


def sheet(cells, number_format="General"):
    def show(sheet):
        for cell in sheet["A"]:
            cell.number_format = number_format

    return workbook([["b", "class"], *([c, "xy"[i % 2]] for i, c in enumerate(cells))], show)


def parquet(cells):
    return pd.DataFrame({"b": cells}).to_parquet()


@pytest.fixture
def study_of(save):
    """A study whose one method hands on the numbers as they were read."""

    def write(content, **settings):
        source = {"path": str(save(content)), "target": "class", **settings}
        study = {"datasets": {"t": source}, "methods": {}, "scaling": "none"}
        return save(yaml.safe_dump(study), "study.yaml")

    return write


@pytest.fixture
def transform(study_of, save, tmp_path):
    """Run the command. Return its rows, or None if it refused, and what it said of them."""

    def run(training, new, **settings):
        output = tmp_path / "out.csv"
        output.unlink(missing_ok=True)
        files = [study_of(training, **settings), save(new, "new.csv"), "--output", output]
        result = CliRunner().invoke(app, ["transform", "--method=raw", *map(str, files)])
        assert result.exit_code == (0 if output.exists() else 2), result.output
        rows = pd.read_csv(output).to_numpy().tolist() if output.exists() else None
        return rows, result.output.partition("Wrote")[0]

    return run


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        (column(PERCENT), column(PLAIN), "100 times too large"),
        (column(PERCENT), sheet([0.2, 16, 49.5]), "100 times too large"),
        (column(PERCENT), parquet([0.2, 16, 49.5]), "100 times too large"),
        (sheet([0.002, 0.16, 0.495, 0.3], "0.0%"), column(PLAIN), "100 times too large"),
        (column(PLAIN), column(["0.2%", "16%", "12%"]), "100 times too small"),
        (column(PLAIN), sheet([0.002, 0.16, 0.12], "0%"), "100 times too small"),
        (column(["$5", "$9"] * 2), column(["€6"]), "has € where training had $"),
        (column(["$5", "$9"] * 2), sheet([6], "0.00 [$€-407]"), "has € where training had $"),
    ],
    ids=range(8),
)
def test_another_unit_is_refused(transform, training, new, message):
    rows, said = transform(training, new)
    assert rows is None and "Column 'b'" in said and message in said


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        (PERCENT, ["0.2"], "plain numbers where training had %"),
        (PLAIN, ["49.5%"], "% where training had plain numbers"),
    ],
)
def test_a_percentage_that_fits_either_way_stops(transform, training, new, message):
    rows, said = transform(column(training), column(new))
    assert rows is None and message in said and "--allow-shift" in said


@pytest.mark.parametrize(
    ("training", "new", "settings", "expected"),
    [
        (column(["1,000.5", "2,000"] * 2), column(["1,234"]), {}, [1234]),
        (column(["1,5", "0,25"] * 2, ";"), column(["1,234"], ";"), {}, [1.234]),
        (column(["1.000,5", "2.000"] * 2, "\t"), column(["1.234"], "\t"), {}, [1234]),
        (column(["1.000,5", "2"] * 2, "\t"), sheet([7.5]), {}, [7.5]),
        (column(PLAIN), column(["1,5"], ";"), {}, [1.5]),
        (column(PERCENT), sheet([0.16], "0%"), {}, [0.16]),
        (column(PERCENT), parquet([0.03]), {}, [0.03]),
        (column(["$5", "$9"] * 2), parquet([6]), {}, [6]),
        (column(["00501", "60614"] * 2), parquet([501]), {}, [1, 0]),
        (column(["00501", "60614"] * 2), column(["501"]), {}, [1, 0]),
        (column(DATES * 2), sheet([pd.Timestamp(DATES[0])], "d/m/yy"), {}, [19796]),
        (
            column(["14/03/2024", "05/01/2024"] * 2),
            parquet(pd.to_datetime(DATES[1:])),
            {"nominal": ["b"]},
            [1, 0],
        ),
        (column(["p", "-999"] * 2), column(["-999.0"]), {"missing": [-999]}, [0, 1]),
        (column(["1,5", "-9,9"] * 2, ";"), parquet([-9.9]), {"missing": ["-9,9"]}, [1.5]),
    ],
    ids=range(14),
)
def test_new_rows_are_read_as_in_training(transform, training, new, settings, expected):
    assert transform(training, new, **settings) == ([expected], "")


def test_money_in_an_accounting_format(transform):
    training = column([" $1,234.50 ", " $(20.00)", " $-   ", " $7.25 "])
    new = column([" $ (10.00)", " $ -   ", "-$3.50"])
    assert transform(training, new) == ([[-10], [0], [-3.5]], "")


def test_whole_numbers_in_training_settle_no_mark(transform):
    rows, said = transform(column(["1", "2000"] * 2), column(["1,234"]))
    assert rows is None and "`decimal" in said


MESSY = """\
 rate ,price,weight,level,age,zip,smoker,day,colour,class
0.2%,$32.85,"1,5",-999,?,00501,TRUE,2024-03-14, red,x
16%,"$1,034.50","2,25",4,51,60614,FALSE,2024-01-05,?,y
49.5%,($5.00),3,7,38,00501,,2024-03-14,blue,x
30%,$7.00,"0,5",5,NA,04401,TRUE,2024-01-05,NA,y
"""


@pytest.mark.parametrize("options", [{}, {"parse_dates": ["day"]}, {"dtype": str}])
def test_a_pipeline_takes_what_pandas_reads(study_of, transform, options):
    expected, said = transform(MESSY, MESSY, missing=[-999, "NA"])
    assert not said
    pipeline = pickle.loads(
        pickle.dumps(fit_pipeline(study_of(MESSY, missing=[-999, "NA"]), "raw"))
    )
    rows = pd.read_csv(io.StringIO(MESSY), **options).drop(columns="class")
    with warnings.catch_warnings(action="error"):
        assert pipeline.transform(rows).tolist() == expected
        assert pipeline.transform(rows[1:2].to_numpy()).tolist() == expected[1:2]
        assert clone(pipeline).fit_transform(rows).tolist() == expected


def test_a_pipeline_refuses_thousands_that_pandas_took_for_decimals(study_of):
    content = column(["5.415", "351", "12.000", "980"], "\t")
    pipeline = fit_pipeline(study_of(content, decimal=","), "raw")
    with pytest.raises(ValueError, match=r"'b' has 5\.415.*thousands"):
        pipeline.transform(pd.read_csv(io.StringIO(content), sep="\t"))
    rows = pd.read_csv(io.StringIO(content), sep="\t", decimal=",", thousands=".")
    assert pipeline.transform(rows).ravel().tolist() == [5415, 351, 12000, 980]


def test_a_pipeline_refuses_percentages_without_their_sign(study_of):
    pipeline = fit_pipeline(study_of(column(PERCENT)), "raw")
    with pytest.raises(ValueError, match="'b' has plain numbers where training had %"):
        pipeline.transform(pd.read_csv(io.StringIO(column(PLAIN))))


@pytest.mark.parametrize(
    ("cells", "settings", "first"),
    [(["None", "mild"] * 2, {}, [1, 0]), (["NA", "EU"] * 2, {"missing": []}, [0, 1])],
)
def test_a_pipeline_restores_a_category_that_pandas_lost(study_of, cells, settings, first):
    pipeline = fit_pipeline(study_of(column(cells), **settings), "raw")
    with pytest.warns(UserWarning, match=repr(cells[0])):
        assert pipeline.transform(pd.read_csv(io.StringIO(column(cells))))[0].tolist() == first


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        (["None", "mild", "", "mild"], {}, "keep_default_na"),
        (["1.1", "1.10"] * 2, {"nominal": ["b"], "as_written": ["b"]}, "as text"),
    ],
)
def test_a_pipeline_stops_at_what_cannot_be_restored(study_of, cells, settings, message):
    pipeline = fit_pipeline(study_of(column(cells), **settings), "raw")
    with pytest.raises(ValueError, match=message):
        pipeline.transform(pd.read_csv(io.StringIO(column(cells))))


def test_a_new_fit_takes_only_the_columns_of_the_study(study_of):
    pipeline = clone(fit_pipeline(study_of(column(PLAIN)), "raw"))
    assert pipeline.fit_transform(pd.DataFrame({"b": [1, 2], "id": [1, 2]})).tolist() == [[1], [2]]


def test_a_stored_table_keeps_its_notations(read, tmp_path):
    table = read(MESSY)
    write_table(table, tmp_path / "stored")
    assert read_table(tmp_path / "stored").notations == table.notations
    assert table.notations["rate"]["unit"] == "%"
