"""The share of a study's time that goes to anything but its cells, and the time of an idle rerun.

    python benchmarks/overhead.py config/petridis.yaml

The study's output folder must not exist yet. Start-up, imports and Snakemake are in that share, and
so are fetching, splitting, the report and any core left idle.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from optifeat.runner.plan_file import read_plan
from optifeat.study.layout import Layout
from optifeat.study.loading import load_study
from optifeat.study.results import result_files


def timed_run(study: Path) -> float:
    start = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("optifeat"), "run", study], check=True)
    return time.perf_counter() - start


def main(study: Path) -> None:
    layout = Layout(load_study(study).output)
    if layout.root.exists():
        sys.exit(f"Move {layout.root} away first, so that every cell is computed.")
    wall, cores = timed_run(study), os.cpu_count()
    rerun = timed_run(study)
    tasks = {
        (job.folder, job.budget.limits_key) for job in read_plan(layout.latest_plan()).jobs.values()
    }
    files = (
        file for folder, limits in tasks for file in result_files(layout.cells(folder), limits)
    )
    in_cells = sum(cell.wall_seconds for file in files for cell in file.cells())
    print(f"{wall:.0f} s on {cores} cores, of which cells took {in_cells / cores:.0f} s")
    print(f"All else: {1 - in_cells / cores / wall:.0%}. A rerun with nothing to do: {rerun:.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
