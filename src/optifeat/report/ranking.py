"""Ranking methods within one classifier. No score ever decides the dimension that is ranked."""

import itertools
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from optifeat import stats
from optifeat.errors import InputError
from optifeat.report.comparison import (
    WILCOXON,
    Comparison,
    compare_across,
    compare_runs,
    test_used,
)
from optifeat.report.document import INCOMPLETE
from optifeat.report.results import Results, Run
from optifeat.report.wording import sentences
from optifeat.study.cell import NOT_APPLICABLE
from optifeat.study.presets import RAW
from optifeat.study.terms import AUTO, FULL

Pair = tuple[str, str]

_MISSING_RULE = (
    f"{INCOMPLETE} Some scores are missing. A method that fails, times out or does not apply on "
    "any split of a data set ranks last there, and that set is left out of its means and tests."
)
_PENDING_RULE = "A split that is not computed yet counts against no one."


class Ranking:
    """`methods` keeps the study's order; `order` has the best first."""

    def __init__(self, results: Results, classifier: str):
        self.results, self.classifier = results, classifier
        self.runs = _standing_runs(results, classifier)
        self.methods = [
            method
            for method in results.record.methods
            if any(method in entries for entries in self.runs.values())
        ]
        self.datasets = self._datasets()
        self.baseline = RAW if RAW in self.methods else next(iter(self.methods), "")
        self.rivals = [method for method in self.methods if method != self.baseline]
        # One mean a data set, signed so that higher is better, and NaN where it is missing.
        self.merits = {method: self._merits(method) for method in self.methods}

    @property
    def test(self) -> str:
        return WILCOXON if len(self.datasets) > 1 else test_used(self.results, self.datasets[0])

    @cached_property
    def ranks(self) -> dict[str, float]:
        table = np.column_stack(list(self.merits.values()))
        return dict(zip(self.methods, stats.mean_ranks(missing_last(table)).tolist(), strict=True))

    @cached_property
    def order(self) -> list[str]:
        """Equal mean ranks go to the larger gain, and then to the baseline."""

        def standing(method: str) -> tuple[float, float, bool]:
            is_rival = method != self.baseline
            gain = self.against_baseline[method].gain if is_rival else 0
            return round(self.ranks[method], 9), -np.nan_to_num(gain, nan=-np.inf), is_rival

        return sorted(self.methods, key=standing)

    @cached_property
    def against_baseline(self) -> dict[str, Comparison]:
        found = self._compare([(method, self.baseline) for method in self.rivals])
        return dict(zip(self.rivals, found, strict=True))

    @cached_property
    def between_pairs(self) -> dict[Pair, Comparison]:
        """Every pair of methods, both ways round."""
        pairs = list(itertools.combinations(self.methods, 2))
        found = dict(zip(pairs, self._compare(pairs), strict=True))
        return found | {(b, a): one.reversed() for (a, b), one in found.items()}

    @cached_property
    def on_each_dataset(self) -> dict[str, dict[str, Comparison]]:
        """By data set, each method against the baseline."""
        pairs = [(method, self.baseline) for method in self.rivals]
        return {
            name: dict(zip(self.rivals, self.compare_on(name, pairs), strict=True))
            for name in self.datasets
        }

    def compare_on(self, dataset: str, pairs: Sequence[Pair]) -> list[Comparison]:
        sound = self.sound_runs(dataset)
        return compare_runs(self.results, [(sound.get(a), sound.get(b)) for a, b in pairs])

    def sound_runs(self, dataset: str) -> dict[str, Run]:
        return {method: run for method, run in self.runs[dataset].items() if run.is_sound}

    def runs_of(self, method: str) -> list[Run]:
        return [self.runs[name][method] for name in self.datasets if method in self.runs[name]]

    def scored(self, method: str) -> int:
        """Count the data sets on which a method has a score to rank."""
        return int(np.sum(~np.isnan(self.merits[method])))

    def mark(self, method: str) -> str:
        """Return the mark of a method that lacks a data set or a split."""
        lacks_split = any(run.mark for run in self.runs_of(method))
        return INCOMPLETE if lacks_split or self.scored(method) < len(self.datasets) else ""

    @property
    def missing_rule(self) -> str:
        """The sentences that explain the mark, if any method has it."""
        if not any(map(self.mark, self.methods)):
            return ""
        return sentences(_MISSING_RULE, _PENDING_RULE if self.results.record.cells_left else "")

    def _compare(self, pairs: Sequence[Pair]) -> list[Comparison]:
        if len(self.datasets) == 1:
            return self.compare_on(self.datasets[0], pairs)
        merits = [(self.merits[a], self.merits[b]) for a, b in pairs]
        return compare_across(merits, self.results.settings.level)

    def _datasets(self) -> list[str]:
        """In a partial study, a method must not rank last for want of its turn."""
        begun = [name for name in self.runs if self.sound_runs(name)]
        if not self.results.record.cells_left:
            return begun
        return [name for name in begun if len(self.runs[name]) == len(self.methods)] or begun

    def _merits(self, method: str) -> NDArray:
        runs = [self.sound_runs(name).get(method) for name in self.datasets]
        return self.results.scale.sign * np.array([run.mean if run else np.nan for run in runs])


def rank_all(results: Results) -> list[Ranking]:
    """Return a ranking for each classifier with scores, those with something to compare first."""
    stated = results.settings.dimension
    if stated and not results.record.cells_left:
        present = list(results.scores["dimension"].unique())
        if str(stated) not in present:
            raise InputError(
                f"report.dimension is {stated}, but the study has scores only at "
                f"{', '.join(present)}. Choose one of those, or add it to `dimensions`."
            )
    rankings = [Ranking(results, classifier) for classifier in results.classifiers]
    return sorted((one for one in rankings if one.datasets), key=lambda one: not one.rivals)


def missing_last(merits: NDArray) -> NDArray:
    return np.where(np.isnan(merits), np.nanmin(merits) - 1, merits)


def _standing_runs(results: Results, classifier: str) -> dict[str, dict[str, Run]]:
    """Return the entries by data set. Nothing ranks last for a dimension it was never asked for."""
    entries = {name: _entries(results, name, classifier) for name in results.record.datasets}
    if results.record.cells_left:
        return entries
    unasked = [
        (name, method)
        for name, method in itertools.product(entries, results.record.methods)
        if method not in entries[name] and results.by_dimension(name, method, classifier)
    ]
    if results.settings.dimension:
        standing = set().union(*entries.values())
        return entries | {name: {} for name, method in unasked if method in standing}
    unranked = {method for _, method in unasked}
    return {
        name: {method: run for method, run in own.items() if method not in unranked}
        for name, own in entries.items()
    }


def _entries(results: Results, dataset: str, classifier: str) -> dict[str, Run]:
    """Return the run that stands for each method on a data set."""
    offered = {
        method: runs
        for method in results.record.methods
        if (runs := results.by_dimension(dataset, method, classifier))
    }
    stated = str(results.settings.dimension or "")
    only_numbers = not any(
        AUTO in runs or (FULL in runs and len(runs) > 1) for runs in offered.values()
    )
    entries = {}
    for method, runs in offered.items():
        if list(runs) == [FULL]:
            wanted = [FULL]
        elif stated:
            wanted = [stated]
        elif only_numbers:
            largest_first = list(runs)[::-1]
            wanted = sorted(largest_first, key=lambda name: runs[name].problem == NOT_APPLICABLE)
        else:
            wanted = [AUTO, FULL]
        if run := next((runs[name] for name in wanted if name in runs), None):
            entries[method] = run
    return entries
