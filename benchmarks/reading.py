"""Time and memory of reading a clean CSV file to a finished table, against pandas.read_csv.

    python benchmarks/reading.py              200,000 and 2,000,000 rows
    python benchmarks/reading.py 50000        other numbers of rows

Each file has 20 columns of numbers and one of labels. Times are CPU times, the least of three runs.
Memory is how far the first run raises the peak resident size of a new process, whose imports are
done. "Reading" leaves out the checks for ids, leaks and related rows.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optifeat.data import assemble
from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec

NUMBERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "17 digits": lambda normal: normal,
    "4 decimals": lambda normal: normal.round(4),
    "whole": lambda normal: (30 * np.abs(normal)).astype(int),
}


def write(path: Path, numbers: str, n_rows: int) -> None:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(NUMBERS[numbers](random.normal(size=(n_rows, 20)))).add_prefix("x")
    frame.assign(label=random.choice(["ash", "elm", "oak"], n_rows)).to_csv(path, index=False)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def measure(path: Path, small: Path, with_checks: bool) -> tuple[float, float, float]:
    """Return pandas's seconds, our time against that, and our memory against the frame's."""
    if not with_checks:
        assemble.diagnose = lambda *_: []

    def read(file: Path = path) -> pd.DataFrame:
        return fetch_table(DataSpec(path=file, target="label"), [], print).features

    read(small)  # for its imports
    before = peak_bytes()
    frame_bytes = read().memory_usage().sum()
    memory = (peak_bytes() - before) / frame_bytes
    runs = [(seconds(lambda: pd.read_csv(path)), seconds(read)) for _ in range(3)]
    theirs, ours = np.min(runs, axis=0)
    return theirs, ours / theirs, memory


def in_new_process(work: Callable[..., Any], *arguments: object) -> Any:
    """A child inherits its parent's peak memory, so all large work is done in children."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main(row_counts: list[int]) -> None:
    print(
        "| Rows | Numbers | File | pandas | Reading: time | memory | With checks: time | memory |"
    )
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path, small = Path(folder, "table.csv"), Path(folder, "small.csv")
        write(small, "17 digits", 300)
        for n_rows in row_counts:
            for numbers in NUMBERS:
                in_new_process(write, path, numbers, n_rows)
                theirs, *alone = in_new_process(measure, path, small, False)
                _, *checked = in_new_process(measure, path, small, True)
                ratios = " | ".join(f"{ratio:.1f} x" for ratio in (*alone, *checked))
                size = f"{path.stat().st_size / 1e6:.0f} MB"
                print(
                    f"| {n_rows:,} | {numbers} | {size} | {theirs:.2f} s | {ratios} |", flush=True
                )


if __name__ == "__main__":
    main([int(argument) for argument in sys.argv[1:]] or [200_000, 2_000_000])
