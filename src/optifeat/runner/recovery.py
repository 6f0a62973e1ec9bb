"""Tidying an output folder after an earlier run, however that ended."""

import time

from optifeat.errors import InputError
from optifeat.files import sha256_of
from optifeat.runner.marks import unmark_damaged
from optifeat.runner.messages import say
from optifeat.runner.plan_file import read_plan
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import read_record

# Younger scratch files may belong to cluster jobs that outlived their run.
_ABANDONED_SECONDS = 3600


def recover(layout: Layout) -> None:
    """Remove what is damaged or partial, so that Snakemake makes it again."""
    if (path := layout.latest_plan()) is None:
        return
    try:
        plan = read_plan(path)
    except InputError:
        path.unlink()
        return
    for file in unmark_damaged(layout, plan.jobs):
        say(f"{file} is damaged, and will be made again.")
        file.unlink()
    unfinished = {job for job in plan.jobs if not layout.done(job).exists()}
    waiting = (jobs for name, jobs in plan.batches.items() if not layout.batch_done(name).exists())
    splits_keys = {job.splits_key for job in plan.jobs.values()}
    has_splits = all(layout.splits(key).exists() for key in splits_keys)
    # Only planning afresh gives them a batch, or stores the splits.
    if unfinished.difference(*waiting) or not has_splits:
        path.unlink()
    if unfinished or not has_whole_scores(layout):
        layout.scores.unlink(missing_ok=True)
        for folder in (layout.work, layout.cells("")):
            for scratch in folder.rglob(".*.partial"):
                if time.time() - scratch.stat().st_mtime > _ABANDONED_SECONDS:
                    scratch.unlink()


def has_whole_scores(layout: Layout) -> bool:
    try:
        record = read_record(layout.record)
        return not record.cells_left and sha256_of(layout.scores) == record.scores_sha256
    except (InputError, OSError):
        return False
