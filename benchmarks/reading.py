"""Time and memory of reading a clean CSV file to a checked table, against pandas.read_csv.

    python -m benchmarks reading              200,000 and 2,000,000 rows
    python -m benchmarks reading 50000        other numbers of rows

Each file has 20 columns of numbers and one of labels. Times are CPU times, the least of five runs.
Memory is how far the first run raises the peak resident size of a new process, whose imports are
done, against the size of the frame of features. Reading is all that a study does to get the table,
checksum and checks included. "Stored" adds the Parquet file that the study then writes.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from speed.measuring import in_fresh_process, peak_mb, print_header, print_row, timed

from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.data.table import Table, write_table

RUNS = 5
NUMBERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "17 digits": lambda normal: normal,
    "4 decimals": lambda normal: normal.round(4),
    "whole": lambda normal: (30 * np.abs(normal)).astype(int),
}


def write(path: Path, numbers: str, n_rows: int) -> None:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(NUMBERS[numbers](random.normal(size=(n_rows, 20)))).add_prefix("x")
    frame.assign(label=random.choice(["ash", "elm", "oak"], n_rows)).to_csv(path, index=False)


def measure(path: Path, small: Path) -> tuple[float, list[float]]:
    """Return pandas's seconds, and the ratios of time and memory: to read, and also to store."""

    def read(file: Path = path) -> Table:
        return fetch_table(DataSpec(path=file, target="label"), [], print)

    def store(table: Table) -> None:
        write_table(table, path.with_suffix(".parquet"))

    store(read(small))  # for the imports
    before = peak_mb()
    table = read()
    reading_peak = peak_mb() - before
    store(table)
    storing_peak = peak_mb() - before
    size = table.features.memory_usage().sum() / 1e6
    works = [lambda: pd.read_csv(path), read, lambda: store(table)]
    theirs, reading, storing = np.min(
        [[timed(work).cpu for work in works] for _ in range(RUNS)], axis=0
    )
    both = reading + storing
    return theirs, [reading / theirs, reading_peak / size, both / theirs, storing_peak / size]


def main(row_counts: list[int]) -> None:
    print_header(
        "Rows", "Numbers", "File", "pandas", "Time", "Memory", "Time, stored", "Memory, stored"
    )
    with tempfile.TemporaryDirectory() as folder:
        path, small = Path(folder, "table.csv"), Path(folder, "small.csv")
        write(small, "17 digits", 300)
        for n_rows in row_counts:
            for numbers in NUMBERS:
                # A child inherits its parent's peak memory, so this process must stay small.
                in_fresh_process(write, path, numbers, n_rows)
                theirs, measured = in_fresh_process(measure, path, small)
                size = f"{path.stat().st_size / 1e6:.0f} MB"
                ratios = (f"{ratio:.2f} x" for ratio in measured)
                print_row(f"{n_rows:,}", numbers, size, f"{theirs:.2f} s", *ratios)


if __name__ == "__main__":
    main([int(argument) for argument in sys.argv[1:]] or [200_000, 2_000_000])
