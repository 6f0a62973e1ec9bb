"""Starting Snakemake on a study, and showing what the user should see of its output."""

import importlib.util
import json
import os
import queue
import re
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import psutil

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.runner.folder import run_lock, writing_in
from optifeat.runner.fork_server import serving_steps
from optifeat.runner.frozen import HANDOVER, frozen_path
from optifeat.runner.messages import ERROR_PREFIX, NO_SUMMARY_VARIABLE, NOTICE_PREFIX, PREFIX
from optifeat.runner.progress import show_progress
from optifeat.study.config.loading import MIRRORS_VARIABLE, check_study, mirrors_from_environment
from optifeat.study.config.yaml_file import read_settings
from optifeat.study.digests import digest
from optifeat.study.store.layout import Layout

if TYPE_CHECKING:
    import pandas as pd

# Snakemake is given a copy of the settings, in which this key holds the study file's own path.
LAUNCH_KEY = "launched_from"
_WORKFLOW = Path(str(files("optifeat") / "workflow"))
_DECIDES_CORES = re.compile(r"-[cje].*|--(cores|jobs|profile|executor)(=.*)?")
# Each shipped profile's executor, which is also the name of the extra that installs it.
_EXECUTORS = {"slurm": "slurm"} | dict.fromkeys(("pbs", "sge", "lsf"), "cluster-generic")
_LINES_SHOWN_ON_FAILURE = 40
_TICK_SECONDS = 0.25


class AlreadyShown(InputError):
    """Bad input that a job has already reported on the terminal."""


class RunFailed(RuntimeError):
    """Snakemake failed for a reason other than bad input."""


def run_study(
    study: str | os.PathLike[str] | Mapping[str, Any],
    *,
    cores: int | None = None,
    retry_failed: bool = False,
) -> "pd.DataFrame":
    """Run a study as `optifeat run` does, and return its scores.

    Parameters
    ----------
    study : path or mapping
        The study file, or the keys that one would hold. A mapping's paths and modules are looked
        for in the working folder. Cells that the output folder already holds are not computed
        again.
    cores : int, default=None
        By default, all of them.
    retry_failed : bool, default=False
        Compute again the cells that failed or timed out before.

    Returns
    -------
    DataFrame
        The content of scores.csv: one row for each data set, method, classifier, dimension
        and split.

    Raises
    ------
    ValueError
        If the study or its data cannot be used. The message names the cause.
    """
    from optifeat.study.store.scores import read_scores

    if cores is not None and cores < 1:
        raise InputError(f"cores must be at least 1, but is {cores}. Leave it out to use all.")
    launched = _Launch(study)
    launched.run([] if cores is None else [f"--cores={cores}"], retry_failed, with_summary=True)
    return read_scores(launched.layout.scores)


def launch(
    study: Path | Mapping[str, Any],
    options: Sequence[str],
    retry_failed: bool = False,
    with_summary: bool = True,
    folder: Path | None = None,
) -> Layout | None:
    """Run a study to its end. Return its output folder, unless the options built no report.

    A mapping's paths start at `folder`, by default the working one.
    """
    launched = _Launch(study, folder)
    return launched.layout if launched.run(options, retry_failed, with_summary) else None


class _Launch:
    def __init__(
        self, study: str | os.PathLike[str] | Mapping[str, Any], folder: Path | None = None
    ):
        if isinstance(study, Mapping):
            settings, origin = plain_settings(study), (folder or Path.cwd()) / "study"
        else:
            settings, origin = read_settings(Path(study)), Path(study).absolute()
        self.layout = Layout(check_study(settings, origin.parent, origin.name).output)
        self._config = json.dumps(settings | {LAUNCH_KEY: origin}, default=str)
        # No edit of the study file, and no second run, can change what this one's jobs read.
        self._config_file = self.layout.root / HANDOVER / f"config-{digest(self._config)}.json"

    def run(self, options: Sequence[str], retry_failed: bool, with_summary: bool) -> bool:
        """Return whether the report is this run's."""
        layout, command = self.layout, self._command(options)
        log_path = layout.log("snakemake")
        with writing_in(layout.root):
            layout.check_is_ours()
            write_text(self._config_file, self._config)
            log_path.parent.mkdir(exist_ok=True)
            log = log_path.open("a", encoding="utf-8", buffering=1)
        output, before = _Output(log), _stamp(layout.page)
        try:
            if retry_failed:
                self._forget_failures()
            exit_code = self._follow(command, _variables(with_summary), output)
        finally:
            with suppress(OSError):
                log.close()
        if exit_code and output.errors:
            raise AlreadyShown("\n".join(output.errors))
        if exit_code:
            raise RunFailed(f"{''.join(output.last_lines)}The run failed. Its log is {log_path}")
        after = _stamp(layout.page)
        return after is not None and (output.had_nothing_to_do or after != before)

    def _forget_failures(self) -> None:
        from optifeat.study.store.result_files import forget_failures

        with run_lock(self.layout):
            forget_failures(self.layout)

    def _command(self, options: Sequence[str]) -> list[str]:
        command = [sys.executable, "-P", "-m", "snakemake", f"--configfile={self._config_file}"]
        command += [f"--snakefile={_WORKFLOW / 'Snakefile'}", f"--directory={self.layout.root}"]
        if not any(_DECIDES_CORES.fullmatch(option) for option in options):
            command += ["--cores=all"]
        # Named, or a folder called `default` where the user stands would replace it.
        if not any(option.startswith("--workflow-profile") for option in options):
            command += [f"--workflow-profile={_WORKFLOW / 'profiles' / 'default'}"]
        words = iter(options)
        for word in words:
            name, has_value, value = word.partition("=")
            is_profile = name == "--profile"
            command += _profile(value if has_value else next(words, "")) if is_profile else [word]
        return command

    def _follow(self, command: list[str], variables: dict[str, str], output: "_Output") -> int:
        frozen = self.layout.root / frozen_path([self._config_file])
        earlier = _stamp(frozen)
        with serving_steps() as address:
            snakemake = subprocess.Popen(
                command,
                env=os.environ | variables | address,
                stderr=subprocess.PIPE,
                text=True,
                errors="replace",
            )
            threading.Thread(target=output.read, args=[snakemake.stderr], daemon=True).start()
            try:
                # An earlier run's file would name that run's plan.
                show_progress(output.messages(), frozen, lambda: _stamp(frozen) != earlier)
                return snakemake.wait()
            except BaseException:
                _stop(snakemake)
                raise


