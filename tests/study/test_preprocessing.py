import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler

from optifeat.study.evaluation.preprocessing import Encoding, as_rows, categories_of
from optifeat.study.preprocessor import Preprocessor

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
    exported = Preprocessor(scaling).fit(features[:40]).transform(features[40:].iloc[:, ::-1])
    np.testing.assert_allclose(in_study, expected, atol=1e-12)
    np.testing.assert_allclose(exported, expected, atol=1e-12)


def test_codes_that_pandas_read_as_numbers_find_their_categories():
    preprocessor = Preprocessor().fit(pd.DataFrame({"code": ["1", "2", None]}))
    encoded = preprocessor.transform(pd.DataFrame({"code": [2, np.nan, 1, 7]}))
    assert encoded.tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0], [0, 0, 0]]
