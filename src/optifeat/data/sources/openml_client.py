"""Asking OpenML through its own package, in a child process with a deadline.

The package's requests have no time limit and no cap on size, its Parquet files go unchecked, and
parallel jobs corrupt its cache. So each question gets a new process and a folder of its own, with
Parquet off and with `network.get` carrying the requests. Planning a study imports this module.
"""

import configparser
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit
from xml.etree import ElementTree

from optifeat.data.sources import network
from optifeat.data.sources.network import Progress, RefusedError, TransientError
from optifeat.errors import InputError

DEADLINE_SECONDS = 3600.0
_API = "/api/v1/xml"
_ERROR_STATUS = 412  # OpenML's own errors come with this, and with a code in the body
_LASTING_ERRORS = {
    **dict.fromkeys((111, 151, 601), "does not exist. Check the id at https://www.openml.org"),
    **dict.fromkeys((271, 272, 273, 274), "has data that OpenML has not processed. Try later"),
    103: "was refused, because the `apikey` in your OpenML config file is not valid",
    112: "is private. Put your `apikey` in your OpenML config file, or download it and use `path`",
}
_UNUSABLE = {
    "deactivated": "is deactivated, usually for a fault in the data. Look for an active version",
    "in_preparation": "is still in preparation. Try later, or look for an active version",
}
_TASKS = {1: "classification", 2: "regression"}
_TITLES = {"data": "OpenML data set", "task": "OpenML task", "suite": "OpenML suite"}

About = dict[str, Any]


def users_settings() -> dict[str, str]:
    """Return the server, key and cache that the package would use, without its slow import."""
    home, is_linux = Path(os.path.expanduser("~")), sys.platform == "linux"  # noqa: PTH111

    def folder(variable: str, usual: str) -> Path:
        return (
            Path(os.environ.get(variable) or home / usual, "openml")
            if is_linux
            else home / ".openml"
        )

    parser = configparser.RawConfigParser(strict=False)
    with suppress(OSError, UnicodeError, configparser.Error):
        parser.read_string(
            "[DEFAULT]\n" + (folder("XDG_CONFIG_HOME", ".config") / "config").read_text()
        )
    stated = parser.defaults()
    own = stated.get("server", "").partition("/api/")[0] or network.SERVERS["OPENML"]
    server = network.server("OPENML", own)
    cache = os.environ.get("OPENML_CACHE_DIR") or stated.get("cachedir")
    return {
        "server": server,
        "apikey": stated.get("apikey", "") if server == own else "",
        "cache": os.path.expanduser(cache or folder("XDG_CACHE_HOME", ".cache")),  # noqa: PTH111
    }


def title(kind: str, number: int) -> str:
    return f"{_TITLES[kind]} {number}"


def ask(kind: str, number: int, progress: Progress) -> tuple[About, bytes]:
    """Make one attempt at "data" with its ARFF file, a "task" with its splits, or a "suite"."""
    with tempfile.TemporaryDirectory(prefix="optifeat-openml-") as folder:
        question = users_settings() | {"kind": kind, "number": number, "folder": folder}
        match _in_child(question, progress):
            case {"about": about}:
                return about, Path(folder, "file").read_bytes()
            case {"lasting": message}:
                raise InputError(message)
            case {"passing": fault}:
                raise TransientError(*fault)
    raise TransientError("the openml package gave no answer in time")


def _in_child(question: About, progress: Progress) -> About:
    private = dict.fromkeys(
        ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "OPENML_CACHE_DIR"), str(question["folder"])
    )
    said: About = {}
    with (
        Path(question["folder"], "errors").open("w+") as errors,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=os.environ | private,
            text=True,
        ) as child,
    ):
        assert child.stdin and child.stdout
        deadline = threading.Timer(DEADLINE_SECONDS, child.kill)
        deadline.start()
        try:
            child.stdin.write(json.dumps(question))  # not as an argument, since it holds the key
            child.stdin.close()
            for said in map(json.loads, child.stdout):
                if "progress" in said:
                    progress(said["progress"])
            if child.wait() > 0:
                errors.seek(0)
                raise InputError(f"The openml package failed: {errors.readlines()[-1].strip()}")
        finally:
            deadline.cancel()
            child.kill()
    return said


