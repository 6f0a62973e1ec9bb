"""Time and memory of reading a long file to a checked and stored table, against pandas.

    python -m benchmarks reading              1,000,000 rows
    python -m benchmarks reading 50000        other numbers of rows

Each file has 50 columns and a label. Times are CPU times. Memory is the peak resident size of a new
process. optifeat's figures cover all that a study does to get its table: the checksum, the doubts
and the Parquet file that it stores.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet
from speed.measuring import in_fresh_process, peak_mb, print_header, print_row, timed

from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.data.table import write_table

KINDS = ("17 digits", "4 decimals", "mixed")


def write(folder: Path, kind: str, n_rows: int) -> None:
    random = np.random.default_rng(0)
    numbers = random.normal(size=(25 if kind == "mixed" else 50, n_rows))
    columns = {
        f"x{k}": own if kind == "17 digits" else own.round(4) for k, own in enumerate(numbers)
    }
    if kind == "mixed":
        towns, start = np.array(list("abcdefgh"), object), np.datetime64("2020-01-01")
        columns |= {f"count{k}": random.poisson(3 + 3 * k, n_rows) for k in range(10)}
        columns |= {f"town{k}": random.choice(towns, n_rows) for k in range(11)}
        columns |= {
            "order_id": np.char.add("A", np.arange(n_rows).astype(str)),
            "customer_id": random.integers(n_rows // 3, size=n_rows),
            "day": (start + random.integers(1000, size=n_rows)).astype(str),
            "moment": (start + random.integers(10**8, size=n_rows).astype("m8[s]")).astype(str),
        }
    table = pa.table(columns | {"label": random.choice(["ash", "elm", "oak"], n_rows)})
    csv.write_csv(table, folder / "table.csv", csv.WriteOptions(quoting_style="none"))
    parquet.write_table(table, folder / "table.parquet")


def by_optifeat(path: Path) -> None:
    table = fetch_table(DataSpec(path=path, target="label"), [], print)
    write_table(table, path.with_name(table.digest))


def by_pandas(path: Path) -> None:
    (pd.read_csv if path.suffix == ".csv" else pd.read_parquet)(path)


def measure(read, path: Path) -> list[str]:
    return [f"{timed(read, path).cpu:.1f} s", f"{peak_mb() / 1000:.1f} GB"]


def main(row_counts: list[int]) -> None:
    print_header("Rows", "Columns", "File", "Time", "Memory", "pandas: time", "Memory")
    for n_rows in row_counts:
        for kind in KINDS:
            with tempfile.TemporaryDirectory() as folder:
                # A child inherits its parent's peak memory, so this process must stay small.
                in_fresh_process(write, Path(folder), kind, n_rows)
                for path in sorted(Path(folder).iterdir()):
                    ours, theirs = (
                        in_fresh_process(measure, read, path) for read in (by_optifeat, by_pandas)
                    )
                    file = f"{path.suffix[1:]}, {path.stat().st_size / 1e6:.0f} MB"
                    print_row(f"{n_rows:,}", kind, file, *ours, *theirs)


if __name__ == "__main__":
    main([int(argument) for argument in sys.argv[1:]] or [1_000_000])
