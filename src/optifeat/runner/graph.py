"""What the Snakefile asks of a study: its files, and the command behind each rule."""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from optifeat.errors import InputError, about
from optifeat.files import write_text
from optifeat.runner.batches import batch_seconds
from optifeat.runner.cache_home import lend_cache_home
from optifeat.runner.lock import RunLock
from optifeat.runner.messages import BAD_INPUT, complain
from optifeat.runner.plan_file import Plan, read_plan
from optifeat.runner.recovery import recover
from optifeat.runner.resources import placements
from optifeat.study.config.loading import ORIGINAL_VARIABLE, check_study, with_suites_expanded
from optifeat.study.config.model import Study
from optifeat.study.config.yaml_file import read_settings, with_typed_overrides
from optifeat.study.estimators.building import allow_imports_from
from optifeat.study.keys import Keys
from optifeat.study.recipes import check_estimators
from optifeat.study.store.layout import Layout
from optifeat.study.task import Job

_FROZEN_STUDY = "OPTIFEAT_FROZEN_STUDY"


class Graph:
    def __init__(self, study: Study, study_folder: Path, is_main: bool):
        allow_imports_from(study_folder)
        self._study_folder = study_folder
        self.layout = Layout(Path(os.path.relpath(study.output)))
        self.placements = placements(study)
        self._lock = RunLock(self.layout)
        # A cluster job reads the Snakefile again. It follows the stored plan, and so needs
        # neither the data sources nor the network.
        latest = None if is_main else self.layout.latest_plan()
        self._study = study if latest else with_suites_expanded(study)
        self._keys = Keys(self._study)
        self.plan = latest or self.layout.plan(self._keys.plan)

    def prepare(self) -> None:
        """Check all that can be checked before a job starts, then tidy up after earlier runs."""
        # A stored plan shows that these very settings and this code have passed before.
        if not self.plan.exists():
            self.layout.check_is_ours()
            check_estimators(self._study)
        if self.layout.work.is_dir():
            self._lock.take()
            self._lock.clear_snakemake_locks()
            recover(self.layout)

    def start(self, is_local: bool) -> None:
        with _without_traceback():
            self._lock.take()
        if not is_local:
            lend_cache_home(self.layout.work / "cache")
            # Submitted jobs read the Snakefile again, by when the study file may have been edited.
            frozen = {"settings": self._settings, "folder": self._study_folder}
            write_text(self.layout.frozen_study, json.dumps(frozen, default=str))
            os.environ[_FROZEN_STUDY] = str(self.layout.frozen_study.absolute())

    def all_tables(self) -> list[Path]:
        return [self.layout.table(key) for key in self._dataset_of_table]

    def all_results(self) -> list[Path]:
        key = self._planned.exhibits_key
        exhibits = [self.layout.computed_exhibits(key)] if key else []
        return [*map(self.layout.batch_done, self._planned.batches), *exhibits]

    def planned_tables(self) -> list[Path]:
        return [self.layout.table(key) for key in self._planned.table_keys.values()]

    def jobs(self, batch: str) -> list[Job]:
        return list(self._planned.batch(batch).values())

    def priority(self, batch: str) -> float:
        """The longest first, so that no core is left to finish one alone."""
        return batch_seconds(self._planned.batch(batch))

    def fit_inputs(self, batch: str) -> list[Path]:
        return sorted({self.layout.table(job.table_key) for job in self.jobs(batch)})

    def planned_cells(self) -> int:
        jobs = self._planned.jobs.values() if self.plan.exists() else []
        return sum(len(job.splits) * len(job.dimensions) * len(job.classifiers) for job in jobs)

    def fetch_command(self, key: str) -> list[str]:
        name = self._dataset_of_table[key]
        source = self._study.datasets[name].source_settings()
        return self._command(
            "fetch",
            key=key,
            name=name,
            source=source,
            mirrors=self._study.mirrors,
            checksum=self._keys.checksums.get(name),
        )

    def plan_command(self) -> list[str]:
        return self._command(
            "plan",
            key=self.plan.stem,
            settings=self._settings,
            study_folder=self._study_folder,
            checksums=self._keys.checksums,
            code=self._keys.code,
        )

    def fit_command(self, batch: str) -> list[str]:
        return self._command(
            "fit", key=self.plan.stem, batch=batch, study_folder=self._study_folder
        )

    def exhibits_command(self) -> list[str]:
        return self._command("exhibits", key=self.plan.stem, seed=self._study.protocol.seed)

    def score_command(self) -> list[str]:
        return self._command("score", key=self.plan.stem)

    def report_command(self) -> list[str]:
        return self._command("report", copy_to=self._study.report.copy_to)

    @property
    def _settings(self) -> dict[str, Any]:
        return self._study.model_dump(exclude_unset=True)

    @cached_property
    def _planned(self) -> Plan:
        return read_plan(self.plan)

    @cached_property
    def _dataset_of_table(self) -> dict[str, str]:
        return {key: name for name, key in reversed(self._keys.tables.items())}

    def _command(self, step: str, **arguments: object) -> list[str]:
        # -P keeps the working folder's own .py files from replacing the modules that we import.
        program = [sys.executable, "-P", "-m", "optifeat.runner.steps"]
        return [*program, step, json.dumps({"root": self.layout.root, **arguments}, default=str)]


def load_graph(
    settings: Mapping[str, Any],
    files: Sequence[str | Path],
    overrides: Mapping[str, Any],
    is_main: bool,
) -> Graph:
    """Check the settings that Snakemake took from `files` and `--config`, or end the run."""
    with _without_traceback():
        if not is_main and _FROZEN_STUDY in os.environ:
            frozen = json.loads(Path(os.environ[_FROZEN_STUDY]).read_bytes())
            return Graph(Study(**frozen["settings"]), Path(frozen["folder"]), is_main)
        if ORIGINAL_VARIABLE in os.environ:
            files = [os.environ[ORIGINAL_VARIABLE]]
        for file in files:
            read_settings(Path(file))  # Snakemake's own reader is less strict.
        source = Path(files[-1]).name if files else "config"
        folder = Path(files[-1]).absolute().parent if files else Path.cwd()
        study = check_study(with_typed_overrides(settings, overrides), folder, source)
        with about(source):
            graph = Graph(study, folder, is_main)
            if is_main:
                graph.prepare()
    return graph


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        complain(error)
        sys.exit(BAD_INPUT)
