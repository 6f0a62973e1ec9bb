"""OpenML's data sets, its tasks with the splits of their published results, and its suites.

Planning a study imports this module for the suites, so the readers are imported on use.
"""

from __future__ import annotations

import difflib
import hashlib
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from optifeat.data.content import checksum, read_file, verify
from optifeat.data.formats.text import decode
from optifeat.data.formats.unpack import unpack
from optifeat.data.sources import cache, network
from optifeat.data.sources.catalogue import KNOWN_OPENML, UNFIT
from optifeat.data.sources.mirrors import in_mirrors
from optifeat.data.sources.network import Progress, TransientError
from optifeat.data.sources.openml_client import About, ask, title, users_settings
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from optifeat.data.raw import RawTable

_CREDIT = "Vanschoren et al., OpenML: Networked Science in Machine Learning (2013)"


def load(spec: DataSpec, mirrors: Sequence[Path], progress: Progress) -> RawTable:
    data_id = int(spec.openml or 0)

    def read(about: About, content: bytes) -> RawTable:
        if about["md5"] not in (None, hashlib.md5(content, usedforsecurity=False).hexdigest()):
            raise TransientError("its checksum is not the one in OpenML's description")
        raw = _read_arff(content, f"OpenML {data_id}")
        raw.origin = _origin(data_id, about["name"], checksum(content), about["creators"])
        return raw

    copies = in_mirrors(mirrors, f"openml/{data_id}_*.arff.gz", f"openml/{data_id}_*.arff")
    if path := next(copies, None):
        raw = _from_mirror(data_id, path, spec)
    else:
        about, raw = _from_server("data", data_id, spec.sha256, read, progress)
        _assign_roles(raw, about, spec)
    if known := KNOWN_OPENML.get(data_id):
        raw.rule_out(known.ignored, UNFIT)
    return raw


def load_task(spec: DataSpec, mirrors: Sequence[Path], progress: Progress) -> RawTable:
    task_id = int(spec.openml_task or 0)
    what = title("task", task_id)

    def read(task: About, content: bytes) -> RawTable:
        as_data = spec.model_copy(update={"openml": task["data_id"], "target": task["target"]})
        raw = load(as_data, mirrors, progress)
        raw.given_splits = _splits(
            _read_arff(content, f"The splits of {what}"), task, len(raw), what
        )
        return raw

    task, raw = _from_server("task", task_id, None, read, progress)
    raw.default_target = _column_called(task["target"], raw) or task["target"]
    raw.task = task.get("task")
    raw.origin |= {
        "source": f"{what}, on {raw.origin['source']}",
        "url": f"https://www.openml.org/t/{task_id}",
    }
    return raw


def suite_members(suite_id: int, mirrors: Sequence[Path], tasks: bool = False) -> list[int]:
    """Return a suite's data ids, or its task ids.

    The server is asked only once, which keeps a study's plan from changing under it.
    """
    kind, suffix = ("task", "_tasks") if tasks else ("data", "")
    listing = f"openml/suite_{suite_id}{suffix}.txt"
    if path := next(in_mirrors(mirrors, listing), None):
        words = decode(read_file(path), str(path)).lines().read().split()
        if not words or not all(word.isdecimal() and int(word) for word in words):
            raise InputError(f"{path} must list OpenML {kind} ids, one a line, and nothing else.")
        return list(dict.fromkeys(map(int, words)))
    key, progress = _key("suite", f"{suite_id}{suffix}"), partial(print, file=sys.stderr)
    if (members := cache.load_record(key)) is None:
        try:
            suite = network.retry(
                lambda: ask("suite", suite_id, progress)[0], _from("suite", suite_id), progress
            )
        except network.UnreachableError as error:
            raise InputError(f"{error} A mirror lists the suite's ids in {listing}.") from None
        cache.store_record(key, members := list(dict.fromkeys(suite[kind])), progress)
    return members


def _key(kind: str, name: object) -> str:
    return f"{users_settings()['server']} {kind} {name}"


def _from(kind: str, number: int) -> str:
    return f"{title(kind, number)} from {network.public_url(users_settings()['server'])}"


def _read_arff(content: bytes, name: str) -> RawTable:
    from optifeat.data.formats.arff import read_arff

    return read_arff(decode(unpack(content, name), name))


