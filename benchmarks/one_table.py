"""Time the default comparison of one table, beside one 5-fold cross-validation of boosting.

    python benchmarks/one_table.py [churn] [long] [--cores N]

Both get the same cores. The memory is the peak over time of all the processes together, with
shared pages counted once. Run it twice after installing: the first run compiles.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits


def churn(n_rows: int = 3000, seed: int = 0) -> pd.DataFrame:
    """Three numbers and sixteen categories, as a telephone company's table has. A quarter leave."""
    rng = np.random.default_rng(seed)
    contract = rng.choice(3, n_rows, p=[0.55, 0.21, 0.24])
    tenure = np.clip(rng.gamma(1.2 + 2 * contract, 13), 0, 72).round()
    services = rng.integers(0, [2] * 6 + [3] * 7 + [4] * 2, (n_rows, 15))
    monthly = (20 + 22 * services[:, 6] + 5 * services[:, :6].sum(axis=1)).astype(float)
    monthly += rng.normal(0, 3, n_rows)
    leaning = -0.9 - 0.9 * contract - 0.025 * tenure + 0.02 * (monthly - 40) + 0.9 * (tenure < 4)
    leaning += 0.6 * (services[:, 13] == 0) + 0.8 * services[:, 0] * (contract == 0)
    leaning -= 0.5 * services[:, 1]
    table = pd.DataFrame(np.array(list("abcd"))[services]).add_prefix("service_")
    return table.assign(
        contract=np.array(["monthly", "one year", "two years"])[contract],
        tenure=tenure,
        monthly=monthly.round(2),
        total=np.where(tenure > 0, (monthly * tenure).round(2), np.nan),
        target=np.where(rng.logistic(size=n_rows) < leaning, "left", "stayed"),
    )


def long(n_rows: int = 1_000_000, seed: int = 0) -> pd.DataFrame:
    """Fifty numbers, of which ten bear on the class through sums, products and thresholds."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, 50)).round(4)
    leaning = x[:, :4].sum(axis=1) / 2 + x[:, 4] * x[:, 5] + np.sin(2 * x[:, 6])
    leaning += 1.5 * (x[:, 7] > 0.5) * (x[:, 8] < 0) - np.abs(x[:, 9])
    label = np.where(rng.logistic(size=n_rows) / 2 < leaning, "yes", "no")
    return pd.DataFrame(x).add_prefix("x").assign(target=label)


def boosting_seconds(table: pd.DataFrame, cores: int) -> float:
    """Return the least of a few tries on a short table."""
    X = table.drop(columns="target")
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    times = []
    for _ in range(3 if len(X) < 100_000 else 1):
        start = time.perf_counter()
        with threadpool_limits(cores):
            cross_val_score(HistGradientBoostingClassifier(), X, table["target"], cv=5)
        times.append(time.perf_counter() - start)
    return min(times)


def timed(command: list[str], folder: str) -> tuple[float, float]:
    """Return a command's seconds and megabytes."""
    start, peak = time.perf_counter(), 0.0
    run = psutil.Popen(command, cwd=folder, stdin=subprocess.DEVNULL)
    while run.poll() is None:
        total = 0
        with suppress(psutil.Error):
            for one in [run, *run.children(recursive=True)]:
                with suppress(psutil.Error):
                    total += one.memory_full_info().pss
        peak = max(peak, total / 1e6)
        with suppress(psutil.TimeoutExpired):
            run.wait(0.5)
    if run.returncode:
        sys.exit(run.returncode)
    return time.perf_counter() - start, peak


def main() -> None:
    tables = {"churn": churn, "long": long}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--cores", type=int, default=2)
    given = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: given.cores])
    in_python = "import optifeat; print(optifeat.compare('t.csv', 'target'))"
    commands = {
        "optifeat.compare": [sys.executable, "-c", in_python],
        "the command, with its report": [
            str(Path(sys.executable).with_name("optifeat")),
            *("compare", "t.csv", "--target=target"),
        ],
    }
    lines = []
    for name in given.tables:
        table = tables[name]()
        baseline = boosting_seconds(table, given.cores)
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "t.csv"), index=False)
            del table
            for way, command in list(commands.items())[name == "long" :]:
                seconds, megabytes = timed(command, folder)
                lines.append(
                    f"{name}, {way}: {seconds:.0f} s, {seconds / baseline:.1f} times boosting's "
                    f"{baseline:.1f} s, {megabytes:,.0f} MB"
                )
    print("", *lines, sep="\n")


if __name__ == "__main__":
    main()
