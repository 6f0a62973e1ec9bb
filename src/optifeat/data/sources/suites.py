"""The data sets of an OpenML benchmark suite."""

import sys
from collections.abc import Sequence
from pathlib import Path

from optifeat.data.content import read_file
from optifeat.data.sources import cache, network, openml_client
from optifeat.data.sources.mirrors import in_mirrors
from optifeat.errors import InputError


def suite_members(suite_id: int, mirrors: Sequence[Path]) -> list[int]:
    """Return a suite's data ids.

    Every job's parse of the workflow comes here, perhaps on a node with no network. So the server
    is asked only once, which also keeps a study's plan from changing under it.
    """
    listing = f"openml/suite_{suite_id}.txt"
    if path := next(in_mirrors(mirrors, listing), None):
        words = read_file(path).removeprefix(b"\xef\xbb\xbf").split()
        if not words or not all(word.isdigit() and int(word) for word in words):
            raise InputError(f"{path} must list OpenML data ids, one a line, and nothing else.")
        return list(dict.fromkeys(map(int, words)))
    key = f"{network.server('OPENML')} suite {suite_id}"
    members = cache.load_record(key)
    if members is None:
        try:
            members = openml_client.list_suite(suite_id, _say)
        except network.UnreachableError as error:
            raise InputError(f"{error} A mirror lists the suite's ids in {listing}.") from None
        cache.store_record(key, members, _say)
    return members


def _say(line: str) -> None:
    print(line, file=sys.stderr)
