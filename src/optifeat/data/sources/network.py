"""Requests to the data servers, with a time limit and retries.

Planning a study imports this module, so the libraries are imported on use.
"""

import os
import time
from collections.abc import Callable, Container
from typing import Any, NoReturn, TypeVar
from urllib.parse import urlsplit

from optifeat.data.limits import check_bytes
from optifeat.errors import InputError
from optifeat.wording import counted

Progress = Callable[[str], None]
T = TypeVar("T")

SILENCE_SECONDS = 30.0
PAUSES_SECONDS: tuple[float, ...] = (2, 10, 30, 60, 120, 240)
LONGEST_PAUSE_SECONDS = 900  # that a server may ask for
_ATTEMPTS_WITH_NO_CONNECTION = 3  # More likely than an outage, this host has no network.
REPORT_EVERY_SECONDS = 2.0
BROKEN_REPLY = "the server sent an error page or a broken reply"
_CHUNK_BYTES = 64 * 1024
_RETRIED_CLIENT_ERRORS = (408, 429)

SERVERS = {
    "OPENML": "https://www.openml.org",
    "UCI": "https://archive.ics.uci.edu",
    "UCI121": "http://persoal.citius.usc.es/manuel.fernandez.delgado/papers/jmlr",
    "PROBEN1": "https://raw.githubusercontent.com/jeffheaton/proben1/"
    "1c63a400c5811fdd924510e08ccdba631d118c96",
}


class TransientError(Exception):
    """A failure that another attempt may not meet. The message is a clause giving the cause."""

    def __init__(self, cause: str, retry_after: float = 0, is_connected: bool = True):
        super().__init__(cause)
        self.retry_after, self.is_connected = retry_after, is_connected


class UnreachableError(InputError):
    """Every attempt failed."""


class RefusedError(InputError):
    """The server will not send this file, however often it is asked."""


def server(name: str, own: str = "") -> str:
    return (os.environ.get(f"OPTIFEAT_{name}_SERVER") or own or SERVERS[name]).rstrip("/")


def public_url(url: str) -> str:
    """Return the address without the parts that may hold a password or a token."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def retry(attempt: Callable[[], T], what: str, progress: Progress) -> T:
    """Repeat a request together with the reading of its reply, where most failures show."""
    import tenacity

    back_off = tenacity.wait_chain(*map(tenacity.wait_fixed, PAUSES_SECONDS))

    def fault(state: Any) -> TransientError:
        return state.outcome.exception()

    def is_hopeless(state: Any) -> bool:
        most = 1 + len(PAUSES_SECONDS)
        most = most if fault(state).is_connected else min(most, _ATTEMPTS_WITH_NO_CONNECTION)
        return state.attempt_number >= most or fault(state).retry_after > LONGEST_PAUSE_SECONDS

    def give_up(state: Any) -> NoReturn:
        cause = str(error := fault(state))
        if error.retry_after > LONGEST_PAUSE_SECONDS:
            cause += f", and asks to be left alone for {error.retry_after / 60:.0f} minutes"
        raise UnreachableError(
            f"Could not get {what} in {counted(state.attempt_number, 'attempt')}: {cause}. Check "
            "the network and try again later, or use a local copy (`mirrors` or `path`)."
        )

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientError),
        wait=lambda state: max(back_off(state), fault(state).retry_after),
        stop=is_hopeless,
        before_sleep=lambda state: progress(
            f"{what}: {fault(state)}; trying again in {state.upcoming_sleep:.0f} s"
        ),
        sleep=time.sleep,
        retry_error_callback=give_up,
    )(attempt)


def get(url: str, progress: Progress, accept: Container[int] = (200,)) -> bytes:
    """Make one request, with no cache and no retry. `accept` has the statuses worth reading."""
    import requests

    shown = public_url(url)
    content = bytearray()
    try:
        with requests.get(url, stream=True, timeout=SILENCE_SECONDS) as reply:
            if reply.status_code not in accept:
                raise _status_error(reply.status_code, reply.headers.get("Retry-After", ""), shown)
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
        raise _failure(error) from error
    if not content or len(content) < total:
        raise TransientError("the reply was cut off")
    return bytes(content)


def is_passing(status: int) -> bool:
    return status >= 500 or status in _RETRIED_CLIENT_ERRORS


def _status_error(status: int, retry_after: str, shown: str) -> Exception:
    if is_passing(status):
        return TransientError(f"the server answered HTTP {status}", _seconds(retry_after))
    return RefusedError(
        f"{shown} answered HTTP {status}. Check the address and that it needs no sign-in, "
        "or download the file yourself and use `path`."
    )


def _seconds(retry_after: str) -> float:
    """Read a Retry-After header: a number of seconds, or a date."""
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return Retry().parse_retry_after(retry_after)
    except InvalidHeader:
        return 0


def _failure(error: Exception) -> TransientError:
    """Word an exception of `requests`, whose own text is long and repeats the whole address."""
    import requests

    # A stall in mid-body arrives as a ConnectionError.
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        is_connected = not isinstance(error, requests.ConnectTimeout)
        return TransientError(f"the server was silent for {SILENCE_SECONDS:g} s", 0, is_connected)
    if isinstance(error, requests.exceptions.SSLError):
        cause = "no secure connection could be made (is the certificate valid?)"
        return TransientError(cause, is_connected=False)
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return TransientError("the reply was cut off")
    if isinstance(error, requests.ConnectionError):
        return TransientError("the server is unreachable", 0, "Connection aborted" in str(error))
    return TransientError(f"the request failed ({type(error).__name__})", is_connected=False)
