"""Showing a run's progress and messages, and keeping the rest of Snakemake's output in a log."""

import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from optifeat.runner.messages import ERROR_PREFIX, PREFIX, say
from snakemake_logger_plugin_optifeat import PROGRESS

_LINES_SHOWN_ON_FAILURE = 40
_SECONDS_BETWEEN_LINES = 30  # where no terminal can show a bar


class RunMonitor:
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
                if jobs := PROGRESS.search(line):
                    done, total = int(jobs["done"]), int(jobs["total"])
                    self.up_to_date = total == 0
                    progress.update(bar, completed=done, total=total)
                    is_due = time.monotonic() - last_shown > _SECONDS_BETWEEN_LINES
                    if progress.disable and total and is_due:
                        say(f"{done} of {total} jobs done")
                        last_shown = time.monotonic()
                    line = line[: jobs.start()]  # Snakemake may have been amid a line of its own.
                if line:
                    self._note(line, console)

    def _note(self, line: str, console: Console) -> None:
        with suppress(OSError):  # A full disk is for the jobs to report.
            self._log.write(line)
        self.last_lines.append(line)
        # A job may write between a line of Snakemake's and its line break.
        _, prefix, text = line.partition(PREFIX)
        message = prefix + text
        if message and message not in self.errors:
            console.out(message.rstrip(), highlight=False)
            if message.startswith(ERROR_PREFIX):
                self.errors[message] = message.removeprefix(ERROR_PREFIX).rstrip()
