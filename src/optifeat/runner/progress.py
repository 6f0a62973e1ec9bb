"""What a run shows while it goes: the standing so far and the time left, from the stored cells.

Reading the store, and nothing that a job would have to send, works alike on a cluster.
"""

import math
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from optifeat.errors import InputError
from optifeat.runner.costs import is_run
from optifeat.runner.frozen import FrozenStudy
from optifeat.runner.messages import say
from optifeat.runner.plan import Job, Plan, read_plan
from optifeat.study.cell import AUTO, FULL, UNSOUND, CellKey, CellResult, count_keys
from optifeat.study.config.presets import RAW
from optifeat.study.metrics import METRICS, Metric
from optifeat.study.store.layout import Layout
from optifeat.wording import counted

_PIPELINES_SHOWN = 3
_ANY_SERIES = CellKey("", "", "", "")
_SECONDS_BETWEEN_LOOKS = 1
_LONGEST_LOOK_SECONDS = 0.5
_IDLE_SHARE = 20  # After a look, the store is left alone for this many times as long.
_SECONDS_BETWEEN_LINES = 10  # at first, where no terminal can redraw a line


class StoredCells:
    """The stored cells of one experiment, and the time that its jobs still need."""

    def __init__(self, layout: Layout, jobs: dict[str, Job], retry_failed: bool = False):
        from optifeat.study.store.result_files import result_files

        self.job = first = next(iter(jobs.values()))
        stored: dict[CellKey, CellResult] = {}
        for file in result_files(layout.cells(first.folder), first.budget.limits_key):
            stored |= file.results()
        self.results: dict[CellKey, CellResult] = {}
        # Each job's missing cells, by series.
        self._missing: dict[str, Counter[CellKey]] = {name: Counter() for name in jobs}
        for name, job in jobs.items():
            if not stored:  # No series has been timed, so they need not be told apart.
                self._missing[name][_ANY_SERIES] = n_cells_to_fit(job)
                continue
            for key in job.cells_to_fit():
                result = stored.get(job.stored_as(key))
                if result and not (retry_failed and result.status in UNSOUND):
                    self.results[key] = result
                else:
                    self._missing[name][key.series] += 1
        self._jobs = jobs
        times = defaultdict(list)
        for key, result in self.results.items():
            if result.wall_seconds is not None:
                times[key.series].append(result.wall_seconds)
        # One cell is not enough to go by, as it may have had to compile.
        self._timed = {key: statistics.median_low(s) for key, s in times.items() if len(s) > 1}

    @property
    def is_timed(self) -> bool:
        return all(key in self._timed for missing in self._missing.values() for key in missing)

    @property
    def n_left(self) -> int:
        return sum(missing.total() for missing in self._missing.values())

    def seconds_left(self, slowness: float = 1) -> dict[str, float]:
        """By job. A series goes by its own cells' times where it can, and else by the plan."""
        timed, left = self._timed, {}
        for name, job in self._jobs.items():
            planned = slowness * job.budget.seconds / max(n_cells_to_fit(job), 1)
            left[name] = sum(n * timed.get(key, planned) for key, n in self._missing[name].items())
        return left


def by_experiment(jobs: dict[str, Job]) -> dict[str, dict[str, Job]]:
    """Group jobs by their folder."""
    experiments: dict[str, dict[str, Job]] = defaultdict(dict)
    for name, job in jobs.items():
        experiments[job.folder][name] = job
    return experiments


