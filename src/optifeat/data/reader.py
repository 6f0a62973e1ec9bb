"""Reading the features of a table: once to learn how they are written, then for any new rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from optifeat.data.columns import Categories, ColumnReader, Dates, Numbers, fit_column
from optifeat.data.context import Context, ReadingSettings
from optifeat.data.raw import RawTable
from optifeat.data.table import Notations, Table, feature_frame
from optifeat.errors import InputError
from optifeat.wording import listed

_KINDS: dict[str, Any] = {"numbers": Numbers, "dates": Dates, "categories": Categories}


@dataclass(frozen=True, repr=False)
class TableReader:
    """A reader for each feature, by its name."""

    columns: dict[str, ColumnReader]
    settings: ReadingSettings

    @classmethod
    def of(cls, table: Table, settings: ReadingSettings) -> Self:
        """Return the reader of a table's features, from their notations and training rows."""
        return cls.of_features(table.features[: table.n_training], table.notations, settings)

    @classmethod
    def of_features(
        cls, features: pd.DataFrame, notations: Notations, settings: ReadingSettings
    ) -> Self:
        columns = {
            str(name): column_reader(notations.get(str(name), {}), column.to_numpy())
            for name, column in features.items()
        }
        return cls(columns, settings)

    def only(self, names: Collection[str]) -> Self:
        return replace(self, columns={n: one for n, one in self.columns.items() if n in names})

    def transform(self, raw: RawTable) -> pd.DataFrame:
        """Return the features of all the rows, in order. What is in doubt is said in `raw`."""
        check_present(raw, self.columns)
        context = Context(raw, self.settings, self.columns)
        return feature_frame(
            {n: reader.transform(context.column(n), context) for n, reader in self.columns.items()}
        )

    def __repr__(self) -> str:
        return f"<reader of {len(self.columns)} columns>"


def read_features(
    raw: RawTable, names: Collection[str], settings: ReadingSettings
) -> tuple[pd.DataFrame, Notations]:
    """Decide what each column is. Return the values, and the notations that are not plain."""
    context = Context(raw, settings, names)
    features, notations = {}, {}
    for name in names:
        reader, features[name] = fit_column(name, context)
        if notation := notation_of(reader):
            notations[name] = notation
    return feature_frame(features), notations


def notation_of(reader: ColumnReader) -> dict[str, Any]:
    """Return what a table must store of a reader: all that its values do not show."""
    own = {one.name: getattr(reader, one.name) for one in fields(reader) if one.compare}
    notation = {key: list(v) if isinstance(v, tuple) else v for key, v in own.items() if v}
    return notation | {"kind": "dates"} if isinstance(reader, Dates) else notation


def column_reader(notation: dict[str, Any], values: np.ndarray) -> ColumnReader:
    given = dict(notation)
    kind = given.pop("kind", "categories" if values.dtype == object else "numbers")
    return _KINDS[kind](**given).remembering(values)


def in_known_case(raw: RawTable, known: Iterable[str], others: Iterable[str] = ()) -> RawTable:
    """Take AGE for age, unless that leaves a doubt on either side or AGE is among the `others`."""
    absent, strange, names = defaultdict(list), defaultdict(list), set(known)
    for name in names.difference(raw.columns):
        absent[name.casefold()].append(name)
    for name in set(raw.columns).difference(names, others):
        strange[name.casefold()].append(name)
    pairs = ((strange[key], names) for key, names in absent.items())
    renamed = {old[0]: new[0] for old, new in pairs if len(old) == len(new) == 1}
    return raw.renamed(renamed) if renamed else raw


def check_present(raw: RawTable, names: Collection[str], advice: str = "") -> None:
    if absent := [name for name in names if name not in raw.columns]:
        others = [name for name in raw.columns if name not in names]
        hint = f" They also have {listed(others)}." if others else ""
        raise InputError(
            f"The rows lack {listed(list(map(repr, absent)))}, which the pipeline was fitted on."
            f"{hint} Add or rename the columns.{advice}"
        )
