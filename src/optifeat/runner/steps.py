"""The program behind every rule: `python -m optifeat.runner.steps --help`.

Each step imports what it needs itself, because imports are most of a small job's time.
Standard output is the job's log; standard error reaches the user.
"""

import gc
import json
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from optifeat.errors import InputError, about, is_full_disk
from optifeat.files import write_text
from optifeat.runner.environment import private_numba_cache, restore_cache_home, use_threads
from optifeat.runner.messages import BAD_INPUT, NO_SUMMARY_VARIABLE, complain, say
from optifeat.runner.unavailable import mark_unavailable, why_unavailable
from optifeat.study.store.inventory import write_inventory
from optifeat.study.store.layout import Layout

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

File = Annotated[Path, typer.Option()]
Folder = Annotated[Path, typer.Option()]
Text = Annotated[str, typer.Option()]
Json = Annotated[str, typer.Option()]


@app.callback()
def _before_any_step() -> None:
    use_threads(1)
    restore_cache_home()


@app.command()
def fetch(source: Json, output: File) -> None:
    """Turn one data source into one checked table."""
    from optifeat.data.fetch import fetch_table
    from optifeat.data.sources.network import UnreachableError
    from optifeat.data.spec import CHECKSUM_KEYS, DataSpec
    from optifeat.data.table import write_table

    given = json.loads(source)
    spec = DataSpec(**given["settings"])

    def progress(text: str) -> None:
        print(text)
        say(f"{given['name']}: {text}")

    with about(f"datasets.{given['name']}"):
        try:
            table = fetch_table(spec, [Path(folder) for folder in given["mirrors"]], progress)
        except InputError as error:
            # No edit of the study file can mend a server, or one member of a suite.
            if not (isinstance(error, UnreachableError) or given["is_in_suite"]):
                raise
            print(error)
            return mark_unavailable(output, str(error))
        for key, file in spec.files.items():
            if given["checksums"][key] != table.origin[CHECKSUM_KEYS[key]]:
                raise InputError(
                    f"{file} has changed since the run began. Run the same command again."
                )
    for note in table.notes:
        progress(note)
    write_table(table, output)


