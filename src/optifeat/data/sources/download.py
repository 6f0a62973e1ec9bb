"""Getting a file from the cache or, failing that, from its server."""

import time
from collections.abc import Callable
from contextlib import suppress

from optifeat.data.content import verify
from optifeat.data.formats.text import is_web_page
from optifeat.data.limits import check_bytes
from optifeat.data.raw import RawTable
from optifeat.data.sources import cache, network
from optifeat.data.sources.network import Progress, TransientError
from optifeat.errors import InputError

REPORT_EVERY_SECONDS = 2.0
_BLOCK_BYTES = 64 * 1024
_RETRIED_CLIENT_ERRORS = (408, 429)


def download(
    url: str, sha256: str | None, read: Callable[[bytes], RawTable], progress: Progress
) -> RawTable:
    """Return what `read` makes of the file. Only a file that it accepts enters the cache."""
    shown = network.public_url(url)
    seen = cache.load_record(url) or {}
    known = sha256 or seen.get("sha256")
    raw = None
    if known and (cached := cache.load_file(known)):
        with suppress(TransientError):  # the source now expects another file
            raw = read(cached)

    def attempt() -> RawTable:
        content = get(url, progress)
        if is_web_page(content):
            raise InputError(
                f"{shown} sent a web page, not data. Use the address of the file itself (often a "
                "link called Raw or Download), and check that it needs no sign-in."
            )
        found = verify(content, sha256, shown)
        table = read(content)
        seen.update(sha256=found, first=seen.get("first", found))
        cache.store_file(content, progress)
        cache.store_record(url, seen, progress)
        return table

    if raw is None:
        progress(f"Downloading {shown}")
        raw = network.with_retries(attempt, shown, progress)
    if sha256 is None and seen["first"] != seen["sha256"]:
        raw.notes.append(
            f"Warning: {shown} has changed since it was first downloaded: its sha256 was "
            f"{seen['first']} and is now {seen['sha256']}. Set `sha256` to the one you want."
        )
    return raw


def get(url: str, progress: Progress) -> bytes:
    """Make one request, with no cache and no retry."""
    import requests

    shown = network.public_url(url)
    content = bytearray()
    try:
        with requests.get(url, stream=True, timeout=network.SILENCE_SECONDS) as reply:
            _check_status(reply.status_code, shown)
            length = reply.headers.get("Content-Length", "")
            # A compressed reply states its length before unpacking.
            total = (
                int(length) if length.isdecimal() and "Content-Encoding" not in reply.headers else 0
            )
            check_bytes(total, shown)
            last_report = time.monotonic()
            for block in reply.iter_content(_BLOCK_BYTES):
                content += block
                check_bytes(len(content), shown)
                if time.monotonic() - last_report >= REPORT_EVERY_SECONDS:
                    last_report = time.monotonic()
                    of_total = f" of {total / 1e6:.1f}" if total else ""
                    progress(f"Downloaded {len(content) / 1e6:.1f}{of_total} MB")
    except requests.RequestException as error:
        raise network.transient(error) from error
    if not content or len(content) < total:
        raise TransientError("the reply was cut off")
    return bytes(content)


def _check_status(status: int, shown: str) -> None:
    if status >= 500 or status in _RETRIED_CLIENT_ERRORS:
        raise TransientError(f"the server answered HTTP {status}")
    if status != 200:
        raise InputError(
            f"{shown} answered HTTP {status}. Check the address and that it needs no sign-in, "
            "or download the file yourself and use `path`."
        )
