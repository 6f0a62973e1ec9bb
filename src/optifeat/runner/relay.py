"""Showing only what the user needs of Snakemake's output."""

import re
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from optifeat.runner.messages import ERROR_PREFIX, PREFIX, say

_STEPS_DONE = re.compile(r"(\d+) of (\d+) steps \(.*\) done")
_LINES_SHOWN_ON_FAILURE = 40
_SECONDS_BETWEEN_LINES = 30  # where no terminal can show a bar


class Relay:
    """Copies Snakemake's output to the log, and our own lines and the progress to the terminal."""

    def __init__(self, log: TextIO):
        self._log = log
        self.errors: dict[str, str] = {}
        self.last_lines: deque[str] = deque(maxlen=_LINES_SHOWN_ON_FAILURE)
        self.up_to_date = False

    def follow(self, lines: Iterable[str]) -> None:
        console = Console(stderr=True)
        columns = "Jobs", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left"
        with Progress(
            *columns,
            console=console,
            transient=True,
            disable=not console.is_terminal,
            speed_estimate_period=3600,
        ) as progress:
            bar = progress.add_task("", total=None)
            last_shown = time.monotonic()
            for line in lines:
                with suppress(OSError):  # A full disk is for the jobs to report.
                    self._log.write(line)
                self.last_lines.append(line)
                self.up_to_date |= line.startswith("Nothing to be done")
                if steps := _STEPS_DONE.match(line):
                    progress.update(bar, completed=int(steps[1]), total=int(steps[2]))
                    if progress.disable and time.monotonic() - last_shown > _SECONDS_BETWEEN_LINES:
                        say(f"{steps[1]} of {steps[2]} jobs done")
                        last_shown = time.monotonic()
                elif line.startswith(PREFIX) and line not in self.errors:
                    console.out(line.rstrip(), highlight=False)
                    if line.startswith(ERROR_PREFIX):
                        self.errors[line] = line.removeprefix(ERROR_PREFIX).rstrip()
