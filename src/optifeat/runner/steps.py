"""The program behind every rule: `python -m optifeat.runner.steps STEP ARGUMENTS_AS_JSON`.

Each step imports what it needs itself, because imports are most of a small job's time.
Standard output is the job's log; standard error reaches the user.
"""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.runner.messages import BAD_INPUT, complain, say
from optifeat.study.layout import Layout


@contextmanager
def _about_dataset(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"datasets.{name}: {error}") from None


def fetch(layout: Layout, key: str, name: str, source: dict[str, Any], mirrors: list[str]) -> None:
    from optifeat.data.fetch import fetch_table
    from optifeat.data.spec import DataSpec
    from optifeat.data.table import write_table

    def progress(text: str) -> None:
        print(text)
        say(f"{name}: {text}")

    with _about_dataset(name):
        table = fetch_table(DataSpec(**source), [Path(folder) for folder in mirrors], progress)
    for note in table.notes:
        progress(note)
    write_table(table, layout.table(key))


def split(
    layout: Layout,
    key: str,
    name: str,
    table_key: str,
    protocol: dict[str, Any],
    max_rows: int | None,
) -> None:
    from optifeat.data.table import read_table
    from optifeat.study.config import Protocol
    from optifeat.study.split_file import write_splits
    from optifeat.study.splitting import make_splits

    with _about_dataset(name):
        table = read_table(layout.table(table_key))
        splits, summary = make_splits(name, table, Protocol(**protocol), max_rows)
    write_splits(layout.splits(key), splits, summary)


def plan(
    layout: Layout,
    key: str,
    settings: dict[str, Any],
    study_folder: str,
    table_keys: dict[str, str],
    split_keys: dict[str, str],
) -> None:
    from optifeat.runner.plan_file import Plan, write_plan
    from optifeat.study.building import allow_imports_from
    from optifeat.study.config import Study
    from optifeat.study.plan import plan_jobs
    from optifeat.study.record import make_record
    from optifeat.study.split_file import read_summary

    allow_imports_from(Path(study_folder))
    study = Study(**settings)
    summaries = {name: read_summary(layout.splits(split_keys[name])) for name in study.datasets}
    jobs = plan_jobs(study, summaries, table_keys, split_keys)
    write_plan(Plan(record=make_record(study, summaries), jobs=jobs), layout.plan(key))


def fit(layout: Layout, name: str, job: dict[str, Any], study_folder: str, threads: int) -> None:
    from optifeat.study.supervisor import run_job
    from optifeat.study.task import Job

    run_job(Job(**job), layout, Path(study_folder), threads)
    write_text(layout.done(name), "")


def score(layout: Layout, key: str) -> None:
    from optifeat.runner.plan_file import read_plan
    from optifeat.study.scores import collect_scores, write_scores

    planned = read_plan(layout.plan(key))
    write_scores(collect_scores(planned.jobs.values(), layout), layout.scores)
    write_text(layout.record, planned.record.model_dump_json(indent=1) + "\n")


def report(layout: Layout, copy_to: str | None) -> None:
    from optifeat.report.folder import build_report

    say(build_report(layout.root, Path(copy_to) if copy_to else None))


_ALL: list[Callable[..., None]] = [fetch, split, plan, fit, score, report]
STEPS = {step.__name__: step for step in _ALL}


def main(step: str, arguments_as_json: str) -> int:
    arguments = json.loads(arguments_as_json)
    try:
        STEPS[step](Layout(Path(arguments.pop("root"))), **arguments)
    except InputError as error:
        print(error)
        complain(error)
        return BAD_INPUT
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
