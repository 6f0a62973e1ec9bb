"""The error for input that the user can put right, and help with wording it."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 12


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown with no traceback."""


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
