"""Starting Snakemake on a study file, and showing only what the user needs of its output."""

import os
import re
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from optifeat.errors import InputError
from optifeat.runner.messages import BAD_INPUT, ERROR_PREFIX, PREFIX
from optifeat.study.layout import Layout
from optifeat.study.loading import (
    MIRRORS_VARIABLE,
    check_study,
    mirrors_from_environment,
    read_settings,
)

_DECIDES_CORES = re.compile(r"-[cje].*|--(cores|jobs|profile|executor)(=.*)?")
_STEPS_DONE = re.compile(r"(\d+) of (\d+) steps \(.*\) done")
_LINES_SHOWN_ON_FAILURE = 40


def launch(study_file: Path, options: Sequence[str]) -> int:
    """Run a study to its end, and return the exit code."""
    study_file = study_file.absolute()
    study = check_study(read_settings(study_file), study_file.parent, study_file.name)
    layout = Layout(study.output)
    layout.check_is_ours()
    log_path = layout.log("snakemake")
    try:
        log_path.parent.mkdir(parents=True, exist_ok=True)
        log = log_path.open("a", encoding="utf-8", buffering=1)
    except OSError as error:
        raise InputError(f"output: cannot write in {study.output}: {error.strerror}.") from None

    command = [sys.executable, "-P", "-m", "snakemake", "--configfile", str(study_file)]
    command += ["--snakefile", str(files("optifeat") / "workflow" / "Snakefile")]
    command += ["--directory", str(study.output)]
    if not any(_DECIDES_CORES.fullmatch(option) for option in options):
        command += ["--cores=all"]
    # Snakemake works inside the output folder, where a relative mirror would mean another place.
    mirrors = os.pathsep.join(map(str, mirrors_from_environment()))
    before = _stamp(layout.page)
    with (
        log,
        subprocess.Popen(
            [*command, *options],
            env=os.environ | {MIRRORS_VARIABLE: mirrors},
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as snakemake,
    ):
        assert snakemake.stderr is not None
        relay = _Relay(log)
        try:
            relay.follow(snakemake.stderr)
        except KeyboardInterrupt:
            # A terminal sends Ctrl-C to Snakemake too. Let it finish tidying up.
            try:
                log.write(snakemake.communicate(timeout=10)[1])
            except subprocess.TimeoutExpired:
                snakemake.send_signal(signal.SIGINT)
                log.write(snakemake.communicate()[1])
            raise

    if relay.errors:
        return BAD_INPUT
    if snakemake.returncode:
        sys.stderr.writelines([*relay.last_lines, f"The run failed. Its log is {log_path}\n"])
        return 1
    if relay.up_to_date or _stamp(layout.page) != before:
        print(f"The report is {layout.page}")
    return 0


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


class _Relay:
    """Copies Snakemake's output to the log, and our own lines and the progress to the terminal."""

    def __init__(self, log: TextIO):
        self._log = log
        self.errors: set[str] = set()
        self.last_lines: deque[str] = deque(maxlen=_LINES_SHOWN_ON_FAILURE)
        self.up_to_date = False

    def follow(self, lines: Iterable[str]) -> None:
        console = Console(stderr=True)
        columns = "Jobs", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        quiet = not console.is_terminal
        with Progress(*columns, console=console, transient=True, disable=quiet) as progress:
            bar = progress.add_task("", total=None)
            for line in lines:
                self._log.write(line)
                self.last_lines.append(line)
                self.up_to_date |= line.startswith("Nothing to be done")
                if steps := _STEPS_DONE.match(line):
                    progress.update(bar, completed=int(steps[1]), total=int(steps[2]))
                elif line.startswith(PREFIX) and line not in self.errors:
                    console.out(line.rstrip(), highlight=False)
                    if line.startswith(ERROR_PREFIX):
                        self.errors.add(line)
