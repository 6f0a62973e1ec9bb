"""Rehearse OpenML-CC18 on a one-node Slurm, and estimate what the real suite takes.

    python -m benchmarks.cc18 estimate
    unshare --net --mount bash tests/study/with_slurm.sh python -m benchmarks.cc18 rehearse FOLDER

The rehearsal needs root. A loopback OpenML serves generated tables with the shapes of the suite's
largest sets, and of a few small ones, each with one split. It fails if a job had to be submitted
again, or if a cell failed for any reason but a limit.
"""

import io
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from optifeat.runner.batches import batch_jobs, fit_mem_mb
from optifeat.runner.plan import plan_jobs
from optifeat.study.config.loading import check_study
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.store.fingerprints import FileKeys
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_scores
from tests.data.loopback import Loopback, openml_description
from tests.study.test_cluster import QUICK_POLLING

HERE = Path(__file__).parent
STUDY = yaml.safe_load((HERE.parent / "config/openml-cc18.yaml").read_text())
SHAPES = [(70_000, 784, 10), (60_000, 3072, 10), (92_000, 1024, 46)]
SHAPES += [(625, 4, 3), (1000, 20, 2), (2000, 64, 10)]
MOST_ARFF_VALUES = 60_000_000  # A larger set's ARFF file is missing, so that Parquet stands in.
SCALED_LIMITS, SCALED_ROWS = {"seconds": 45, "mem_mb": 9000}, 800
FOLDS = 10


def pixels(n_rows, n_columns, n_classes):
    random = np.random.default_rng(n_columns)
    labels = random.integers(n_classes, size=n_rows)
    X = random.integers(0, 200, (n_rows, n_columns), np.uint8)
    X += random.integers(0, 56, (n_classes, n_columns), np.uint8)[labels]
    return pd.DataFrame(X).add_prefix("p").assign(label=pd.Categorical(labels.astype(str)))


def offer(server, data_id, shape):
    table, arff = pixels(*shape), b""
    if table.size <= MOST_ARFF_VALUES:
        text = io.StringIO()
        text.write("@relation r\n" + "".join(f"@attribute {n} real\n" for n in table.columns[:-1]))
        text.write(f"@attribute label {{{','.join(table['label'].cat.categories)}}}\n@data\n")
        table.to_csv(text, header=False, index=False)
        server.files[f"/{data_id}.arff"] = arff = text.getvalue().encode()
    server.files[f"/{data_id}.pq"] = table.to_parquet()
    urls = {"url": f"{server.url}/{data_id}.arff", "parquet_url": f"{server.url}/{data_id}.pq"}
    server.files[f"/api/v1/xml/data/{data_id}"] = openml_description(arff, name="pixels", **urls)
    server.offer_task(data_id, "label", [-(np.arange(len(table)) % FOLDS)])  # the first fold alone


def rehearse(folder):
    folder.mkdir(parents=True)
    settings = STUDY | {"output": "out", "limits": SCALED_LIMITS}
    settings["datasets"]["cc18"]["max_rows"] = SCALED_ROWS
    (folder / "study.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    with Loopback() as server:
        server.suites[99] = [900_000 + number for number in range(len(SHAPES))]
        for data_id, shape in zip(server.suites[99], SHAPES, strict=True):
            offer(server, data_id, shape)
        start = time.perf_counter()
        command = [Path(sys.executable).with_name("optifeat"), "run", folder / "study.yaml"]
        variables = os.environ | server.environment | {"OPTIFEAT_CACHE": str(folder / "cache")}
        subprocess.run([*command, "--profile=slurm", *QUICK_POLLING], env=variables, check=True)
    layout = Layout(folder / "out")
    scores, log = read_scores(layout.scores), layout.log("snakemake").read_text()
    n_jobs, n_retries = (len(re.findall(one, log)) for one in ("been submitted", "restart job"))
    print(f"{(time.perf_counter() - start) / 60:.0f} min, {n_jobs} jobs, {n_retries} tried again")
    print(scores.groupby(["status", "reason"]).size().to_string())
    print(scores.groupby("dataset")["peak_mb"].max().round().to_string())
    for part in (folder / "cache", layout.work, layout.cells("")):
        size = sum(file.stat().st_size for file in part.rglob("*") if file.is_file())
        print(f"{part.name}: {size / 1e6:,.0f} MB")
    failed = scores.query("status == 'failed'")["reason"]
    return int(n_retries > 0 or not failed.str.contains("memory").all())


def estimate():
    """Plan the shipped study on the real shapes. Each nominal column counts as one."""
    shapes = pd.read_csv(HERE / "cc18_shapes.csv", comment="#")
    entry = {"max_rows": STUDY["datasets"]["cc18"]["max_rows"]}
    datasets = {str(n): entry | {"openml_task": n + 1} for n in shapes.index}
    study = check_study(STUDY | {"datasets": datasets}, HERE, "cc18")
    blank = {"digest": "", "origin": {}, "notes": [], "splitting": "", "splits": FOLDS}
    summaries = {
        str(n): DataSummary(
            rows=rows,
            columns=columns,
            encoded_columns=columns,
            classes=list(map(str, range(classes))),
            test_fraction=1 / FOLDS,
            training_rows=min(rows - rows // FOLDS, entry["max_rows"]),
            **blank,
        )
        for n, rows, columns, classes in shapes.itertuples()
    }
    jobs = plan_jobs(study, FileKeys(study), summaries)
    hours = pd.Series({name: job.budget.seconds / 3600 for name, job in jobs.items()})
    by_method = hours.groupby(lambda name: jobs[name].task.method).sum().sort_values()
    batches = batch_jobs(study, jobs).values()
    memory = pd.Series([fit_mem_mb({name: jobs[name] for name in one}, 1) for one in batches])
    print(f"{by_method.sum():.0f} core-hours in {len(memory):,} jobs\n{by_method.round(1)}")
    print(f"Memory asked for, in MB:\n{memory.quantile([0.5, 0.9, 1])}")
    n_scores = (shapes["rows"] * shapes["classes"]).sum()
    print(f"{(shapes['rows'] * shapes['columns']).sum():,} values, {n_scores:,} scores a series")


if __name__ == "__main__":
    sys.exit(estimate() if sys.argv[1] == "estimate" else rehearse(Path(sys.argv[2]).absolute()))
