"""Telling a user how far a long fit has come."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_shown: ContextVar[tuple[str, float] | None] = ContextVar("shown", default=None)


@contextmanager
def showing_progress(name: str, verbose: bool) -> Iterator[None]:
    """If `verbose`, print what is reported within, with the name and the time so far."""
    token = _shown.set((name, time.monotonic()) if verbose else None)
    try:
        yield
    finally:
        _shown.reset(token)


def note_progress(message: str) -> None:
    if shown := _shown.get():
        name, began = shown
        print(f"[{name}] {time.monotonic() - began:6.1f} s  {message}", file=sys.stderr, flush=True)
