"""Scoring a finished folder of format 1 afresh from its stored cells, with no fit.

Format 1 averaged over the classes that a split happened to hold, and scored no constant guess.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from optifeat.files import sha256_of, slug
from optifeat.study.cell import OK, CellKey, CellResult
from optifeat.study.evaluation.metrics import all_metrics
from optifeat.study.store.layout import FORMAT_VERSION, Layout
from optifeat.study.store.record import Record, read_record
from optifeat.study.store.result_files import result_files
from optifeat.study.store.scores import read_scores
from optifeat.study.store.scoring import ScoreTables

_SERIES_OF_FORMAT_1 = ["dataset", "method", "classifier", "dimension"]

BySplit = dict[int, CellResult]


def migrate_scores(layout: Layout) -> None:
    """Change nothing unless the cells behind every score can be told for certain."""
    record = read_record(layout.record)
    if record.format_version == FORMAT_VERSION:
        return
    scores, tables = read_scores(layout.scores), ScoreTables(record)
    if sha256_of(layout.scores) != record.scores_sha256:
        return
    for (dataset, method), own in scores.groupby(["dataset", "method"], sort=False):
        stored = list(_stored(layout, record, dataset, method))
        for names, rows in own.groupby(_SERIES_OF_FORMAT_1, sort=False):
            series = CellKey(*names)
            alike = [cells for key, cells in stored if key.dimension == series.dimension]
            if (cells := _cells_behind(rows, alike)) is None:
                return
            tables.add_series(series, cells)
    tables.write(layout)


def _stored(
    layout: Layout, record: Record, dataset: str, method: str
) -> Iterator[tuple[CellKey, BySplit]]:
    """Yield the sound cells of each fingerprint, classifier and dimension that was ever run."""
    data = record.datasets[dataset]
    for folder in sorted(layout.cells(f"{slug(dataset)}/{slug(method)}").glob("*/")):
        found: dict[CellKey, BySplit] = defaultdict(dict)
        for file in result_files(folder, ""):
            if file.provenance["data_sha256"] == data.digest:
                for key, result in file.results().items():
                    if result.status == OK and -data.half_splits <= key.split < data.splits:
                        found[key.series][key.split] = result
        yield from found.items()


def _cells_behind(rows: pd.DataFrame, stored: list[BySplit]) -> BySplit | None:
    """Find them by their scores and times, since the plan that names them may have been deleted."""
    sound, others = [], {}
    for row in rows.itertuples():
        if row.status == OK:
            sound.append(row)
        else:
            others[row.split] = CellResult(row.status, row.reason, row.warning, peak_mb=row.peak_mb)
    if not sound:
        return others
    matches = [own for own in stored if all(_is_behind(row, own.get(row.split)) for row in sound)]
    if not matches or not all(_predict_alike(matches[0], own, sound) for own in matches[1:]):
        return None
    halves = {split: cell for split, cell in max(matches, key=len).items() if split < 0}
    return others | halves | {row.split: matches[0][row.split] for row in sound}


def _is_behind(row: Any, cell: CellResult | None) -> bool:
    if cell is None or cell.tuned != row.tuned:
        return False
    found = all_metrics(*cell.predictions, None)
    area = row.roc_auc if np.isnan(found["roc_auc"]) else found["roc_auc"]
    ours = np.array([found["accuracy"], area, cell.k, cell.fit_seconds, cell.peak_mb], float)
    theirs = [row.accuracy, row.roc_auc, row.k, row.fit_seconds, row.peak_mb]
    rounding = np.array([1e-9, 1e-9, 0, 1e-5, 1])  # of scores.csv
    return np.allclose(ours, theirs, rtol=0, atol=rounding, equal_nan=True)


def _predict_alike(first: BySplit, second: BySplit, rows: list[Any]) -> bool:
    pairs = (
        (getattr(first[row.split], name), getattr(second[row.split], name))
        for row in rows
        for name in ("rows", "predicted", "class_scores")
    )
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)
