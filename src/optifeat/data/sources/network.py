"""What every request has in common: its server, its time limit and its retries."""

import os
import time
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

from optifeat.errors import InputError

Progress = Callable[[str], None]
T = TypeVar("T")

SILENCE_SECONDS = 30.0
PAUSES_SECONDS: tuple[float, ...] = (1, 3)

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


def with_retries(attempt: Callable[[], T], what: str, progress: Progress) -> T:
    pauses = list(PAUSES_SECONDS)
    while True:
        try:
            return attempt()
        except TransientError as error:
            if not pauses:
                raise UnreachableError(
                    f"Could not get {what} in {len(PAUSES_SECONDS) + 1} attempts: {error}. Check "
                    "the network and try again later, or use a local copy (`mirrors` or `path`)."
                ) from None
            progress(f"{what}: {error}; trying again in {pauses[0]:g} s")
            time.sleep(pauses.pop(0))


def transient(error: Exception) -> TransientError:
    """Word an exception of `requests`, whose own text is long and repeats the whole address."""
    import requests

    # A stall in mid-body arrives as a ConnectionError.
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        return TransientError(f"the server was silent for {SILENCE_SECONDS:g} s")
    if isinstance(error, requests.exceptions.SSLError):
        return TransientError("no secure connection could be made (is the certificate valid?)")
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return TransientError("the reply was cut off")
    if isinstance(error, requests.ConnectionError):
        return TransientError("the server is unreachable")
    return TransientError(f"the request failed ({type(error).__name__})")
