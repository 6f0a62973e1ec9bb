"""Where a study's time goes, and the time of a rerun with nothing to do.

    python benchmarks/overhead.py config/petridis.yaml

The study's output folder must not exist yet. The time of the cells is stored with them. Scoring and
the report are timed by doing them again, with their imports done. The rest is start-up, imports and
Snakemake, and also fetching, splitting, a paper's exhibits and any core left idle among the fits.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from optifeat.replications import paper_preface
from optifeat.report.folder import build_report
from optifeat.runner.plan import Plan, read_plan
from optifeat.runner.scoring import score_whole
from optifeat.study.config.loading import load_study
from optifeat.study.store.layout import Layout
from optifeat.study.store.result_files import result_files


def run_seconds(study: Path) -> float:
    start = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("optifeat"), "run", study], check=True)
    return time.perf_counter() - start


def cell_seconds(layout: Layout, plan: Plan) -> float:
    tasks = {(layout.cells(job.folder), job.budget.limits_key) for job in plan.jobs.values()}
    files = (file for task in tasks for file in result_files(*task))
    return sum(cell.wall_seconds for file in files for cell in file.results().values())


def report_seconds(layout: Layout, plan: Plan) -> float:
    build_report(layout.root, preface=paper_preface)  # for its imports
    start = time.perf_counter()
    score_whole(layout, plan)
    build_report(layout.root, preface=paper_preface)
    return time.perf_counter() - start


def main(study: Path) -> None:
    layout, cores = Layout(load_study(study).output), os.cpu_count()
    if layout.root.exists():
        sys.exit(f"Move {layout.root} away first, so that every cell is computed.")
    wall, rerun = run_seconds(study), run_seconds(study)
    plan = read_plan(layout.latest_plan())
    cells, report = cell_seconds(layout, plan) / cores, report_seconds(layout, plan)
    print(f"{wall:.0f} s on {cores} cores. A rerun with nothing to do: {rerun:.1f} s")
    parts = {"cells": cells, "scores and report": report, "the rest": wall - cells - report}
    for name, seconds in parts.items():
        print(f"{name}: {seconds:.0f} s, {seconds / wall:.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