class Progress:
    def __init__(self, layout: Layout, plan: Plan, cores: int = 1):
        self._layout, self._plan = layout, plan
        self._experiments = by_experiment(plan.jobs)
        self._stamps: dict[str, int] = {}  # of each experiment's folder, when it was read
        self._seconds_left = {name: job.budget.seconds for name, job in plan.jobs.items()}
        self._n_left = {
            folder: sum(map(n_cells_to_fit, jobs.values()))
            for folder, jobs in self._experiments.items()
        }
        self._n_cells = sum(self._n_left.values())
        self._running: dict[str, int] = {}
        self._most_running = cores
        self._scores: dict[str, dict[CellKey, list[float]]] = defaultdict(dict)  # by data set
        self._latest = ""  # the data set on which a cell was stored last
        self._sweep = self._look_at_all()
        self.text = ""

    def look(self, seconds: float) -> None:
        """Read on for about this long. Each time that all has been read, `text` is renewed."""
        deadline = time.monotonic() + seconds
        for _ in self._sweep:
            if time.monotonic() > deadline:
                return
        self._sweep = self._look_at_all()

    def _look_at_all(self) -> Iterator[None]:
        for folder in self._experiments:
            with suppress(OSError):  # Its first job has not begun.
                stamp = self._layout.cells(folder).stat().st_mtime_ns
                if stamp != self._stamps.get(folder):
                    self._read(folder)
                    self._stamps[folder] = stamp
            yield
        self._most_running = max(self._most_running, sum(self._running.values()))
        self.text = "\n".join([self._time_left(), *self._standing()])

    def _read(self, folder: str) -> None:
        jobs = self._experiments[folder]
        self._running[folder] = sum(self._layout.heartbeat(name).exists() for name in jobs)
        tally = StoredCells(self._layout, jobs)
        self._seconds_left |= tally.seconds_left()
        self._n_left[folder] = tally.n_left
        if scores := self._ranked_scores(tally):
            self._latest = tally.job.experiment.dataset
            self._scores[self._latest] |= scores

    def _ranked_scores(self, tally: StoredCells) -> dict[CellKey, list[float]]:
        """Take each method at one dimension, as the report will: never at its best."""
        record, jobs = self._plan.record, self._experiments[tally.job.folder].values()
        run = [dimension for job in jobs for dimension in job.axes["dimension"]]
        ranked = next(one for one in (record.report.dimension, AUTO, FULL, run[-1]) if one in run)
        dataset = tally.job.experiment.dataset
        target, metric = record.target(dataset), self._metric(dataset)
        scores = defaultdict(list)
        for key, cell in tally.results.items():
            if cell.has_predictions and key.is_main and key.split >= 0 and key.dimension == ranked:
                score = metric.alone(target.predictions(*cell.predictions))
                if not math.isnan(score):
                    scores[key.series].append(score)
        return scores

    def _metric(self, dataset: str) -> Metric:
        """A user's own gives way to the usual one, so that none of their code runs here."""
        record = self._plan.record
        target = record.target(dataset)
        names = record.report.metric, record.metric_of(dataset), target.default_metric
        return next(METRICS[name] for name in names if name in METRICS and target.accepts(name))

    def _time_left(self) -> str:
        n_left = sum(self._n_left.values())
        if not n_left:
            return f"All {self._n_cells:,} cells are done."
        batches = [
            sum(map(self._seconds_left.__getitem__, one)) for one in self._plan.batches.values()
        ]
        seconds = max([sum(batches) / self._most_running, *batches])
        done = f"{self._n_cells - n_left:,} of {self._n_cells:,} cells are done"
        return f"{done}, with about {duration(seconds)} of fitting left."

    def _standing(self) -> Iterator[str]:
        if not (scores := self._scores.get(self._latest)):
            return
        metric = self._metric(self._latest)
        means = {key: statistics.fmean(own) for key, own in scores.items()}
        leaders = [
            f"{key.classifier} {'alone' if key.method == RAW else 'after ' + key.method} "
            f"{_shown(means[key], metric)} ({counted(len(scores[key]), 'split')})"
            for key in sorted(means, key=lambda key: -metric.sign * means[key])[:_PIPELINES_SHOWN]
        ]
        yield f"Best {metric.title} so far on {self._latest}: {', '.join(leaders)}."


def _shown(score: float, metric: Metric) -> str:
    return f"{100 * score:.1f} %" if metric.factor == 100 else f"{score:.4g}"


def n_cells_to_fit(job: Job) -> int:
    """Return the length of `job.cells_to_fit()`, without listing them."""
    total = 0
    for name in job.classifiers.keys() - job.skipped_classifiers:
        splits = [one for one in job.axes["split"] if is_run(one, job.max_splits.get(name))]
        total += count_keys(job.axes | {"classifier": [name], "split": splits})
    return total


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1) if seconds else 0:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


def show_progress(messages: Iterable[str], frozen: Path, is_frozen: Callable[[], bool]) -> None:
    """Print the messages, which may be empty, and between them how far the run has come."""
    # A notebook asks for colour, and so passes for a terminal, but cannot redraw a line.
    console = Console(stderr=True, force_jupyter=False, force_terminal=sys.stderr.isatty())
    texts = _progress_texts(frozen, is_frozen)
    start = printed_at = time.monotonic()
    printed = ""
    live = Live(Text(), console=console, transient=True, auto_refresh=False, redirect_stdout=False)
    with live if console.is_terminal else nullcontext():
        for message in messages:
            if message:
                console.out(message, highlight=False)
                continue
            text, now = next(texts), time.monotonic()
            if console.is_terminal:
                live.update(Text(text), refresh=text != printed)
                printed = text
            elif text != printed and now - printed_at > max(
                _SECONDS_BETWEEN_LINES, (now - start) / 10
            ):
                say(text)
                printed, printed_at = text, now


def _progress_texts(frozen: Path, is_frozen: Callable[[], bool]) -> Iterator[str]:
    """Yield the latest text whenever asked, without ever taking long."""
    while not is_frozen():
        yield ""
    study = FrozenStudy.read(frozen)
    layout = Layout(study.study.output)
    while True:
        with suppress(InputError):  # There is no plan yet.
            plan = read_plan(layout.plan(study.plan_key))
            progress = Progress(layout, plan, FrozenStudy.read(frozen).cores)
            break
        yield ""
    while True:
        start = time.monotonic()
        progress.look(_LONGEST_LOOK_SECONDS)
        due = start + max(_SECONDS_BETWEEN_LOOKS, _IDLE_SHARE * (time.monotonic() - start))
        while time.monotonic() < due:
            yield progress.text
