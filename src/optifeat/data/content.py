"""Reading a file's bytes within the size limit, and checking them against a checksum."""

import hashlib
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import IO

from optifeat.data.limits import check_bytes
from optifeat.errors import InputError, suggest

_CHUNK_BYTES = 1024**2


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def verify(content: bytes, expected: str | None, where: object) -> str:
    """Return the content's SHA-256, which must be the expected one if there is any."""
    found = checksum(content)
    if expected not in (None, found):
        raise InputError(
            f"Checksum mismatch: {where} has sha256 {found}, not the expected {expected}. "
            "Get the right file or, if you set `sha256` and trust this file, update the setting."
        )
    return found


def read_stream(stream: IO[bytes], what: object, expected_size: int = 0) -> bytes:
    """Read a stream to its end. The bytes are held once: `BytesIO` shares them, in and out."""
    check_bytes(expected_size, what)
    content = BytesIO(stream.read(expected_size))
    content.seek(0, SEEK_END)
    while chunk := stream.read(_CHUNK_BYTES):
        content.write(chunk)
        check_bytes(content.tell(), what)
    return content.getvalue()


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return read_stream(file, path, path.stat().st_size)
    except FileNotFoundError:
        beside = sorted(other.name for other in path.parent.glob("*") if other.is_file())
        hint = suggest(path.name, beside) if beside else "Check the path."
        raise InputError(f"There is no file {path}. {hint}") from None
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from None