def answer(question: About, progress: Progress) -> About:
    """The child's work. The file is left in the question's folder."""
    import openml
    import requests

    os.environ["OPENML_SKIP_PARQUET"] = "true"
    openml.config.server, openml.config.apikey = question["server"] + _API, question["apikey"]
    openml.config.set_root_cache_directory(question["folder"])
    openml.config.set_retry_policy("human", 1)  # The parent retries.
    file = Path(question["folder"], "file")
    file.touch()
    requests.Session.get = _carrier(file, progress)  # type: ignore[method-assign]
    what = title(question["kind"], question["number"])
    try:
        return {"about": _ANSWERS[question["kind"]](openml, question, what)}
    except InputError as error:
        return {"lasting": str(error)}
    except TransientError as error:
        return {"passing": [str(error), error.retry_after, error.is_connected]}
    except openml.exceptions.OpenMLPrivateDatasetError:
        return {"lasting": f"{what} {_LASTING_ERRORS[112]}."}
    except openml.exceptions.OpenMLServerException as error:
        if error.code in _LASTING_ERRORS:
            return {"lasting": f"{what} {_LASTING_ERRORS[error.code]}."}
        return {"passing": [f"the server reported error {error.code}: {error.message}"]}
    except Exception:  # The package has no one error for a reply that it cannot parse.
        return {"passing": [network.BROKEN_REPLY]}


def _carrier(file: Path, progress: Progress) -> Callable[..., Any]:
    """Return a stand-in for `requests.Session.get`, which keeps the last reply in `file`."""
    import requests

    def get(session: Any, url: str, params: About | None = None, **options: Any) -> Any:
        address = f"{url}{'&' if '?' in url else '?'}{urlencode(params)}" if params else url
        file.write_bytes(content := network.get(address, progress, (200, _ERROR_STATUS)))
        reply = requests.Response()
        # OpenML sends some errors with status 200.
        reply.status_code = _ERROR_STATUS if b"<oml:error" in content[:200] else 200
        reply.raw, reply.encoding = io.BytesIO(content), "utf-8"
        return reply

    return get


def _data(openml: Any, question: About, what: str) -> About:
    number, own = question["number"], Path(openml.config.get_cache_directory())
    users = Path(question["cache"], *reversed(urlsplit(question["server"]).netloc.split(".")))
    own, users = (cache / "datasets" / str(number) for cache in (own, users))
    is_cached = _copy_if_sound(users, own)
    data = openml.datasets.get_dataset(number)
    # The package's object has no status.
    status = ElementTree.parse(own / "description.xml").findtext("{*}status", "")
    if status in _UNUSABLE:
        raise InputError(
            f"{what} ({data.name}) {_UNUSABLE[status]} at https://www.openml.org/d/{number}."
        )
    if is_cached:
        shutil.copy(users / "dataset.arff", Path(question["folder"], "file"))
    else:
        # It takes a file that is not UTF-8 for damaged. The parent checks the bytes themselves.
        with suppress(openml.exceptions.OpenMLHashException):
            openml.datasets.get_dataset(number, download_data=True)
    return {
        "name": data.name,
        "url": data.url,
        "md5": data.md5_checksum,
        "target": ",".join(_as_list(data.default_target_attribute)) or None,
        "ignored": _as_list(data.row_id_attribute) + _as_list(data.ignore_attribute),
        "creators": ", ".join(_as_list(data.creator)),
    }


def _copy_if_sound(users: Path, own: Path) -> bool:
    """Take the description from the user's own cache, if the file beside it is the right one."""
    with suppress(OSError, ElementTree.ParseError), (users / "dataset.arff").open("rb") as file:
        found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        if found == ElementTree.parse(users / "description.xml").findtext("{*}md5_checksum"):
            own.mkdir(parents=True)
            return bool(shutil.copy(users / "description.xml", own))
    return False


def _task(openml: Any, question: About, what: str) -> About:
    try:
        task = openml.tasks.get_task(question["number"])
    except NotImplementedError:
        task = None
    if task is None or task.task_type_id.value not in _TASKS:
        raise InputError(f"{what} is neither for classification nor for regression.")
    try:
        task.download_split()
    except RefusedError:  # The server makes the list on request, and may fail to.
        raise TransientError("the server could not list the splits") from None
    declared = task.estimation_procedure["parameters"]
    return {
        "data_id": task.dataset_id,
        "target": task.target_name,
        "task": _TASKS[task.task_type_id.value],
        "splits_url": task.estimation_procedure["data_splits_url"],
        "shape": [int(declared.get(key) or 1) for key in ("number_repeats", "number_folds")],
    }


def _suite(openml: Any, question: About, what: str) -> About:
    suite = None
    try:
        suite = openml.study.get_suite(question["number"])
    except ValueError as error:
        if "entity type" not in str(error):  # as it says of a collection of runs
            raise
    if suite is None or not suite.tasks:
        raise InputError(f"{what} is not a benchmark suite of data sets. Check the id.")
    return {"data": suite.data, "task": suite.tasks}


def _as_list(value: str | list[str] | None) -> list[str]:
    return [one for one in (value if isinstance(value, list) else [value]) if one]


_ANSWERS = {"data": _data, "task": _task, "suite": _suite}

if __name__ == "__main__":

    def _say(**line: Any) -> None:
        print(json.dumps(line), file=sys.__stdout__, flush=True)

    sys.stdout = sys.stderr
    _say(**answer(json.load(sys.stdin), lambda text: _say(progress=text)))
