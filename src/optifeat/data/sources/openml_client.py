"""Asking OpenML for descriptions and suites, through the `openml` package.

Data files do not come this way: the package would fetch them with no progress, leave Parquet
unchecked, and keep them in a cache that parallel jobs corrupt.
"""

import atexit
import importlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partialmethod
from pathlib import Path
from typing import Any, TypedDict, TypeVar
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from optifeat.data.sources import network
from optifeat.data.sources.network import Progress, TransientError
from optifeat.errors import InputError

T = TypeVar("T")

_OVERLOADED = 107
_UNKNOWN_IDS = (111, 601)
_BROKEN_REPLY = (ExpatError, ElementTree.ParseError, KeyError, TypeError, ValueError)


class Description(TypedDict):
    name: str
    url: str
    md5: str | None
    target: str | None
    ignored: list[str]
    creators: str


def describe(data_id: int, progress: Progress) -> Description:
    what = f"OpenML data set {data_id}"

    def ask(openml: Any) -> Description:
        dataset = openml.datasets.get_dataset(data_id, download_data=False)
        # The package drops the status, but keeps the reply that holds it.
        (reply,) = Path(openml.config.get_cache_directory()).rglob("description.xml")
        if ElementTree.parse(reply).findtext("{*}status") == "deactivated":
            raise InputError(
                f"{what} ({dataset.name}) is deactivated, usually for a fault in the data. "
                f"Look for an active version at https://www.openml.org/d/{data_id}."
            )
        listed = _as_list(dataset.row_id_attribute) + _as_list(dataset.ignore_attribute)
        return Description(
            name=dataset.name,
            url=dataset.url,
            md5=dataset.md5_checksum,
            target=dataset.default_target_attribute,
            # Some descriptions pack several names into one element.
            ignored=listed
            + [n.strip('" ') for one in listed if "," in one for n in one.split(",")],
            creators=", ".join(_as_list(dataset.creator)),
        )

    return _request(ask, what, progress)


def list_suite(suite_id: int, progress: Progress) -> list[int]:
    what = f"OpenML suite {suite_id}"

    def ask(openml: Any) -> list[int]:
        try:
            members = openml.study.get_suite(suite_id).data
        except ValueError as error:
            if "entity type" not in str(error):
                raise
            members = None  # a collection of runs
        if not members:
            raise InputError(f"{what} is not a benchmark suite of data sets. Check the id.")
        return list(dict.fromkeys(members))

    return _request(ask, what, progress)


def _as_list(value: str | list[str | None] | None) -> list[str]:
    return [one for one in (value if isinstance(value, list) else [value]) if one]


def _request(ask: Callable[[Any], T], what: str, progress: Progress) -> T:
    import requests

    exceptions = _package().exceptions

    def attempt() -> T:
        try:
            with _client() as openml:
                return ask(openml)
        except InputError:
            raise
        except exceptions.OpenMLPrivateDatasetError:
            raise InputError(
                f"{what} is private. Choose a public set, or download it yourself and use `path`."
            ) from None
        except exceptions.OpenMLServerException as error:
            if error.code == _OVERLOADED:
                raise TransientError("its database is overloaded") from error
            problem = "does not exist" if error.code in _UNKNOWN_IDS else "was refused"
            raise InputError(
                f"{what} {problem} (error {error.code}: {error.message.removesuffix(' - None')}). "
                "Check the id at https://www.openml.org."
            ) from None
        except requests.RequestException as error:
            raise network.transient(error) from error
        # A gateway's error page raises KeyError if it happens to be well-formed XML.
        except (exceptions.OpenMLServerError, *_BROKEN_REPLY) as error:
            raise TransientError("the server sent an error page or a broken reply") from error

    host = network.public_url(network.server("OPENML"))
    return network.with_retries(attempt, f"{what} from {host}", progress)


@cache
def _package() -> Any:
    """Import `openml`, which makes folders in the home folder and may crash if it cannot."""
    from unittest.mock import patch

    home = os.path.expanduser("~")  # noqa: PTH111 (Path.home raises where there is none)
    if os.access(home, os.W_OK) and Path(home).is_dir():
        return importlib.import_module("openml")
    variables = ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "OPENML_CACHE_DIR")
    stand_in = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, stand_in, ignore_errors=True)
    with patch.dict(os.environ, dict.fromkeys(variables, stand_in)):
        return importlib.import_module("openml")


@contextmanager
def _client() -> Iterator[Any]:
    """Yield the package set to make one attempt, with a time limit and a throwaway cache."""
    from unittest.mock import patch

    import requests

    openml = _package()
    # The package has no timeout setting, and requests overrides the socket's default.
    timed_get = partialmethod(requests.Session.get, timeout=network.SILENCE_SECONDS)
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.object(requests.Session, "get", timed_get),
        # It logs to the root logger, which would set up the caller's logging as a side effect.
        patch.object(openml._api_calls, "logging", logging.Logger("openml", logging.ERROR)),
        patch.multiple(
            openml.config,
            server=f"{network.server('OPENML')}/api/v1/xml",
            apikey="",
            connection_n_retries=1,
            _root_cache_directory=Path(scratch),
        ),
    ):
        yield openml
