"""Reading a file's bytes within a size limit, and checking them against a checksum."""

import hashlib
from io import BufferedIOBase
from pathlib import Path

from optifeat.errors import InputError

MOST_BYTES = 2 * 1024**3
_BLOCK_BYTES = 1024**2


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


def check_size(size: int, where: object) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{where} holds more than {MOST_BYTES / 1024**3:g} GiB, the limit for a data set. "
            "Use a sample of its rows."
        )


def read_stream(stream: BufferedIOBase, where: object) -> bytes:
    """Read a stream whose length is not known in advance."""
    content = bytearray()
    while block := stream.read(_BLOCK_BYTES):
        content += block
        check_size(len(content), where)
    return bytes(content)


def read_file(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, path)
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from None
