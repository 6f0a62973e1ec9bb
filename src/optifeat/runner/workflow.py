"""What the Snakefile does before any job: checking the study, freezing it and readying its folder.

Only this module touches Snakemake's `workflow` object, whose attributes are no public interface.
So pyproject.toml bounds Snakemake's version, and the tests of whole runs try each use.
"""

import atexit
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from optifeat.errors import InputError, about
from optifeat.runner import fork_server, steps
from optifeat.runner.batches import RETRIES, Batch
from optifeat.runner.environment import lend_cache_home
from optifeat.runner.folder import run_lock, tidy_up
from optifeat.runner.frozen import Ceiling, FrozenStudy, build_environments, frozen_path
from optifeat.runner.launch import LAUNCH_KEY
from optifeat.runner.messages import BAD_INPUT, complain, say
from optifeat.study.config.loading import check_study
from optifeat.study.config.yaml_file import read_settings, with_typed_overrides

IMAGE = "optifeat.sif"  # beside the study file
_UNITS = {"mem_mb": "MB", "runtime": "min"}


class Invocation:
    """One reading of the Snakefile: by the Snakemake that the user started, or by a job."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]):
        self._workflow = workflow
        self._warned: set[tuple[str, str, str]] = set()
        self._deployment = {one.name for one in workflow.deployment_settings.deployment_method}
        overrides = workflow.config_settings.config
        self._file = frozen_path(workflow.configfiles, overrides.get("output"))
        with _without_traceback():
            if workflow.is_main_process:
                self._begin(with_typed_overrides(config, overrides))
            else:
                self.frozen = FrozenStudy.read(self._file)

    @property
    def step(self) -> list[str]:
        """The start of each rule's command, which runs one function of steps.py."""
        program = ["python", *fork_server.AFRESH] if self.image else fork_server.CLIENT
        return [*program, f"--frozen={self._file}"]

    @property
    def retries(self) -> int:
        """Were a job to try again itself, it would do so in the allocation that it has outgrown."""
        return RETRIES if self._workflow.is_main_process else 0

    @property
    def environment(self) -> str | None:
        """The one that environment.yml creates. Named unasked, it makes Snakemake call conda."""
        return "optifeat" if "CONDA" in self._deployment else None

    @property
    def image(self) -> str | None:
        return str(self.frozen.folder / IMAGE) if "APPTAINER" in self._deployment else None

    def on_start(self) -> None:
        """Call it when the executor is known, and there is something to do."""
        workflow = self._workflow
        # Keep a limit that the user set, but not Snakemake's own 100 jobs a second. Under any limit
        # each finished job makes it look at all waiting jobs once more per second, for good.
        limit = workflow.scheduling_settings.max_jobs_per_timespan
        if limit and (limit.max_jobs, limit.timespan) == (100, 1):
            workflow.scheduler.job_rate_limiter = None
        if workflow.local_exec:
            return self._add_to_frozen(cores=workflow.cores)
        with _without_traceback():
            if getattr(workflow.executor_settings, "array_jobs", None):
                raise InputError(
                    "--slurm-array-jobs cannot be used. The Slurm plugin gives every task of an "
                    "array the first one's time and memory, and these jobs differ in both. Leave "
                    "it out: small fits already share a job, and --jobs caps the queue."
                )
        asked = workflow.resource_settings.resources
        most = (asked[name].value if name in asked else None for name in _UNITS)
        self._add_to_frozen(ceiling=Ceiling(*most))
        os.environ.pop(fork_server.ADDRESS_VARIABLE, None)  # A job must keep to its allocation.
        lend_cache_home(self.frozen.layout.work / "cache")

    def warn_if_capped(self, batch: Batch, resource: str) -> None:
        most, unit = getattr(self.frozen.ceiling, resource), _UNITS[resource]
        for job in batch.values():
            method, dataset, asked = (
                job.experiment.method,
                job.experiment.dataset,
                getattr(job.budget, resource),
            )
            if most and asked > most and (method, dataset, unit) not in self._warned:
                self._warned.add((method, dataset, unit))
                say(
                    f"Warning: {method} on {dataset} may need {asked:,} {unit}, and --resources "
                    f"allows {most:,}. A fit that needs more will be stopped and reported. Allow "
                    "more, or give the data set a lower max_rows."
                )

    def _add_to_frozen(self, **values: Any) -> None:
        self.frozen = replace(self.frozen, **values)
        self.frozen.write(self._file)

    def _begin(self, config: Mapping[str, Any]) -> None:
        settings, files = dict(config), [Path(file) for file in self._workflow.configfiles]
        if origin := settings.pop(LAUNCH_KEY, None):
            files = [Path(origin)]
            # Only SIGINT makes Snakemake cancel its jobs, and a shell's background jobs ignore it.
            signal.signal(signal.SIGINT, signal.default_int_handler)
        else:
            for file in files:
                read_settings(file)  # Snakemake's own reader is less strict.
        source = files[-1].absolute() if files else Path.cwd() / "config"
        study = check_study(settings, source.parent, source.name)
        is_dry = self._workflow.output_settings.dryrun
        with about(source.name):
            if not is_dry:
                build_environments(study)
            self.frozen = frozen = FrozenStudy.of(study, source.parent)
        frozen.layout.check_is_ours()
        if self.image and not Path(self.image).is_file():
            raise InputError(
                f"There is no image {self.image}. docs/cluster.md says how to build it."
            )

        if not is_dry or frozen.layout.work.is_dir():
            held = ExitStack()
            held.enter_context(run_lock(frozen.layout))
            atexit.register(held.close)
        # A stored plan shows that these very settings and this code have passed before.
        is_new = not frozen.plan_file.exists()
        tables = map(frozen.layout.table, frozen.table_keys.values())
        tidy_up(frozen.layout, frozen.plan_file, tables)
        frozen.write(self._file)
        if is_new:
            self._check_estimators(source.name)

    def _check_estimators(self, source: str) -> None:
        if fork_server.ADDRESS_VARIABLE not in os.environ:
            return steps.check(self.frozen, source)
        # The server has loaded scikit-learn already.
        command = [*fork_server.CLIENT, f"--frozen={self._file}", "--", "check", source]
        if exit_code := subprocess.call(command, stdout=subprocess.DEVNULL):
            sys.exit(exit_code)


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        complain(error)
        sys.exit(BAD_INPUT)
