"""Stored cells: Parquet files in a task's folder, each written once and never changed."""

import uuid
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from optifeat.files import atomic_path
from optifeat.study.cell import Cell
from optifeat.study.layout import FORMAT_VERSION, check_format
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
}
_ARRAYS = {
    "rows": pa.large_list(pa.int64()),
    "truth": pa.large_list(pa.int32()),
    "predicted": pa.large_list(pa.int32()),
    "class_scores": pa.large_list(pa.float64()),
    "embedding": pa.large_list(pa.float64()),
}
_VERSION_KEY = b"optifeat_format"
_SCHEMA = pa.schema(_SCALARS | _ARRAYS, {_VERSION_KEY: str(FORMAT_VERSION)})


def store_cells(folder: Path, cells: list[Cell]) -> None:
    if not cells:
        return
    table = pa.Table.from_pylist([vars(cell) for cell in cells], _SCHEMA)
    with atomic_path(folder / f"cells-{uuid.uuid4().hex[:12]}.parquet") as scratch:
        pq.write_table(table, scratch, compression="zstd", write_page_checksum=True)


def stored_keys(folder: Path) -> set[CellKey]:
    return {
        CellKey(**row)
        for table in _tables(folder)
        for row in table.select(CellKey._fields).to_pylist()
    }


def stored_cells(folder: Path) -> Iterator[Cell]:
    for table in _tables(folder):
        columns = {name: table[name] for name in _ARRAYS}
        for position, scalars in enumerate(table.select(list(_SCALARS)).to_pylist()):
            lists = {name: column[position] for name, column in columns.items()}
            arrays = {name: item.values.to_numpy() for name, item in lists.items() if item.is_valid}
            yield Cell(**scalars, **arrays)


def _tables(folder: Path) -> Iterator[pa.Table]:
    for path in sorted(folder.glob("cells-*.parquet")):
        content = pa.BufferReader(path.read_bytes())
        try:
            table = pq.ParquetFile(content, page_checksum_verification=True).read(use_threads=False)
        except (pa.ArrowException, OSError):
            continue  # The cells of a damaged file count as missing, and are computed again.
        check_format(int(table.schema.metadata[_VERSION_KEY]), path)
        yield table
