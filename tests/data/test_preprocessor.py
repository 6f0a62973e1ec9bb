import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from optifeat.data.encoding import Encoding, as_rows, categories_of
from optifeat.data.preprocessor import TablePreprocessor
from tests.data.samples import frame_table

SCALERS = {
    "standard": StandardScaler(),
    "minmax": MinMaxScaler(),
    "robust": RobustScaler(),
    "none": "passthrough",
}


def messy_features():
    random = np.random.default_rng(0)
    gappy = np.where(random.random(60) < 0.2, np.nan, random.normal(5, 3, 60))
    colour = [*random.choice(np.array(["red", "blue", np.nan], object), 59), "only in test"]
    columns = {"gappy": gappy, "constant": 0.1, "empty": np.nan, "tiny": 1e-9 * random.random(60)}
    return pd.DataFrame(columns | {"colour": pd.Series(colour, dtype=object)})


@pytest.mark.parametrize("scaling", SCALERS)
def test_encoding_agrees_with_scikit_learn(scaling):
    features = messy_features()
    fill = SimpleImputer(strategy="median", keep_empty_features=True)
    reference = make_column_transformer(
        (make_pipeline(fill, SCALERS[scaling]), list(features.columns[:4])),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["colour"]),
    )
    expected = reference.fit(features[:40]).transform(features[40:])
    rows = as_rows(features, categories_of(features))
    in_study = Encoding(rows.take(slice(40)), scaling).apply(rows.take(slice(40, None)))
    exported = TablePreprocessor(scaling).fit(features[:40])
    with pytest.warns(UserWarning, match="colour"):
        exported = exported.transform(features[40:].iloc[:, ::-1])
    np.testing.assert_allclose(in_study, expected, atol=1e-12)
    np.testing.assert_allclose(exported, expected, atol=1e-12)


def test_codes_that_pandas_read_as_numbers_find_their_categories():
    preprocessor = TablePreprocessor(nominal="code").fit(pd.DataFrame({"code": ["1", "2", None]}))
    with pytest.warns(UserWarning, match="position 3"):
        encoded = preprocessor.transform(pd.DataFrame({"code": [2, np.nan, 1, 7]}))
    assert encoded.tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0], [0, 0, 0]]


@parametrize_with_checks([TablePreprocessor(allow_shift=True)])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


MIXED = {
    "town": ["Oslo", "oslo", None, "Bonn"],
    "size": [1.5, None, 3.0, 4.5],
    "seen": [datetime.date(2024, 1, day) for day in (1, 2, 3, 5)],
    "paid": [True, False, True, None],
    "rate": ["10%", "?", "20%", "30%"],
}
ENCODED = [
    [0, 0, 0, 0, 1, 0, 0, 1, 0],
    [0.5, 0.25, 0.5, 0, 1, 0, 1, 0, 0],
    [0.5, 0.5, 0.5, 0, 0, 1, 0, 1, 0],
    [1, 1, 1, 1, 0, 0, 0, 0, 1],
]
FRAMES = {
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "polars": pl.DataFrame,
    "arrow": pa.table,
}


@pytest.mark.parametrize("first", FRAMES)
@pytest.mark.parametrize("second", ["pandas", "polars"])
def test_any_frame_is_matched_by_name(first, second):
    fitted = TablePreprocessor("minmax")
    np.testing.assert_allclose(fitted.fit_transform(FRAMES[first](MIXED)), ENCODED)
    others = {"id": [[1], [2], [], [4]]} | dict(reversed(MIXED.items()))
    np.testing.assert_allclose(fitted.transform(FRAMES[second](others)), ENCODED)
    assert fitted.sources_.tolist() == [1, 2, 4, 0, 0, 0, 3, 3, 3]
    assert fitted.get_feature_names_out()[2:5].tolist() == ["rate", "town=Bonn", "town=Oslo"]
    with pytest.raises(ValueError, match="lack 'size'"):
        fitted.transform(FRAMES[second]({k: v for k, v in MIXED.items() if k != "size"}))


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_gives_the_table_of_its_file(read, library):
    columns = MIXED | {"class": ["x", "y", "x", "y"]}
    table = frame_table(library.DataFrame(columns), target="class")
    assert table.digest == read(pd.DataFrame(columns).to_csv(index=False)).digest


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.Categorical([30, 10, 30]), [[0, 1], [1, 0], [0, 1]]),
        (pd.cut([1, 9, 1], [0, 5, 10]), [[1, 0], [0, 1], [1, 0]]),
        (pd.to_timedelta([1, None, 3], "min"), [[60], [120], [180]]),
        (pd.period_range("1970-01", periods=3, freq="M"), [[0], [31], [59]]),
        ([1, "2.5", None], [[1], [2.5], [1.75]]),
        (pd.arrays.SparseArray([0, 2, 0]), [[0], [2], [0]]),
        ([None] * 3, [[0], [0], [0]]),
    ],
    ids=["categories", "intervals", "durations", "periods", "mixed", "sparse", "empty"],
)
def test_the_other_types_of_pandas(values, expected):
    assert TablePreprocessor("none").fit_transform(pd.DataFrame({0: values})).tolist() == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"scaling": "z"}, "scaling must be one of"), ({"nominal": ["Town"]}, "mean 'town'")],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        TablePreprocessor(**settings).fit(pd.DataFrame(MIXED))


@pytest.mark.slow
def test_it_loads_no_study_and_no_network_code():
    script = "import sys, optifeat.data.preprocessor; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"optifeat.study", "optifeat.data.sources", "pydantic", "requests"} & set(loaded)
