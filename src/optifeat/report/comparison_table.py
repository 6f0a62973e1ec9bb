"""The one table of comparisons, from which every sentence, mark, caption and bar is drawn.

A pair is compared once on each data set and once over them all, within one family of Holm's
correction. So it has the same gain, p-value and mark wherever it is shown.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from optifeat.report.comparison import Comparison, compare_across, compare_runs
from optifeat.report.document import Cell, Number, PValue, Table
from optifeat.report.results import LARGEST, STRONGER, Results, Run

OVERALL = ""  # in place of a data set's name


class Pipeline(NamedTuple):
    """A method at its ranked dimension, with a classifier. A constant guess has no classifier."""

    method: str
    classifier: str = ""


GUESS = Pipeline(LARGEST)
_GUESS_NAMES = {LARGEST: "guessing the largest class", STRONGER: "the best guess"}
Pair = tuple[Pipeline, Pipeline]


class ComparisonTable:
    def __init__(self, results: Results):
        self._results = results
        self._runs: dict[Pipeline, Mapping[str, Run]] = {
            Pipeline(kind): runs for kind, runs in results.guesses.items()
        }
        self._rows: dict[tuple[str, Pipeline, Pipeline], Comparison] = {}

    def enter(self, pipeline: Pipeline, runs: Mapping[str, Run]) -> None:
        """Give a pipeline its sound run on each data set that has one."""
        self._runs[pipeline] = runs

    def add_family(self, dataset: str, members: str, pairs: Sequence[Pair]) -> None:
        """Compare pairs under one correction. `members` names them, for the captions."""
        assert not any((dataset, *way) in self._rows for p in pairs for way in (p, p[::-1]))
        runs = [(self._runs.get(a, {}), self._runs.get(b, {})) for a, b in pairs]
        if dataset == OVERALL:
            found = compare_across(self._results, runs)
        else:
            found = compare_runs(self._results, [(a.get(dataset), b.get(dataset)) for a, b in runs])
        for pair, one in zip(pairs, found, strict=True):
            self._rows[dataset, *pair] = replace(one, family=members)

    def get(self, dataset: str, first: Pipeline, second: Pipeline) -> Comparison:
        found = self._rows.get((dataset, first, second))
        return found or self._rows[dataset, second, first].reversed()

    def as_table(self) -> Table:
        rows = [self._row(*key, one) for key, one in self._rows.items() if not math.isnan(one.gain)]
        columns = list(rows[0]) if rows else ["Data set"]
        return Table("comparisons", "Comparisons", "", columns, [list(r.values()) for r in rows])

    def _row(self, dataset: str, a: Pipeline, b: Pipeline, one: Comparison) -> dict[str, Cell]:
        scale = self._results.scale
        odds = zip(("better", "same", "worse"), one.probabilities or [math.nan] * 3, strict=True)
        return {
            "Data set": dataset,
            "Method": a.method,
            "Classifier": a.classifier,
            "Against": b.method if b.classifier else _GUESS_NAMES[b.method],
            "Its classifier": b.classifier,
            "Mean": scale.score(one.means[0]),
            "Its mean": scale.score(one.means[1]),
            "Gain": scale.gain(one.gain, one.interval, one.mark),
            "Test": one.test if one.was_tested else "",
            "Family": one.family,
            "p (Holm)": PValue(one.pvalue),
            **{f"P({word})": Number(value) for word, value in odds},
        }
