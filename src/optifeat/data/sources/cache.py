"""The user's cache of downloads and of small replies.

A file is stored under its own checksum and everything is written atomically, so parallel jobs
need no lock, damage shows on reading, and a failed request has nothing to undo. Where the cache
cannot be written, work goes on without it.
"""

import json
from typing import Any

from optifeat.data.content import checksum
from optifeat.data.sources.network import Progress
from optifeat.files import atomic_path, cache_folder


def load_file(sha256: str) -> bytes | None:
    content = _read(f"files/{sha256}")
    return content if checksum(content) == sha256 else None


def store_file(content: bytes, progress: Progress) -> None:
    _write(f"files/{checksum(content)}", content, progress)


def load_record(key: str) -> Any:
    """Return the JSON value stored under a key, or None if it is absent or damaged."""
    try:
        stored = json.loads(_read(_record_name(key)))
        return stored["value"] if stored["sha256"] == _seal(stored["value"]) else None
    except (ValueError, KeyError, TypeError):
        return None


def store_record(key: str, value: Any, progress: Progress) -> None:
    sealed = json.dumps({"value": value, "sha256": _seal(value)})
    _write(_record_name(key), sealed.encode(), progress)


def _seal(value: Any) -> str:
    return checksum(json.dumps(value).encode())


def _record_name(key: str) -> str:
    return f"records/{checksum(key.encode())}.json"


def _read(name: str) -> bytes:
    try:
        return (cache_folder() / name).read_bytes()
    except OSError:
        return b""


def _write(name: str, content: bytes, progress: Progress) -> None:
    try:
        with atomic_path(cache_folder() / name) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        progress(
            f"Warning: The cache cannot be written ({error}), so this will be downloaded again "
            "next time. Set OPTIFEAT_CACHE to a folder that you can write to."
        )
