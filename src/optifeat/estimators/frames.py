"""Taking a data frame as it is, with its text, categories, dates and gaps."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from optifeat.errors import InputError
from optifeat.estimators.base import FLOATS, Transform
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

    def filled(self, rows: np.ndarray) -> np.ndarray:
        """Fill the gaps among plain numbers."""
        return np.where(np.isnan(rows), self._medians.astype(rows.dtype), rows)

    def by_column(self, shares: np.ndarray) -> np.ndarray:
        """Add up the shares of the numbers that each of the frame's columns gave."""
        if self.preprocessor is None:
            return shares
        return np.bincount(self.preprocessor.sources_, shares, self.preprocessor.n_features_in_)


class FrameTransform(Transform):
    """A transform whose `fit` sets `_frames`, and which reads new rows in the same way."""

    _frames: FrameReader | None

    @property
    def preprocessor_(self) -> Any:
        """What reads the frames, if they hold more than plain numbers."""
        return self._frames and self._frames.preprocessor

    def _name_the_frames_columns(self) -> None:
        """The checks of training rows saw only the numbers that the preprocessor gave."""
        if self.preprocessor_ is not None:
            self.n_features_in_ = self.preprocessor_.n_features_in_
            self.feature_names_in_ = self.preprocessor_.feature_names_in_

    def _new_rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        if self.preprocessor_ is not None:
            return self.preprocessor_.transform(X)
        if self._frames is None or not hasattr(X, "columns"):
            return super()._new_rows(X)
        return self._frames.filled(new_table(self, X, dtype=FLOATS, ensure_all_finite="allow-nan"))


def _numbers(frame: Any) -> np.ndarray | None:
    """Return the frame's values, if the type of every column is one of numbers."""
    if isinstance(frame, pd.DataFrame):
        is_plain = all(one.kind in _PLAIN_KINDS for one in frame.dtypes)
        return frame.to_numpy(float, na_value=np.nan) if is_plain else None
    columns = [np.asarray(frame[name]) for name in frame.columns]
    is_plain = bool(columns) and all(one.dtype.kind in _PLAIN_KINDS for one in columns)
    return np.column_stack(columns).astype(float) if is_plain else None
