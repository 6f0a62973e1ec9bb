"""The program behind every rule: `python -m optifeat.runner.steps --frozen=FILE STEP [WORD ...]`.

Each step imports what it needs itself, because imports are most of a small job's time.
Standard output is the job's log; standard error reaches the user.
"""

from __future__ import annotations

import argparse
import errno
import gc
import json
import os
import shutil
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optifeat.errors import InputError, about, is_full_disk
from optifeat.files import write_text
from optifeat.runner.environment import private_numba_cache, restore_cache_home, use_threads
from optifeat.runner.messages import BAD_INPUT, NO_SUMMARY_VARIABLE, complain, say
from optifeat.study.store.inventory import write_inventory

if TYPE_CHECKING:
    from optifeat.runner.frozen import FrozenStudy

_STOPS = (signal.SIGINT, signal.SIGTERM)  # A scheduler warns with the second.


def check(frozen: FrozenStudy, source: str) -> None:
    """Import and build every estimator of the study file called `source`."""
    from optifeat.study.config.experiments import check_estimators

    with about(source):
        check_estimators(frozen.study)


def fetch(frozen: FrozenStudy, table_key: str) -> None:
    """Turn one data source into one checked table."""
    from optifeat.data.fetch import fetch_table
    from optifeat.data.sources.network import UnreachableError
    from optifeat.data.spec import CHECKSUM_KEYS
    from optifeat.data.table import write_table
    from optifeat.runner.folder import mark_unavailable

    name = next(name for name, key in frozen.table_keys.items() if key == table_key)
    spec, output = frozen.study.datasets[name].data_spec(), frozen.layout.table(table_key)

    def progress(text: str) -> None:
        print(text)
        say(f"{name}: {text}")

    with about(f"datasets.{name}"):
        try:
            table = fetch_table(spec, frozen.study.mirrors, progress)
        except InputError as error:
            # No edit of the study file can mend a server, or one member of a suite.
            if not (isinstance(error, UnreachableError) or name in frozen.suite_members):
                raise
            print(error)
            return mark_unavailable(output, str(error))
        for key, file in spec.files.items():
            if frozen.checksums[str(file)] != table.origin[CHECKSUM_KEYS[key]]:
                raise InputError(
                    f"{file} has changed since the run began. Run the same command again."
                )
    for note in table.notes:
        progress(note)
    write_table(table, output)


def plan(frozen: FrozenStudy) -> None:
    """Store the splits, and gather the cells that are not stored yet into batches."""
    from optifeat.report.answer import datasets_needed_text
    from optifeat.report.folder import remove_report
    from optifeat.runner.batches import batch_jobs, seconds_to_share
    from optifeat.runner.folder import why_unavailable
    from optifeat.runner.plan import (
        JOB_SECONDS,
        Plan,
        exhibits_key,
        plan_jobs,
        split_all,
        write_plan,
    )
    from optifeat.runner.status import reasons_to_refit, unfinished_jobs
    from optifeat.study.store.fingerprints import FileKeys
    from optifeat.study.store.record import make_record
    from optifeat.study.store.snapshot import write_snapshot
    from optifeat.upgrade.folders import upgrade_folder

    layout, study = frozen.layout, frozen.study
    upgrade_folder(layout.root)
    keys = FileKeys(study, frozen.checksums)
    if keys.code != frozen.code:
        raise InputError(
            "Code has changed since the run began. Run the same command again. If jobs run in a "
            "container, its optifeat and libraries must be the versions that you run outside it."
        )
    reasons = {name: why_unavailable(layout.table(key)) for name, key in keys.tables.items()}
    fetched = {name: entry for name, entry in study.datasets.items() if not reasons[name]}
    if not fetched:
        raise InputError("\n".join(f"datasets.{name}: {why}" for name, why in reasons.items()))
    exhibits = exhibits_key(study, keys) if fetched == study.datasets else None
    study = study.on_datasets(fetched)
    summaries = split_all(study, keys, layout)
    jobs = plan_jobs(study, keys, summaries)
    unfinished = unfinished_jobs(layout, jobs)
    if (job_seconds := seconds_to_share(unfinished, frozen.cores)) < JOB_SECONDS:
        jobs = plan_jobs(study, keys, summaries, job_seconds)
        unfinished = unfinished_jobs(layout, jobs)
    planned = Plan(
        record=make_record(study, summaries),
        jobs=jobs,
        batches=batch_jobs(study, unfinished, job_seconds),
        table_keys={name: keys.tables[name] for name in fetched},
        exhibits_key=exhibits,
    )
    planned.record.warnings += [
        f"The data set {name} is left out, and the same command will try it again. {why}"
        for name, why in reasons.items()
        if why
    ]
    for warning in planned.record.warnings:
        say(f"Warning: {warning}")
    if unfinished:
        say(datasets_needed_text(study))
    for reason in reasons_to_refit(layout, unfinished.values()):
        say(reason)
    # The scores and report of the earlier plan must not pass for this one's. Its cells stay.
    shutil.rmtree(layout.batches, ignore_errors=True)
    remove_report(layout.root)
    for path in layout.summaries:
        path.unlink(missing_ok=True)
    write_snapshot(layout.snapshot, study, frozen.folder)
    stored = [layout.snapshot, *planned.stored_files(layout)]
    write_inventory(layout.stored_inventory, layout.root, stored)
    write_plan(planned, frozen.plan_file)


