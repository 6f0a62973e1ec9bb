"""Small pieces of the notes that say what was read."""

import re


class Caveat(str):
    """A note that undermines any verdict drawn from the table."""


def words_of(name: str) -> list[str]:
    """Split a column's name, such as PatientID or zip_code, into words in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
