"""How far a study has come, and what a run would still do."""

import time
from collections import Counter
from pathlib import Path

from optifeat.errors import InputError
from optifeat.runner.plan_file import read_plan
from optifeat.runner.supervisor import SECONDS_BETWEEN_WRITES
from optifeat.study.cell import UNSOUND
from optifeat.study.store.layout import Layout
from optifeat.study.store.result_files import result_files
from optifeat.study.task import CellKey, Job

STATES = DONE, RUNNING, FAILED, LEFT = "done", "running", "failed", "left"


def count_cells(layout: Layout, jobs: dict[str, Job]) -> dict[str, Counter[str]]:
    """Count each job's cells by state."""
    counts = {}
    folder, stored = None, dict[CellKey, str]()
    for name, job in jobs.items():
        if job.folder != folder:
            folder = job.folder
            files = result_files(layout.cells(folder), job.budget.limits_key)
            stored = {key: status for file in files for key, status in file.statuses().items()}
        absent = RUNNING if _is_fresh(layout.heartbeat(name)) else LEFT
        statuses = (stored.get(job.stored_as(key)) for key in job.cells())
        counts[name] = Counter(
            absent if status is None else FAILED if status in UNSOUND else DONE
            for status in statuses
        )
    return counts


def status_text(root: Path) -> str:
    layout = Layout(root)
    if (path := layout.latest_plan()) is None:
        if layout.work.is_dir():
            return "No fits are planned yet: the data has still to be fetched and split."
        raise InputError(f"No study has run in {root}. Name the folder that `output:` gives.")
    jobs = read_plan(path).jobs
    by_method: dict[str, Counter[str]] = {}
    for name, counts in count_cells(layout, jobs).items():
        by_method.setdefault(jobs[name].task.method, Counter()).update(counts)
    total = sum(by_method.values(), Counter())
    rows = [[name, *(counts[state] for state in STATES)] for name, counts in by_method.items()]
    summary = ", ".join(f"{total[state]} {state}" for state in STATES)
    return f"{text_table(['method', *STATES], rows)}\n\n{total.total()} cells: {summary}."


def text_table(header: list[str], rows: list[list]) -> str:
    """Lay out rows with the first column to the left and the others to the right."""
    lines = [[str(value) for value in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
        for line in lines
    )


def _is_fresh(heartbeat: Path) -> bool:
    try:
        return time.time() - heartbeat.stat().st_mtime < 3 * SECONDS_BETWEEN_WRITES
    except OSError:
        return False
