"""The user's cache of downloads and of small replies.

A file is stored under its own checksum and everything is written atomically, so parallel jobs
need no lock, damage shows on reading, and a failed request has nothing to undo.
"""

import json
import os
from pathlib import Path
from typing import Any

import platformdirs

from optifeat.data.content import checksum
from optifeat.errors import InputError
from optifeat.files import atomic_path


def cache_folder() -> Path:
    chosen = os.environ.get("OPTIFEAT_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("optifeat")


def load_file(sha256: str) -> bytes | None:
    try:
        content = (cache_folder() / "files" / sha256).read_bytes()
    except OSError:
        return None
    return content if checksum(content) == sha256 else None


def store_file(content: bytes) -> None:
    _write(cache_folder() / "files" / checksum(content), content)


def load_record(key: str) -> Any:
    """Return the JSON value stored under a key, or None if it is absent or damaged."""
    try:
        stored = json.loads(_record_path(key).read_bytes())
        return stored["value"] if stored["sha256"] == _seal(stored["value"]) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def store_record(key: str, value: Any) -> None:
    _write(_record_path(key), json.dumps({"value": value, "sha256": _seal(value)}).encode())


def _seal(value: Any) -> str:
    return checksum(json.dumps(value).encode())


def _record_path(key: str) -> Path:
    return cache_folder() / "records" / f"{checksum(key.encode())}.json"


def _write(path: Path, content: bytes) -> None:
    try:
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"Cannot write to the cache folder {cache_folder()}: {error.strerror}. "
            "Set OPTIFEAT_CACHE to a folder that you can write to."
        ) from None
