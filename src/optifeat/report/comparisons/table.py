"""The one table of comparisons, from which every sentence, mark, caption and bar is drawn.

A pair is compared once under each test, within one family of Holm's correction. So it has the same
gain, p-value and mark wherever it is shown.
"""

import itertools
import math
from collections.abc import Collection, Sequence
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
from optifeat.study.cell import dimension_order

OVERALL = ""  # in place of a data set's name


class Pipeline(NamedTuple):
    """With no dimension, a method stands at its ranked one. A constant guess has no classifier."""

    method: str
    classifier: str = ""
    dimension: str = ""

    def __str__(self) -> str:
        name = f"{self.method} at {self.dimension}" if self.dimension else self.method
        return name if self.classifier == self.method else f"{name} with {self.classifier}"


GUESS = Pipeline(LARGEST)
Pair = tuple[Pipeline, Pipeline]


class Compared(NamedTuple):
    metric: str
    dataset: str
    pair: Pair
    comparison: Comparison
    dimensions: tuple[str, str]  # Over all data sets, each may be a list.


def scopes_of(datasets: Sequence[str]) -> list[str]:
    """List where pairs are compared, the widest first."""
    return [OVERALL] * (len(datasets) > 1) + list(datasets)


class ComparisonTable:
    """`pipelines` lists each method, classifier and dimension that has a mean on some data set."""

    def __init__(self, results: Results, rows: list[Compared] | None = None):
        self.results = results
        self.rows = [] if rows is None else rows
        found: dict[Pipeline, dict[str, Series]] = {}
        for key, series in results.series.items():
            if series.is_rankable:
                pipeline = Pipeline(key.method, key.classifier, key.dimension)
                found.setdefault(pipeline, {})[key.dataset] = series
        every = itertools.product(results.record.methods, results.classifiers, results.dimensions)
        self.pipelines = [one for one in itertools.starmap(Pipeline, every) if one in found]
        scored = set().union(*found.values())
        self.datasets = [name for name in results.record.datasets if name in scored]
        self.scopes = scopes_of(self.datasets)
        guesses = {Pipeline(kind): own for kind, own in results.guesses.items()}
        # Each pipeline's rankable series, on each data set that has one.
        self.series: dict[Pipeline, ByDataset] = {**found, **guesses}
        self._compared: dict[tuple[object, ...], Comparison] = {}
        self._chosen: dict[tuple[object, ...], list[Comparison]] = {}

    def in_metric(self, metric: str) -> "ComparisonTable":
        """Return a table that compares by that metric, and adds its rows to these."""
        if metric == self.results.metric:
            return self
        return ComparisonTable(Results(self.results.layout, metric), self.rows)

    def without(self, methods: Collection[str]) -> "ComparisonTable":
        """Return a table that knows nothing of these methods, and adds its rows to these."""
        if not methods:
            return self
        table = ComparisonTable(self.results.without(methods), self.rows)
        table._chosen = self._chosen
        return table

    def family_name(self, pairs: str, classifier: str) -> str:
        """Tell apart the families that each classifier has."""
        return pairs if len(self.results.classifiers) == 1 else f"{pairs} under {classifier}"

    def add_family(self, scope: str, family: str, pairs: Sequence[Pair]) -> None:
        """Compare, by the report's test, those of the pairs that no earlier family holds.

        `scope` is a data set or OVERALL. `family` names the pairs, for the captions.
        """
        new: dict[tuple[object, ...], Pair] = {}
        for pair in pairs:
            a, b = self._identity(scope, *pair)
            ways = (a, scope, b), (b, scope, a)
            if a != b and not any(way in self._compared or way in new for way in ways):
                new[ways[0]] = pair
        results, settings = self.results, self.results.settings
        sides = [(self.series[a], self.series[b]) for a, b in new.values()]
        if scope == OVERALL:
            found = compare_across(results, sides)
        else:
            here = [(a.get(scope), b.get(scope)) for a, b in sides]
            found = compare_on_splits(results, here, settings.test, settings.level)
        for (key, pair), one in zip(new.items(), found, strict=True):
            self._compared[key] = one = replace(one, family=family)
            self._add_row(scope, pair, one)

    def get(self, scope: str, first: Pipeline, second: Pipeline) -> Comparison:
        """Look up a pair of `add_family`, either way round."""
        a, b = self._identity(scope, first, second)
        return self._compared.get((a, scope, b)) or self._compared[b, scope, a].reversed()

    def find(self, scope: str, first: Pipeline, second: Pipeline) -> Comparison | None:
        """Return None for a pair that has no scores in common, or that a large study left out."""
        try:
            one = self.get(scope, first, second)
        except KeyError:
            return None
        return None if math.isnan(one.gain) else one

    def mean_ranks(
        self, scope: str, pipelines: Sequence[Pipeline], n_datasets: int
    ) -> dict[Pipeline, float]:
        """One, plus the share of data sets on which each other pipeline is ahead, a tie as half.

        With no score missing, that is the mean rank. Where either lacks a score, the two tie.
        """
        ranks = {one: 1.0 for one in pipelines if self.series[one]}
        for first, second in itertools.permutations(ranks, 2):
            wins, _, losses = self.get(scope, first, second).tally
            ranks[first] += (1 - (wins - losses) / n_datasets) / 2
        return {one: ranks.get(one, math.nan) for one in pipelines}

    def add_signed_rank(self, first: Pipeline, second: Pipeline) -> Comparison:
        one = compare_by_signed_rank(self.results, self.series[first], self.series[second])
        self._add_row(OVERALL, (first, second), one)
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

    def _paired(self, scope: str, first: Pipeline, second: Pipeline) -> list[tuple[Series, ...]]:
        """Return each side's series, on the data sets of the scope that both have."""
        a, b = self.series[first], self.series[second]
        names = [n for n in (self.datasets if scope == OVERALL else [scope]) if n in a and n in b]
        return [tuple(side[name] for name in names) for side in (a, b)]

    def _identity(self, scope: str, first: Pipeline, second: Pipeline) -> tuple[object, object]:
        """A pair is known by its series, so it is the same whether or not dimensions are named."""
        a, b = self._paired(scope, first, second)
        return (a, b) if a else (first, second)

    def _add_row(self, scope: str, pair: Pair, one: Comparison) -> None:
        first, second = (
            ", ".join(sorted({series.key.dimension for series in side}, key=dimension_order))
            for side in self._paired(scope, *pair)
        )
        self.rows.append(Compared(self.results.metric, scope, pair, one, (first, second)))

    def _row(self, first: Series, second: Series, one: Comparison) -> Compared:
        a, b = first.key, second.key
        pair = Pipeline(a.method, a.classifier), Pipeline(b.method, b.classifier)
        return Compared(self.results.metric, a.dataset, pair, one, (a.dimension, b.dimension))
