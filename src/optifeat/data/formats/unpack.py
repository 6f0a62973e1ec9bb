"""Taking a file out of its gzip, bzip2, xz or zip wrapping."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from optifeat.data.content import read_stream
from optifeat.data.limits import check_bytes
from optifeat.errors import InputError
from optifeat.wording import listed

ZIP_MARK = b"PK\x03\x04"
_STREAMS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_MAX_LAYERS = 2
# The likeliest first: a .dat or .mat file beside a CSV file is seldom the table.
_TABLE_SUFFIXES = (
    {".csv", ".tsv", ".arff", ".data", ".parquet", ".xlsx", ".feather", ".dta", ".tab"},
    {".dat", ".libsvm", ".svm", ".mat"},
)
# zipfile raises RuntimeError for a password or an unknown compression.
UNPACK_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def unpack(content: bytes, name: str) -> bytes:
    """Return the file inside the wrapping. Any other file, a workbook too, comes back as it is."""
    try:
        for _ in range(_MAX_LAYERS):
            content = _unwrap(content, name)
    except UNPACK_ERRORS as error:
        raise InputError(
            f"{name} cannot be unpacked ({error}). Get a new copy, or unpack it yourself."
        ) from None
    return content


def _unwrap(content: bytes, name: str) -> bytes:
    what = f"{name}, once unpacked,"
    for mark, open_stream in _STREAMS.items():
        if re.match(mark, content):
            with open_stream(io.BytesIO(content)) as stream:
                return read_stream(stream, what)
    if not content.startswith(ZIP_MARK):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "content.xml" in archive.namelist():
            raise InputError(f"{name} is an OpenDocument file. Save the sheet as xlsx or CSV.")
        if "[Content_Types].xml" in archive.namelist():
            check_bytes(sum(member.file_size for member in archive.infolist()), what)
            return content
        member = _only_table(archive, name)
        check_bytes(member.file_size, what)
        with archive.open(member) as stream:
            return read_stream(stream, what)


def _only_table(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    paths = {member: PurePosixPath(member.filename.lower()) for member in archive.infolist()}
    # macOS adds a hidden twin of every file.
    files = [one for one, path in paths.items() if not (one.is_dir() or path.name.startswith("."))]
    by_suffix = ([f for f in files if known & set(paths[f].suffixes)] for known in _TABLE_SUFFIXES)
    tables = next(filter(None, by_suffix), files)
    if len(tables) != 1:
        found = listed([table.filename for table in tables]) or "no file"
        raise InputError(
            f"{name} must hold exactly one table, and holds {found}. Unpack the one you want "
            "and name it with `path`."
        )
    return tables[0]
