"""What a run would compute, worked out with no download and nothing written."""

from collections import Counter

from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.errors import about
from optifeat.runner.batches import batch_jobs
from optifeat.runner.plan import plan_jobs
from optifeat.runner.refits import reasons_to_refit
from optifeat.runner.status import DONE, FAILED, count_cells, text_table
from optifeat.study.config.model import Study
from optifeat.study.keys import Keys
from optifeat.study.recipes import check_estimators
from optifeat.study.splits.split_file import DataSummary, read_summary
from optifeat.study.store.layout import Layout

_ASSUMED_ROWS, _ASSUMED_COLUMNS = 1000, 20


def dry_run_text(study: Study, retry_failed: bool) -> str:
    check_estimators(study)
    layout, keys = Layout(study.output), Keys(study)
    known = {name: _known_summary(study, name, layout, keys) for name in study.datasets}
    jobs = plan_jobs(study, keys, {name: known[name] or _assumed(study, name) for name in known})
    by_method: dict[str, Counter[str]] = {name: Counter() for name in study.methods}
    unfinished = {}
    for name, counts in count_cells(layout, jobs).items():
        job, cells = jobs[name], counts.total()
        left = cells - counts[DONE] - (0 if retry_failed else counts[FAILED])
        seconds = round(job.budget.seconds * left / cells)
        by_method[job.task.method].update(cells=cells, left=left, seconds=seconds)
        if left:
            unfinished[name] = job
    batches = batch_jobs(study, unfinished)
    for names in batches.values():
        for method in {jobs[name].task.method for name in names}:
            by_method[method]["jobs"] += 1
    total = sum(by_method.values(), Counter())
    rows = [
        [name, sums["cells"], sums["left"], sums["jobs"], _duration(sums["seconds"])]
        for name, sums in by_method.items()
    ]
    lines = [
        text_table(["method", "cells", "to compute", "jobs", "rough cost"], rows),
        "",
        f"{total['left']} of {total['cells']} cells to compute, in {len(batches)} jobs: "
        f"roughly {_duration(total['seconds'])} on one core.",
    ]
    fetched = (job for job in unfinished.values() if known[job.task.dataset])
    lines += reasons_to_refit(study, layout, fetched)
    if unknown := [name for name, summary in known.items() if summary is None]:
        lines.append(
            f"Not fetched yet, so taken to be {_ASSUMED_ROWS} x {_ASSUMED_COLUMNS}: "
            f"{', '.join(unknown)}. Run with `--until plan` to fetch without fitting."
        )
    return "\n".join(lines)


def _known_summary(study: Study, name: str, layout: Layout, keys: Keys) -> DataSummary | None:
    if (splits := layout.splits(keys.splits[name])).exists():
        return read_summary(splits)
    from optifeat.data.table import read_table
    from optifeat.study.splits.splitting import make_splits

    dataset = study.datasets[name]
    with about(f"datasets.{name}"):
        if (stored := layout.table(keys.tables[name])).exists():
            table = read_table(stored)
        elif dataset.builtin or dataset.path:
            table = fetch_table(DataSpec(**dataset.source_settings()), [], lambda text: None)
        else:
            return None
        protocol = study.protocol_of(name)
        return make_splits(name, table, protocol, dataset.max_rows, study.needs_halves)[1]


def _assumed(study: Study, name: str) -> DataSummary:
    protocol, dataset = study.protocol_of(name), study.datasets[name]
    losses = dataset.loss_matrix or {}
    return DataSummary(
        digest="",
        rows=min(dataset.max_rows or _ASSUMED_ROWS, _ASSUMED_ROWS),
        columns=_ASSUMED_COLUMNS,
        encoded_columns=_ASSUMED_COLUMNS,
        classes=sorted(set(losses).union(*losses.values())),
        origin={},
        notes=[],
        splitting="",
        splits=protocol.n_splits,
        test_fraction=protocol.test_fraction,
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"
