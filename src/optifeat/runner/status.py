"""How far a study has come, what a run would still do, and why it would fit anything again."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from tabulate import tabulate

from optifeat.errors import InputError, about
from optifeat.report.answer import datasets_needed_text
from optifeat.runner.batches import batch_jobs
from optifeat.runner.costs import is_guessed, slowness
from optifeat.runner.folder import why_unavailable
from optifeat.runner.plan import Job, plan_jobs, read_plan, splits_of
from optifeat.runner.progress import StoredCells, by_experiment, duration, n_cells_to_fit
from optifeat.runner.supervisor import SECONDS_BETWEEN_WRITES
from optifeat.study.cell import UNSOUND, CellKey
from optifeat.study.config.experiments import check_estimators
from optifeat.study.config.model import Study
from optifeat.study.metrics import METRICS
from optifeat.study.metrics.base import CLASSIFICATION, REGRESSION
from optifeat.study.splits.split_file import DataSummary, read_summary
from optifeat.study.store.fingerprints import FileKeys
from optifeat.study.store.layout import Layout
from optifeat.study.store.result_files import latest_provenance, result_files
from optifeat.upgrade.folders import upgrade_folder
from optifeat.wording import listed

STATES = DONE, RUNNING, FAILED, LEFT = "done", "running", "failed", "left"
_ASSUMED_ROWS, _ASSUMED_COLUMNS = 1000, 20
# Start-up, and the report's figures, on the machine of costs.csv.
_FIXED_SECONDS, _SECONDS_PER_DATASET = 11, 1.5


def count_cells(layout: Layout, jobs: dict[str, Job]) -> dict[str, Counter[str]]:
    """Count each job's cells by state, leaving out those that the study skips."""
    counts = {}
    folder, stored = None, dict[CellKey, str]()
    for name, job in jobs.items():
        if job.folder != folder:
            folder = job.folder
            files = result_files(layout.cells(folder), job.budget.limits_key)
            stored = {key: status for file in files for key, status in file.statuses().items()}
        absent = RUNNING if _is_fresh(layout.heartbeat(name)) else LEFT
        if not stored:
            counts[name] = +Counter({absent: n_cells_to_fit(job)})
            continue
        statuses = (stored.get(job.stored_as(key)) for key in job.cells_to_fit())
        counts[name] = Counter(
            absent if status is None else FAILED if status in UNSOUND else DONE
            for status in statuses
        )
    return counts


def unfinished_jobs(layout: Layout, jobs: dict[str, Job]) -> dict[str, Job]:
    counts = count_cells(layout, jobs)
    return {name: job for name, job in jobs.items() if {*counts[name]} - {DONE, FAILED}}


def status_text(root: Path) -> str:
    upgrade_folder(root)
    layout = Layout(root)
    if (path := layout.latest_plan()) is None:
        if layout.work.is_dir():
            return "No fits are planned yet: the data has still to be fetched and split."
        raise InputError(f"No study has run in {root}. Name the folder that `output:` gives.")
    jobs = read_plan(path).jobs
    by_method: dict[str, Counter[str]] = {}
    for name, counts in count_cells(layout, jobs).items():
        by_method.setdefault(jobs[name].experiment.method, Counter()).update(counts)
    total = sum(by_method.values(), Counter())
    rows = [[name, *(counts[state] for state in STATES)] for name, counts in by_method.items()]
    summary = ", ".join(f"{total[state]} {state}" for state in STATES)
    return f"{_aligned(['method', *STATES], rows)}\n\n{total.total()} cells: {summary}."


def dry_run_text(study: Study, retry_failed: bool) -> str:
    """Worked out with no download, and with nothing written."""
    check_estimators(study)
    layout, keys = Layout(study.output), FileKeys(study)
    known = {name: _known_summary(study, name, layout, keys) for name in study.datasets}
    data = {name: known[name] or _assumed(study, name) for name in known}
    jobs = plan_jobs(study, keys, data)
    by_method: dict[str, Counter[str]] = {name: Counter() for name in study.methods}
    unfinished = {}
    for name, counts in count_cells(layout, jobs).items():
        job, cells = jobs[name], counts.total()
        left = cells - counts[DONE] - (0 if retry_failed else counts[FAILED])
        by_method[job.experiment.method].update(cells=cells, left=left)
        if left:
            unfinished[name] = job
    batches = batch_jobs(study, unfinished)
    for names in batches.values():
        for method in {jobs[name].experiment.method for name in names}:
            by_method[method]["jobs"] += 1
    seconds, guessed = _seconds_left(study, data, unfinished, retry_failed)
    total = sum(by_method.values(), Counter())
    rows = [
        [name, sums["cells"], sums["left"], sums["jobs"], duration(seconds[name])]
        for name, sums in by_method.items()
    ]
    lines = [
        _aligned(["method", "cells", "to compute", "jobs", "rough cost"], rows),
        "",
        f"{total['left']} of {total['cells']} cells to compute, in {len(batches)} jobs: roughly "
        f"{duration(sum(seconds.values()))} on one core, with start-up and the report.",
    ]
    if guessed:
        lines.append(
            f"The cost of {listed(guessed)} is a guess, and may be far off. Once a run has stored "
            "two splits, both it and a dry run go by their times."
        )
    lines += filter(None, [datasets_needed_text(study)])
    fetched = (job for job in unfinished.values() if known[job.experiment.dataset])
    lines += reasons_to_refit(layout, fetched)
    if unknown := [name for name, summary in known.items() if summary is None]:
        lines.append(
            f"Not fetched yet, so taken to be {_ASSUMED_ROWS} x {_ASSUMED_COLUMNS}: "
            f"{', '.join(unknown)}. Run with `--until plan` to fetch without fitting."
        )
    if unbuilt := {name: None for name, spec in study.named_specs() if spec.awaits_environment}:
        lines.append(
            f"No environment is built yet, so these are unchecked: {', '.join(unbuilt)}. "
            "Run with `--until plan` to build without fitting."
        )
    return "\n".join(lines)