def plain_settings(value: Any, place: tuple[str, ...] = ()) -> Any:
    """Turn a caller's paths, tuples, ranges and arrays into what a study file can hold."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {
            plain_settings(key, place): plain_settings(item, (*place, str(key)))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple | range):
        return [plain_settings(item, place) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    raise InputError(
        f"{'.'.join(place)}: a study holds text, numbers, lists and mappings, but this is a "
        f"{type(value).__name__}. Give data as a file's path, and an estimator as its import path."
    )


def _profile(name: str) -> list[str]:
    if name not in _EXECUTORS:
        return [f"--profile={name}"]
    executor = _EXECUTORS[name]
    if importlib.util.find_spec(f"snakemake_executor_plugin_{executor.replace('-', '_')}") is None:
        raise InputError(
            f"--profile {name} needs Snakemake's {executor} plugin. In optifeat's source folder, "
            f'run: pip install ".[{executor}]"'
        )
    folder = _WORKFLOW / "profiles" / executor
    parts = [folder] if name == executor else [folder, folder / f"{name}.yaml"]
    return [f"--profile={part}" for part in parts]


def _variables(with_summary: bool) -> dict[str, str]:
    # Snakemake works inside the output folder, where a relative path would mean another place.
    variables = {MIRRORS_VARIABLE: os.pathsep.join(map(str, mirrors_from_environment()))}
    if cache := os.environ.get("OPTIFEAT_CACHE"):
        variables["OPTIFEAT_CACHE"] = str(Path(cache).expanduser().absolute())
    return variables if with_summary else variables | {NO_SUMMARY_VARIABLE: "1"}


class _Output:
    """Snakemake's standard error. All of it goes to the log, and our own lines to the user too."""

    def __init__(self, log: TextIO):
        self._log = log
        self._unshown: queue.SimpleQueue[str | None] = queue.SimpleQueue()  # None is the end
        self.last_lines: deque[str] = deque(maxlen=_LINES_SHOWN_ON_FAILURE)
        self.errors: list[str] = []
        self.had_nothing_to_do = False

    def read(self, stream: TextIO) -> None:
        """It has a thread of its own, so that Snakemake never waits for the display."""
        seen = set()
        for line in stream:
            with suppress(OSError, ValueError):  # A full disk is for the jobs to report.
                self._log.write(line)
            self.last_lines.append(line)
            self.had_nothing_to_do |= line.startswith("Nothing to be done")
            # A job may write between a line of Snakemake's and its line break.
            _, prefix, text = line.partition(PREFIX)
            message = (prefix + text).rstrip()
            if not message or message in seen:
                continue
            self._unshown.put(message)
            if message.startswith(ERROR_PREFIX):
                self.errors.append(message.removeprefix(ERROR_PREFIX))
            if message.startswith((ERROR_PREFIX, NOTICE_PREFIX)):
                seen.add(message)  # Retries and parallel jobs repeat these.
        stream.close()
        self._unshown.put(None)

    def messages(self) -> Iterator[str]:
        """Yield them as they come, and an empty one whenever none has come for a moment."""
        while True:
            try:
                message = self._unshown.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                message = ""
            if message is None:
                return
            yield message


def _stop(snakemake: subprocess.Popen[str]) -> None:
    """A terminal or a notebook sends Ctrl-C to Snakemake too. Otherwise it is told here."""
    with suppress(subprocess.TimeoutExpired):
        snakemake.wait(timeout=5)
        return
    # Snakemake would wait for its local jobs, so they are told too.
    with suppress(psutil.Error):
        jobs = psutil.Process(snakemake.pid).children(recursive=True)
        snakemake.send_signal(signal.SIGINT)
        for job in jobs:
            with suppress(psutil.Error):
                job.send_signal(signal.SIGINT)
    snakemake.wait()


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
