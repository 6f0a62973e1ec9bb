"""The study's column reader and encoding, as a scikit-learn transformer."""

import warnings
from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from optifeat.data.columns import Dates
from optifeat.data.context import ReadingSettings
from optifeat.data.dates import ORDERS
from optifeat.data.encoding import SCALINGS, Encoding, Scaling, as_rows, categories_of
from optifeat.data.formats.typed import is_frame, read_frame
from optifeat.data.raw import RawTable
from optifeat.data.reader import TableReader, in_known_case, read_features
from optifeat.data.table import Table
from optifeat.data.training_range import TrainingRange
from optifeat.errors import InputError, suggest
from optifeat.wording import counted


class TablePreprocessor(TransformerMixin, BaseEstimator):
    """Turn a table of numbers, text, dates and gaps into the matrix that estimators take.

    Each column is read as a study reads it: as numbers, with any unit, bound or mark such as -999;
    as dates; or as categories, whose spellings are merged. Then gaps take the median, numbers are
    scaled and categories are one-hot encoded. Where `y` shows that they matter, a date also gives
    its month, weekday or hour, and a mark gives a column of its own. No column is left out.

    Parameters
    ----------
    scaling : {"standard", "minmax", "robust", "none"}, default="standard"
        How numbers and dates are scaled.
    nominal : list of str, default=()
        Columns to read as categories. Those of a categorical type always are.
    as_written : list of str, default=()
        Columns whose spellings stay apart, and whose numbers mark no gap.
    missing : list, default=None
        More marks of a missing value. Once it is given, "NA" and "NULL" may be categories.
    decimal : {".", ","}, default=None
        The decimal mark of numbers in text, where they do not show it.
    dates : {"dmy", "mdy", "ymd"}, default=None
        The order of day, month and year, where the dates do not show it.
    allow_shift : bool, default=False
        `transform` refuses rows of which most lie outside the training range in a column, or hold
        categories never seen. With True it warns, as it always does of single rows far out.
    reader : object, default=None
        Set by `fit_pipeline`, so that a new fit reads the study's columns as the study did.

    Attributes
    ----------
    feature_names_in_ : ndarray of str
        The columns of the frame. New frames are matched by these names, in any order and among
        any others. An array is taken by position.
    n_features_in_ : int
        The number of columns.
    categories_ : dict
        The categories of each nominal column.
    sources_ : ndarray of int
        For each output, the position of the column that it comes from.
    actions_ : list of str
        What was done about each doubt in reading.

    Examples
    --------
    >>> import pandas as pd
    >>> from optifeat import TablePreprocessor
    >>> frame = pd.DataFrame({"price": ["$4", "$8", "?"], "smoker": ["yes", "Yes", "no"]})
    >>> TablePreprocessor("minmax").fit_transform(frame).tolist()
    [[0.0, 1.0, 0.0], [1.0, 1.0, 0.0], [0.5, 0.0, 1.0]]
    """

    holds_rows_out = False

    def __init__(
        self,
        scaling: Scaling = "standard",
        *,
        nominal: Collection[str] = (),
        as_written: Collection[str] = (),
        missing: Collection[object] | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        allow_shift: bool = False,
        reader: TableReader | None = None,
    ):
        self.scaling = scaling
        self.nominal = nominal
        self.as_written = as_written
        self.missing = missing
        self.decimal = decimal
        self.dates = dates
        self.allow_shift = allow_shift
        self.reader = reader

    @classmethod
    def of(cls, table: Table, spec: Any, scaling: Scaling, allow_shift: bool = False) -> Self:
        """Return one that is fitted on a study's table, which `spec` gave."""
        reader = TableReader.of(table, ReadingSettings.of(spec))
        own = cls(scaling, allow_shift=allow_shift, reader=reader)
        own.feature_names_in_ = np.array(list(reader.columns), object)
        own.actions_ = []
        return own._fit(reader, table.features, table.labels)

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn how to read and encode each column."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: ArrayLike | None = None) -> NDArray:
        """Learn how to read and encode each column, and return the matrix of these rows."""
        self.__dict__.pop("feature_names_in_", None)
        raw, settings = self._raw(X, is_new=False), self._settings()
        if self.reader is None:
            for name in (*settings.nominal, *settings.as_written):
                if name not in raw.columns:
                    raise InputError(f"There is no column {name!r}. {suggest(name, raw.columns)}")
            features, notations = read_features(raw, raw.columns, settings)
            reader = TableReader.of_features(features, notations, settings)
        else:
            raw = in_known_case(raw, self.reader.columns)
            reader = self.reader.only(
                raw.columns.keys() & self.reader.columns or self.reader.columns
            )
            features = reader.transform(raw)
        if not features.size:
            raise InputError(f"There is nothing to fit on: X has the shape {features.shape}.")
        if y is not None and (n_labels := len(np.asarray(y))) != len(features):
            raise InputError(f"X has {counted(len(features), 'row')}, and y has {n_labels:,}.")
        if is_frame(X):
            self.feature_names_in_ = np.array(list(reader.columns), object)
        self.actions_ = raw.actions.lines()
        return self._fit(reader, features, y).encode(features)

    def transform(self, X: Any) -> NDArray:
        """Read new rows as the training rows were read, and return their matrix."""
        check_is_fitted(self)
        raw = in_known_case(self._raw(X, is_new=True), self.reader_.columns)
        features = self.reader_.transform(raw)
        marks = self.range_.check(features, raw, None if self.allow_shift else "allow_shift=True")
        if len(far := np.flatnonzero(marks != "")) and not raw.objections.lines():
            raw.actions.add(
                f"The training rows have nothing like {counted(len(far), 'row')} of "
                f"{len(marks):,}, first the one at position {far[0]} ({marks[far[0]]})."
            )
        for line in raw.actions.lines():
            warnings.warn(line, stacklevel=3)
        return self.encode(features)

    def encode(self, features: pd.DataFrame) -> NDArray:
        """Return the matrix of rows that are read already, such as those of a study's table."""
        return self.encoding_.apply(as_rows(features, self.categories_))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray:
        """Name each output after its column, as in "age", "town=Oslo" and "visit:month=3"."""
        check_is_fitted(self)
        own = list(self.reader_.columns)
        given = own if input_features is None else np.asarray(input_features, object).tolist()
        if len(given) != len(own) or (hasattr(self, "feature_names_in_") and given != own):
            raise ValueError("input_features should have length equal to, and the names of, X's.")
        endings = self.encoding_.endings(list(self.categories_.values()))
        return np.array(
            [f"{given[i]}{end}" for i, end in zip(self.sources_, endings, strict=True)], object
        )

    @property
    def sources_(self) -> NDArray:
        is_nominal = [name in self.categories_ for name in self.reader_.columns]
        return np.argsort(is_nominal, kind="stable")[self.encoding_.sources]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _fit(self, reader: TableReader, features: pd.DataFrame, y: Any) -> Self:
        self.reader_, self.n_features_in_ = reader, len(reader.columns)
        dates = [name for name, column in reader.columns.items() if isinstance(column, Dates)]
        self.range_ = TrainingRange.of(features, dates)
        self.categories_ = categories_of(features)
        parts = {name: getattr(column, "parts", ()) for name, column in reader.columns.items()}
        self.encoding_ = Encoding(as_rows(features, self.categories_, parts), self.scaling, y)
        return self

    def _settings(self) -> ReadingSettings:
        choices = {"scaling": SCALINGS, "decimal": (".", ",", None), "dates": (*ORDERS, None)}
        for key, known in choices.items():
            if getattr(self, key) not in known:
                raise InputError(f"{key} must be one of {known}, not {getattr(self, key)!r}.")
        missing = None if self.missing is None else _texts(self.missing)
        return ReadingSettings(
            _texts(self.nominal), _texts(self.as_written), missing, self.decimal, self.dates
        )

    def _raw(self, X: Any, is_new: bool) -> RawTable:
        reader = self.reader_ if is_new else self.reader
        if is_frame(X) and (hasattr(self, "feature_names_in_") or not is_new):
            return read_frame(X, reader.columns if reader else None)
        # The names were checked here, or there are none.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X .* feature names")
            X = (
                np.array(X, object)
                if isinstance(X, list) and np.asarray(X).dtype.kind == "U"
                else X
            )
            X = validate_data(self, X, reset=not is_new, dtype=None, ensure_all_finite=False)
        names = list(reader.columns) if reader else [f"x{i}" for i in range(X.shape[1])]
        return read_frame(pd.DataFrame(X, columns=names))


def _texts(values: Any) -> tuple[str, ...]:
    return tuple(map(str, [values] if np.isscalar(values) else values))
