"""One transform that needs no tuning."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from optifeat.estimators.base import SupervisedTransform
from optifeat.estimators.isonlfs import ISONLFS
from optifeat.estimators.optimiser import Seed
from optifeat.estimators.spca import SPCA
from optifeat.numerics.sampling import stratified_rows


class AutoTransform(SupervisedTransform):
    """Stretch each column, then keep the directions in which the classes change."""

    def __init__(
        self,
        n_components: int | None = None,
        *,
        max_rows: int | None = 3000,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the transform from rows X and their classes y."""
        rows, labels = self._training_rows(X, y)
        random = check_random_state(self.random_state)
        kept = stratified_rows(labels, self.max_rows, random)
        rows, labels = rows[kept], labels[kept]
        self._stretch = ISONLFS().set_output(transform="default").fit(rows, labels)
        self._map = SPCA(self.n_components, gradients="ridge", n_rounds=3, random_state=random)
        self._map.set_output(transform="default").fit(self._stretch.transform(rows), labels)
        self._n_features_out = self._map.n_components_
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the learned features of rows X."""
        rows = self._new_rows(X)
        return self._map.transform(self._stretch.transform(rows))
