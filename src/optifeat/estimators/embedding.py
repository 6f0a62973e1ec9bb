"""A picture of labelled rows that parts them no better than it will part new ones."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from optifeat.as_new import find_rows, fingerprints
from optifeat.estimators.auto import AutoTransform
from optifeat.estimators.base import FLOATS, SupervisedTransform
from optifeat.estimators.frames import FrameReader, FrameTransform
from optifeat.numerics.checks import check_count, training_table
from optifeat.numerics.columns import location_and_scale, total_spread
from optifeat.numerics.groups import encode_groups, joined_groups
from optifeat.numerics.neighbour_map import NeighbourMap
from optifeat.numerics.sampling import Seed
from optifeat.numerics.threads import borrowed_threads

# The outputs say where a row belongs, and the columns keep the structure inside each class.
_COLUMN_SPREAD = 3.0
_MOST_OUTPUT_SPREAD = 4.0  # A number that is almost free of noise would draw the rows into a line.
_HARMLESS_COPIES = 0.02  # as a share of the rows
_FEW_GROUPS = 12  # Fewer are too few to hold out.


class AutoEmbedding(FrameTransform, SupervisedTransform):
    """A picture of labelled rows, in which training rows lie as new rows will.

    It joins the cross-fitted outputs of `AutoTransform` to the standardised columns, and lays
    neighbours out together. No row's own label moves it, so classes part only as far as they can be
    predicted. `transform` gives a training row the place that it has in `embedding_`.

    X may be a pandas or polars frame with text, categories, dates and gaps.

    Parameters
    ----------
    n_components : int, default=2
        The number of outputs.
    task : "auto", "classification" or "regression", default="auto"
        Whether y is classes or a number. "auto" takes floats that are not all whole as a number.
    max_rows : int or None, default=20000
        A longer table is learned from a sample, and its other rows are placed as new ones are.
    random_state : int or RandomState, default=None
        Draws the folds, any sample and the layout's steps. Unset, they have a fixed seed.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        The places of the training rows.
    preprocessor_ : TablePreprocessor or None
        What reads a frame that holds more than plain numbers.
    task_ : str
        The task, as given or recognised.
    classes_ : array of shape (n_classes,)
        The class labels, sorted, if y is classes.

    References
    ----------
    L. McInnes, J. Healy and J. Melville (2018). UMAP: Uniform manifold approximation and projection
    for dimension reduction. arXiv:1802.03426.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import AutoEmbedding
    >>> X, y = load_wine(return_X_y=True)
    >>> model = AutoEmbedding()
    >>> model.fit_transform(X[::2], y[::2]).shape
    (89, 2)
    >>> model.transform(X[1::2]).shape
    (89, 2)
    """

    __metadata_request__fit = {"groups": True}
    _holds_every_row_out = True  # so a picture of the training rows needs no refits

    def __init__(
        self,
        n_components: int = 2,
        *,
        task: str = "auto",
        max_rows: int | None = 20_000,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.task = task
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Lay out rows X, a frame or an array, given their targets y.

        Rows with the same label in `groups` are held out together. So are copies, if they are many.
        """
        width = check_count("n_components", self.n_components)
        if self.max_rows is not None:
            check_count("max_rows", self.max_rows, 2)
        random = check_random_state(0 if self.random_state is None else self.random_state)
        self._frames, X = FrameReader.fit_read(X, y)
        rows, y = training_table(self, X, y, dtype=FLOATS)
        self._name_the_frames_columns()
        columns = self._learn_scale(rows.astype(float, copy=False))
        self._known, firsts, copies = np.unique(
            fingerprints(columns), return_index=True, return_inverse=True
        )
        groups = encode_groups(groups, len(y))
        if len(firsts) < (1 - _HARMLESS_COPIES) * len(y):  # A row would learn its copy's label.
            units = copies if groups is None else joined_groups(copies, groups)
            groups = units if units.max() >= _FEW_GROUPS else groups
        outputs = self._learn_outputs(rows, y, groups, random)
        # Drawn in the table's order, since rounding would change that of the fingerprints.
        drawn = random.permutation(np.sort(firsts))
        laid_out, rest = np.split(drawn, [self.max_rows or len(drawn)])
        joined, places = np.hstack([outputs, columns]), np.empty((len(rows), width))
        with borrowed_threads:
            self._map = NeighbourMap.of(joined[laid_out], width, random)
            places[laid_out], places[rest] = self._map.places, self._map(joined[rest])
        self._places = places[firsts]
        self.embedding_ = self._places[copies].astype(rows.dtype)
        return self

    def fit_transform(
        self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None
    ) -> np.ndarray:
        """Fit, and return `embedding_`."""
        return self.fit(X, y, groups).embedding_.copy()

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the places of rows X. A row's place does not depend on the others."""
        return self._map_rows(X, self._place)

    @property
    def classes_(self) -> np.ndarray:
        """The class labels, sorted, if y is classes."""
        return self._auto.classes_

    @property
    def _n_features_out(self) -> int:
        return self._places.shape[1]

    def _transform_as_new(self, X: ArrayLike) -> np.ndarray:
        return self._map_rows(X, self._place)

    def _learn_scale(self, rows: np.ndarray) -> np.ndarray:
        """Return the scaled columns. One of two values is not standardised, but spans 1.

        Otherwise each rare category would be an island, and many would drown the numbers.
        """
        self._mean, scale = location_and_scale(rows)
        low, high = rows.min(axis=0), rows.max(axis=0)
        has_two_values = ((rows == low) | (rows == high)).all(axis=0) & (high - low > scale)
        scale = np.where(has_two_values, high - low, scale)
        self._scale = scale * total_spread((rows - self._mean) / scale) / _COLUMN_SPREAD
        return (rows - self._mean) / self._scale

    def _learn_outputs(
        self, rows: np.ndarray, y: np.ndarray, groups: Any, random: np.random.RandomState
    ) -> np.ndarray:
        """Return each row's outputs under the fits that saw neither it nor its group."""
        self._auto = AutoTransform(
            task=self.task, omit=["margin"], max_rows=self.max_rows, random_state=random
        )
        outputs = self._auto.set_output(transform="default").fit_transform(rows, y, groups)
        self.task_, self._training_rows = self._auto.task_, self._auto._training_rows
        self._weight = min(_MOST_OUTPUT_SPREAD / total_spread(outputs), 1)
        return self._weight * outputs

    def _place(self, rows: np.ndarray) -> np.ndarray:
        columns = (rows - self._mean) / self._scale
        found = find_rows(fingerprints(columns), self._known)
        places, is_new = self._places[found], found < 0
        if is_new.any():
            outputs = self._weight * self._auto.transform(rows[is_new])
            places[is_new] = self._map(np.hstack([outputs, columns[is_new]]))
        return places
