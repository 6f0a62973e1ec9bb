"""Tables whose columns have types: Parquet, Feather and Stata files, and frames in memory.

All of them pass through Arrow, so that a frame and its file are read alike.
"""

import io
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from optifeat.data.limits import check_bytes, check_shape
from optifeat.data.raw import RawColumn, RawTable, number_text
from optifeat.data.spelling import normalize, normalize_name
from optifeat.errors import InputError

_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
_SECONDS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read_parquet(content: bytes, name: str) -> RawTable:
    import pyarrow.parquet as pq

    with _refusing_damage(name, "Parquet"):
        about = pq.read_metadata(pa.BufferReader(content))
        check_shape(about.num_rows, about.num_columns, name)
        groups = map(about.row_group, range(about.num_row_groups))
        check_bytes(sum(group.total_byte_size for group in groups), f"{name}, once unpacked,")
        schema = about.schema.to_arrow_schema()
        # As a dictionary, a text is held once however many rows have it.
        texts = [field.name for field in schema if field.type in (*_TEXTS, *_BYTES)]
        file = pq.ParquetFile(
            pa.BufferReader(content), read_dictionary=texts, page_checksum_verification=True
        )
        return _read_arrow(file.read(use_threads=False), schema, name)


def read_feather(content: bytes, name: str) -> RawTable:
    with _refusing_damage(name, "Feather"):
        file, batches = pa.ipc.open_file(content), []
        n_rows = size = 0
        for batch in map(file.get_batch, range(file.num_record_batches)):
            check_shape(n_rows := n_rows + len(batch), batch.num_columns, name)
            check_bytes(size := size + batch.nbytes, f"{name}, once unpacked,")
            batch.validate(full=True)
            batches.append(batch)
        return _read_arrow(pa.Table.from_batches(batches, file.schema), file.schema, name)


def read_stata(content: bytes, name: str) -> RawTable:
    with _refusing_damage(name, "Stata"), warnings.catch_warnings(action="ignore"):
        frame = pd.read_stata(io.BytesIO(content))
    for label, column in frame.select_dtypes("category").items():
        # A measurement may have labels for just a few codes, such as Refused.
        if not all(isinstance(value, str) for value in column.cat.categories):
            frame[label] = column.astype(object)
    return _checked(_raw_table(_frame_columns(frame), name), name)


def is_frame(X: object) -> bool:
    return hasattr(X, "columns") and (
        isinstance(X, pd.DataFrame) or hasattr(X, "__arrow_c_stream__")
    )


def read_frame(frame: Any, wanted: Collection[str] | None = None) -> RawTable:
    """Read a pandas, polars or Arrow frame. Columns that cannot be `wanted` stay unread."""
    _check_is_frame(frame)
    folded = None if wanted is None else {name.casefold() for name in wanted}
    raw = _raw_table(_frame_columns(frame, folded), "The frame")
    raw.is_frame = True
    return raw


def as_parquet(frame: Any) -> bytes:
    """Return the file that reads as a frame does. An index that names its rows is saved too."""
    import pyarrow.parquet as pq

    _check_is_frame(frame)
    if isinstance(frame, pd.DataFrame):
        _raw_table(
            (RawColumn(normalize_name(name), np.zeros(0), "float") for name in frame), "The frame"
        )
        plain = {
            str(name): (
                column.array
                if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
                else _from_pandas(column).to_pandas().array
            )
            for name, column in frame.items()
        }
        index = frame.index
        has_names = index.dtype.kind not in "iu" or index.name not in (None, *frame)
        frame = pa.Table.from_pandas(
            pd.DataFrame(plain, index, copy=False), preserve_index=has_names
        )
    pq.write_table(pa.table(frame), file := io.BytesIO())
    return file.getvalue()


def _check_is_frame(frame: object) -> None:
    if not is_frame(frame):
        raise InputError(f"Give a pandas or polars DataFrame, not a {type(frame).__name__}.")


