"""The error for input that the user can put right, and help with wording it."""

import difflib
import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_MOST_LISTED = 12


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown with no traceback."""


@contextmanager
def about(place: str) -> Iterator[None]:
    """Put a file or a key in front of the message of any bad input within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known word, or else lists the known ones."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    listed = ", ".join(choices[:_MOST_LISTED])
    more = f" and {len(choices) - _MOST_LISTED} more" if len(choices) > _MOST_LISTED else ""
    return f"Choose from: {listed}{more}."


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
