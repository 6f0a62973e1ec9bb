"""Getting a file from the cache or, failing that, from its server."""

import time
from collections.abc import Callable
from typing import NamedTuple

from optifeat.data import cache, network
from optifeat.data.content import check_size, verify
from optifeat.data.network import Progress, TransientError
from optifeat.data.readers.unpack import is_web_page
from optifeat.errors import InputError

REPORT_EVERY_SECONDS = 2.0
_BLOCK_BYTES = 64 * 1024
_RETRIED_CLIENT_ERRORS = (408, 429)


class Download(NamedTuple):
    content: bytes
    notes: list[str]


def download(
    url: str,
    sha256: str | None,
    progress: Progress,
    check: Callable[[bytes], None] | None = None,
) -> Download:
    """Return the file at `url`. It is cached only once `sha256` and `check` have accepted it."""
    seen = cache.load_record(url) or {}
    known = sha256 or seen.get("sha256")
    content = cache.load_file(known) if known else None
    if content is None:
        shown = network.public_url(url)
        progress(f"Downloading {shown}")

        def attempt() -> bytes:
            body = get(url, progress)
            if check:
                check(body)
            return body

        content = network.with_retries(attempt, shown, progress)
        found = verify(content, sha256, shown)
        seen = {"url": shown, "sha256": found, "first": seen.get("first", found)}
        cache.store_file(content)
        cache.store_record(url, seen)
    if sha256 or seen["first"] == seen["sha256"]:
        return Download(content, [])
    change = (
        f"{seen['url']} has changed since it was first downloaded: its sha256 was "
        f"{seen['first']} and is now {seen['sha256']}."
    )
    return Download(content, [change])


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
            check_size(total, shown)
            last_report = time.monotonic()
            for block in reply.iter_content(_BLOCK_BYTES):
                content += block
                check_size(len(content), shown)
                if time.monotonic() - last_report >= REPORT_EVERY_SECONDS:
                    last_report = time.monotonic()
                    of_total = f" of {total / 1e6:.1f}" if total else ""
                    progress(f"Downloaded {len(content) / 1e6:.1f}{of_total} MB")
    except requests.RequestException as error:
        raise network.transient(error) from error
    if not content or len(content) < total:
        raise TransientError("the reply was cut off")
    if is_web_page(bytes(content[:1024])):
        raise InputError(
            f"{shown} sent a web page, not data. Use the address of the file itself (often a "
            "link called Raw or Download), and check that it needs no sign-in."
        )
    return bytes(content)


def _check_status(status: int, shown: str) -> None:
    if status >= 500 or status in _RETRIED_CLIENT_ERRORS:
        raise TransientError(f"the server answered HTTP {status}")
    if status != 200:
        raise InputError(
            f"{shown} answered HTTP {status}. Check the address and that it needs no sign-in, "
            "or download the file yourself and use `path`."
        )
