"""Taking a file out of its gzip or zip wrapping, and recognising what is not a table."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import PurePosixPath

from optifeat.data.content import check_size, read_stream
from optifeat.errors import InputError

_TABLE_SUFFIXES = (".csv", ".tsv", ".arff", ".data")
_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|(html|head|body|script|meta)\b)", re.I
)
# zipfile raises RuntimeError for a password or an unknown compression.
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError)


def is_web_page(content: bytes) -> bool:
    return bool(_WEB_PAGE.match(content))


def unpack(content: bytes, name: str) -> bytes:
    """Return the file inside a gzip or zip file, and any other file as it is."""
    try:
        if content.startswith(b"\x1f\x8b"):
            with gzip.open(io.BytesIO(content)) as stream:
                return read_stream(stream, name)
        if content.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                member = _only_table(archive, name)
                check_size(member.file_size, name)
                return archive.read(member)
    except _DAMAGE as error:
        raise InputError(
            f"{name} cannot be unpacked ({error}). Get a new copy, or unpack it yourself."
        ) from None
    return content


def _only_table(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
        raise InputError(f"{name} is a spreadsheet workbook. Save the sheet as CSV.")
    # macOS adds a hidden twin of every file.
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    tables = [file for file in files if file.filename.lower().endswith(_TABLE_SUFFIXES)] or files
    if len(tables) != 1:
        listed = ", ".join(table.filename for table in tables[:5]) or "no file"
        raise InputError(
            f"{name} must hold exactly one table, and holds {listed}. Unpack the one you want "
            "and name it with `path`."
        )
    return tables[0]