@contextmanager
def _refusing_damage(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # These readers have no one error for a damaged file.
        raise InputError(f"{name} is not valid {kind} ({error}). Get a new copy.") from None


def _read_arrow(stored: pa.Table, schema: pa.Schema, name: str) -> RawTable:
    of_pandas = schema.pandas_metadata or {}
    # Parquet has no type for categories that are numbers.
    categorical = {
        one.get("field_name")
        for one in of_pandas.get("columns", [])
        if one.get("pandas_type") == "categorical"
    }
    columns = []
    for field, values in zip(schema, stored.columns, strict=True):
        columns.append(column := _column(field.name, values))
        column.is_nominal = pa.types.is_dictionary(field.type) or field.name in categorical or None
        if field.name in of_pandas.get("index_columns", []):
            column.unfit = "as a saved index"
    return _checked(_raw_table(columns, name), name)


def _checked(raw: RawTable, name: str) -> RawTable:
    if not len(raw):
        raise InputError(f"{name} has no rows. Check that it is complete.")
    check_shape(len(raw), len(raw.columns), name)
    return raw


def _raw_table(columns: Iterable[RawColumn], name: str) -> RawTable:
    raw = RawTable({})
    for column in columns:
        if raw.columns.setdefault(column.name, column) is not column:
            raise InputError(f"{name} has two columns called {column.name!r}. Rename one.")
    return raw


def _frame_columns(frame: Any, wanted: Collection[str] | None = None) -> Iterator[RawColumn]:
    if isinstance(frame, pd.DataFrame):
        named = frame.items()
    else:
        named = zip((frame := pa.table(frame)).column_names, frame.columns, strict=True)
    for name, values in named:
        if wanted is None or normalize_name(name).casefold() in wanted:
            values = _from_pandas(values) if isinstance(values, pd.Series) else values
            column = _column(name, values)
            column.is_nominal = pa.types.is_dictionary(values.type) or None
            yield column


def _from_pandas(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.kind == "c":
        raise InputError(f"Complex data not supported: column {column.name!r}.")
    try:
        values = pa.array(column, from_pandas=True)
        kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
        if not isinstance(kind, pa.BaseExtensionType):  # as periods and intervals are
            return values
    except (pa.ArrowException, OverflowError, TypeError):  # objects of several types
        pass
    texts = [_text(value) for value in column.astype(object)]
    values = pa.array(texts, pa.string(), mask=column.isna().to_numpy())
    return values.dictionary_encode() if column.dtype == "category" else values


def _column(name: object, values: pa.Array | pa.ChunkedArray) -> RawColumn:
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    name, kind = normalize_name(name), values.type
    if pa.types.is_dictionary(kind):
        column = _column(name, values.dictionary)
        gap = np.array([None], column.values.dtype)
        rows = values.indices.cast(pa.int64()).fill_null(-1).to_numpy()
        column.values = np.append(column.values, gap)[rows]
        return column
    if pa.types.is_duration(kind):
        seconds = values.cast(pa.int64()).to_numpy(zero_copy_only=False) / _SECONDS[kind.unit]
        return RawColumn(name, seconds, "float")
    if pa.types.is_decimal(kind) or pa.types.is_float32(kind):
        # By way of text, 5.1 stays 5.1, as it would in a CSV file.
        values = values.cast(pa.string()).cast(kind := pa.float64())
    is_whole = pa.types.is_integer(kind)
    if is_whole or pa.types.is_floating(kind):
        numbers = values.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)
        # As floats, different long ids would be equal.
        if not (is_whole and (np.abs(numbers) >= 2**53).any()):
            return RawColumn(name, numbers, "int" if is_whole else "float")
    if pa.types.is_nested(kind):
        return RawColumn(name, _texts(values), "str", unfit="for holding lists or records")
    if pa.types.is_null(kind) or isinstance(kind, pa.BaseExtensionType):
        return RawColumn(name, _texts(values), "str")
    if pa.types.is_temporal(kind):
        values = values.cast(pa.string())
    encoded = pc.dictionary_encode(
        values.cast(pa.large_string()) if kind in _TEXTS else values, "encode"
    )
    stored_type = "int" if is_whole else "bool" if pa.types.is_boolean(kind) else "str"
    return RawColumn(name, _texts(encoded.dictionary)[encoded.indices.to_numpy()], stored_type)


def _texts(values: pa.Array) -> np.ndarray:
    return np.array([None if one is None else _text(one) for one in values.to_pylist()], object)


def _text(value: object) -> str:
    if isinstance(value, float):
        return number_text(float(value))
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    return normalize(str(value)).strip()
