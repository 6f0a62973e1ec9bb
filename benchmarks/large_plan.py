"""Plan a study of a million cells: 72 data sets x 12 methods x 7 dimensions x 180 splits.

    python benchmarks/large_plan.py

The sets are generated, with 500 to 10,000 rows. Each command's time is CPU time, and its memory is
the peak of its largest process. It fails if a dry run takes over a minute or 2 GB.
"""

import os
import re
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np
import yaml

MOST_SECONDS, MOST_MB = 60, 2000
METHODS = ["pca", "lda", "spca", "hda", "mmi", "nca", "mtr", "autotransform", "minimum-risk"]


def write_study(folder: Path) -> Path:
    sizes = np.geomspace(500, 10_000, 72).astype(int).tolist()
    variants = {
        "spca-ridge": {"estimator": "spca", "params": {"gradients": "ridge"}},
        "kernel-pca": {"estimator": "sklearn.decomposition.KernelPCA"},
    }
    settings = {
        "protocol": {"splits": 180},
        "dimensions": [1, 2, 3, 4, 8, "auto", "full"],
        "datasets": {
            f"set{rows}": {"builtin": "xorrot", "params": {"rows": rows, "features": 20}}
            for rows in sizes
        },
        "methods": {name: {} for name in METHODS} | variants,
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(settings))
    return folder / "study.yaml"


def is_within_limits(title: str, command: list, folder: str) -> bool:
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        text = output.read()
    if status:
        sys.exit(text)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000
    size = "".join(re.findall(r"\d+ cells to compute, in \d+ jobs", text))
    print(f"{title}: {seconds:.0f} s, {megabytes:,.0f} MB. {size}", flush=True)
    return seconds <= MOST_SECONDS and megabytes <= MOST_MB


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        file = write_study(Path(scratch))
        run = [Path(sys.executable).with_name("optifeat"), "run", file]
        snakemake = [sys.executable, "-m", "snakemake", "--configfile", file, "--quiet"]
        snakemake += ["--snakefile", str(files("optifeat") / "workflow" / "Snakefile")]
        passed = is_within_limits("dry run, with nothing fetched", [*run, "-n"], scratch)
        is_within_limits("fetching, splitting and planning", [*run, "--until", "plan"], scratch)
        passed &= is_within_limits("dry run, after that", [*run, "-n"], scratch)
        passed &= is_within_limits("Snakemake's own dry run", [*snakemake, "-n"], scratch)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
