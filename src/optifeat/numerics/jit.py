"""Compiling the inner loops: cached where a folder can be written, and never in silence."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import event  # numba's documented Event API


def jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles with these options of numba's, and frees the GIL."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Neither the package's folder nor the user's can be written.
            return numba.njit(nogil=True, **options)(function)

    return decorate


class _Announcer(event.Listener):
    """Numba reports only what it compiles, and not what it finds in its cache."""

    def on_start(self, compiling: event.Event) -> None:
        if str(compiling.data["dispatcher"].py_func.__module__).startswith("optifeat."):
            _announce()

    def on_end(self, compiling: event.Event) -> None:
        pass


@cache
def _announce() -> None:
    logging.getLogger("optifeat").warning(
        "optifeat is compiling its inner loops, which can take half a minute. Later runs reuse "
        "them, if optifeat's folder, your home folder or NUMBA_CACHE_DIR can be written."
    )


event.register("numba:compile", _Announcer())
