"""row_errors.csv: standard errors over the held-out rows, of each series and of each pair's gap.

They let the report test over rows, although it stores none.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from optifeat.study.cell import CLASS_AVERAGES, CellKey, Metric
from optifeat.study.evaluation.influence import influence, row_weights
from optifeat.study.evaluation.pooling import Pool
from optifeat.study.store.scores import PAIR_COLUMNS


class Design(NamedTuple):
    """What all series on the same test rows share, under one metric."""

    df: float
    least_error: float

    @classmethod
    def of(cls, pool: Pool, metric: str, rows: NDArray, units: NDArray, scale: float) -> "Design":
        weights = row_weights(pool, metric)
        by_unit, by_row = (np.bincount(own, weights) ** 2 for own in (units, rows))
        # Satterthwaite's count: a few large groups, or a rare class's few rows, set the variance.
        n_effective = by_unit.sum() ** 2 / np.sum(by_unit**2)
        # No disagreement in the sample is no proof of none. One row's worth always remains.
        return cls(float(n_effective - 1), scale * float(np.sqrt(np.sum(by_row**2) / by_row.sum())))

    def error(self, length: NDArray | float) -> NDArray:
        """Turn the length of the influences, summed by unit, into a standard error."""
        widening = np.sqrt(1 + 1 / self.df) if self.df > 1e-6 else np.nan
        return np.maximum(widening * length, self.least_error)


class RowErrors:
    """Gathers one data set's series, which all have the same test rows."""

    def __init__(self, rows: NDArray, units: NDArray | None, loss_matrix: NDArray | None):
        """`rows` are the table positions of a pool's predictions, and `units` each row's group."""
        self._rows = np.unique(rows, return_inverse=True)[1]
        self._units = (
            self._rows if units is None else np.unique(units[rows], return_inverse=True)[1]
        )
        self._losses = loss_matrix
        self._keys: list[CellKey] = []
        self._pulls: dict[str, list[NDArray]] = {metric: [] for metric in get_args(Metric)}
        self.designs: dict[str, Design] = {}

    def pulls(self, pool: Pool, metric: str) -> NDArray:
        if metric not in self.designs:
            scale = self._losses.max() if metric == "loss" and self._losses is not None else 1
            self.designs[metric] = Design.of(pool, metric, self._rows, self._units, scale)
        return np.bincount(self._units, influence(pool, metric, self._losses))

    def add(self, series: CellKey, pool: Pool) -> None:
        self._keys.append(series)
        for metric, found in self._pulls.items():
            found.append(self.pulls(pool, metric).astype(np.float32))

    def table_rows(self) -> Iterator[dict[str, Any]]:
        """A series that stands against no other has the error of its own mean."""
        names = [(key.method, key.classifier, key.dimension) for key in self._keys] + [("",) * 3]
        errors = {
            metric: self.designs[metric].error(pdist([*found, np.zeros_like(found[0])]))
            for metric, found in self._pulls.items()
        }
        shared = {
            "dataset": self._keys[0].dataset,
            "df": self.designs["accuracy"].df,
            "class_df": self.designs[CLASS_AVERAGES[0]].df,
        }
        for index, (a, b) in enumerate(zip(*np.triu_indices(len(names), 1), strict=True)):
            pair = dict(zip(PAIR_COLUMNS, names[a] + names[b], strict=True))
            yield shared | pair | {metric: own[index] for metric, own in errors.items()}
