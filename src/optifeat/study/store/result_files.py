"""Stored cells: Parquet files in an experiment's folder, each written once and never changed.

Failures have files of their own, named after the limits that they ran under. So new limits try
them again, and so does deleting those files.
"""

import json
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq

from optifeat.errors import InputError
from optifeat.files import atomic_path
from optifeat.study.cell import OPTIONAL_AXES, UNSOUND, CellKey, CellResult
from optifeat.study.store.layout import FORMAT_VERSION, Layout, check_format

_KEY = {
    name: pa.int32() if kind is int else pa.string()
    for name, kind in get_type_hints(CellKey).items()
}
_SCALARS = {
    "status": pa.string(),
    "reason": pa.string(),
    "warning": pa.string(),
    "width": pa.int32(),
    "k": pa.int32(),
    "n_train": pa.int32(),
    "tuned": pa.string(),
    "fit_seconds": pa.float64(),
    "inner_score": pa.float64(),
    "inner_seconds": pa.float64(),
    "wall_seconds": pa.float64(),
    "peak_mb": pa.float64(),
    "measures": pa.string(),
}
_ARRAYS = {
    "rows": pa.large_list(pa.int64()),
    "truth": None,  # class numbers or floats, as they come
    "predicted": None,
    "class_scores": pa.large_list(pa.float64()),
    "embedding": pa.large_list(pa.float64()),
    "training_embedding": pa.large_list(pa.float64()),
    "class_weights": pa.large_list(pa.float64()),
}
_VERSION_KEY = b"optifeat_format"
_PROVENANCE_KEY = b"optifeat_provenance"


def write_results(
    folder: Path, limits_key: str, results: dict[CellKey, CellResult], provenance: dict[str, Any]
) -> list[Path]:
    """Store cells, and return the new files."""
    about = {_VERSION_KEY: str(FORMAT_VERSION), _PROVENANCE_KEY: json.dumps(provenance)}
    kinds = (one.truth.dtype.kind for one in results.values() if one.truth is not None)
    target = pa.large_list(pa.float64() if "f" in kinds else pa.int32())
    arrays = {name: target if kind is None else kind for name, kind in _ARRAYS.items()}
    schema, paths = pa.schema(_KEY | _SCALARS | arrays, about), []
    rows = [key._asdict() | vars(result) for key, result in results.items()]
    for prefix, unsound in (("cells", False), (f"failed-{limits_key}", True)):
        if own := [row for row in rows if (row["status"] in UNSOUND) == unsound]:
            paths.append(folder / f"{prefix}-{uuid.uuid4().hex[:12]}.parquet")
            with atomic_path(paths[-1]) as scratch:
                table = pa.Table.from_pylist(own, schema)
                pq.write_table(table, scratch, compression="zstd", write_page_checksum=True)
    return paths


class ResultFile:
    def __init__(self, path: Path, table: pa.Table):
        self.path, self._table = path, table
        self.provenance: dict[str, Any] = json.loads(table.schema.metadata[_PROVENANCE_KEY])

    def statuses(self) -> dict[CellKey, str]:
        return dict(zip(self._keys(), self._table["status"].to_pylist(), strict=True))

    def results(self) -> dict[CellKey, CellResult]:
        columns, found = {name: self._table[name] for name in self._present(_ARRAYS)}, {}
        rows = zip(self._keys(), self._rows(_SCALARS), strict=True)
        for position, (key, scalars) in enumerate(rows):
            lists = {name: column[position] for name, column in columns.items()}
            arrays = {name: item.values.to_numpy() for name, item in lists.items() if item.is_valid}
            found[key] = CellResult(**scalars, **arrays)
        return found

    def _keys(self) -> list[CellKey]:
        absent = OPTIONAL_AXES | {name: self.provenance[name] for name in ("dataset", "method")}
        return [CellKey(**absent | row) for row in self._rows(_KEY)]

    def _rows(self, columns: Iterable[str]) -> list[dict[str, Any]]:
        return self._table.select(self._present(columns)).to_pylist()

    def _present(self, columns: Iterable[str]) -> list[str]:
        """A new axis or result needs no new format: a file without its column has the default."""
        return [name for name in columns if name in self._table.column_names]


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
            check_format(int((table.schema.metadata or {})[_VERSION_KEY]), path)
            file = ResultFile(path, table)
        except InputError:
            raise
        except (pa.ArrowException, OSError, KeyError, ValueError):
            continue  # The cells of a damaged file count as missing, and are computed again.
        yield file


def forget_failures(layout: Layout) -> None:
    for path in layout.cells("").glob("*/*/*/failed-*.parquet"):
        path.unlink()
