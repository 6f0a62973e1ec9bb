"""Ranking methods within one classifier. No score ever decides the dimension that is ranked."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optifeat import stats
from optifeat.errors import InputError
from optifeat.report.comparisons.lineup import Lineup, add_reference_families
from optifeat.report.comparisons.pairs import BETTER, WILCOXON, Comparison
from optifeat.report.comparisons.table import GUESS, OVERALL, ComparisonTable, Pipeline
from optifeat.report.results import STRONGER, Results, Series
from optifeat.stats.across_datasets import FRIEDMAN_LEAST_DATASETS
from optifeat.study.cell import AUTO, FULL, NOT_APPLICABLE, UNSOUND
from optifeat.study.config.presets import RAW

# Why a method has no score to rank on a data set, as the verb of a sentence.
FAILED_ON, DOES_NOT_APPLY, HAS_NO_SCORE = "failed", "does not apply", "has no score"
WAS_SKIPPED = "was skipped"
_REASONS = dict.fromkeys(UNSOUND, FAILED_ON) | {NOT_APPLICABLE: DOES_NOT_APPLY}


class Friedman(NamedTuple):
    pvalue: float
    left_out: list[str]  # methods, or else data sets


class Ranking:
    """`methods` keeps the study's order; `order` has the best first.

    `rank_all` has it add its comparisons to `table`, and it gives views of them.
    """

    def __init__(self, table: ComparisonTable, classifier: str):
        self.table, self.results, self.classifier = table, table.results, classifier
        self.series = _series_to_rank(self.results, classifier)
        self.methods = [
            method
            for method in self.results.record.methods
            if any(method in own for own in self.series.values())
        ]
        self.datasets = self._datasets()
        choices = (self.results.settings.baseline, RAW, *self.methods)
        self.baseline = next((method for method in choices if method in self.methods), "")
        self.rivals = [method for method in self.methods if method != self.baseline]
        # One mean a data set, and NaN where it is missing.
        self.means = {method: self._means(method) for method in self.methods}
        self.ranked = [method for method in self.methods if self.scored(method)]
        self._scope = self.datasets[0] if len(self.datasets) == 1 else OVERALL
        for method in self.methods:
            own = {one.key.dataset: one for one in self.series_of(method) if one.is_rankable}
            table.series[self.pipeline(method)] = own

    @property
    def test(self) -> str:
        return WILCOXON if len(self.datasets) > 1 else self.results.test_on(self.datasets[0])

    @cached_property
    def ranks(self) -> dict[str, float]:
        pipelines = list(map(self.pipeline, self.methods))
        ranks = self.table.mean_ranks(self._scope, pipelines, len(self.datasets))
        return {pipeline.method: rank for pipeline, rank in ranks.items()}

    @cached_property
    def order(self) -> list[str]:
        """Equal mean ranks go to the larger gain, and then to the baseline. The unranked follow."""

        def place(method: str) -> tuple[float, float, bool]:
            is_rival = method != self.baseline
            gain = self.against_baseline[method].gain if is_rival else 0
            return round(self.ranks[method], 9), -np.nan_to_num(gain, nan=-np.inf), is_rival

        return sorted(self.ranked, key=place) + [m for m in self.methods if m not in self.ranked]

    @cached_property
    def against_baseline(self) -> dict[str, Comparison]:
        return {method: self.between_pairs[method, self.baseline] for method in self.rivals}

    @cached_property
    def between_pairs(self) -> dict[tuple[str, str], Comparison]:
        """Every pair of methods, both ways round."""
        pairs = itertools.permutations(self.methods, 2)
        return {(a, b): self.compared_on(self._scope, a, b) for a, b in pairs}

    @cached_property
    def on_each_dataset(self) -> dict[str, dict[str, Comparison]]:
        """By data set, each method against the baseline."""
        return {
            name: {method: self.compared_on(name, method, self.baseline) for method in self.rivals}
            for name in self.datasets
        }

    @cached_property
    def against_guess(self) -> dict[str, dict[str, Comparison]]:
        """By data set, each method with scores against the guess that is hardest to beat."""
        found: dict[str, dict[str, Comparison]] = {name: {} for name in self.datasets}
        for name, method in itertools.product(self.datasets, self.ranked):
            one = self.table.get(name, self.pipeline(method), self._guess(name))
            if not math.isnan(one.gain):
                found[name][method] = one
        return found

    @property
    def never_beats_guess(self) -> bool:
        """Whether no method's mean is above the guess's on any data set."""
        found = [one for own in self.against_guess.values() for one in own.values()]
        return bool(found) and all(one.gain <= 0 for one in found)

    @property
    def not_clear_of_guess(self) -> list[str]:
        """The data sets on which no method is ahead of the guess by a test, if one can be made."""

        def beats(one: Comparison) -> bool:
            return one.mark == BETTER if one.was_tested else one.gain > 0

        found = self.against_guess.items()
        return [name for name, own in found if own and not any(map(beats, own.values()))]

    @cached_property
    def by_signed_rank(self) -> dict[str, Comparison]:
        """Each method against the baseline, by the Bayesian test across data sets."""
        baseline = self.pipeline(self.baseline)
        return {m: self.table.add_signed_rank(self.pipeline(m), baseline) for m in self.rivals}

    @cached_property
    def friedman(self) -> Friedman | None:
        """It needs every score, so it leaves out data sets with gaps, or else such methods."""
        methods, count = self.ranked, len(self.datasets)
        datasets = [name for name in self.datasets if len(self.rankable(name)) == len(methods)]
        if len(datasets) < FRIEDMAN_LEAST_DATASETS:
            methods, datasets = [m for m in methods if self.scored(m) == count], self.datasets
        if len(methods) < 2 or count < FRIEDMAN_LEAST_DATASETS:
            return None
        means = self.results.scale.sign * np.column_stack([self.means[m] for m in methods])
        left_out = [method for method in self.methods if method not in methods]
        left_out += [name for name in self.datasets if name not in datasets]
        means = self.results.once_a_family(datasets, means[np.isin(self.datasets, datasets)])
        if len(means) < FRIEDMAN_LEAST_DATASETS:
            return None
        return Friedman(stats.friedman_test(means).pvalue, left_out)

    def against_largest_class(self, method: str) -> Comparison:
        return self.table.get(self._scope, self.pipeline(method), GUESS)

    def compared_on(self, dataset: str, first: str, second: str) -> Comparison:
        return self.table.get(dataset, self.pipeline(first), self.pipeline(second))

    def pipeline(self, method: str) -> Pipeline:
        return Pipeline(method, self.classifier)

    def absences(self, method: str) -> dict[str, list[str]]:
        """Return the data sets on which a method is not ranked, by the reason."""
        found: dict[str, list[str]] = {}
        for name, own in self.series.items():
            series = own.get(method)
            if series and series.is_skipped:
                found.setdefault(WAS_SKIPPED, []).append(name)
            elif name in self.datasets and not (series and series.is_rankable):
                reason = _REASONS.get(series.problem if series else "", HAS_NO_SCORE)
                found.setdefault(reason, []).append(name)
        return found

    def rankable(self, dataset: str) -> dict[str, Series]:
        return {method: one for method, one in self.series[dataset].items() if one.is_rankable}

    def series_of(self, method: str) -> list[Series]:
        return [self.series[name][method] for name in self.datasets if method in self.series[name]]

    def scored(self, method: str) -> int:
        """Count the data sets on which a method has a score to rank."""
        return int(np.sum(~np.isnan(self.means[method])))

    def is_incomplete(self, method: str) -> bool:
        """Whether a method lacks a data set or a split."""
        lacks_split = any(series.is_incomplete for series in self.series_of(method))
        return lacks_split or self.scored(method) < len(self.datasets)

    def add_families(self, scope: str) -> None:
        ranked, rivals = (list(map(self.pipeline, own)) for own in (self.ranked, self.rivals))
        baseline = self.pipeline(self.baseline)

        def add(family: str, pairs: list[tuple[Pipeline, Pipeline]]) -> None:
            self.table.add_family(scope, self.table.family_name(family, self.classifier), pairs)

        add(f"methods compared with {self.baseline}", [(rival, baseline) for rival in rivals])
        add("other pairs", [(b, a) for a, b in itertools.combinations(rivals, 2)])
        add("methods compared with the guess", [(one, GUESS) for one in ranked])
        add("methods compared with the best guess", [(one, self._guess(scope)) for one in ranked])

    def _guess(self, dataset: str) -> Pipeline:
        return Pipeline(STRONGER) if dataset in self.results.guesses[STRONGER] else GUESS

    def _datasets(self) -> list[str]:
        """In a partial study, the methods must all have had their turn."""
        begun = [name for name in self.series if self.rankable(name)]
        if not self.results.record.cells_left:
            return begun
        return [name for name in begun if len(self.series[name]) == len(self.methods)] or begun

    def _means(self, method: str) -> NDArray:
        found = [self.rankable(name).get(method) for name in self.datasets]
        return np.array([series.mean if series else np.nan for series in found])


def rank_all(table: ComparisonTable) -> list[Ranking]:
    """Return a ranking for each classifier with scores, those with something to compare first."""
    results = table.results
    stated, present = results.settings.dimension, results.dimensions
    if stated and present and str(stated) not in present and not results.record.cells_left:
        raise InputError(
            f"report.dimension is {stated}, but the study has scores only at "
            f"{', '.join(present)}. Choose one of those, or add it to `dimensions`."
        )
    rankings = [Ranking(table, classifier) for classifier in results.classifiers]
    rankings = sorted((one for one in rankings if one.datasets), key=lambda one: not one.rivals)
    if not (lineups := line_up(rankings)):
        return rankings
    # A pair belongs to the first family that asks for it, so the order matters.
    for lineup in lineups:
        lineup.add_control_family()
    for ranking, scope in itertools.product(rankings, lineups[0].scopes):
        ranking.add_families(scope)
    add_reference_families(table, lineups)
    for lineup in lineups:
        lineup.add_dimensions_family()
    return rankings


def line_up(rankings: Sequence[Ranking]) -> list[Lineup]:
    """Return a lineup for each classifier with the focus or with rivals, the main one first."""
    if not rankings:
        return []
    settings = rankings[0].results.settings
    series = {
        ranking.pipeline(method): {one.key.dataset: one for one in ranking.series_of(method)}
        for ranking in rankings
        for method in ranking.methods
    }
    chosen = [one for one in rankings if one.rivals or settings.focus in one.methods]
    chosen.sort(
        key=lambda one: (settings.focus not in one.methods, one.baseline != settings.baseline)
    )
    return [Lineup(one.table, series, one.pipeline(one.baseline)) for one in chosen or rankings[:1]]


def cliques(order: Sequence[str], differs: Callable[[str, str], bool]) -> list[tuple[int, int]]:
    """Return the first and last places of the longest stretches in which no pair differs."""
    found: list[tuple[int, int]] = []
    for first in range(len(order)):
        last = first
        while last + 1 < len(order) and not any(
            differs(member, order[last + 1]) for member in order[first : last + 1]
        ):
            last += 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found


def _series_to_rank(results: Results, classifier: str) -> dict[str, dict[str, Series]]:
    """Return them by data set and method. No method lacks a dimension it was never asked for."""
    found = {
        name: _choose_dimensions(results, name, classifier) for name in results.record.datasets
    }
    if results.record.cells_left:
        return found
    unasked = [
        (name, method)
        for name, method in itertools.product(found, results.record.methods)
        if method not in found[name] and results.by_dimension(name, method, classifier)
    ]
    if results.settings.dimension:
        ranked = set().union(*found.values())
        return found | {name: {} for name, method in unasked if method in ranked}
    unranked = {method for _, method in unasked}
    return {
        name: {method: series for method, series in own.items() if method not in unranked}
        for name, own in found.items()
    }


def _choose_dimensions(results: Results, dataset: str, classifier: str) -> dict[str, Series]:
    """Return the series that stands for each method on a data set."""
    offered = {
        method: own
        for method in results.record.methods
        if (own := results.by_dimension(dataset, method, classifier))
    }
    stated = str(results.settings.dimension or "")
    only_numbers = not any(
        AUTO in own or (FULL in own and len(own) > 1) for own in offered.values()
    )
    chosen = {}
    for method, own in offered.items():
        if list(own) == [FULL]:
            wanted = [FULL]
        elif stated:
            wanted = [stated]
        elif only_numbers:
            largest_first = list(own)[::-1]
            wanted = sorted(largest_first, key=lambda name: own[name].problem == NOT_APPLICABLE)
        else:
            wanted = [AUTO, FULL]
        if series := next((own[name] for name in wanted if name in own), None):
            chosen[method] = series
    return chosen
