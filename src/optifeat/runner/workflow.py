"""What the Snakefile asks of a study: its files, and the arguments of each rule's command."""

import atexit
import json
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from optifeat.errors import InputError, about
from optifeat.files import write_text
from optifeat.runner.batches import Batch
from optifeat.runner.environment import lend_cache_home
from optifeat.runner.lock import clear_snakemake_locks, run_lock
from optifeat.runner.messages import BAD_INPUT, complain, say
from optifeat.runner.partitions import ceiling_of
from optifeat.runner.plan import Plan, exhibits_key, read_plan
from optifeat.runner.step_client import ADDRESS_VARIABLE
from optifeat.runner.unavailable import why_unavailable
from optifeat.study.config.loading import ORIGINAL_VARIABLE, check_study, with_suites_expanded
from optifeat.study.config.model import Study
from optifeat.study.config.tasks import check_estimators
from optifeat.study.config.yaml_file import read_settings, with_typed_overrides
from optifeat.study.digests import digest
from optifeat.study.estimators.spec import allow_imports_from
from optifeat.study.requirements import build_environment
from optifeat.study.store.fingerprints import FileKeys
from optifeat.study.store.inventory import check_inventories
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import has_whole_scores

_FROZEN_STUDY = "OPTIFEAT_FROZEN_STUDY"
# Younger scratch files may belong to cluster jobs that outlived their run.
_ABANDONED_SECONDS = 3600


class Run:
    """A submitted job is given the `checksums` and `plan_key` that its run began with."""

    def __init__(
        self,
        study: Study,
        study_folder: Path,
        checksums: dict[str, str] | None = None,
        plan_key: str | None = None,
    ):
        allow_imports_from(study_folder)
        self.study_folder = study_folder
        self.layout = Layout(Path(os.path.relpath(study.output)))
        self.study = with_suites_expanded(study)
        self._members = self.study.datasets.keys() - study.datasets.keys()
        self._keys = keys = FileKeys(self.study, checksums)
        self.plan_key = plan_key or digest(keys.plan, exhibits_key(self.study, keys))
        self._plan_file = self.layout.plan(self.plan_key)
        self._lock: ExitStack | None = None
        self._warned: set[tuple[str, str, str]] = set()

    def prepare(self) -> None:
        """Check all that can be checked before a job starts, then tidy up after earlier runs."""
        # A stored plan shows that these very settings and this code have passed before.
        if not self._plan_file.exists():
            self.layout.check_is_ours()
            check_estimators(self.study)
        if self.layout.work.is_dir():
            self._hold_folder()
            clear_snakemake_locks(self.layout)
            # A killed job leaves its own behind. One that lives on soon touches it again.
            for heartbeat in self.layout.heartbeats():
                heartbeat.unlink(missing_ok=True)
            self._remove_damaged()

    def start(self, is_local: bool) -> None:
        with _without_traceback():
            self._hold_folder()
        if not is_local:
            os.environ.pop(ADDRESS_VARIABLE, None)  # A submitted job must keep to its allocation.
            lend_cache_home(self.layout.work / "cache")
            # Submitted jobs read the Snakefile again, by when the study file may have been edited,
            # and on hosts that may reach neither the data sources nor the network.
            write_text(self.layout.frozen_study, self.study_as_json())
            os.environ[_FROZEN_STUDY] = str(self.layout.frozen_study.absolute())

    @cached_property
    def dataset_of_table(self) -> dict[str, str]:
        return {key: name for name, key in reversed(self._keys.tables.items())}

    @cached_property
    def plan(self) -> Plan:
        return read_plan(self._plan_file)

    def n_cells(self) -> int:
        return sum(j.n_cells for j in self.plan.jobs.values()) if self._plan_file.exists() else 0

    def most_asked(self, resource: str) -> int:
        jobs = self.plan.jobs.values() if self._plan_file.exists() else ()
        return max((getattr(job.budget, resource) for job in jobs), default=1)

    def granted(self, resource: str, amount: int, batch: Batch | None = None) -> int:
        """Cap a request for `mem_mb` or `runtime` at its partition's, and warn where that hurts."""
        jobs = list((batch or {}).values())
        partition = self.study.methods[jobs[0].task.method].resources.partition if jobs else None
        most = ceiling_of(partition)[resource == "runtime"]
        for job in jobs:
            name, asked = (
                (job.task.method, job.task.dataset, resource),
                getattr(job.budget, resource),
            )
            if asked > most and name not in self._warned:
                self._warned.add(name)
                unit = "min" if resource == "runtime" else "MB"
                say(
                    f"Warning: {name[0]} on {name[1]} may need {asked:,} {unit}, and the partition "
                    f"grants {most:,g}. A fit that needs more will be stopped and reported. Give "
                    "the method another partition, or the data set a lower max_rows."
                )
        return int(min(amount, most))

    def source_as_json(self, table_key: str) -> str:
        """With the checksums of any local files, from which the key was made."""
        name = self.dataset_of_table[table_key]
        dataset = self.study.datasets[name]
        return _as_json(
            name=name,
            settings=dataset.source_settings(),
            is_in_suite=name in self._members,
            mirrors=self.study.mirrors,
            checksums={key: self._keys.checksums[str(file)] for key, file in dataset.files.items()},
        )

    def study_as_json(self) -> str:
        """With the digests of the files and the code from which the plan's key was made."""
        return _as_json(
            settings=self.study.model_dump(exclude_unset=True),
            folder=self.study_folder,
            checksums=self._keys.checksums,
            code=self._keys.code,
            plan_key=self.plan_key,
        )

    def _hold_folder(self) -> None:
        if self._lock is None:
            self._lock = ExitStack()
            self._lock.enter_context(run_lock(self.layout))
            atexit.register(self._lock.close)

    def _remove_damaged(self) -> None:
        """Snakemake then makes again what is missing. Only a new plan can give cells a batch."""
        layout = self.layout
        is_whole, damaged = check_inventories(layout.batches.rglob("*.done"), layout.root)
        for file in damaged:
            say(f"{file} is damaged, and will be made again.")
            file.unlink()
        for table in filter(why_unavailable, map(layout.table, self.dataset_of_table)):
            table.unlink()
            is_whole = False
        if self._plan_file.exists():
            if not (is_whole and layout.stored_inventory.exists() and _is_plan(self._plan_file)):
                self._plan_file.unlink()
            elif has_whole_scores(layout):
                return
            layout.scores.unlink(missing_ok=True)
        for folder in (layout.work, layout.cells("")):
            for scratch in folder.rglob(".*.partial"):
                if time.time() - scratch.stat().st_mtime > _ABANDONED_SECONDS:
                    scratch.unlink()


