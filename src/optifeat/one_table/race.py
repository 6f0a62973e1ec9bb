"""Running a question's study in two rounds, so that time goes to the pipelines that may win.

The first round is the same study on its first splits, and on a sample of a long table's training
rows. The second is the study file that the user keeps, and it reuses the first one's cells.
"""

import math
import os
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa

from optifeat.data.fetch import fetch_table
from optifeat.data.table import Table, read_table, write_table
from optifeat.errors import about
from optifeat.one_table.question import Entrants, Question, StudyDesign
from optifeat.report.answer import Answer
from optifeat.report.results import Pipeline
from optifeat.runner.costs import pipeline_seconds, slowness
from optifeat.runner.folder import writing_in
from optifeat.runner.launch import launch
from optifeat.runner.messages import say
from optifeat.study.config.loading import check_study
from optifeat.study.config.model import Study
from optifeat.study.config.template import study_text, write_study
from optifeat.study.splits.make import make_splits
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.store.fingerprints import FileKeys
from optifeat.study.store.layout import Layout
from optifeat.wording import counted

Entrant = tuple[str, str]

_FEWEST_ROWS_TO_RACE = 500  # On fewer, the first splits can show nothing plainly.
_FIRST_ROWS, _FIRST_TEST_ROWS, _FIRST_SHARE = 4000, 600, 1 / 3
_PLAINLY = 0.02  # as a p-value
# With no budget, the rows are those that two cores of costs.csv's machine would fit in this time.
# So the result depends on no machine.
_SECONDS, _CORES = 300, 2
_STARTING_SECONDS, _FEWEST_ROWS = 10, 250
_QUICK_SECONDS = 1  # a split. Cutting a quicker pipeline saves little, and may lose the best.
_MB_A_CORE = 2000


