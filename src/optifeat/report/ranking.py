"""Ranking methods within one classifier. No score ever decides the dimension that is ranked."""

import itertools
import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from optifeat.errors import InputError
from optifeat.report.comparison import WILCOXON, Comparison, test_used
from optifeat.report.comparison_table import GUESS, OVERALL, ComparisonTable, Pair, Pipeline
from optifeat.report.document import INCOMPLETE
from optifeat.report.results import STRONGER, Results, Run
from optifeat.study.cell import AUTO, FULL, NOT_APPLICABLE, UNSOUND
from optifeat.study.config.presets import RAW
from optifeat.wording import sentences

# Why a method has no score to rank on a data set, as the verb of a sentence.
FAILED_ON, DOES_NOT_APPLY, HAS_NO_SCORE = "failed", "does not apply", "has no score"

_MISSING_RULE = (
    f"{INCOMPLETE} Some scores are missing. A method that fails, times out or does not apply on "
    "any split of a data set is not ranked there: it neither wins nor loses, and that set is left "
    "out of its means and tests."
)
_PENDING_RULE = "A split that is not computed yet counts against no one."


class Ranking:
    """`methods` keeps the study's order; `order` has the best first.

    It enters its comparisons in `table`, and gives views of them.
    """

    def __init__(self, results: Results, classifier: str, table: ComparisonTable):
        self.results, self.classifier, self.table = results, classifier, table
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
        self.ranked = [method for method in self.methods if self.scored(method)]
        self._scope = self.datasets[0] if len(self.datasets) == 1 else OVERALL
        self._enter_comparisons()

    @property
    def test(self) -> str:
        return WILCOXON if len(self.datasets) > 1 else test_used(self.results, self.datasets[0])

    @cached_property
    def ranks(self) -> dict[str, float]:
        """One, plus the share of data sets on which each other method is ahead, a tie as half.

        With no score missing, that is the mean rank. Where either lacks a score, the two tie.
        """

        def share_lost(method: str, other: str) -> float:
            one = self.between_pairs[method, other]
            lead = (
                one.tally.wins - one.tally.losses if self._scope == OVERALL else np.sign(one.gain)
            )
            return (1 - lead / len(self.datasets)) / 2

        ranks = {a: 1 + sum(share_lost(a, b) for b in self.ranked if b != a) for a in self.ranked}
        return {method: float(ranks.get(method, math.nan)) for method in self.methods}

    @cached_property
    def order(self) -> list[str]:
        """Equal mean ranks go to the larger gain, and then to the baseline. The unranked follow."""

        def standing(method: str) -> tuple[float, float, bool]:
            is_rival = method != self.baseline
            gain = self.against_baseline[method].gain if is_rival else 0
            return round(self.ranks[method], 9), -np.nan_to_num(gain, nan=-np.inf), is_rival

        return sorted(self.ranked, key=standing) + [m for m in self.methods if m not in self.ranked]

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
        """By data set, each method against the constant guess that is hardest to beat."""
        return {
            name: {
                m: self.table.get(name, self.pipeline(m), self._guess(name)) for m in self.ranked
            }
            for name in self.datasets
        }

    def against_largest_class(self, method: str) -> Comparison:
        return self.table.get(self._scope, self.pipeline(method), GUESS)

    def compared_on(self, dataset: str, first: str, second: str) -> Comparison:
        return self.table.get(dataset, self.pipeline(first), self.pipeline(second))

    def pipeline(self, method: str) -> Pipeline:
        return Pipeline(method, self.classifier)

    def absences(self, method: str) -> dict[str, list[str]]:
        """Return the data sets on which a method is not ranked, by the reason."""
        found: dict[str, list[str]] = {}
        for name in self.datasets:
            run = self.runs[name].get(method)
            if run is None or not run.is_sound:
                verbs = dict.fromkeys(UNSOUND, FAILED_ON) | {NOT_APPLICABLE: DOES_NOT_APPLY}
                found.setdefault(verbs.get(run.problem if run else "", HAS_NO_SCORE), []).append(
                    name
                )
        return found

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

    def _guess(self, dataset: str) -> Pipeline:
        return Pipeline(STRONGER) if dataset in self.results.guesses[STRONGER] else GUESS

    def _enter_comparisons(self) -> None:
        for method in self.methods:
            runs = [run for run in self.runs_of(method) if run.is_sound]
            self.table.enter(self.pipeline(method), {run.key.dataset: run for run in runs})
        ranked, rivals = (list(map(self.pipeline, own)) for own in (self.ranked, self.rivals))
        baseline = self.pipeline(self.baseline)
        for scope in dict.fromkeys([self._scope, *self.datasets]):
            members = f"methods compared with {self.baseline}"
            self.table.add_family(scope, members, [(rival, baseline) for rival in rivals])
            others = [(later, earlier) for earlier, later in itertools.combinations(rivals, 2)]
            self.table.add_family(scope, "other pairs", others)
            for guess in dict.fromkeys([GUESS, self._guess(scope)]):
                pairs = [(pipeline, guess) for pipeline in ranked]
                self.table.add_family(scope, "methods compared with the guess", pairs)

    def _datasets(self) -> list[str]:
        """In a partial study, the methods must all have had their turn."""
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
    table = ComparisonTable(results)
    rankings = [Ranking(results, classifier, table) for classifier in results.classifiers]
    rankings = sorted((one for one in rankings if one.datasets), key=lambda one: not one.rivals)
    scope, pairs = reference_pairs(rankings)
    table.add_family(scope, "rows", pairs)
    return rankings


def reference_pairs(rankings: list[Ranking]) -> tuple[str, list[Pair]]:
    """Pair each ranked method with each classifier that has only one, such as a forest.

    They are compared on the one data set that is returned with them, or else overall.
    """
    ranked = [one.pipeline(method) for one in rankings if one.rivals for method in one.order]
    references = [one.pipeline(one.baseline) for one in rankings if not one.rivals]
    datasets = {name for one in rankings for name in one.datasets}
    scope = datasets.pop() if len(datasets) == 1 else OVERALL
    return scope, [(pipeline, reference) for reference in references for pipeline in ranked]


def _standing_runs(results: Results, classifier: str) -> dict[str, dict[str, Run]]:
    """Return the entries by data set. No method lacks a dimension it was never asked for."""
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
