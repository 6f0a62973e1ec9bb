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

    Reader = Callable[[bytes], RawTable]


def download(
    url: str, sha256: str | None, read: Reader, progress: Progress, *, is_users: bool = False
) -> RawTable:
    """Return what `read` makes of the file. Only a file that it accepts enters the cache.

    A web page is a passing fault, unless the address `is_users`, and so more likely wrong.
    """
    if (raw := lookup(url, sha256, read)) is not None:
        return raw
    shown = network.public_url(url)

    def attempt() -> RawTable:
        content = network.get(url, progress)
        if is_users and is_web_page(content):
            raise InputError(
                f"{shown} sent a web page, not data. Use the address of the file itself (often a "
                "link called Raw or Download), and check that it needs no sign-in."
            )
        return keep(url, content, sha256, read, progress)

    progress(f"Downloading {shown}")
    return network.retry(attempt, shown, progress)


def lookup(url: str, sha256: str | None, read: Reader) -> RawTable | None:
    """Return what `read` makes of the cached file, if there is a sound one."""
    known = sha256 or (load_record(url) or {}).get("sha256")
    if known and checksum(content := _read(f"files/{known}")) == known:
        with suppress(TransientError):  # the source now expects another file
            return _with_any_change(read(content), url, sha256)
    return None


def keep(
    url: str, content: bytes, sha256: str | None, read: Reader, progress: Progress
) -> RawTable:
    """Check and read a file that has just come, and only then cache it."""
    if is_web_page(content):
        raise TransientError("the server sent a web page, not data")
    found = verify(content, sha256, network.public_url(url))
    raw = read(content)
    _write(f"files/{found}", content, progress)
    first = (load_record(url) or {}).get("first", found)
    store_record(url, {"sha256": found, "first": first}, progress)
    return _with_any_change(raw, url, sha256)


def _with_any_change(raw: RawTable, url: str, sha256: str | None) -> RawTable:
    if sha256 is None and (seen := load_record(url)) and seen["first"] != seen["sha256"]:
        raw.notes.add(
            f"Warning: {network.public_url(url)} has changed since it was first downloaded: its "
            f"sha256 was {seen['first']} and is now {seen['sha256']}. Set `sha256` to the one you "
            "want."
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
