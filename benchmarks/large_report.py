"""Time the report of a large study, built from generated scores.

    python benchmarks/large_report.py [FOLDER]

It must take under 2 minutes and 2 GB. With a folder, the report is kept there.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from optifeat.report.folder import build_report
from optifeat.study.cell import OPTIONAL_AXES
from optifeat.study.config.model import ReportSettings
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.store.layout import FORMAT_VERSION, Layout
from optifeat.study.store.record import Record
from optifeat.study.store.scores import COLUMNS

MOST_SECONDS, MOST_MB = 120, 2000
_METRICS = ("accuracy", "balanced_accuracy", "f1_macro", "roc_auc")


def generated_scores(
    datasets: Sequence[str],
    methods: Sequence[str],
    dimensions: Sequence[str] = ("1", "2", "4", "8", "auto", "full"),
    splits: int = 30,
    classifier: str = "knn",
) -> pd.DataFrame:
    """Later methods are better, more dimensions help, and splits differ in difficulty."""
    rng = np.random.default_rng(0)
    runs = []
    for dataset in datasets:
        ease = rng.uniform(0.6, 0.88) + rng.normal(0, 0.02, splits)
        for place, method in enumerate(methods):
            skill = 0.05 * place / len(methods) + rng.normal(0, 0.012)
            for dimension in ["full"] if method == "raw" else dimensions:
                width = int(dimension) if dimension.isdigit() else 12
                noise = rng.normal(0, 0.012, splits)
                accuracy = np.clip(ease + skill - 0.12 / width + noise, 0, 1).round(3)
                seconds = (method != "raw") * 10 ** rng.normal(place * 7 % 5 - 3, 0.3)
                runs.append((dataset, method, dimension, width, seconds, accuracy))
    table = pd.DataFrame(
        runs, columns=["dataset", "method", "dimension", "width", "fit_seconds", "accuracy"]
    ).explode("accuracy", ignore_index=True)
    accuracy = table["accuracy"].astype(float)
    return table.assign(
        classifier=classifier,
        split=table.index % splits,
        status="ok",
        loss=1 - accuracy,
        **dict.fromkeys(_METRICS, accuracy),
    ).reindex(columns=[name for name in COLUMNS if name not in OPTIONAL_AXES], fill_value="")


def write_study(
    root: Path,
    scores: pd.DataFrame,
    classes: Sequence[str] = ("a", "b", "c", "d", "e"),
    pictured_rows: int = 0,
    cells_left: int = 0,
    settings: dict | None = None,
    **report: object,
) -> Path:
    """Write the files that a run with these scores would have left."""
    layout = Layout(root)
    root.mkdir(parents=True, exist_ok=True)
    summaries = {
        name: DataSummary(
            digest="",
            rows=1000,
            columns=12,
            classes=list(classes),
            class_sizes=[1000 // len(classes)] * len(classes),
            origin={"source": "generated"},
            notes=[],
            splitting="random splits, 20 % held out",
            splits=int(splits) + 1,
            test_fraction=0.2,
        )
        for name, splits in scores.groupby("dataset", sort=False)["split"].max().items()
    }
    record = Record(
        metric="accuracy",
        report=ReportSettings(**{"metric": "accuracy"} | report),
        methods=list(scores["method"].unique()),
        datasets=summaries,
        versions={"numpy": np.__version__},
        settings=settings or {},
        cells_left=cells_left,
        cells_format=FORMAT_VERSION,
    )
    layout.record.write_text(record.model_dump_json(), encoding="utf-8")
    scores.to_csv(layout.scores, index=False)
    if pictured_rows:
        _generated_pictures(scores, classes, pictured_rows).to_parquet(layout.pictures)
    return root


def _generated_pictures(scores: pd.DataFrame, classes: Sequence[str], rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    pairs = scores[["dataset", "method"]].drop_duplicates()
    table = pairs.loc[pairs.index.repeat(rows)]
    codes = rng.integers(len(classes), size=len(table))
    x, y = rng.normal(0, 2, (2, len(classes)))[:, codes] + rng.normal(size=(2, len(table)))
    return table.assign(dimension="2", x=x, y=y, label=np.array(classes)[codes])


def main(root: Path) -> int:
    methods = ["raw", *(f"method-{number}" for number in range(1, 12))]
    scores = generated_scores([f"set-{number}" for number in range(72)], methods)
    write_study(root, scores, pictured_rows=400)
    wall, cpu = time.perf_counter(), time.process_time()
    print(build_report(root))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    per_mb = 1e6 if sys.platform == "darwin" else 1e3
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / per_mb
    print(
        f"{len(scores):,} cells: {cpu:.0f} s of CPU ({wall:.0f} s by the clock), {peak:.0f} MB at "
        f"most, a page of {Layout(root).page.stat().st_size / 1e6:.0f} MB"
    )
    return int(cpu > MOST_SECONDS or peak > MOST_MB)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
