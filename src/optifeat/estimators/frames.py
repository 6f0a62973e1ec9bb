"""Taking a data frame as it is, with its text, categories, dates and gaps."""

from typing import Any, Self

import numpy as np
import pandas as pd

from optifeat.errors import InputError
from optifeat.estimators.base import FLOATS
from optifeat.numerics.checks import as_target, new_table

_PLAIN_KINDS = "biuf"


class FrameReader:
    """Turns frames into numbers, by a `TablePreprocessor` unless training held plain numbers.

    Those stay as they are, like an array's. Only a gap in a new row is then filled, by the median.
    """

    preprocessor: Any = None
    _medians: np.ndarray

    @classmethod
    def fit_read(cls, X: Any, y: Any) -> tuple[Self | None, Any]:
        """Return a reader if X is a frame, and X's numbers."""
        if not hasattr(X, "columns"):
            return None, X
        reader, numbers = cls(), _numbers(X)
        if numbers is not None and not np.isnan(numbers).any():
            reader._medians = np.median(numbers, axis=0) if len(numbers) else np.empty(0)
            return reader, X
        from optifeat.data.preprocessor import TablePreprocessor  # loads Arrow

        reader.preprocessor = TablePreprocessor("none", allow_shift=True)
        reader.preprocessor.set_output(transform="default")
        try:
            return reader, reader.preprocessor.fit_transform(X, as_target(y))
        except InputError as error:
            raise InputError(
                f"{error} A TablePreprocessor, as the step before, has the settings for reading."
            ) from None

    def read(self, estimator: Any, X: Any) -> np.ndarray:
        """Return the numbers of new rows, checked against the estimator's training columns."""
        if self.preprocessor is not None:
            return self.preprocessor.transform(X)
        gaps = "allow-nan" if hasattr(X, "columns") else True
        return self.filled(new_table(estimator, X, dtype=FLOATS, ensure_all_finite=gaps))

    def filled(self, rows: np.ndarray) -> np.ndarray:
        """Fill the gaps among plain numbers."""
        return np.where(np.isnan(rows), self._medians.astype(rows.dtype), rows)

    def by_column(self, shares: np.ndarray) -> np.ndarray:
        """Add up the shares of the numbers that each of the frame's columns gave."""
        if self.preprocessor is None:
            return shares
        return np.bincount(self.preprocessor.sources_, shares, self.preprocessor.n_features_in_)


def _numbers(frame: Any) -> np.ndarray | None:
    """Return the frame's values, if the type of every column is one of numbers."""
    if isinstance(frame, pd.DataFrame):
        is_plain = all(one.kind in _PLAIN_KINDS for one in frame.dtypes)
        return frame.to_numpy(float, na_value=np.nan) if is_plain else None
    columns = [np.asarray(frame[name]) for name in frame.columns]
    is_plain = bool(columns) and all(one.dtype.kind in _PLAIN_KINDS for one in columns)
    return np.column_stack(columns).astype(float) if is_plain else None
