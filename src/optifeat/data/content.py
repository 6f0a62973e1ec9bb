"""Reading a file's bytes within the size limit, and checking them against a checksum."""

import hashlib
from io import BufferedIOBase
from pathlib import Path

from optifeat.data.limits import check_bytes
from optifeat.errors import InputError, suggest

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


def read_stream(stream: BufferedIOBase, what: object) -> bytes:
    """Read a stream whose length is not known in advance."""
    blocks, size = [], 0
    while block := stream.read(_BLOCK_BYTES):
        blocks.append(block)
        size += len(block)
        check_bytes(size, what)
    return b"".join(blocks)


def read_file(path: Path) -> bytes:
    try:
        check_bytes(path.stat().st_size, path)
        with path.open("rb") as file:
            return read_stream(file, path)
    except FileNotFoundError:
        beside = sorted(other.name for other in path.parent.glob("*") if other.is_file())
        hint = suggest(path.name, beside) if beside else "Check the path."
        raise InputError(f"There is no file {path}. {hint}") from None
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from None
