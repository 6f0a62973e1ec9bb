"""`optifeat merge`: scoring the stored cells of several runs as those of one study.

A merged folder keeps a copy of each run's cells, so merging it again merges those runs afresh.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optifeat.errors import InputError
from optifeat.replications import paper_preface
from optifeat.report.folder import build_report
from optifeat.sharing.destination import new_folder
from optifeat.sharing.differences import check_runs_agree
from optifeat.sharing.runs import FinishedRun, open_finished, splits_of
from optifeat.sharing.union import in_order, union
from optifeat.study.cell import (
    FULL,
    OPTIONAL_AXES,
    SKIPPED,
    STOPPED,
    UNSOUND,
    CellKey,
    CellResult,
    count_keys,
    dimension_order,
)
from optifeat.study.config.model import ReportSettings, Study
from optifeat.study.estimators.spec import allow_imports_from
from optifeat.study.evaluation.variants import choose_variants
from optifeat.study.splits.split_file import Splits
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import MergedRun, Record
from optifeat.study.store.scores import write_scores
from optifeat.study.store.scoring import ScoreTables
from optifeat.study.targets import Target
from optifeat.wording import counted, listed

Cells = dict[CellKey, CellResult]


def merge_folders(folders: list[Path], output: Path) -> str:
    """Write the merged folder with its report, and return the message for the terminal."""
    if len(folders) < 2:
        raise InputError("Name two or more folders to merge.")
    for folder in folders:
        if output.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"--output: {output} is the input {folder}, or lies within it. Name a new folder."
            )
    # A run may be named twice, or lie in two merged folders.
    distinct: dict[str, FinishedRun] = {}
    for run in (run for folder in folders for run in open_finished(folder)[1]):
        distinct.setdefault(run.record.model_dump_json(), run)
    runs = list(distinct.values())
    check_runs_agree(runs)
    with new_folder(output) as scratch:
        layout = Layout(scratch)
        _Merger(runs).write(layout)
        for number, run in enumerate(runs, start=1):
            run.copy_to(layout.parts / str(number))
        exhibits = (Layout(folder).exhibits for folder in folders)
        if first := next(filter(Path.exists, exhibits), None):
            shutil.copyfile(first, layout.exhibits)
        summary = build_report(scratch, preface=paper_preface)
    return "\n".join([*(f"Run {n}: {run}" for n, run in enumerate(runs, start=1)), summary])


class _Merger:
    def __init__(self, runs: list[FinishedRun]):
        self._runs = runs
        self._record = _joined_record([run.record for run in runs])
        self._study = Study(**union([run.snapshot.settings for run in runs]))
        for run in runs:
            if any("." in name for name in run.record.user_metrics):
                allow_imports_from(run.snapshot.study_folder)
        self._tables = ScoreTables(self._record, self._splits)
        self._disagreements: list[dict[str, Any]] = []
        self._not_run: dict[str, list[str]] = defaultdict(list)  # data sets by method
        self._partly_run: dict[str, list[str]] = defaultdict(list)
        for dataset in self._record.datasets:
            for method in self._record.methods:
                self._add_experiment(dataset, method)

    def write(self, layout: Layout) -> None:
        if self._disagreements:
            write_scores(pd.DataFrame(self._disagreements), layout.disagreements)
        self._tables.write(layout, merge_warnings=list(self._warnings(layout)))

    def _splits(self, dataset: str) -> Splits:
        splits = splits_of(self._runs, dataset)
        # As in one run of the whole, the best column goes with the closer look.
        return splits if self._record.has_details(dataset) else Splits(splits.roles, splits.units)

    def _add_experiment(self, dataset: str, method: str) -> None:
        if not (cells := self._joined_cells(dataset, method)):
            self._not_run[method].append(dataset)
            return
        study = self._study.for_task(self._record.target(dataset).task)
        data, axes = self._record.datasets[dataset], study.axes_of(dataset, method)
        axes["split"] = [*range(data.splits), *range(-1, -data.half_splits - 1, -1)]
        jobs = next(filter(None, (run.jobs.get((dataset, method)) for run in self._runs)))
        if jobs[0].experiment.dimension_param is None:
            axes["dimension"] = [FULL]
        if len(cells) < count_keys(axes):
            self._partly_run[method].append(dataset)

        def place(key: CellKey) -> tuple[Any, ...]:
            """As in the scores of one run."""
            classifier, *others = (
                axes[name].index(getattr(key, name)) for name in ("classifier", *OPTIONAL_AXES)
            )
            return classifier, dimension_order(key.dimension), *others

        cells = {key: cells[key] for key in sorted(cells, key=place)}
        self._tables.add_experiment(_chosen_variants(cells) | cells)

    def _joined_cells(self, dataset: str, method: str) -> Cells:
        """Keep the first result of each cell, but any result rather than a failure or a skip."""
        versions: dict[CellKey, dict[int, CellResult]] = defaultdict(dict)
        for number, run in enumerate(self._runs, start=1):
            for key, result in run.cells(dataset, method).items():
                versions[key][number] = result
        cells = {}
        for key, all_runs in versions.items():
            by_run = {
                n: one for n, one in all_runs.items() if one.status not in (SKIPPED, STOPPED)
            } or all_runs
            kept = next((n for n, one in by_run.items() if one.status not in UNSOUND), min(by_run))
            cells[key] = by_run[kept]
            target = self._record.target(dataset)
            if any(not _agree(by_run[kept], one, target) for n, one in by_run.items() if n != kept):
                self._disagreements += [
                    key._asdict() | {"run": n, "kept": n == kept} | self._outcome(key, one)
                    for n, one in by_run.items()
                ]
        return cells

    def _outcome(self, key: CellKey, result: CellResult) -> dict[str, Any]:
        found = {name: getattr(result, name) for name in ("status", "width", "k", "tuned")}
        if result.has_predictions:
            target = self._record.target(key.dataset)
            predictions = target.predictions(*result.predictions)
            found |= {metric.name: metric.alone(predictions) for metric in target.metrics}
        return found

    def _warnings(self, layout: Layout) -> Iterator[str]:
        if kept := [row for row in self._disagreements if row["kept"]]:
            yield (
                f"The runs disagree on {counted(len(kept), 'cell')} of "
                f"{listed(in_order([row['method']] for row in kept))}. Each counts once, from the "
                f"first run in which it did not fail. {layout.disagreements.name} lists every "
                "run's result."
            )
        for method, datasets in self._not_run.items():
            yield f"{method} was not run on {listed(datasets)}, and is missing there."
        for method, datasets in self._partly_run.items():
            yield (
                f"On {listed(datasets)}, {method} lacks splits, classifiers, dimensions or curve "
                "points that the merged study has."
            )
        records = [run.record for run in self._runs]
        versions = [self._record.versions, *self._record.environments.values()]
        mixed = [f"{name} ({v})" for own in versions for name, v in own.items() if ", " in v]
        if mixed:
            yield f"They used different versions of {listed(mixed)}."
        if len(self._record.machines) > 1:
            yield "They ran on different CPUs, so their fit times cannot be compared."
        for key in ReportSettings.model_fields:
            given = [one.settings.get("report", {}).get(key) for one in records]
            if len({*given} - {None}) > 1:
                yield f"They set report.{key} differently. The first that sets it decides."


def _agree(first: CellResult, second: CellResult, target: Target) -> bool:
    """Whether they give the same scores and choices. Times and the last digits may differ."""
    if any(getattr(first, n) != getattr(second, n) for n in ("status", "width", "k", "tuned")):
        return False
    if not first.has_predictions:
        return True
    a, b = (
        [one.inner_score, *(m.alone(target.predictions(*one.predictions)) for m in target.metrics)]
        for one in (first, second)
    )
    return np.allclose(np.array(a, float), np.array(b, float), rtol=1e-6, atol=1e-9, equal_nan=True)


def _chosen_variants(cells: Cells) -> Cells:
    """Choose afresh for each series of a swept method, among all the variants that it now has."""
    by_series: dict[CellKey, Cells] = defaultdict(dict)
    for key, result in cells.items():
        by_series[key._replace(variant="").series][key] = result
    chosen: Cells = {}
    for own in by_series.values():
        chosen |= choose_variants(own, in_order([key.variant] for key in own))
    return chosen


def _joined_record(records: list[Record]) -> Record:
    settings = union([record.settings for record in records])
    datasets = {
        name: max(
            (record.datasets[name] for record in records if name in record.datasets),
            key=lambda data: data.splits,
        )
        for name in in_order(record.datasets for record in records)
    }
    first = records[0]
    decided_by = in_order([record.metric, *record.other_metrics] for record in records)
    return Record(
        metric=first.metric,
        report=ReportSettings(**settings.get("report", {}) | {"metric": first.report.metric}),
        methods=in_order(record.methods for record in records),
        datasets=datasets,
        versions=_joined_versions([record.versions for record in records]),
        settings=settings,
        machines=sorted(in_order(record.machines for record in records)),
        other_metrics=[name for name in decided_by if name != first.metric],
        user_metrics=in_order(record.user_metrics for record in records),
        warnings=in_order(record.warnings for record in records),
        environments={
            name: _joined_versions([record.environments.get(name, {}) for record in records])
            for name in in_order(record.environments for record in records)
        },
        merged_runs=[
            MergedRun.model_validate(dict(record) | {"datasets": list(record.datasets)})
            for record in records
        ],
    )


def _joined_versions(lists: list[dict[str, str]]) -> dict[str, str]:
    return {
        name: ", ".join(in_order([one[name]] for one in lists if name in one))
        for name in in_order(lists)
    }
