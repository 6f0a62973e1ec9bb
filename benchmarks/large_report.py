"""Time the report of a large study, built from generated scores.

    python benchmarks/large_report.py [FOLDER]

It must take under 2 minutes and 2 GB. With a folder, the report is kept there.
"""

import itertools
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from optifeat.report.folder import build_report
from optifeat.study.cell import OK, CellKey, CellResult
from optifeat.study.config.model import ReportSettings
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import Record
from optifeat.study.store.scoring import ScoreTables

MOST_SECONDS, MOST_MB = 120, 2000
DATASETS = [f"set-{number}" for number in range(72)]
METHODS = ["raw", *(f"method-{number}" for number in range(1, 12))]
DIMENSIONS = ("1", "2", "4", "8", "auto", "full")
CLASSES, ROWS, TEST_ROWS, SPLITS = list("abcde"), 400, 80, 30


def write_study(root: Path) -> int:
    """Score generated predictions, in which later methods are better. Return the cells' number."""
    data = DataSummary(
        digest="",
        rows=ROWS,
        columns=12,
        classes=CLASSES,
        class_sizes=[ROWS // len(CLASSES)] * len(CLASSES),
        origin={"source": "generated"},
        notes=[],
        splitting=f"{SPLITS} random splits, 20 % held out",
        splits=SPLITS,
        test_fraction=TEST_ROWS / ROWS,
    )
    datasets = {name: data.model_copy(update={"digest": name}) for name in DATASETS}
    record = Record(
        metric="accuracy",
        report=ReportSettings(),
        methods=METHODS,
        datasets=datasets,
        versions={"numpy": np.__version__},
        settings={},
    )
    tables, random = ScoreTables(record), np.random.default_rng(0)
    for dataset in DATASETS:
        tested = [random.choice(ROWS, TEST_ROWS, replace=False) for _ in range(SPLITS)]
        for place, method in enumerate(METHODS):
            for dimension in DIMENSIONS if place else ["full"]:
                skill = 1.5 + place / 20 + random.normal(0, 0.1)
                cells = {
                    n: _cell(rows, skill, 10 ** (place % 4 - 3), random)
                    for n, rows in enumerate(tested)
                }
                tables.add_series(CellKey(dataset, method, "knn", dimension), cells)
    root.mkdir(parents=True, exist_ok=True)
    tables.write(Layout(root))
    pairs = itertools.product(DATASETS, METHODS, range(ROWS))
    rows = pd.DataFrame(pairs, columns=["dataset", "method", "row"])
    x, y = random.normal(rows["row"] % len(CLASSES), 1, (2, len(rows)))
    labels = np.array(CLASSES)[rows.pop("row") % len(CLASSES)]
    rows.assign(dimension="2", x=x, y=y, label=labels).to_parquet(Layout(root).pictures)
    return len(tables.scores)


def _cell(
    rows: np.ndarray, skill: float, seconds: float, random: np.random.Generator
) -> CellResult:
    truth = rows % len(CLASSES)
    scores = random.normal(skill * np.eye(len(CLASSES))[truth])
    return CellResult(
        OK,
        width=12,
        fit_seconds=seconds,
        rows=rows,
        truth=truth,
        predicted=scores.argmax(axis=1),
        class_scores=scores.ravel(),
    )


def main(root: Path) -> int:
    n_cells = write_study(root)
    wall, cpu = time.perf_counter(), time.process_time()
    print(build_report(root))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    per_mb = 1e6 if sys.platform == "darwin" else 1e3
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / per_mb
    print(
        f"{n_cells:,} cells: {cpu:.0f} s of CPU ({wall:.0f} s by the clock), {peak:.0f} MB at "
        f"most, a page of {Layout(root).page.stat().st_size / 1e6:.0f} MB"
    )
    return int(cpu > MOST_SECONDS or peak > MOST_MB)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
