"""Asking OpenML for the description of a data set or a task, and for the members of a suite.

The `openml` package is not used: its requests have no time limit, and parallel jobs corrupt its
cache.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NotRequired, TypedDict, TypeVar
from xml.etree.ElementTree import Element, ParseError, fromstring

from optifeat.data.content import read_file
from optifeat.data.sources import cache, network
from optifeat.data.sources.mirrors import in_mirrors
from optifeat.data.sources.network import Progress, TransientError
from optifeat.errors import InputError

T = TypeVar("T")

# OpenML's own errors come with this HTTP status, and with one of these codes in the body.
_ERROR_STATUS = 412
_OVERLOADED = "107"
_PRIVATE = "112"
_UNKNOWN_IDS = ("111", "151", "601")
_CLASSIFICATION = "1"  # the type of a task


class Description(TypedDict):
    name: str
    url: str
    parquet_url: NotRequired[str | None]  # A cached description may lack the key.
    md5: str | None
    target: str | None
    ignored: list[str]
    creators: str


class Task(TypedDict):
    data_id: int
    target: str
    splits_url: str


def describe(data_id: int, progress: Progress) -> Description:
    what = f"OpenML data set {data_id}"

    def read(reply: Element) -> Description:
        (name,) = _texts(reply, "name")
        if _texts(reply, "status") == ["deactivated"]:
            raise InputError(
                f"{what} ({name}) is deactivated, usually for a fault in the data. "
                f"Look for an active version at https://www.openml.org/d/{data_id}."
            )
        (url,) = _texts(reply, "url")
        ignored = _texts(reply, "row_id_attribute") + _texts(reply, "ignore_attribute")
        # Some descriptions pack several names into one element.
        ignored += [part.strip('" ') for one in ignored if "," in one for part in one.split(",")]
        return Description(
            name=name,
            url=url,
            parquet_url=next(iter(_texts(reply, "parquet_url")), None),
            md5=next(iter(_texts(reply, "md5_checksum")), None),
            target=",".join(_texts(reply, "default_target_attribute")) or None,
            ignored=ignored,
            creators=", ".join(_texts(reply, "creator")),
        )

    return _request(f"data/{data_id}", read, what, progress)


def describe_task(task_id: int, progress: Progress) -> Task:
    what = f"OpenML task {task_id}"

    def read(reply: Element) -> Task:
        (kind,) = _texts(reply, "task_type_id")
        if kind != _CLASSIFICATION:
            name = "".join(_texts(reply, "task_type"))
            raise InputError(f"{what} is for {name}, not for Supervised Classification.")
        (data_id,) = _texts(reply, "input/{*}data_set/{*}data_set_id")
        (target,) = _texts(reply, "input/{*}data_set/{*}target_feature")
        (splits_url,) = _texts(reply, "input/{*}estimation_procedure/{*}data_splits_url")
        return Task(data_id=int(data_id), target=target, splits_url=splits_url)

    return _request(f"task/{task_id}", read, what, progress)


def suite_members(suite_id: int, mirrors: Sequence[Path], tasks: bool = False) -> list[int]:
    """Return a suite's data ids, or its task ids.

    Every job's parse of the workflow comes here, perhaps on a node with no network. So the server
    is asked only once, which also keeps a study's plan from changing under it.
    """
    kind, suffix = ("task", "_tasks") if tasks else ("data", "")
    listing = f"openml/suite_{suite_id}{suffix}.txt"
    if path := next(in_mirrors(mirrors, listing), None):
        words = read_file(path).removeprefix(b"\xef\xbb\xbf").split()
        if not words or not all(word.isdigit() and int(word) for word in words):
            raise InputError(f"{path} must list OpenML {kind} ids, one a line, and nothing else.")
        return list(dict.fromkeys(map(int, words)))
    key = f"{network.server('OPENML')} suite {suite_id}{suffix}"
    members = cache.load_record(key)
    if members is None:
        try:
            members = _list_suite(suite_id, tasks)
        except network.UnreachableError as error:
            raise InputError(f"{error} A mirror lists the suite's ids in {listing}.") from None
        cache.store_record(key, members, _to_stderr)
    return members


def _list_suite(suite_id: int, tasks: bool) -> list[int]:
    what = f"OpenML suite {suite_id}"

    def read(reply: Element) -> list[int]:
        (kind,) = _texts(reply, "main_entity_type")
        members = _texts(reply, "tasks/{*}task_id" if tasks else "data/{*}data_id")
        if kind != "task" or not members:  # the other kind is a collection of runs
            raise InputError(f"{what} is not a benchmark suite of data sets. Check the id.")
        return list(dict.fromkeys(map(int, members)))

    return _request(f"study/{suite_id}", read, what, _to_stderr)


def _request(route: str, read: Callable[[Element], T], what: str, progress: Progress) -> T:
    server = network.server("OPENML")

    def attempt() -> T:
        content = network.get(f"{server}/api/v1/xml/{route}", progress, (200, _ERROR_STATUS))
        try:
            reply = fromstring(content)
            _check_for_error(reply, what)
            return read(reply)
        except InputError:
            raise
        except (ParseError, ValueError) as error:  # the latter for an element that is missing
            raise TransientError(network.BROKEN_REPLY) from error

    return network.retry(attempt, f"{what} from {network.public_url(server)}", progress)


def _check_for_error(reply: Element, what: str) -> None:
    if not reply.tag.endswith("}error"):
        return
    (code,) = _texts(reply, "code")
    if code == _OVERLOADED:
        raise TransientError("its database is overloaded")
    if code == _PRIVATE:
        raise InputError(
            f"{what} is private. Choose a public set, or download it yourself and use `path`."
        )
    problem = "does not exist" if code in _UNKNOWN_IDS else "was refused"
    message = " - ".join(_texts(reply, "message") + _texts(reply, "additional_information"))
    raise InputError(
        f"{what} {problem} (error {code}: {message}). Check the id at https://www.openml.org."
    )


def _texts(reply: Element, tag: str) -> list[str]:
    """Return the texts of the elements of that name, in any namespace, that are not empty."""
    texts = ((element.text or "").strip() for element in reply.iterfind(f"{{*}}{tag}"))
    return list(filter(None, texts))


def _to_stderr(line: str) -> None:
    print(line, file=sys.stderr)
