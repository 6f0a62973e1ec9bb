"""Estimate what config/openml-cc18.yaml takes, from the cost model and the suite's shapes.

python -m benchmarks.cc18
"""

from pathlib import Path

import pandas as pd
import yaml

from optifeat.runner.batches import batch_jobs, fit_mem_mb
from optifeat.runner.plan import plan_jobs
from optifeat.study.config.loading import check_study
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.store.fingerprints import FileKeys

HERE = Path(__file__).parent
STUDY = yaml.safe_load((HERE.parent / "config/openml-cc18.yaml").read_text())
FOLDS = 10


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
    by_method = hours.groupby(lambda name: jobs[name].experiment.method).sum().sort_values()
    batches = batch_jobs(study, jobs).values()
    memory = pd.Series([fit_mem_mb({name: jobs[name] for name in one}, 1) for one in batches])
    print(f"{by_method.sum():.0f} core-hours in {len(memory):,} jobs\n{by_method.round(1)}")
    print(f"Memory asked for, in MB:\n{memory.quantile([0.5, 0.9, 1])}")
    n_scores = (shapes["rows"] * shapes["classes"]).sum()
    print(f"{(shapes['rows'] * shapes['columns']).sum():,} values, {n_scores:,} scores a series")


if __name__ == "__main__":
    estimate()
