"""What the Snakefile asks of a study: its files, and the command behind each rule."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from optifeat.errors import InputError
from optifeat.runner.messages import BAD_INPUT, complain
from optifeat.runner.plan_file import read_plan
from optifeat.study.building import allow_imports_from, check_estimators
from optifeat.study.config import Study
from optifeat.study.keys import Keys
from optifeat.study.layout import Layout
from optifeat.study.loading import check_study, read_settings, with_suites_expanded
from optifeat.study.task import Job


class Graph:
    def __init__(self, study: Study, study_folder: Path, python: str):
        allow_imports_from(study_folder)
        self._study, self._study_folder, self._python = study, study_folder, python
        self._keys = Keys(study)
        self._dataset_of_table = {key: name for name, key in reversed(self._keys.tables.items())}
        self._dataset_of_splits = {key: name for name, key in self._keys.splits.items()}
        self.layout = Layout(Path(os.path.relpath(study.output)))
        self.plan = self.layout.plan(self._keys.plan)

    def all_splits(self) -> list[Path]:
        return [self.layout.splits(key) for key in self._keys.splits.values()]

    def table_to_split(self, splits_key: str) -> Path:
        return self.layout.table(self._keys.tables[self._dataset_of_splits[splits_key]])

    def all_fits(self) -> list[Path]:
        return [self.layout.done(name) for name in self._jobs]

    def fit_inputs(self, name: str) -> list[Path]:
        job = self._jobs[name]
        return [self.layout.table(job.table_key), self.layout.splits(job.splits_key)]

    def fetch_command(self, key: str) -> list[str]:
        name = self._dataset_of_table[key]
        source = self._study.datasets[name].source()
        return self._command(
            "fetch", key=key, name=name, source=source, mirrors=self._study.mirrors
        )

    def split_command(self, key: str) -> list[str]:
        name = self._dataset_of_splits[key]
        return self._command(
            "split",
            key=key,
            name=name,
            table_key=self._keys.tables[name],
            protocol=self._study.protocol_of(name).model_dump(exclude_unset=True),
            max_rows=self._study.datasets[name].max_rows,
        )

    def plan_command(self) -> list[str]:
        return self._command(
            "plan",
            key=self._keys.plan,
            settings=self._study.model_dump(exclude_unset=True),
            study_folder=self._study_folder,
            table_keys=self._keys.tables,
            split_keys=self._keys.splits,
        )

    def fit_command(self, name: str, threads: int) -> list[str]:
        job = self._jobs[name].model_dump()
        folder = self._study_folder
        return self._command("fit", name=name, job=job, study_folder=folder, threads=threads)

    def score_command(self) -> list[str]:
        return self._command("score", key=self._keys.plan)

    def report_command(self) -> list[str]:
        return self._command("report", copy_to=self._study.report.copy_to)

    @cached_property
    def _jobs(self) -> dict[str, Job]:
        return read_plan(self.plan).jobs

    def _command(self, step: str, **arguments: object) -> list[str]:
        # -P keeps the working folder's own .py files from replacing the modules that we import.
        program = [self._python, "-P", "-m", "optifeat.runner.steps"]
        return [*program, step, json.dumps({"root": self.layout.root, **arguments}, default=str)]


def load_graph(
    settings: Mapping[str, Any], files: Sequence[str | Path], in_conda: bool, is_main: bool
) -> Graph:
    """Check the settings that Snakemake read from `files`, or end the run with a message."""
    try:
        for file in files:
            read_settings(Path(file))  # Snakemake's own reader lets a repeated key through.
        source = Path(files[-1]).name if files else "config"
        folder = Path(files[-1]).absolute().parent if files else Path.cwd()
        study = check_study(settings, folder, source)
        try:
            graph = Graph(with_suites_expanded(study), folder, _python(in_conda))
            # A stored plan shows that these very settings and this code have passed before.
            if is_main and not graph.plan.exists():
                graph.layout.check_is_ours()
                check_estimators(study)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
    except InputError as error:
        complain(error)
        sys.exit(BAD_INPUT)
    return graph


def _python(in_conda: bool) -> str:
    return "python" if in_conda else sys.executable