def fit(frozen: FrozenStudy, batch: str, attempt: str = "1") -> None:
    """Compute a batch's cells, and list the files that hold them."""
    from optifeat.runner.batches import RETRIES
    from optifeat.runner.child import JobKilled
    from optifeat.runner.supervisor import run_batch

    for number in _STOPS:
        signal.signal(number, _leave)
    layout = frozen.layout
    try:
        files = run_batch(frozen.plan.batch(batch), frozen, is_last_try=int(attempt) > RETRIES)
    except JobKilled as error:
        sys.exit(f"{error} Its log is {layout.log(f'fit/{batch}')}")
    write_inventory(layout.batches / f"{batch}.done", layout.root, files)


def _leave(number: int, _: object) -> None:
    """Leaving by an exception stores the finished cells, which a second signal must not cut off."""
    for stop in _STOPS:
        signal.signal(stop, signal.SIG_IGN)
    sys.exit(128 + number)


class _NotInStudy(Exception):
    pass


def exhibits(frozen: FrozenStudy, key: str) -> None:
    """Compute the numbers behind a replicated paper's illustrations, which need fitted objects."""
    from optifeat.data.preprocessor import TablePreprocessor
    from optifeat.data.table import read_table
    from optifeat.replications import compute_fits

    layout, planned = frozen.layout, frozen.plan

    def load(name: str) -> tuple[Any, Any, list[str]]:
        if name not in planned.table_keys:
            raise _NotInStudy(name)
        table = read_table(layout.table(planned.table_keys[name]))
        # Unscaled; the papers' sets are numeric and have no gaps, so nothing is learned here.
        preprocessor = TablePreprocessor("none", as_written=list(table.features))
        matrix = preprocessor.fit_transform(table.features)
        return matrix, table.labels, preprocessor.get_feature_names_out().tolist()

    assert planned.record.report.paper is not None
    with private_numba_cache(layout):
        try:
            numbers = compute_fits(planned.record.report.paper, load, frozen.study.protocol.seed)
        except _NotInStudy as name:
            say(f"The paper's illustrations need the data set {name}, and are left out.")
            numbers = {}
    write_text(layout.computed_exhibits(key), json.dumps(numbers) + "\n")


def score(frozen: FrozenStudy) -> None:
    """Score the stored predictions of every planned cell."""
    from optifeat.runner.scoring import score_whole

    score_whole(frozen.layout, frozen.plan)


def importance(frozen: FrozenStudy) -> None:
    """Measure what each column is worth to the recommended pipeline."""
    from optifeat.runner.importance import importances
    from optifeat.study.store.details import Importance, write_entries

    with private_numba_cache(frozen.layout):
        found = list(importances(frozen.layout, frozen.plan, frozen.folder))
    write_entries(frozen.layout.importance, Importance, found)


def picture(frozen: FrozenStudy) -> None:
    """Place each table's rows in a picture, beside the recommended pipeline's predictions."""
    from optifeat.runner.picture import table_pictures
    from optifeat.study.store.details import Dots, write_entries

    with private_numba_cache(frozen.layout):
        found = list(table_pictures(frozen.layout, frozen.plan))
    write_entries(frozen.layout.dots, Dots, found)


def report(frozen: FrozenStudy) -> None:
    """Build the tables, the figures and the page, and copy them for Snakemake's own report."""
    from optifeat.replications import paper_preface
    from optifeat.report.folder import build_report

    root, gallery = frozen.layout.root, frozen.layout.gallery
    summary = build_report(root, frozen.study.report.copy_to, preface=paper_preface)
    (print if NO_SUMMARY_VARIABLE in os.environ else say)(summary)
    gallery.mkdir(parents=True, exist_ok=True)
    for file in [*root.glob("figures/**/*.png"), *root.glob("tables/**/*.csv")]:
        shutil.copyfile(file, gallery / "-".join(file.relative_to(root).parts[1:]))


_STEPS: list[Callable[..., None]] = [
    check,
    fetch,
    plan,
    fit,
    exhibits,
    score,
    importance,
    picture,
    report,
]


def main(arguments: list[str]) -> int:
    steps = {step.__name__: step for step in _STEPS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frozen", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("step", choices=steps)
    parser.add_argument("words", nargs="*")
    given = parser.parse_args(arguments)
    use_threads(given.threads)  # before any library loads
    restore_cache_home()
    from optifeat.runner.frozen import FrozenStudy
    from optifeat.study.estimators.spec import allow_imports_from

    try:
        frozen = FrozenStudy.read(given.frozen)
        allow_imports_from(frozen.folder)
        steps[given.step](frozen, *given.words)
    except (InputError, OSError) as error:
        is_refusal = isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS)
        if not (isinstance(error, InputError) or is_refusal or is_full_disk(error)):
            raise
        complain(error)
        print(error)
        return BAD_INPUT
    return 0


if __name__ == "__main__":
    exit_code = main(sys.argv[1:])
    gc.freeze()  # Collecting every imported object on the way out takes up to half a second.
    sys.exit(exit_code)
