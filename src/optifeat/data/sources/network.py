"""Requests to the data servers, with a time limit and retries.

Planning a study imports this module, so the libraries are imported on use.
"""

import os
import time
from collections.abc import Callable, Container
from typing import TypeVar
from urllib.parse import urlsplit

from optifeat.data.limits import check_bytes
from optifeat.errors import InputError

Progress = Callable[[str], None]
T = TypeVar("T")

SILENCE_SECONDS = 30.0
PAUSES_SECONDS: tuple[float, ...] = (1, 3)
REPORT_EVERY_SECONDS = 2.0
BROKEN_REPLY = "the server sent an error page or a broken reply"
_CHUNK_BYTES = 64 * 1024
_RETRIED_CLIENT_ERRORS = (408, 429)

_SERVERS = {
    "OPENML": "https://www.openml.org",
    "UCI": "https://archive.ics.uci.edu",
    "PROBEN1": "https://raw.githubusercontent.com/jeffheaton/proben1/"
    "1c63a400c5811fdd924510e08ccdba631d118c96",
}


class TransientError(Exception):
    """A failure that another attempt may not meet. The message is a clause giving the cause."""


class UnreachableError(InputError):
    """Every attempt failed."""


def server(name: str) -> str:
    return (os.environ.get(f"OPTIFEAT_{name}_SERVER") or _SERVERS[name]).rstrip("/")


def public_url(url: str) -> str:
    """Return the address without the parts that may hold a password or a token."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def retry(attempt: Callable[[], T], what: str, progress: Progress) -> T:
    """Repeat a request together with the reading of its reply, where most failures show."""
    import tenacity

    def announce(state: tenacity.RetryCallState) -> None:
        error = state.outcome and state.outcome.exception()
        progress(f"{what}: {error}; trying again in {state.upcoming_sleep:g} s")

    attempts = len(PAUSES_SECONDS) + 1
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientError),
        stop=tenacity.stop_after_attempt(attempts),
        wait=tenacity.wait_chain(*map(tenacity.wait_fixed, PAUSES_SECONDS)),
        before_sleep=announce,
        reraise=True,
    )
    try:
        return retrying(attempt)
    except TransientError as error:
        raise UnreachableError(
            f"Could not get {what} in {attempts} attempts: {error}. Check the network and try "
            "again later, or use a local copy (`mirrors` or `path`)."
        ) from None


def get(url: str, progress: Progress, accept: Container[int] = (200,)) -> bytes:
    """Make one request, with no cache and no retry. `accept` has the statuses worth reading."""
    import requests

    shown = public_url(url)
    content = bytearray()
    try:
        with requests.get(url, stream=True, timeout=SILENCE_SECONDS) as reply:
            if reply.status_code not in accept:
                raise _status_error(reply.status_code, shown)
            length = reply.headers.get("Content-Length", "")
            # A compressed reply states its length before unpacking.
            total = (
                int(length) if length.isdecimal() and "Content-Encoding" not in reply.headers else 0
            )
            check_bytes(total, shown)
            last_report = time.monotonic()
            for chunk in reply.iter_content(_CHUNK_BYTES):
                content += chunk
                check_bytes(len(content), shown)
                if time.monotonic() - last_report >= REPORT_EVERY_SECONDS:
                    last_report = time.monotonic()
                    of_total = f" of {total / 1e6:.1f}" if total else ""
                    progress(f"Downloaded {len(content) / 1e6:.1f}{of_total} MB")
    except requests.RequestException as error:
        raise TransientError(_cause(error)) from error
    if not content or len(content) < total:
        raise TransientError("the reply was cut off")
    return bytes(content)


def _status_error(status: int, shown: str) -> Exception:
    if status >= 500 or status in _RETRIED_CLIENT_ERRORS:
        return TransientError(f"the server answered HTTP {status}")
    return InputError(
        f"{shown} answered HTTP {status}. Check the address and that it needs no sign-in, "
        "or download the file yourself and use `path`."
    )


def _cause(error: Exception) -> str:
    """Word an exception of `requests`, whose own text is long and repeats the whole address."""
    import requests

    # A stall in mid-body arrives as a ConnectionError.
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        return f"the server was silent for {SILENCE_SECONDS:g} s"
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection could be made (is the certificate valid?)"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the reply was cut off"
    if isinstance(error, requests.ConnectionError):
        return "the server is unreachable"
    return f"the request failed ({type(error).__name__})"
