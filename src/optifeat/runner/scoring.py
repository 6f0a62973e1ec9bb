"""Scoring a plan's stored cells: all of them in a run, or those there are for an early look."""

import itertools

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.runner.plan import Job, Plan, read_plan
from optifeat.study.cell import CellKey, CellResult, dimension_order
from optifeat.study.estimators.spec import allow_imports_from
from optifeat.study.evaluation.variants import choose_variants
from optifeat.study.metrics import METRICS
from optifeat.study.splits.split_file import Splits, read_splits
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import has_whole_scores, read_record
from optifeat.study.store.result_files import result_files
from optifeat.study.store.scoring import ScoreTables
from optifeat.study.store.snapshot import read_snapshot
from optifeat.upgrade.folders import upgrade_folder


def score_whole(layout: Layout, plan: Plan) -> None:
    scored = _Scored(layout, plan)
    if scored.cells_left:
        layout.stored_inventory.unlink(missing_ok=True)  # So the next run plans afresh.
        raise InputError(
            f"{scored.cells_left} stored cells are missing or damaged. "
            "Run the same command again to compute them."
        )
    scored.write()


def score_so_far(layout: Layout, metric: str | None = None) -> None:
    """Leave alone finished scores that include `metric`, and those of a folder with no cells."""
    upgrade_folder(layout.root)
    is_whole, path = has_whole_scores(layout), layout.latest_plan()
    if path is None or (is_whole and metric in (None, *read_record(layout.record).metrics)):
        return
    plan = read_plan(path)
    if metric and metric not in (*METRICS, *plan.record.user_metrics):
        plan.record.user_metrics.append(metric)
    scored = _Scored(layout, plan)
    if is_whole and scored.cells_left:
        return
    if not scored.tables.scores:
        raise InputError(f"No cell of the study in {layout.root} has finished yet.")
    scored.write()


class _Scored:
    """The scores of those planned cells that are stored, read one experiment at a time."""

    def __init__(self, layout: Layout, plan: Plan):
        self._layout, self._plan = layout, plan
        self._machines: set[str] = set()
        if any("." in name for name in plan.record.user_metrics) and layout.snapshot.exists():
            allow_imports_from(read_snapshot(layout.snapshot).study_folder)
        self.tables = ScoreTables(plan.record, self._splits)
        self.cells_left = 0
        for _, jobs in itertools.groupby(plan.jobs.values(), lambda job: job.folder):
            self._add_experiment(list(jobs))

    def write(self) -> None:
        layout, key = self._layout, self._plan.exhibits_key
        # Those two need fits, and only a new plan removes them.
        for path in set(layout.summaries) - {layout.importance, layout.dots}:
            path.unlink(missing_ok=True)
        if key and (exhibits := layout.computed_exhibits(key)).exists():
            write_text(layout.exhibits, exhibits.read_text(encoding="utf-8"))
        self.tables.write(layout, machines=sorted(self._machines), cells_left=self.cells_left)

    def _splits(self, dataset: str) -> Splits | None:
        job = next(job for job in self._plan.jobs.values() if job.experiment.dataset == dataset)
        path = self._layout.splits(job.splits_key)
        return read_splits(path) if path.exists() else None

    def _add_experiment(self, jobs: list[Job]) -> None:
        first = jobs[0]
        stored: dict[CellKey, CellResult] = {}
        for file in result_files(self._layout.cells(first.folder), first.budget.limits_key):
            self._machines.add(file.provenance["cpu"])
            stored |= file.results()
        classifiers = list(first.classifiers)
        planned = sorted(
            (key for job in jobs for key in job.cells()),
            key=lambda key: (classifiers.index(key.classifier), dimension_order(key.dimension)),
        )
        found = {key: result for key in planned if (result := first.result_of(key, stored))}
        self.cells_left += len(planned) - len(found)
        self.tables.add_experiment(choose_variants(found, first.axes.get("variant", [])) | found)
