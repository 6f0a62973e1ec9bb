"""An OpenML task: a data set, with the target and the splits of the results published on it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from optifeat.data.formats.arff import read_arff
from optifeat.data.formats.text import decode
from optifeat.data.raw import TEST, TRAIN, RawTable
from optifeat.data.sources import cache, network, openml, openml_api
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError


def load(spec: DataSpec, mirrors: Sequence[Path], progress: network.Progress) -> RawTable:
    task_id = int(spec.openml_task or 0)
    key, what = f"{network.server('OPENML')} task {task_id}", f"OpenML task {task_id}"
    stored = cache.load_record(key)
    task = stored or openml_api.describe_task(task_id, progress)
    as_data = spec.model_copy(update={"openml": task["data_id"], "target": task["target"]})
    raw = openml.load(as_data, mirrors, progress)
    n_rows = len(raw)

    def read(content: bytes) -> RawTable:
        listing = read_arff(decode(content, f"The splits of {what}"))
        return RawTable(
            {}, given_splits=_roles({n: c.values for n, c in listing.columns.items()}, n_rows, what)
        )

    raw.given_splits = cache.download(task["splits_url"], None, read, progress).given_splits
    if stored is None:
        cache.store_record(key, task, progress)
    raw.default_target = task["target"]
    raw.origin |= {
        "source": f"{what}, on {raw.origin['source']}",
        "url": f"https://www.openml.org/t/{task_id}",
    }
    return raw


def _roles(listing: dict[str, np.ndarray], n_rows: int, what: str) -> np.ndarray:
    """The listing has a line for each row of each split. It has no checksum, so it is checked."""
    if not {"type", "rowid", "repeat", "fold"} <= listing.keys():
        raise network.TransientError(network.BROKEN_REPLY)
    rows, repeats, folds = (listing[name].astype(int) for name in ("rowid", "repeat", "fold"))
    if not 0 <= rows.min() <= rows.max() < n_rows:
        raise InputError(f"The splits of {what} name rows beyond its data's {n_rows:,}.")
    splits = np.unique(repeats * (folds.max() + 1) + folds, return_inverse=True)[1]
    roles = np.zeros((splits.max() + 1, n_rows), np.int8)
    roles[splits, rows] = np.where(listing["type"] == "TEST", TEST, TRAIN)
    if np.count_nonzero(roles) < len(rows):
        raise InputError(f"{what} uses a row twice in a split. Take its data set with `openml`.")
    if np.ptp(np.count_nonzero(roles, axis=1)):
        raise network.TransientError("the list of splits was cut off")
    return roles