@app.command()
def plan(root: Folder, settings: Json, output: File) -> None:
    """Store the splits, and gather the cells that are not stored yet into batches."""
    from optifeat.report.manifest import remove_report
    from optifeat.runner.batches import batch_jobs
    from optifeat.runner.plan import Plan, exhibits_key, plan_jobs, split_all, write_plan
    from optifeat.runner.status import DONE, FAILED, count_cells, reasons_to_refit
    from optifeat.study.config.model import Study
    from optifeat.study.estimators.spec import allow_imports_from
    from optifeat.study.store.fingerprints import FileKeys
    from optifeat.study.store.record import make_record
    from optifeat.study.store.snapshot import write_snapshot

    layout, given = Layout(root), json.loads(settings)
    allow_imports_from(Path(given["folder"]))
    study = Study(**given["settings"])
    keys = FileKeys(study, given["checksums"])
    if keys.code != given["code"]:
        raise InputError("Code has changed since the run began. Run the same command again.")
    reasons = {name: why_unavailable(layout.table(key)) for name, key in keys.tables.items()}
    fetched = {name: entry for name, entry in study.datasets.items() if not reasons[name]}
    if not fetched:
        raise InputError("\n".join(f"datasets.{name}: {why}" for name, why in reasons.items()))
    exhibits = exhibits_key(study, keys) if fetched == study.datasets else None
    study = study.on_datasets(fetched)
    summaries = split_all(study, keys, layout)
    jobs = plan_jobs(study, keys, summaries)
    counts = count_cells(layout, jobs)
    unfinished = {name: job for name, job in jobs.items() if {*counts[name]} - {DONE, FAILED}}
    planned = Plan(
        record=make_record(study, summaries),
        jobs=jobs,
        batches=batch_jobs(study, unfinished),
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
    for reason in reasons_to_refit(study, layout, unfinished.values()):
        say(reason)
    # The scores and report of the earlier plan must not pass for this one's. Its cells stay.
    shutil.rmtree(layout.batches, ignore_errors=True)
    remove_report(root)
    for path in layout.summaries:
        path.unlink(missing_ok=True)
    write_snapshot(layout.snapshot, study, Path(given["folder"]))
    write_inventory(layout.stored_inventory, root, [layout.snapshot, *planned.stored_files(layout)])
    write_plan(planned, output)


@app.command()
def fit(
    root: Folder,
    plan: File,
    batch: Text,
    study_folder: Folder,
    output: File,
    threads: int = 1,
    attempt: int = 1,
) -> None:
    """Compute a batch's cells, and list the files that hold them."""
    use_threads(threads)
    from optifeat.runner.batches import RETRIES
    from optifeat.runner.child import JobKilled
    from optifeat.runner.plan import read_plan
    from optifeat.runner.supervisor import run_batch

    # A scheduler warns with SIGTERM. Leaving by an exception stores the finished cells.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    layout = Layout(root)
    try:
        files = run_batch(
            read_plan(plan).batch(batch), layout, study_folder, threads, attempt > RETRIES
        )
    except JobKilled as error:
        sys.exit(f"{error} Its log is {layout.log(f'fit/{batch}')}")
    write_inventory(output, root, files)


class _NotInStudy(Exception):
    pass


@app.command()
def exhibits(root: Folder, plan: File, output: File, seed: int = 0) -> None:
    """Compute the numbers behind a replicated paper's illustrations, which need fitted objects."""
    from optifeat.data.table import read_table
    from optifeat.replications import compute_fits
    from optifeat.runner.plan import read_plan
    from optifeat.study.preprocessor import Preprocessor

    layout, planned = Layout(root), read_plan(plan)

    def load(name: str) -> tuple[Any, Any, list[str]]:
        if name not in planned.table_keys:
            raise _NotInStudy(name)
        table = read_table(layout.table(planned.table_keys[name]))
        # Unscaled; the papers' sets are numeric and have no gaps, so nothing is learned here.
        preprocessor = Preprocessor("none")
        matrix = preprocessor.fit_transform(table.features)
        return matrix, table.labels, preprocessor.get_feature_names_out().tolist()

    assert planned.record.report.paper is not None
    with private_numba_cache(layout):
        try:
            numbers = compute_fits(planned.record.report.paper, load, seed)
        except _NotInStudy as name:
            say(f"The paper's illustrations need the data set {name}, and are left out.")
            numbers = {}
    write_text(output, json.dumps(numbers) + "\n")


@app.command()
def score(root: Folder, plan: File) -> None:
    """Score the stored predictions of every planned cell."""
    from optifeat.runner.plan import read_plan
    from optifeat.runner.scoring import score_whole

    score_whole(Layout(root), read_plan(plan))


@app.command()
def importance(root: Folder, plan: File, study_folder: Folder) -> None:
    """Measure what each column is worth to the recommended pipeline."""
    from optifeat.runner.importance import importances
    from optifeat.runner.plan import read_plan
    from optifeat.study.store.details import Importance, write_entries

    layout = Layout(root)
    with private_numba_cache(layout):
        found = list(importances(layout, read_plan(plan), study_folder))
    write_entries(layout.importance, Importance, found)


@app.command()
def report(root: Folder, gallery: Folder, copy_to: str = "") -> None:
    """Build the tables, the figures and the page, and copy them for Snakemake's own report."""
    from optifeat.replications import paper_sections
    from optifeat.report.folder import build_report

    summary = build_report(root, Path(copy_to) if copy_to else None, more_sections=paper_sections)
    (print if NO_SUMMARY_VARIABLE in os.environ else say)(summary)
    gallery.mkdir(parents=True, exist_ok=True)
    for file in [*root.glob("figures/**/*.png"), *root.glob("tables/**/*.csv")]:
        shutil.copyfile(file, gallery / "-".join(file.relative_to(root).parts[1:]))


def main(arguments: list[str]) -> int:
    try:
        return app(arguments, standalone_mode=False) or 0
    except InputError as error:
        print(error)
        complain(error)
    except OSError as error:
        if not is_full_disk(error):
            raise
        complain(InputError("The disk is full. Free some space, and run the same command again."))
    return BAD_INPUT


if __name__ == "__main__":
    exit_code = main(sys.argv[1:])
    gc.freeze()  # Collecting every imported object on the way out takes up to half a second.
    sys.exit(exit_code)