def _seconds_left(
    study: Study, data: dict[str, DataSummary], jobs: dict[str, Job], retry_failed: bool
) -> tuple[dict[str, float], list[str]]:
    """Return the time by method, with the rest under "", and the entries whose time is a guess."""
    seconds: dict[str, float] = defaultdict(float)
    guessed: dict[str, None] = {}
    factor = slowness() if jobs else 0
    for own in by_experiment(jobs).values():
        tally = StoredCells(Layout(study.output), own, retry_failed)
        experiment = tally.job.experiment
        method = experiment.method
        seconds[method] += sum(tally.seconds_left(factor).values())
        if not tally.is_timed:
            is_number = not data[experiment.dataset].classes
            view = study.for_task(REGRESSION if is_number else CLASSIFICATION)
            entries = [(method, view.methods[method]), *view.classifiers_of(method).items()]
            guessed |= {name: None for name, entry in entries if is_guessed(name, entry, is_number)}
    seconds[""] = factor * (_FIXED_SECONDS + _SECONDS_PER_DATASET * len(study.datasets))
    return seconds, list(guessed)


def reasons_to_refit(layout: Layout, jobs: Iterable[Job]) -> list[str]:
    """Return a line for each way in which the jobs differ from the cells last stored."""
    affected: dict[str, list[Job]] = defaultdict(list)
    for folder, job in {layout.cells(job.folder): job for job in jobs}.items():
        if not any(folder.glob("*.parquet")) and (stored := latest_provenance(folder.parent)):
            for reason in _reasons(job, stored.get("fingerprint", {})):
                affected[reason].append(job)
    return [
        f"Fitting {listed(list(dict.fromkeys(job.experiment.method for job in own)))} again on "
        f"{listed(list(dict.fromkeys(job.experiment.dataset for job in own)))}: {reason}."
        for reason, own in affected.items()
    ]


def _reasons(job: Job, stored: dict[str, str]) -> list[str]:
    changed = [what for what, new in job.fingerprint.items() if stored.get(what, new) != new]
    return [f"{what} changed" for what in changed] or ["another version of optifeat made its cells"]


def _known_summary(study: Study, name: str, layout: Layout, keys: FileKeys) -> DataSummary | None:
    if (splits := layout.splits(keys.splits[name])).exists():
        return read_summary(splits)
    from optifeat.data.fetch import fetch_table
    from optifeat.data.table import read_table

    dataset = study.datasets[name]
    with about(f"datasets.{name}"):
        if (stored := layout.table(keys.tables[name])).exists() and not why_unavailable(stored):
            table = read_table(stored)
        elif dataset.builtin or dataset.path:
            table = fetch_table(dataset.data_spec(), [], lambda text: None)
        else:
            return None
        return splits_of(study, name, table)[1]


def _assumed(study: Study, name: str) -> DataSummary:
    protocol, dataset = study.protocol_of(name), study.datasets[name]
    losses = dataset.loss_matrix or {}
    classes = sorted(set(losses).union(*losses.values())) or ["one", "another"]
    metric = METRICS.get(study.metric or "")
    if REGRESSION in (dataset.source_settings().get("task"), metric and metric.task):
        classes = []
    return DataSummary(
        digest="",
        rows=min(dataset.max_rows or _ASSUMED_ROWS, _ASSUMED_ROWS),
        columns=_ASSUMED_COLUMNS,
        encoded_columns=_ASSUMED_COLUMNS,
        classes=classes,
        class_sizes=[_ASSUMED_ROWS // len(classes) for _ in classes],
        origin={},
        notes=[],
        splitting="",
        splits=min(protocol.n_splits, protocol.max_splits or protocol.n_splits),
        test_fraction=protocol.test_fraction,
    )


def _aligned(header: list[str], rows: list[list]) -> str:
    sides = ["left"] + ["right"] * (len(header) - 1)
    return tabulate(rows, header, tablefmt="plain", colalign=sides, disable_numparse=True)


def _is_fresh(heartbeat: Path) -> bool:
    try:
        return time.time() - heartbeat.stat().st_mtime < 3 * SECONDS_BETWEEN_WRITES
    except OSError:
        return False
