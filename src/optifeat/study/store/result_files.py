"""Stored cells: Parquet files in a task's folder, each written once and never changed.

Failures have files of their own, named after the limits that they ran under. So new limits try
them again, and so does deleting those files.
"""

import json
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from optifeat.files import atomic_path
from optifeat.study.cell import UNSOUND, Cell
from optifeat.study.store.layout import FORMAT_VERSION, check_format
from optifeat.study.task import CellKey

_SCALARS = {
    "split": pa.int32(),
    "dimension": pa.string(),
    "classifier": pa.string(),
    "status": pa.string(),
    "reason": pa.string(),
    "warning": pa.string(),
    "width": pa.int32(),
    "k": pa.int32(),
    "tuned": pa.string(),
    "fit_seconds": pa.float64(),
    "wall_seconds": pa.float64(),
    "peak_mb": pa.float64(),
}
_ARRAYS = {
    "rows": pa.large_list(pa.int64()),
    "truth": pa.large_list(pa.int32()),
    "predicted": pa.large_list(pa.int32()),
    "class_scores": pa.large_list(pa.float64()),
    "embedding": pa.large_list(pa.float64()),
}
_VERSION_KEY = b"optifeat_format"
_PROVENANCE_KEY = b"optifeat_provenance"


def store_cells(
    folder: Path, limits_key: str, cells: list[Cell], provenance: dict[str, Any]
) -> None:
    about = {_VERSION_KEY: str(FORMAT_VERSION), _PROVENANCE_KEY: json.dumps(provenance)}
    schema = pa.schema(_SCALARS | _ARRAYS, about)
    for prefix, unsound in (("cells", False), (f"failed-{limits_key}", True)):
        if rows := [vars(cell) for cell in cells if (cell.status in UNSOUND) == unsound]:
            table = pa.Table.from_pylist(rows, schema)
            with atomic_path(folder / f"{prefix}-{uuid.uuid4().hex[:12]}.parquet") as scratch:
                pq.write_table(table, scratch, compression="zstd", write_page_checksum=True)


class ResultFile:
    def __init__(self, path: Path, table: pa.Table):
        self.path, self._table = path, table

    @property
    def provenance(self) -> dict[str, Any]:
        return json.loads(self._table.schema.metadata[_PROVENANCE_KEY])

    def statuses(self) -> dict[CellKey, str]:
        columns = (self._table[name].to_pylist() for name in (*CellKey._fields, "status"))
        return {CellKey(*row[:-1]): row[-1] for row in zip(*columns, strict=True)}

    def cells(self) -> Iterator[Cell]:
        columns = {name: self._table[name] for name in _ARRAYS}
        for position, scalars in enumerate(self._table.select(list(_SCALARS)).to_pylist()):
            lists = {name: column[position] for name, column in columns.items()}
            arrays = {name: item.values.to_numpy() for name, item in lists.items() if item.is_valid}
            yield Cell(**scalars, **arrays)


def latest_provenance(method_folder: Path) -> dict[str, Any] | None:
    """Return that of the cells last stored, under any fingerprint, for one data set and method."""
    try:
        latest = max(method_folder.glob("*/*.parquet"), key=lambda path: path.stat().st_mtime_ns)
        return json.loads(pq.read_schema(latest).metadata[_PROVENANCE_KEY])
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
        return None


def result_files(folder: Path, limits_key: str) -> Iterator[ResultFile]:
    """Yield the failures first, so that a sound cell read later replaces its failure."""
    failures = sorted(folder.glob(f"failed-{limits_key}-*.parquet"))
    for path in failures + sorted(folder.glob("cells-*.parquet")):
        try:
            content = pa.BufferReader(path.read_bytes())
            table = pq.ParquetFile(content, page_checksum_verification=True).read(use_threads=False)
            version = int((table.schema.metadata or {})[_VERSION_KEY])
        except (pa.ArrowException, OSError, KeyError, ValueError):
            continue  # The cells of a damaged file count as missing, and are computed again.
        check_format(version, path)
        yield ResultFile(path, table)