def _is_plan(path: Path) -> bool:
    try:
        read_plan(path)
    except InputError:
        return False
    return True


def _as_json(**values: object) -> str:
    return json.dumps(values, default=str)


def build_environments(study: Study) -> None:
    """Build those that are missing. It comes first, since a plan's key covers what they hold."""
    for name, spec in study.named_specs():
        if spec.python and spec.awaits_environment:
            Layout(study.output).check_is_ours()
            say(f"Building the environment of {name}: {', '.join(spec.requirements)}")
            with about(f"the requirements of {name}"):
                build_environment(spec.requirements, Path(spec.python))


def load_run(
    settings: Mapping[str, Any],
    files: Sequence[str | Path],
    overrides: Mapping[str, Any],
    is_main: bool,
    is_dry: bool = False,
) -> Run:
    """Check the settings that Snakemake took from `files` and `--config`, or end the run."""
    with _without_traceback():
        if not is_main and _FROZEN_STUDY in os.environ:
            frozen = json.loads(Path(os.environ[_FROZEN_STUDY]).read_bytes())
            study, folder = Study(**frozen["settings"]), Path(frozen["folder"])
            return Run(study, folder, frozen["checksums"], frozen["plan_key"])
        if ORIGINAL_VARIABLE in os.environ:
            files = [os.environ[ORIGINAL_VARIABLE]]
        for file in files:
            read_settings(Path(file))  # Snakemake's own reader is less strict.
        source = Path(files[-1]).name if files else "config"
        folder = Path(files[-1]).absolute().parent if files else Path.cwd()
        study = check_study(with_typed_overrides(settings, overrides), folder, source)
        with about(source):
            if is_main and not is_dry:
                build_environments(study)
            run = Run(study, folder)
            if is_main:
                run.prepare()
    return run


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        complain(error)
        sys.exit(BAD_INPUT)
