"""The largest inputs accepted. Beyond them a study would run out of memory or never end."""

from optifeat.errors import InputError

MOST_BYTES = 1024**3
MOST_CELLS = 250_000_000
MOST_COLUMNS = 50_000
MOST_CLASSES = 1_000


def check_bytes(size: int, what: object) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{what} holds more than {MOST_BYTES / 1024**3:g} GiB, the limit for a data set. "
            "Use a sample of its rows."
        )


def check_shape(rows: int, columns: int, what: str, remedy: str = "Use a part of it.") -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{what} has {columns:,} columns; the limit is {MOST_COLUMNS:,}. {remedy}")
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{what} has {rows:,} rows of {columns:,} columns; the limit is {MOST_CELLS:,} cells. "
            f"{remedy}"
        )
