"""Time the planning of a large study: 72 data sets x 12 methods x 6 dimensions x 30 splits.

    python benchmarks/large_plan.py

The sets are generated, with 500 to 10,000 rows. Fetching them comes first and is not timed. Timed
are: splitting them, a whole `optifeat run` that checks the study and writes its plan, and a
Snakemake dry run that builds the graph of its jobs.
"""

import json
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import numpy as np
import yaml

from optifeat.runner import steps
from optifeat.runner.frozen import FrozenStudy
from optifeat.runner.launch import launch
from optifeat.runner.plan import split_all
from optifeat.study.config.loading import load_study
from optifeat.study.store.fingerprints import FileKeys

MOST_SECONDS, MOST_JOBS = 15, 4000
METHODS = ["pca", "lda", "spca", "hda", "mmi", "nca", "mtr", "autotransform", "minimum-risk"]


def write_study(folder: Path) -> Path:
    sizes = np.geomspace(500, 10_000, 72).astype(int).tolist()
    variants = {
        "spca-ridge": {"estimator": "spca", "params": {"gradients": "ridge"}},
        "kernel-pca": {"estimator": "sklearn.decomposition.KernelPCA"},
    }
    settings = {
        "dimensions": [1, 2, 4, 8, "auto", "full"],
        "datasets": {
            f"set{rows}": {"builtin": "xorrot", "params": {"rows": rows, "features": 20}}
            for rows in sizes
        },
        "methods": {name: {} for name in METHODS} | variants,
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(settings))
    return folder / "study.yaml"


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        file = write_study(Path(scratch))
        study = load_study(file)
        run = FrozenStudy.of(study, file.parent)
        for key in run.table_keys.values():
            steps.fetch(run, key)

        start = time.perf_counter()
        split_all(study, FileKeys(study), run.layout)
        splitting = time.perf_counter() - start

        start = time.perf_counter()
        launch(file, ["--until", "plan"])
        planning = time.perf_counter() - start

        snakefile = str(files("optifeat") / "workflow" / "Snakefile")
        dry_run = [sys.executable, "-m", "snakemake", "-s", snakefile, "--configfile", str(file)]
        start = time.perf_counter()
        subprocess.run([*dry_run, "-n", "--quiet"], cwd=scratch, check=True, capture_output=True)
        graphing = time.perf_counter() - start

        jobs = run.plan.jobs
        cells = sum(job.n_cells for job in jobs.values())
    seconds = {"split_s": splitting, "plan_s": planning, "graph_s": graphing}
    figures = {"cells": cells, "jobs": len(jobs)} | seconds
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}))
    return int(max(planning, graphing) > MOST_SECONDS or len(jobs) > MOST_JOBS)


if __name__ == "__main__":
    sys.exit(main())
