"""Downloading by way of the user's cache, which holds files and the servers' small replies.

A file is stored under its own checksum and everything is written atomically, so parallel jobs
need no lock, damage shows on reading, and a failed request has nothing to undo. Where the cache
cannot be written, work goes on without it.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from optifeat.data.content import checksum, verify
from optifeat.data.formats.text import is_web_page
from optifeat.data.sources import network
from optifeat.data.sources.network import Progress, TransientError
from optifeat.errors import InputError
from optifeat.files import atomic_path, cache_folder

if TYPE_CHECKING:  # planning a study comes here, and does without NumPy
    from optifeat.data.raw import RawTable


def download(
    url: str, sha256: str | None, read: Callable[[bytes], RawTable], progress: Progress
) -> RawTable:
    """Return what `read` makes of the file. Only a file that it accepts enters the cache."""
    shown = network.public_url(url)
    seen = load_record(url) or {}
    known = sha256 or seen.get("sha256")
    raw = None
    if known and (cached := _load_file(known)):
        with suppress(TransientError):  # the source now expects another file
            raw = read(cached)

    def attempt() -> RawTable:
        content = network.get(url, progress)
        if is_web_page(content):
            raise InputError(
                f"{shown} sent a web page, not data. Use the address of the file itself (often a "
                "link called Raw or Download), and check that it needs no sign-in."
            )
        found = verify(content, sha256, shown)
        fresh = read(content)
        seen.update(sha256=found, first=seen.get("first", found))
        _write(f"files/{found}", content, progress)
        store_record(url, seen, progress)
        return fresh

    if raw is None:
        progress(f"Downloading {shown}")
        raw = network.retry(attempt, shown, progress)
    if sha256 is None and seen["first"] != seen["sha256"]:
        raw.notes.append(
            f"Warning: {shown} has changed since it was first downloaded: its sha256 was "
            f"{seen['first']} and is now {seen['sha256']}. Set `sha256` to the one you want."
        )
    return raw


def load_record(key: str) -> Any:
    """Return the JSON value stored under a key, or None if it is absent or damaged."""
    try:
        stored = json.loads(_read(_record_name(key)))
        return stored["value"] if stored["sha256"] == _value_checksum(stored["value"]) else None
    except (ValueError, KeyError, TypeError):
        return None


def store_record(key: str, value: Any, progress: Progress) -> None:
    record = json.dumps({"value": value, "sha256": _value_checksum(value)})
    _write(_record_name(key), record.encode(), progress)


def _load_file(sha256: str) -> bytes | None:
    content = _read(f"files/{sha256}")
    return content if checksum(content) == sha256 else None


def _value_checksum(value: Any) -> str:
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