def _from_mirror(data_id: int, path: Path, spec: DataSpec) -> RawTable:
    content = unpack(read_file(path), str(path))
    sha256 = verify(content, spec.sha256, f"the ARFF file in {path}")
    raw = _read_arff(content, path.name)
    name = path.name.removesuffix(".gz").removesuffix(".arff").partition("_")[2]
    raw.origin = _origin(data_id, name, sha256, creators="")
    if data_id not in KNOWN_OPENML and spec.target is None:
        raw.actions.add(
            f"Took the last column, {raw.default_target!r}, as the target and all others as "
            "features, since a mirror lacks OpenML's description. `target` and `drop` change that."
        )
    return raw


def _from_server(
    kind: str,
    number: int,
    sha256: str | None,
    read: Callable[[About, bytes], RawTable],
    progress: Progress,
) -> tuple[About, RawTable]:
    """Return a description and what `read` makes of its file. Both are cached, or neither."""
    if about := cache.load_record(key := _key(kind, number)):
        url = about.get("splits_url") or about["url"]
        if (raw := cache.lookup(url, sha256, partial(read, about))) is not None:
            return about, raw

    def attempt() -> tuple[About, RawTable]:
        about, content = ask(kind, number, progress)
        url = about.get("splits_url") or about["url"]
        raw = cache.keep(url, content, sha256, partial(read, about), progress)
        cache.store_record(key, about, progress)
        return about, raw

    progress(f"Downloading {_from(kind, number)}")
    return network.retry(attempt, _from(kind, number), progress)


def _assign_roles(raw: RawTable, about: About, spec: DataSpec) -> None:
    what, targets = raw.origin["source"], _names_in(about["target"] or "", raw)
    if len(targets) > 1 and spec.target is None:
        raise InputError(
            f"{what} has no single column to predict: its description names "
            f"{', '.join(targets)}. Choose one with `target`."
        )
    raw.default_target = next(iter(targets), None)
    ignored = [name for text in about["ignored"] for name in _names_in(text, raw)]
    raw.rule_out(ignored + targets * (len(targets) > 1), UNFIT)
    settled = {*ignored, *targets, *spec.drop, *spec.use, *spec.roles.values()}
    for name in ignored:
        if name in raw.columns:
            continue
        near = difflib.get_close_matches(name, raw.columns, n=1)
        if near and near[0] not in settled:
            raise InputError(
                f"The description of {what} says to ignore {name!r}, but the file has no such "
                f"column. If {near[0]!r} is meant, list it under `drop`, and if not, under `use`."
            )


def _names_in(text: str, raw: RawTable) -> list[str]:
    """A description may pack several names into one, and quote or escape them in its own way."""
    parts = [text] if _column_called(text, raw) else text.split(",")
    return [_column_called(part, raw) or part.strip('" ') for part in parts if part.strip()]


def _column_called(name: str, raw: RawTable) -> str | None:
    def bare(text: str) -> str:
        return re.sub(r"""[\\'"\s]""", "", text).casefold()

    alike = [one for one in raw.columns if bare(one) == bare(name)]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def _splits(listing: RawTable, task: About, n_rows: int, what: str) -> np.ndarray:
    """The listing has a line for each row of each split. It has no checksum, so it is checked."""
    import numpy as np

    from optifeat.data.raw import TEST, TRAIN

    rows, repeats, folds = (
        listing.columns[n].values.astype(int) for n in ("rowid", "repeat", "fold")
    )
    if not 0 <= rows.min() <= rows.max() < n_rows:
        raise InputError(f"The splits of {what} name rows beyond its data's {n_rows:,}.")
    shape = [int(repeats.max()) + 1, int(folds.max()) + 1]
    if shape != (declared := task.get("shape", shape)):
        raise TransientError(
            "its list of splits has {} x {} repeats and folds, not the {} x {} that the task "
            "declares".format(*shape, *declared)
        )
    roles = np.zeros((*shape, n_rows), np.int8)
    roles[repeats, folds, rows] = np.where(listing.columns["type"].values == "TEST", TEST, TRAIN)
    if np.count_nonzero(roles) < len(rows):
        raise InputError(f"{what} uses a row twice in a split. Take its data set with `openml`.")
    is_untested = shape[1] > 1 and (roles.any(axis=1) & ~(roles == TEST).any(axis=1)).any()
    if is_untested or np.ptp(np.count_nonzero(roles, axis=2)):
        raise TransientError("the list of splits was cut off")
    return roles.reshape(-1, n_rows)


def _origin(data_id: int, name: str, sha256: str, creators: str) -> dict[str, str]:
    if data_id in KNOWN_OPENML:
        creators = KNOWN_OPENML[data_id].creators
    return {
        "source": f"OpenML {data_id} ({name})",
        "url": f"https://www.openml.org/d/{data_id}",
        "sha256": sha256,
        "credit": f"{creators}; {_CREDIT}" if creators else _CREDIT,
    }
