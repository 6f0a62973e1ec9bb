"""Starting Snakemake on a study file."""

import importlib.util
import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import TextIO

import pandas as pd
import psutil

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.runner.lock import run_lock
from optifeat.runner.messages import NO_SUMMARY_VARIABLE
from optifeat.runner.progress import RunMonitor
from optifeat.runner.step_server import serving_steps
from optifeat.study.config.loading import (
    MIRRORS_VARIABLE,
    ORIGINAL_VARIABLE,
    load_study,
    mirrors_from_environment,
)
from optifeat.study.config.yaml_file import read_text
from optifeat.study.store.layout import Layout
from optifeat.study.store.result_files import forget_failures
from optifeat.study.store.scores import read_scores

_WORKFLOW = Path(str(files("optifeat") / "workflow"))
_DECIDES_CORES = re.compile(r"-[cje].*|--(cores|jobs|profile|executor)(=.*)?")
_SHIPPED_PROFILE = "slurm"


class AlreadyShown(InputError):
    """Bad input that a job has already reported on the terminal."""


class RunFailed(RuntimeError):
    """Snakemake failed for a reason other than bad input."""


def run_study(
    study: str | os.PathLike[str], *, cores: int | None = None, retry_failed: bool = False
) -> pd.DataFrame:
    """Run a study file as `optifeat run` does, and return its scores.

    Parameters
    ----------
    study : path
        The study file. Cells that its output folder already holds are not computed again.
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
        If the study file or its data cannot be used. The message names the cause.
    """
    launch(Path(study), [] if cores is None else [f"--cores={cores}"], retry_failed)
    return read_scores(Layout(load_study(Path(study)).output).scores)


def launch(
    study_file: Path, options: Sequence[str], retry_failed: bool = False, with_summary: bool = True
) -> Layout | None:
    """Run a study to its end. Return its output folder, unless the options built no report."""
    layout = Layout(load_study(study_file).output)
    layout.check_is_ours()
    log_path = layout.log("snakemake")
    try:
        config_file, variables = _in_utf8(study_file.absolute(), layout)
        command = _command(config_file, layout, options)
        log_path.parent.mkdir(parents=True, exist_ok=True)
        log = log_path.open("a", encoding="utf-8", buffering=1)
    except OSError as error:
        raise InputError(f"output: cannot write in {layout.root}: {error.strerror}.") from None
    if retry_failed:
        with run_lock(layout):
            forget_failures(layout)

    variables |= {} if with_summary else {NO_SUMMARY_VARIABLE: "1"}
    before = _stamp(layout.page)
    try:
        with serving_steps() as address:
            monitor, exit_code = _run(command, variables | address, log)
    finally:
        with suppress(OSError):
            log.close()
    if exit_code and monitor.errors:
        raise AlreadyShown("\n".join(monitor.errors.values()))
    if exit_code:
        raise RunFailed(f"{''.join(monitor.last_lines)}The run failed. Its log is {log_path}")
    after = _stamp(layout.page)
    return layout if after and (monitor.up_to_date or after != before) else None


def _in_utf8(study_file: Path, layout: Layout) -> tuple[Path, dict[str, str]]:
    """Snakemake reads UTF-8 alone. Return a file for it, and the variables that go with that."""
    text = read_text(study_file)
    if text.encoding.startswith("utf-8"):
        return study_file, {}
    copy = layout.work / "study-in-utf-8.yaml"
    write_text(copy, text.lines().read())
    return copy, {ORIGINAL_VARIABLE: str(study_file)}


def _command(study_file: Path, layout: Layout, options: Sequence[str]) -> list[str]:
    command = [sys.executable, "-P", "-m", "snakemake", "--configfile", str(study_file)]
    command += ["--snakefile", str(_WORKFLOW / "Snakefile"), "--directory", str(layout.root)]
    command += ["--logger=optifeat"]
    if not any(_DECIDES_CORES.fullmatch(option) for option in options):
        command += ["--cores=all"]
    # Named, or a folder called `default` where the user stands would replace it.
    if not any(option.startswith("--workflow-profile") for option in options):
        command += [f"--workflow-profile={_WORKFLOW / 'profiles' / 'default'}"]
    for previous, option in zip(["", *options], options, strict=False):
        if (previous, option) == ("--profile", _SHIPPED_PROFILE):
            command.append(_shipped_profile())
        elif option == f"--profile={_SHIPPED_PROFILE}":
            command.append(f"--profile={_shipped_profile()}")
        else:
            command.append(option)
    return command


def _shipped_profile() -> str:
    if importlib.util.find_spec("snakemake_executor_plugin_slurm") is None:
        raise InputError(
            "--profile slurm needs the Slurm plugin. In optifeat's source folder, run: "
            'pip install ".[slurm]"'
        )
    return str(_WORKFLOW / "profiles" / _SHIPPED_PROFILE)


def _run(command: list[str], variables: dict[str, str], log: TextIO) -> tuple[RunMonitor, int]:
    # Snakemake works inside the output folder, where a relative path would mean another place.
    paths = {MIRRORS_VARIABLE: os.pathsep.join(map(str, mirrors_from_environment()))}
    if cache := os.environ.get("OPTIFEAT_CACHE"):
        paths["OPTIFEAT_CACHE"] = str(Path(cache).expanduser().absolute())
    monitor = RunMonitor(log)
    with subprocess.Popen(
        command,
        env=os.environ | paths | variables,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        preexec_fn=hear_interrupts,
    ) as snakemake:
        assert snakemake.stderr is not None
        try:
            monitor.follow(snakemake.stderr)
        except KeyboardInterrupt:
            # A terminal sends Ctrl-C to Snakemake too. Let it finish tidying up.
            try:
                log.write(snakemake.communicate(timeout=5)[1])
            except subprocess.TimeoutExpired:
                # Snakemake would wait for its local jobs, so they are told too.
                with suppress(psutil.Error):
                    jobs = psutil.Process(snakemake.pid).children(recursive=True)
                    snakemake.send_signal(signal.SIGINT)
                    for job in jobs:
                        with suppress(psutil.Error):
                            job.send_signal(signal.SIGINT)
                log.write(snakemake.communicate()[1])
            raise
    return monitor, snakemake.returncode


def hear_interrupts() -> None:
    """Only SIGINT makes Snakemake cancel its jobs, and a shell's background jobs ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
