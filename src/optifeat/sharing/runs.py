"""The finished runs behind an output folder: its own, or those that were merged into it."""

import shutil
from collections import defaultdict
from pathlib import Path

from optifeat.errors import InputError
from optifeat.runner.plan import Job, read_plan, stored_cells
from optifeat.study.cell import CellKey, CellResult
from optifeat.study.config.model import Study
from optifeat.study.splits.split_file import Splits, read_splits
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import Record, has_whole_scores, read_record
from optifeat.study.store.snapshot import read_snapshot
from optifeat.upgrade.folders import upgrade_folder


class FinishedRun:
    def __init__(self, root: Path):
        self.layout = layout = Layout(root)
        self.record = read_record(layout.record)
        plan = layout.latest_plan()
        if plan is None or not layout.snapshot.exists():
            raise InputError(
                f"{root} does not hold the plan and the code of its study: it is a published "
                "copy, or work/ was deleted, or an earlier optifeat made it. Use `optifeat run` "
                "on its study file, which keeps the cells that are still valid, and name that "
                "study's output folder."
            )
        self.snapshot = read_snapshot(layout.snapshot)
        self.study = Study(**self.snapshot.settings)
        self._plan_file, self._plan = plan, read_plan(plan)
        self.jobs: dict[tuple[str, str], list[Job]] = defaultdict(list)  # by data set and method
        for job in self._plan.jobs.values():
            self.jobs[job.experiment.dataset, job.experiment.method].append(job)
        self.jobs = dict(self.jobs)

    def __str__(self) -> str:
        return str(self.layout.root)

    def study_of(self, dataset: str) -> Study:
        """Return the study as that data set's kind of target sees it."""
        return self.study.for_task(self.record.target(dataset).task)

    def splits(self, dataset: str) -> Splits:
        job = self.jobs[dataset, self.record.methods[0]][0]
        return read_splits(self.layout.splits(job.splits_key))

    def cells(self, dataset: str, method: str) -> dict[CellKey, CellResult]:
        if not (jobs := self.jobs.get((dataset, method))):
            return {}
        found = stored_cells(self.layout, jobs)
        if len(found) < sum(job.n_cells for job in jobs):
            raise InputError(
                f"{self} lacks stored cells of {method} on {dataset}, or they are damaged. Copy "
                "the whole folder again, or run its study again."
            )
        return found

    def copy_to(self, root: Path) -> None:
        """Copy all that this class reads. The tables of data stay behind."""
        layout = self.layout
        tables = set(map(layout.table, self._plan.table_keys.values()))
        files = {layout.record, layout.snapshot, self._plan_file, *self._plan.stored_files(layout)}
        for file in files - tables:
            copy = root / file.relative_to(layout.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def splits_of(runs: list[FinishedRun], dataset: str) -> Splits:
    """Return those of the run that has the most, which extend the others'."""
    own = [run for run in runs if dataset in run.record.datasets]
    return max(own, key=lambda run: run.record.datasets[dataset].splits).splits(dataset)


def open_finished(root: Path) -> tuple[Record, list[FinishedRun]]:
    upgrade_folder(root)
    layout = Layout(root)
    if not layout.record.exists() and not layout.work.is_dir():
        raise InputError(f"No study has run in {root}. Name the folder that `output:` gives.")
    if not layout.record.exists() or (record := read_record(layout.record)).cells_left:
        raise InputError(
            f"The study in {root} is not finished; `optifeat status` says what is left. "
            "Run it to its end first."
        )
    if not has_whole_scores(layout):
        again = "Merge its runs" if record.merged_runs else "Run the study"
        raise InputError(f"{layout.scores} is missing or has been edited. {again} again.")
    parts = [layout.parts / str(number + 1) for number in range(len(record.merged_runs))]
    return record, list(map(FinishedRun, parts or [root]))
