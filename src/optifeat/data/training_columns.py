"""What must be known of a table's columns to read new rows as it was read.

Users' pickled pipelines hold these classes, so they keep their names and their module.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from optifeat.data.spec import DataSpec
from optifeat.data.table import Notation, Table


class Spread(NamedTuple):
    """The values of a numeric column. The numbers are NaN if it has none."""

    low: float
    high: float
    magnitude: float  # the median size of those that are not zero
    is_whole: bool

    @classmethod
    def of(cls, column: np.ndarray) -> Self:
        values = column[~np.isnan(column)]
        low, high = (values.min(), values.max()) if len(values) else (np.nan, np.nan)
        sizes = np.abs(values[values != 0])
        magnitude = np.median(sizes) if len(sizes) else np.nan
        return cls(float(low), float(high), float(magnitude), not (values % 1).any())

    def share_outside(self, values: np.ndarray) -> float:
        return float(np.mean((values < self.low) | (values > self.high)))


@dataclass(frozen=True, repr=False)
class TrainingColumns:
    names: list[str]
    spreads: dict[str, Spread]
    notations: dict[str, Notation]
    categories: dict[str, list[str]]  # the most frequent first
    missing_shares: dict[str, float]
    missing: tuple[str, ...] | None
    decimal: str | None

    @classmethod
    def of(cls, table: Table, spec: DataSpec) -> Self:
        spreads, categories = {}, {}
        for name, column in table.features.items():
            if column.dtype.kind == "f":
                spreads[str(name)] = Spread.of(column.to_numpy())
            else:
                categories[str(name)] = column.value_counts().index.tolist()
        return cls(
            names=list(table.features),
            spreads=spreads,
            notations={name: table.notations.get(name, Notation()) for name in spreads},
            categories=categories,
            missing_shares=table.features.isna().mean().to_dict(),
            missing=spec.missing,
            decimal=spec.decimal,
        )

    def __repr__(self) -> str:
        return f"<{len(self.names)} training columns>"
