"""Time `optifeat compare` on 100,000 rows with a text column of 20,000 values.

    python benchmarks/large_compare.py

The memory is the peak over time of all its processes together, with shared pages counted once.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

ROWS, SHOPS, NUMERIC_COLUMNS = 100_000, 20_000, 10


def customers() -> pd.DataFrame:
    """Each shop occurs, and a few are large. The shop and three columns bear on the class."""
    rng = np.random.default_rng(0)
    sizes = 1 / np.arange(1, SHOPS + 1)
    shop = np.append(np.arange(SHOPS), rng.choice(SHOPS, ROWS - SHOPS, p=sizes / sizes.sum()))
    shop = rng.permutation(shop)
    x = rng.normal(size=(ROWS, NUMERIC_COLUMNS))
    leaning = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=SHOPS)[shop] + rng.normal(size=ROWS)
    table = pd.DataFrame(x.round(4)).add_prefix("x")
    return table.assign(shop=[f"shop {n}" for n in shop], left=np.where(leaning > 1, "yes", "no"))


def megabytes(process: psutil.Process) -> float:
    total = 0
    for one in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            total += one.memory_full_info().pss
    return total / 1e6


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        customers().to_csv(Path(folder, "customers.csv"), index=False)
        command = [Path(sys.executable).with_name("optifeat"), "compare", "customers.csv"]
        command += ["--target=left", "--output=comparison", "--cores=2"]
        start, peak = time.perf_counter(), 0.0
        run = psutil.Popen(command, cwd=folder, stdin=subprocess.DEVNULL)
        while run.poll() is None:
            peak = max(peak, megabytes(run))
            time.sleep(0.5)
        print(f"\n{time.perf_counter() - start:.0f} s wall, {peak:,.0f} MB")
        scores = pd.read_csv(Path(folder, "comparison/scores.csv"))
        seconds = scores.groupby(["method", "classifier"])["fit_seconds"].sum()
        print(seconds.round().sort_values(ascending=False).to_string())
    return run.returncode


if __name__ == "__main__":
    sys.exit(main())
