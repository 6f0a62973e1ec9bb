"""estimates.parquet: each series' score under each metric, with all that its uncertainty needs.

It holds no row of data, and the report needs nothing else to rank and to test.
"""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from optifeat.errors import InputError, suggest
from optifeat.files import atomic_path
from optifeat.study.cell import CellKey
from optifeat.study.estimate import Estimate
from optifeat.study.metrics import Metric
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import Record, read_record

_ARRAYS = ("scores", "class_weights", "halves", "spreads")
_STORED = [one.name for one in fields(Estimate) if one.name not in ("key", "metric", "data")]


def write_estimates(path: Path, estimates: Iterable[Estimate]) -> None:
    own = list(estimates)
    columns: dict[str, Any] = {
        name: [getattr(one.key, name) for one in own] for name in CellKey._fields if name != "split"
    }
    columns["metric"] = [one.metric.name for one in own]
    for name in _STORED:
        columns[name] = [getattr(one, name) for one in own]
        if name in _ARRAYS:
            flat = [None if values is None else values.ravel() for values in columns[name]]
            columns[name] = pa.array(flat, pa.large_list(pa.float64()))
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        pq.write_table(pa.table(columns), file, compression="zstd", write_page_checksum=True)


def read_estimates(
    layout: Layout, metric: str | None = None, record: Record | None = None
) -> dict[CellKey, Estimate]:
    """Return those under one metric, by default the report's, on the data sets that it suits."""
    record = record or read_record(layout.record)
    name = metric or record.report.metric or record.metric
    if name not in record.metrics:
        raise InputError(f"The study has no scores in {name!r}. {suggest(name, record.metrics)}")
    try:
        content = pa.BufferReader(layout.estimates.read_bytes())
        table = pq.ParquetFile(content, page_checksum_verification=True).read(use_threads=False)
        rows = table.filter(np.array(table["metric"].to_pylist(), object) == name).to_pylist()
        found = [_from_row(row, record.metrics[name], record) for row in rows]
    except (pa.ArrowException, OSError, KeyError, ValueError):
        raise InputError(
            f"{layout.estimates} is missing or damaged. Delete scores.csv, and run the study again."
        ) from None
    return {one.key: one for one in found}


def _from_row(row: dict[str, Any], metric: Metric, record: Record) -> Estimate:
    key = CellKey(**{name: row[name] for name in CellKey._fields if name in row})
    row |= {name: np.array(row[name], float) for name in _ARRAYS if row[name] is not None}
    if row["halves"] is not None:
        row["halves"] = row["halves"].reshape(-1, 2)
    return Estimate(
        key, metric, record.datasets[key.dataset], **{k: row[k] for k in _STORED if k in row}
    )
