"""The largest inputs accepted. Beyond them a study would run out of memory or never end."""

from optifeat.errors import InputError

MAX_BYTES = 1024**3
MAX_VALUES = 250_000_000
MAX_COLUMNS = 50_000
MAX_CLASSES = 1_000
# A nominal column with more values has its rare ones pooled, and so gives no more columns.
MAX_CATEGORIES = 100


def check_bytes(size: int, what: object) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{what} holds more than {MAX_BYTES / 1024**3:g} GiB, the limit for a data set. "
            "Use a sample of its rows."
        )


def check_shape(rows: int, columns: int, what: str, remedy: str = "Use a part of it.") -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{what} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. {remedy}")
    if rows * columns > MAX_VALUES:
        raise InputError(
            f"{what} has {rows:,} rows of {columns:,} columns; the limit is {MAX_VALUES:,} values. "
            f"{remedy}"
        )
