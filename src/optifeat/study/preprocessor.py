"""The study's preprocessing as the first step of an exported pipeline."""

import warnings
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from optifeat.data.new_rows import read_frame
from optifeat.data.training_columns import TrainingColumns
from optifeat.errors import InputError
from optifeat.study.evaluation.preprocessing import Encoding, as_rows, categories_of
from optifeat.study.task import Scaling
from optifeat.wording import listed


class Preprocessor(TransformerMixin, BaseEstimator):
    """Takes a DataFrame with the fitted columns, in any order and among any others.

    With `columns`, their text is read as the study's data set was. What is unclear gives a warning.
    """

    columns: TrainingColumns | None = None  # also for pickles that lack the attribute

    def __init__(self, scaling: Scaling = "standard", columns: TrainingColumns | None = None):
        self.scaling = scaling
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        features = pd.DataFrame(X).rename(columns=str)
        if self.columns is not None:
            features = _with_study_columns(features, self.columns)
        self.feature_names_in_ = features.columns.to_numpy(object)
        self.n_features_in_ = len(self.feature_names_in_)
        nominal = categories_of(features)
        for name in nominal:
            features[name] = _as_categories(features[name], pd.Index([], dtype=object))
        self.categories_ = categories_of(features)
        self.encoding_ = Encoding(as_rows(features, self.categories_), self.scaling)
        return self

    def transform(self, X: pd.DataFrame | np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        names = list(self.feature_names_in_)
        rows = (
            X.rename(columns=str) if isinstance(X, pd.DataFrame) else pd.DataFrame(X, columns=names)
        )
        if self.columns is not None:
            rows = read_frame(rows, self.columns, names, _warn)
        if missing := [name for name in names if name not in rows.columns]:
            raise InputError(f"The rows lack these columns: {', '.join(missing)}.")
        features = pd.DataFrame(
            {
                name: self._categories(rows[name], name) if name in self.categories_ else rows[name]
                for name in names
            }
        )
        return self.encoding_.apply(as_rows(features, self.categories_))

    def _categories(self, column: pd.Series, name: str) -> pd.Series:
        if self.columns is not None and name in self.columns.categories:
            return column  # it has the study's spelling already
        return _as_categories(column, self.categories_[name])

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        numeric = [name for name in self.feature_names_in_ if name not in self.categories_]
        hot = []
        both = zip(self.categories_.items(), self.encoding_.kept, strict=True)
        for (name, values), (kept, is_pooled) in both:
            hot += [f"{name}={value}" for value in [*values[kept], *["(other)"] * is_pooled]]
        return np.array(numeric + hot, dtype=object)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def _with_study_columns(features: pd.DataFrame, columns: TrainingColumns) -> pd.DataFrame:
    """Read the rows of a new fit, as in cross-validation of the whole pipeline."""
    features = read_frame(features, columns, columns.names, _warn)
    if others := [name for name in features if name not in columns.names]:
        _warn(f"Fitting on columns that were no features in the study: {listed(others)}.")
    return features


def _as_categories(column: pd.Series, known: pd.Index) -> pd.Series:
    """Find the study's spelling of each value, where pandas has read 01 as 1 or TRUE as True."""
    spellings = known.dropna()
    by_number = dict(zip(pd.to_numeric(spellings, errors="coerce"), spellings, strict=True))
    by_lower_case = {text.lower(): text for text in spellings}

    def spelling(value: Any) -> object:
        if pd.isna(value):
            return np.nan
        if isinstance(value, bool | np.bool_):
            return by_lower_case.get(str(value).lower(), str(value))
        return by_number.get(value, str(value)) if isinstance(value, Real) else str(value).strip()

    values = pd.Series([spelling(value) for value in column], index=column.index, dtype=object)
    if len(spellings) and values.notna().any() and not values.isin(spellings).any():
        _warn(f"No value in the column {column.name!r} is a category seen in fitting.")
    return values
