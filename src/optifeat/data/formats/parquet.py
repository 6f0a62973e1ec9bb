"""Apache Parquet."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from optifeat.data.limits import check_bytes, check_shape
from optifeat.data.raw import RawTable
from optifeat.data.spelling import normalize
from optifeat.errors import InputError

PARQUET_MARK = b"PAR1"


def read_parquet(content: bytes, name: str) -> RawTable:
    try:
        return _read(content, name)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, IndexError, OverflowError) as error:
        raise InputError(f"{name} is not valid Parquet ({error}). Get a new copy.") from None


def _read(content: bytes, name: str) -> RawTable:
    about = pq.read_metadata(pa.BufferReader(content))
    check_shape(about.num_rows, about.num_columns, name)
    groups = map(about.row_group, range(about.num_row_groups))
    check_bytes(sum(group.total_byte_size for group in groups), f"{name}, once unpacked,")
    schema = about.schema.to_arrow_schema()
    # As a dictionary, a text is held once however many rows have it.
    texts = [field.name for field in schema if _is_text(field.type)]
    file = pq.ParquetFile(
        pa.BufferReader(content), read_dictionary=texts, page_checksum_verification=True
    )
    stored = file.read(use_threads=False)
    if not stored.num_rows:
        raise InputError(f"{name} has no rows. Check that it is complete.")

    index = (schema.pandas_metadata or {}).get("index_columns", [])
    described = (schema.pandas_metadata or {}).get("columns", [])
    categorical = {
        one.get("field_name") for one in described if one.get("pandas_type") == "categorical"
    }
    raw = RawTable({})
    for field, column in zip(schema, stored.columns, strict=True):
        column_name = " ".join(normalize(field.name).split())
        if column_name in raw.columns:
            raise InputError(f"{name} has two columns called {column_name!r}. Rename one.")
        raw.columns[column_name] = _values(column.combine_chunks())
        if field.name in index:
            raw.row_names.add(column_name)
        if pa.types.is_nested(field.type):
            raw.ignored.append(column_name)
        if field.name in categorical and raw.columns[column_name].dtype != object:
            raw.notes.append(
                f"Column {column_name!r} was saved as categories. As a feature, it counts as "
                "numbers unless it is listed under `nominal`."
            )
        # Numbers end up as text when one value was "?".
        if _is_text(field.type) or pa.types.is_null(field.type) or _is_long(column):
            raw.untyped.add(column_name)
    return raw


def _is_text(kind: pa.DataType) -> bool:
    tests = (pa.types.is_string, pa.types.is_large_string, pa.types.is_binary)
    return any(test(kind) for test in tests)


def _is_long(column: pa.Array) -> bool:
    """Tell whether a column holds ids so long that, as floats, different ones would be equal."""
    if not pa.types.is_integer(column.type):
        return False
    return any(abs(end or 0) > 2**53 for end in pc.min_max(column).as_py().values())


def _values(column: pa.Array) -> np.ndarray:
    if pa.types.is_dictionary(column.type):
        texts = np.array([*map(_text, column.dictionary.to_pylist()), None], dtype=object)
        return texts[column.indices.cast(pa.int64()).fill_null(-1).to_numpy()]
    if pa.types.is_decimal(column.type) or pa.types.is_float32(column.type):
        # By way of text, 5.1 stays 5.1, as it would in a CSV file.
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_floating(column.type) or (
        pa.types.is_integer(column.type) and not _is_long(column)
    ):
        return column.to_numpy(zero_copy_only=False).astype(np.float64)
    return np.array([_text(value) for value in column.to_pylist()], dtype=object)


def _text(value: object) -> str | None:
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    return None if value is None else normalize(str(value)).strip()
