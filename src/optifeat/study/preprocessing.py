"""From a table's columns to plain numbers. Everything here is fitted on training rows only."""

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler

from optifeat.study.terms import Scaling

_SCALERS = {"standard": [StandardScaler], "minmax": [MinMaxScaler], "robust": [RobustScaler]}


def make_preprocessor(features: pd.DataFrame, scaling: Scaling) -> ColumnTransformer:
    """Fill and scale the numeric columns, then one-hot encode the nominal ones.

    A missing nominal value is a category of its own; an unseen category encodes as all zeros.
    """
    numeric = features.select_dtypes("number").columns
    fill = SimpleImputer(strategy="median", keep_empty_features=True)
    scalers = [scaler() for scaler in _SCALERS.get(scaling, [])]
    encode = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [
            ("numeric", make_pipeline(fill, *scalers), list(numeric)),
            ("nominal", encode, list(features.columns.difference(numeric, sort=False))),
        ]
    )
