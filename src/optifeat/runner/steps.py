"""The program behind every rule: `python -m optifeat.runner.steps STEP JSON THREADS TRY`.

Each step imports what it needs itself, because imports are most of a small job's time.
Standard output is the job's log; standard error reaches the user.
"""

import gc
import json
import shutil
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from optifeat.errors import InputError, about, is_full_disk
from optifeat.files import write_text
from optifeat.runner.cache_home import restore_cache_home
from optifeat.runner.messages import BAD_INPUT, complain, say
from optifeat.runner.threads import use_threads
from optifeat.study.store.layout import Layout


def fetch(
    layout: Layout,
    key: str,
    name: str,
    source: dict[str, Any],
    mirrors: list[str],
    checksum: str | None,
) -> None:
    """`checksum` is that of the local file from which `key` was made."""
    from optifeat.data.fetch import fetch_table
    from optifeat.data.spec import DataSpec
    from optifeat.data.table import write_table

    def progress(text: str) -> None:
        print(text)
        say(f"{name}: {text}")

    with about(f"datasets.{name}"):
        table = fetch_table(DataSpec(**source), [Path(folder) for folder in mirrors], progress)
        if checksum not in (None, table.origin.get("sha256")):
            raise InputError(
                f"{source['path']} has changed since the run began. Run the same command again."
            )
    for note in table.notes:
        progress(note)
    write_table(table, layout.table(key))


def plan(
    layout: Layout,
    key: str,
    settings: dict[str, Any],
    study_folder: str,
    checksums: dict[str, str],
    code: str,
) -> None:
    """`checksums` and `code` are the files and the code from which `key` was made."""
    from optifeat.report.manifest import remove_report
    from optifeat.runner.batches import batch_jobs
    from optifeat.runner.marks import unmark_damaged
    from optifeat.runner.plan import plan_jobs
    from optifeat.runner.plan_file import Plan, write_plan
    from optifeat.runner.refits import reasons_to_refit
    from optifeat.runner.splits import split_all
    from optifeat.study.config.model import Study
    from optifeat.study.estimators.building import allow_imports_from
    from optifeat.study.keys import Keys
    from optifeat.study.store.record import make_record

    allow_imports_from(Path(study_folder))
    study = Study(**settings)
    keys = Keys(study, checksums)
    if keys.code != code:
        raise InputError("Code has changed since the run began. Run the same command again.")
    summaries = split_all(study, keys, layout)
    jobs = plan_jobs(study, keys, summaries)
    unmark_damaged(layout, jobs)
    unfinished = {name: job for name, job in jobs.items() if not layout.done(name).exists()}
    planned = Plan(
        record=make_record(study, summaries),
        jobs=jobs,
        batches=batch_jobs(study, unfinished),
        table_keys=keys.tables,
        exhibits_key=keys.exhibits,
    )
    for warning in planned.record.warnings:
        say(f"Warning: {warning}")
    for reason in reasons_to_refit(study, layout, unfinished.values()):
        say(reason)
    shutil.rmtree(layout.batches, ignore_errors=True)
    # The tables of the earlier plan must not pass for this one's. Their cells stay stored.
    remove_report(layout.root)
    for path in layout.summaries:
        path.unlink(missing_ok=True)
    write_plan(planned, layout.plan(key))


def fit(
    layout: Layout, key: str, batch: str, study_folder: str, threads: int, attempt: int
) -> None:
    from optifeat.runner.plan_file import read_plan
    from optifeat.runner.resources import RETRIES
    from optifeat.runner.supervisor import run_jobs
    from optifeat.runner.watch import JobKilled

    # A scheduler warns with SIGTERM. Leaving by an exception stores the finished cells.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    jobs = read_plan(layout.plan(key)).batch(batch)
    try:
        run_jobs(jobs, layout, Path(study_folder), threads, attempt > RETRIES)
    except JobKilled as error:
        sys.exit(f"{error} Its log is {layout.log(f'fit/{batch}')}")
    write_text(layout.batch_done(batch), "")


def exhibits(layout: Layout, key: str, seed: int) -> None:
    from optifeat.runner.exhibits import compute_exhibits
    from optifeat.runner.plan_file import read_plan

    compute_exhibits(layout, read_plan(layout.plan(key)), seed)


def score(layout: Layout, key: str) -> None:
    from optifeat.runner.plan_file import read_plan
    from optifeat.runner.scoring import score_whole

    score_whole(layout, read_plan(layout.plan(key)))


def report(layout: Layout, copy_to: str | None) -> None:
    from optifeat.replications import paper_sections
    from optifeat.report.folder import build_report

    say(build_report(layout.root, Path(copy_to) if copy_to else None, more_sections=paper_sections))
    layout.gallery.mkdir(parents=True, exist_ok=True)
    for file in [*layout.root.glob("figures/**/*.png"), *layout.root.glob("tables/**/*.csv")]:
        shutil.copyfile(file, layout.gallery / "-".join(file.relative_to(layout.root).parts[1:]))


_ALL: list[Callable[..., None]] = [fetch, plan, fit, exhibits, score, report]
STEPS = {step.__name__: step for step in _ALL}


def main(step: str, arguments_as_json: str, threads: str = "1", attempt: str = "1") -> int:
    use_threads(int(threads))
    restore_cache_home()
    arguments = json.loads(arguments_as_json)
    if step == "fit":
        arguments |= {"threads": int(threads), "attempt": int(attempt)}
    try:
        STEPS[step](Layout(Path(arguments.pop("root"))), **arguments)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except InputError as error:
        print(error)
        complain(error)
        return BAD_INPUT
    except OSError as error:
        if not is_full_disk(error):
            raise
        complain(InputError("The disk is full. Free some space, and run the same command again."))
        return BAD_INPUT
    return 0


if __name__ == "__main__":
    exit_code = main(*sys.argv[1:])
    gc.freeze()  # Collecting every imported object on the way out takes up to half a second.
    sys.exit(exit_code)
