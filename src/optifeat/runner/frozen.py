"""The study as it was when a run began, in a file that every step and every submitted job reads.

By then the study file may have been edited, and a job's host may reach neither the data sources
nor the network. A file needs nothing of an executor but the shared working folder.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from optifeat.errors import InputError, about
from optifeat.files import write_text
from optifeat.runner.folder import run_lock
from optifeat.runner.messages import say
from optifeat.runner.plan import Plan, exhibits_key, read_plan
from optifeat.study.config.loading import with_suites_expanded
from optifeat.study.config.model import Study
from optifeat.study.digests import digest
from optifeat.study.estimators.spec import allow_imports_from
from optifeat.study.requirements import build_environment
from optifeat.study.store.fingerprints import FileKeys
from optifeat.study.store.layout import Layout

# Within Snakemake's working folder, the one place that a job knows before it knows the study.
HANDOVER = Path(".snakemake/optifeat")


def frozen_path(config_files: Sequence[str | Path], output: object = None) -> Path:
    """Name the file by what a job is told too: the config files, and any `--config output=`."""
    files = [str(Path(file).resolve()) for file in config_files]
    return HANDOVER / f"frozen-{digest(files, str(output))}.json"


@dataclass(frozen=True)
class Ceiling:
    """The most that the user lets a submitted job ask for."""

    mem_mb: int | None = None
    runtime: int | None = None  # minutes


@dataclass(frozen=True)
class FrozenStudy:
    study: Study  # with absolute paths, and an entry for each member of a suite
    folder: Path  # where its modules lie
    suite_members: list[str]
    # The digests of the user's files and of the code, and the keys that were made from them.
    checksums: dict[str, str]
    code: str
    table_keys: dict[str, str]
    plan_key: str
    # These size the jobs, and are known only once Snakemake has its executor.
    cores: int = 1  # of a local run
    ceiling: Ceiling = Ceiling()

    @classmethod
    def of(cls, study: Study, folder: Path) -> Self:
        allow_imports_from(folder)
        expanded = with_suites_expanded(study)
        keys = FileKeys(expanded)
        return cls(
            study=expanded,
            folder=folder,
            suite_members=[name for name in expanded.datasets if name not in study.datasets],
            checksums=keys.checksums,
            code=keys.code,
            table_keys=keys.tables,
            plan_key=digest(keys.plan, exhibits_key(expanded, keys)),
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(
                f"Cannot read {path.absolute()}: {error.strerror}. Jobs must share the folder "
                "in which the run began."
            ) from None
        folder = Path(stored["folder"])
        study, ceiling = Study(**stored["study"]), Ceiling(**stored["ceiling"])
        return cls(**stored | {"study": study, "folder": folder, "ceiling": ceiling})

    def write(self, path: Path) -> None:
        values = vars(replace(self))  # a copy, which has cached nothing
        values["study"] = self.study.model_dump(exclude_unset=True)
        values["ceiling"] = asdict(self.ceiling)
        write_text(path, json.dumps(values, default=str))

    @cached_property
    def layout(self) -> Layout:
        """Relative, so that Snakemake's records of a folder hold when it is moved."""
        return Layout(Path(os.path.relpath(self.study.output)))

    @property
    def plan_file(self) -> Path:
        return self.layout.plan(self.plan_key)

    @cached_property
    def plan(self) -> Plan:
        return read_plan(self.plan_file)


def build_environments(study: Study) -> None:
    """Build those that are missing. It comes first, since a plan's key covers what they hold."""
    layout = Layout(study.output)
    for name, spec in study.named_specs():
        if spec.python and spec.awaits_environment:
            layout.check_is_ours()
            with run_lock(layout), about(f"the requirements of {name}"):
                say(f"Building the environment of {name}: {', '.join(spec.requirements)}")
                build_environment(spec.requirements, Path(spec.python))
