"""The data sets of an OpenML benchmark suite."""

from collections.abc import Sequence
from pathlib import Path

from optifeat.data import cache, network, openml_client
from optifeat.data.content import read_file
from optifeat.data.mirrors import find_in_mirrors
from optifeat.errors import InputError


def suite_members(suite_id: int, mirrors: Sequence[Path]) -> list[int]:
    """Return a suite's data ids. The server is asked only once, so a study's plan stays put."""
    if path := find_in_mirrors(mirrors, f"openml/suite_{suite_id}.txt"):
        words = read_file(path).removeprefix(b"\xef\xbb\xbf").split()
        if not words or not all(word.isdigit() for word in words):
            raise InputError(f"{path} must list OpenML data ids, one a line, and nothing else.")
        return list(dict.fromkeys(map(int, words)))
    key = f"{network.server('OPENML')} suite {suite_id}"
    members = cache.load_record(key)
    if members is None:
        members = openml_client.list_suite(suite_id)
        cache.store_record(key, members)
    return members
