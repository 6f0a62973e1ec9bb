"""The one table of comparisons, from which every sentence, mark, caption and bar is drawn.

A pair is compared once under each test, within one family of Holm's correction. So it has the same
gain, p-value and mark wherever it is shown.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from optifeat.report.comparisons.pairs import (
    ByDataset,
    Comparison,
    SeriesPair,
    compare_across,
    compare_by_signed_rank,
    compare_on_splits,
)
from optifeat.report.results import LARGEST, Results, Series

OVERALL = ""  # in place of a data set's name


class Pipeline(NamedTuple):
    """A method at its ranked dimension, with a classifier. A constant guess has no classifier."""

    method: str
    classifier: str = ""


GUESS = Pipeline(LARGEST)
Pair = tuple[Pipeline, Pipeline]


class Compared(NamedTuple):
    metric: str
    dataset: str
    pair: Pair
    comparison: Comparison
    dimensions: tuple[str, str] = ("", "")  # Over all data sets, they may vary.


class ComparisonTable:
    def __init__(self, results: Results, rows: list[Compared] | None = None):
        self.results = results
        self.rows = [] if rows is None else rows
        self._series: dict[Pipeline, ByDataset] = {
            Pipeline(kind): guesses for kind, guesses in results.guesses.items()
        }
        self._ranked: dict[tuple[str, Pipeline, Pipeline], Comparison] = {}
        self._chosen: dict[tuple[object, ...], list[Comparison]] = {}

    def in_metric(self, metric: str) -> "ComparisonTable":
        """Return a table that compares by that metric, and adds its rows to these."""
        if metric == self.results.metric:
            return self
        return ComparisonTable(Results(self.results.layout, metric), self.rows)

    def add_pipeline(self, pipeline: Pipeline, series: ByDataset) -> None:
        """Give a pipeline its rankable series on each data set that has one."""
        self._series[pipeline] = series

    def add_family(self, dataset: str, family: str, pairs: Sequence[Pair]) -> None:
        """Compare pipelines by the report's test. `family` names the pairs, for the captions."""
        assert not any((dataset, *way) in self._ranked for p in pairs for way in (p, p[::-1]))
        results, settings = self.results, self.results.settings
        sides = [(self._series.get(a, {}), self._series.get(b, {})) for a, b in pairs]
        here = [(a.get(dataset), b.get(dataset)) for a, b in sides]
        if dataset == OVERALL:
            found = compare_across(results, sides)
        else:
            found = compare_on_splits(results, here, settings.test, settings.level)
        for pair, one, (a, b) in zip(pairs, found, here, strict=True):
            self._ranked[dataset, *pair] = one = replace(one, family=family)
            dimensions = (a.key.dimension, b.key.dimension) if a and b else ("", "")
            self.rows.append(Compared(results.metric, dataset, pair, one, dimensions))

    def get(self, dataset: str, first: Pipeline, second: Pipeline) -> Comparison:
        """Look up a pair of `add_family`, either way round."""
        found = self._ranked.get((dataset, first, second))
        return found or self._ranked[dataset, second, first].reversed()

    def add_signed_rank(self, first: Pipeline, second: Pipeline) -> Comparison:
        one = compare_by_signed_rank(self.results, self._series[first], self._series[second])
        self.rows.append(Compared(self.results.metric, OVERALL, (first, second), one))
        return one

    def own_rows(self) -> list[Compared]:
        """Leave out the rows of `compare`, whose tests and levels are not the report's."""
        others, metric = {key[0] for key in self._chosen}, self.results.metric
        return [r for r in self.rows if r.metric == metric and r.comparison.family not in others]

    def compare(
        self, family: str, pairs: Sequence[SeriesPair], test: str, level: float
    ) -> list[Comparison]:
        """Return a family of any series, ranked or not, by any test. The first call adds it."""
        key = (family, test, level, *pairs)
        if key not in self._chosen:
            found = compare_on_splits(self.results, pairs, test, level)
            self._chosen[key] = found = [replace(one, family=family) for one in found]
            both = zip(pairs, found, strict=True)
            self.rows += [self._row(a, b, one) for (a, b), one in both if a and b]
        return self._chosen[key]

    def _row(self, first: Series, second: Series, one: Comparison) -> Compared:
        a, b = first.key, second.key
        pair = Pipeline(a.method, a.classifier), Pipeline(b.method, b.classifier)
        return Compared(self.results.metric, a.dataset, pair, one, (a.dimension, b.dimension))