def run_comparison(question: Question, folder: Path, with_report: bool = True) -> Path:
    """Write the study file in `folder`, run it, and return its path."""
    started, layout = time.monotonic(), Layout(folder.resolve())
    layout.check_is_ours()
    design, study, data = _designed(question, layout)
    cores = question.cores or len(os.sched_getaffinity(0))
    megabytes = min(_MB_A_CORE * max(cores, 2), psutil.virtual_memory().total // 10**6)
    options = [f"--cores={cores}", f"--resources=mem_mb={megabytes}"]
    schedule = _Schedule(study, data, cores, question.budget and started + question.budget)

    n_splits, n_rows = _first_round(data, _FIRST_ROWS * design.rarity)
    is_whole = (n_splits, n_rows) == (data.splits, data.training_rows)
    rows = dict.fromkeys(design.entrants, n_rows)
    if question.budget:
        fewest = dict.fromkeys(rows, min(_FEWEST_ROWS, n_rows))
        rows = schedule.afforded(rows, fewest, n_splits, 1 if is_whole else _FIRST_SHARE)
    entrants: Entrants = {
        one: schedule.limits(rows[one]) if one in rows else {"skip": [design.dataset]}
        for one in design.entrants
    }
    if not is_whole:
        part = counted(n_splits, "split") + f" of {n_rows:,} rows" * (n_rows < data.training_rows)
        say(f"First round: {counted(len(rows), 'pipeline')} on {part}.")
        first = design.settings(entrants, max_splits=n_splits)
        launch(first, ["scores", *options], with_summary=False, folder=layout.root)
        # A first split that lacks a class may rank nothing. Then all go on.
        left = {one: rows[one] for one in _unbeaten(layout, n_rows < data.training_rows) or rows}
        wanted = dict.fromkeys(left, data.training_rows)
        final = schedule.afforded(wanted, left, data.splits, 1)
        say(f"Final round: {len(final)} of them, less those that are plainly beaten or too slow.")
        stop = {"max_splits": n_splits} if n_splits < data.splits else {}
        for one in rows:
            entrants[one] = schedule.limits(final[one]) if one in final else entrants[one] | stop

    with writing_in(folder):
        file = write_study(folder, study_text(design.settings(entrants)))
    launch(file, ["scores"] * (not with_report) + options, with_summary=False)
    return file


def _designed(question: Question, layout: Layout) -> tuple[StudyDesign, Study, DataSummary]:
    name, folder = question.dataset, layout.root
    table = _stored_table({"datasets": {name: question.source(folder)}, "methods": {}}, layout)
    design = StudyDesign(question, table, folder)
    study = check_study(design.settings(), folder, "compare")
    with about(question.file.name):
        data = make_splits(name, table, study.protocol_of(name), None)[1]
    del table
    pa.default_memory_pool().release_unused()  # The jobs need that memory.
    return design, study, data


def _stored_table(settings: dict[str, Any], layout: Layout) -> Table:
    """Do the workflow's first step here, since the design depends on the table."""
    study = check_study(settings, layout.root, "compare")
    ((name, entry),) = study.datasets.items()
    if (path := layout.table(FileKeys(study).tables[name])).exists():
        return read_table(path)
    table = fetch_table(entry.data_spec(), [], say)
    say("\n".join(table.notes))
    with writing_in(layout.root):
        write_table(table, path)
    return table


def _first_round(data: DataSummary, most_rows: int) -> tuple[int, int]:
    """Return its splits and its training rows."""
    n_rows = most_rows if data.training_rows > 1.5 * most_rows else data.training_rows
    # The first periods are no sample of the later ones.
    if data.is_in_periods or data.rows < _FEWEST_ROWS_TO_RACE:
        return data.splits, n_rows
    enough = math.ceil(_FIRST_TEST_ROWS / (data.rows * data.test_fraction))
    return max(min(enough, int(_FIRST_SHARE * data.splits)), 1), n_rows


def _unbeaten(layout: Layout, will_get_more_rows: bool) -> list[Entrant]:
    """Return the first round's pipelines that go on, best first.

    Classifiers gain differently from more rows. So on a sample, only another method under the same
    classifier can beat a pipeline.
    """
    ranking = Answer(layout.root).ranked_list
    # "Did a transform help?" needs the best of each kind.
    kept = {ranking.first, ranking.best_of_other_kind()} if ranking.order else set()

    def is_beaten(one: Pipeline) -> bool:
        rivals = (
            p for p in ranking.order if p.classifier == one.classifier or not will_get_more_rows
        )
        leader = max(rivals, key=lambda p: ranking.results.metric.sign * ranking.standings[p].mean)
        return one not in kept and ranking.compare(leader, one).unadjusted_pvalue < _PLAINLY

    return [(one.method, one.classifier) for one in ranking.order if not is_beaten(one)]


class _Schedule:
    """Shares out the time before a deadline, or else the default time, as training rows."""

    def __init__(self, study: Study, data: DataSummary, cores: int, deadline: float | None):
        self._study, self._data, self._deadline = study, data, deadline
        self._cores = cores if deadline else _CORES
        self._slowness: float = slowness() if deadline else 1
        self._split_seconds = cache(self._estimate)

    def limits(self, n_rows: int) -> dict[str, Any]:
        return {"max_rows": n_rows} if n_rows < self._data.training_rows else {}

    def afforded(
        self, wanted: dict[Entrant, int], fewest: dict[Entrant, int], n_splits: int, share: float
    ) -> dict[Entrant, int]:
        """Take rows from the slowest pipeline until all fit into a share of the time.

        Under a deadline, one that is still the slowest at its fewest rows goes, but for the first.
        """
        seconds: float = _SECONDS
        if self._deadline:
            seconds = share * (self._deadline - time.monotonic() - _STARTING_SECONDS)
        rows = dict(wanted)
        while True:
            costs = {one: self._split_seconds(count)[one] for one, count in rows.items()}
            droppable = list(rows)[1:] if self._deadline else []
            slow = (one for one in rows if costs[one] > _QUICK_SECONDS)
            able = [one for one in slow if rows[one] > fewest[one] or one in droppable]
            if not able or self._wall_seconds(costs.values(), n_splits) <= seconds:
                return rows
            slowest = max(able, key=costs.__getitem__)
            if rows[slowest] > fewest[slowest]:
                rows[slowest] = max(_round_below(rows[slowest]), fewest[slowest])
            else:
                del rows[slowest]

    def _wall_seconds(self, costs: Iterable[float], n_splits: int) -> float:
        """The winner is fitted once more, to measure its columns."""
        *others, longest = sorted(costs)
        together = n_splits * (sum(others) + longest) / self._cores
        return self._slowness * (max(together, longest) + longest)

    def _estimate(self, n_rows: int) -> dict[Entrant, float]:
        data = self._data.model_copy(update={"training_rows": n_rows})
        return pipeline_seconds(self._study, next(iter(self._study.datasets)), data)


def _round_below(n_rows: int) -> int:
    """Step down through 100,000, 50,000, 20,000, 10,000 and so on."""
    steps = (digit * 10**power for power in range(len(str(n_rows))) for digit in (1, 2, 5))
    return max(step for step in steps if step < 0.9 * n_rows)
