"""The checked table that every fit starts from, and its file."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from optifeat.errors import InputError
from optifeat.files import atomic_path

FORMAT_VERSION = 1
CLASSIFICATION, REGRESSION = "classification", "regression"
_METADATA_KEY = b"optifeat"
_ROLES = ("labels", "groups", "folds", "order")
_DESCRIPTION = ("origin", "notes", "caveats", "actions", "n_external", "notations", "label_type")
_SPLIT_PREFIX = "split:"
_FEATURE_PREFIX = "feature:"  # lets a feature be called "labels"
_MAX_SEPARATE_COLUMNS = 100

# By column, how the source wrote it: those fields of its reader in `columns.py` that are set.
Notations = dict[str, dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Table:
    """Labelled rows as the source gave them: nothing is imputed, encoded or scaled.

    Each column of `features` is one of the source's: float64, or nominal (objects that are str).
    NaN marks a missing value in both, and dates are days since 1970. `labels` are str for classes
    and float64 for a number. `groups`, `folds` and `order` are arrays of str. `order` holds
    numbers, or dates that sort as text. The last `n_external` rows come from a file to test on.
    `given_splits` are the source's own: each row's role, shaped (splits, rows).

    `actions` say, a line each, what was done about a doubt; they stand beside the verdict.
    `caveats` are those of the `notes` that undermine a verdict. `notations` lets new rows be read
    as these were, and leaves out the columns that were stored as plain numbers.
    """

    features: pd.DataFrame
    labels: np.ndarray
    groups: np.ndarray | None = None
    folds: np.ndarray | None = None
    origin: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    notations: Notations = field(default_factory=dict)
    order: np.ndarray | None = None
    n_external: int = 0
    given_splits: np.ndarray | None = None
    actions: list[str] = field(default_factory=list)
    label_type: str = "str"  # or bool, int or float: what the labels are to their user

    @property
    def task(self) -> str:
        return REGRESSION if self.labels.dtype.kind == "f" else CLASSIFICATION

    def typed(self, labels: np.ndarray) -> np.ndarray:
        """Return any of this table's labels in their own type, so that they equal the user's."""
        labels = np.asarray(labels)
        if self.label_type == "bool":
            return np.char.lower(labels.astype(str)) == "true"
        return labels.astype(self.label_type)

    @property
    def dates(self) -> tuple[str, ...]:
        """The names of the source's columns that hold dates."""
        return tuple(name for name, one in self.notations.items() if one.get("kind") == "dates")

    @property
    def parts(self) -> dict[str, list[str]]:
        """What an encoding may make of a feature besides its value, such as a date's month."""
        offered = {name: one["parts"] for name, one in self.notations.items() if "parts" in one}
        return {name: parts for name, parts in offered.items() if name in self.features}

    @property
    def n_training(self) -> int:
        """The number of rows that may be trained on."""
        return len(self.labels) - self.n_external

    def take(self, rows: np.ndarray) -> "Table":
        """Return the rows at these rising positions, which may repeat."""
        if len(rows) == len(self.labels):
            return self
        roles = {role: own[rows] for role in _ROLES if (own := getattr(self, role)) is not None}
        if self.given_splits is not None:
            roles["given_splits"] = self.given_splits[:, rows]
        features = self.features.iloc[rows].reset_index(drop=True)
        return replace(
            self, features=features, n_external=int(np.sum(rows >= self.n_training)), **roles
        )

    @cached_property
    def times(self) -> np.ndarray | None:
        """Each row's place in `order`, from 0. Equal values have the same."""
        return None if self.order is None else rank_of(self.order)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of names and values. Origin, notes and library versions play no part."""
        digest = hashlib.sha256()
        for name, values in _stored_columns(self).items():
            digest.update(json.dumps([name, len(values)]).encode())
            if values.dtype.kind == "f":
                # NaN and zero each have more than one bit pattern.
                canonical = np.where(np.isnan(values), np.nan, values + 0.0)
                digest.update(b"numeric" + canonical.astype("<f8").tobytes())
            else:
                digest.update(b"nominal" + json.dumps(values.tolist()).encode())
        if self.n_external:
            digest.update(f"external {self.n_external}".encode())
        if self.parts:
            digest.update(json.dumps(self.parts).encode())
        return digest.hexdigest()


def rank_of(texts: np.ndarray) -> np.ndarray:
    """Number the different texts in rising order: as numbers, if they all are."""
    names, codes = np.unique(texts, return_inverse=True)
    numbers = pd.to_numeric(names, errors="coerce")
    return codes if np.isnan(numbers).any() else np.argsort(np.argsort(numbers))[codes]


def feature_frame(columns: dict[str, np.ndarray], copy: bool = False) -> pd.DataFrame:
    """Make `Table.features` from float arrays and from object arrays with None for missing."""

    def column(values: np.ndarray) -> np.ndarray | pd.Series:
        if values.dtype != object:
            return values
        return pd.Series(np.where(pd.isna(values), np.nan, values), dtype=object)

    # Copying joins the columns into one array, which pays only where they are many.
    copy |= len(columns) > _MAX_SEPARATE_COLUMNS
    return pd.DataFrame({name: column(values) for name, values in columns.items()}, copy=copy)


def write_table(table: Table, path: Path) -> None:
    arrays = {
        name: pa.array(values, pa.float64() if values.dtype.kind == "f" else pa.string())
        for name, values in _stored_columns(table).items()
    }
    about = {"format": FORMAT_VERSION} | {key: getattr(table, key) for key in _DESCRIPTION}
    stored = pa.table(arrays, metadata={_METADATA_KEY: json.dumps(about)})
    # Looking for repeated numbers would take as long as reading the source did.
    texts = [name for name, values in arrays.items() if values.type == pa.string()]
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        pq.write_table(stored, file, use_dictionary=texts, write_statistics=False)


def read_table(path: Path) -> Table:
    remedy = "Delete it and run the study again."
    try:
        with path.open("rb") as file:
            stored = pq.ParquetFile(file).read(use_threads=False)
        about = json.loads((stored.schema.metadata or {})[_METADATA_KEY])
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a stored table. {remedy}") from error
    if about["format"] != FORMAT_VERSION:
        raise InputError(
            f"{path} has table format {about['format']}, and this version of optifeat reads "
            f"format {FORMAT_VERSION}. {remedy}"
        )
    columns = {name: stored[name].to_numpy() for name in stored.column_names}
    roles = {role: columns.pop(role) for role in _ROLES if role in columns}
    roles = {role: own.astype(str) if own.dtype == object else own for role, own in roles.items()}
    splits = [columns.pop(name) for name in stored.column_names if name.startswith(_SPLIT_PREFIX)]
    features = {name.removeprefix(_FEATURE_PREFIX): values for name, values in columns.items()}
    return Table(
        feature_frame(features, copy=True),
        given_splits=np.array(splits, np.int8) if splits else None,
        **{key: about[key] for key in _DESCRIPTION if key in about},
        **roles,
    )


def stored_features(path: Path) -> dict[str, bool]:
    """Return whether each feature is nominal, without reading a row."""
    with path.open("rb") as file:
        fields = [one for one in pq.read_schema(file) if one.name.startswith(_FEATURE_PREFIX)]
    return {one.name.removeprefix(_FEATURE_PREFIX): one.type != pa.float64() for one in fields}


def _stored_columns(table: Table) -> dict[str, np.ndarray]:
    columns = {}
    for name, column in table.features.items():
        if column.dtype.kind == "f":
            values = column.to_numpy(dtype=np.float64)
        else:
            values = np.where(column.isna(), np.array(None), column.to_numpy(dtype=object))
        columns[f"{_FEATURE_PREFIX}{name}"] = values
    for role in _ROLES:
        if (own := getattr(table, role)) is not None:
            columns[role] = own if own.dtype.kind == "f" else own.astype(object)
    for number, roles in enumerate(() if table.given_splits is None else table.given_splits):
        columns[f"{_SPLIT_PREFIX}{number}"] = roles.astype(float)
    return columns
