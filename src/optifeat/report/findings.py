"""What a report has to say, as data. templates/findings.j2 has a macro for each kind."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from optifeat.report.comparisons import Comparisons
from optifeat.report.curves import conditions_off_the_curves
from optifeat.report.document import BETTER, EQUIVALENT, WORSE
from optifeat.report.ranking import ONE_STANDARD_ERROR, Ranking, highest
from optifeat.report.results import GUESSING, ONE_COLUMN, Pipeline, Results
from optifeat.study.cell import COLLAPSED, OK, UNSOUND
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.metrics import RANKING

# These qualify the verdict too little to stand above the leaderboard.
ASIDES = frozenset(
    {"families", "off_the_curves", "pooled", "stand_in_test", "unranked", "absences"}
)
_MOST_LISTED = 6  # findings on single data sets, in the verdict of several


class Finding(NamedTuple):
    kind: str
    facts: dict[str, Any]


def _found(kind: str, /, **facts: Any) -> Finding:
    return Finding(kind, facts)


class Findings:
    """`headline` is the answer, and `others` back and qualify it, the weightiest first."""

    def __init__(self, ranking: Ranking):
        self._ranking, self._results = ranking, ranking.results
        self._of_rows: Comparisons | None = None
        ours, theirs = self._results.metric, self._results.decided_by
        # Nothing can then be concluded from a poor score.
        self._decided_otherwise = (
            ours.is_of_predictions
            and ours.name not in (theirs.name, RANKING.name)
            and (ours.sets_decisions or theirs.sets_decisions)
        )
        self.on_dataset = {name: list(self._on(name)) for name in self._results.data}
        doubts = [self._about_the_datasets(), self._about_the_comparison()]
        if ranking.is_overall:  # One data set among several weighs less.
            doubts.reverse()
        self.headline, *self.others = chain(self._answer(), self._about_the_run(), *doubts)

    def recommends(self, dataset: str) -> bool:
        """Whether the first is worth using there: some pipeline clearly beats the guess.

        Or else the rows are ranked clearly better than chance, which already allows for the number
        of pipelines, and the first's own lead passes the test without that allowance.
        """
        ranking = Ranking(self._ranking.comparisons, dataset)
        weak = next((one for one in self.on_dataset[dataset] if one.kind == "weak"), None)
        if weak is None:
            return bool(ranking.order)
        lead = ranking.compare(ranking.first, GUESSING)
        passes = lead.gain > 0 and lead.unadjusted_pvalue <= self._results.settings.level
        return passes and bool(weak.facts["ranks_rows"]) and not self._decided_otherwise

    def _answer(self) -> Iterator[Finding]:
        ranking, results = self._ranking, self._results
        if not ranking.order:
            yield _found("no_scores")
            return
        first, guess = ranking.standings[ranking.first], ranking.standings.get(GUESSING)
        weak = [f for name in ranking.datasets for f in self.on_dataset[name] if f.kind == "weak"]
        is_unsure = len(weak) == len(ranking.datasets)
        if is_unsure and (ranking.is_overall or not self.recommends(ranking.scope)):
            ranks_rows = [one.facts for one in weak if one.facts["ranks_rows"]]
            kind = "only_ranks_rows" if ranks_rows else "nothing_beats_guess"
            yield _found("decided_otherwise" if self._decided_otherwise else kind)
            yield _found("nearest", first=first, guess=guess)
            yield from (one for one in self._why_first() if one.facts["lead"].gain < 0)
            if ranks_rows:
                yield _found("ranks_rows", **ranks_rows[0]["ranks_rows"])
            return
        outcomes = self._outcomes(ranking.reference)
        if ranking.is_overall:
            own = outcomes if ranking.reference == ranking.first else self._outcomes(ranking.first)
            yield _found("ranks_first", pipeline=ranking.first, **own)
        else:
            yield _found("use", pipeline=ranking.first, is_unsure=is_unsure)
        yield _found("score", first=first, guess=guess)
        if is_unsure:
            lead = ranking.compare(ranking.first, GUESSING)
            yield _found("thin_lead", lead=lead, ranks_rows=weak[0].facts["ranks_rows"])
        if aside := [name for name in results.datasets if name not in results.counted]:
            yield _found("set_aside", datasets=aside, broken=results.broken)
        yield from self._why_first()
        if len(ranking.order) > 1:
            place = ranking.order.index(ranking.reference) + 1
            yield _found("how_sure", pipeline=ranking.reference, place=place, **outcomes)
        if stopped := ranking.stopped():
            yield _found("stopped", pipelines=stopped)
        close = dict.fromkeys(filter(None, [*ranking.order[:2], ranking.best_of_other_kind()]))
        if held := {p: n for p in close if not math.isnan(n := ranking.standings[p].n_train)}:
            yield _found("held_to_rows", rows=held)
        if results.settings.focus and not ranking.focus:
            yield _found("focus_unranked")
        if ranking.is_overall and outcomes["untested"]:
            yield from self._one_at_a_time()

    def _outcomes(self, pipeline: Pipeline) -> dict[str, Any]:
        """Sort the other pipelines by what the tests say of this one against them."""
        ranking, words = self._ranking, {BETTER: "beats", WORSE: "trails", EQUIVALENT: "equals"}
        found = {one: ranking.compare(pipeline, one) for one in ranking.order if one != pipeline}
        outcomes: dict[str, Any] = {word: [] for word in (*words.values(), "unsettled", "untested")}
        for rival, one in found.items():
            outcomes[words.get(one.mark, "unsettled") if one.was_tested else "untested"] += [rival]
        needs = [one.datasets_needed for one in found.values() if not one.was_tested]
        return outcomes | {"datasets_needed": max(needs, default=0)}

    def _why_first(self) -> Iterator[Finding]:
        ranking, first = self._ranking, self._ranking.first
        if not ranking.is_overall:
            if other := ranking.best_of_other_kind():
                yield _found("other_kind", pipeline=other, lead=ranking.compare(first, other))
            return
        # A mean over fewer data sets says nothing, so each is set against the first where both ran.
        for one in ranking.order[1:]:
            lead = ranking.compare(first, one)
            if self._results.metric.sign * round(lead.means[1] - lead.means[0], 12) > 0:
                ranks = ranking.ranks[first], ranking.ranks[one]
                yield _found("higher_mean", pipeline=one, lead=lead, ranks=ranks)
                return

    def _one_at_a_time(self) -> Iterator[Finding]:
        """Where the data sets are too few to test together, their own tests still tell."""
        ranking, reference = self._ranking, self._ranking.reference
        rival = ranking.comparisons.baseline(reference)
        if rival not in ranking.order:
            rival = next(one for one in ranking.order if one != reference)
        assert rival is not None
        each = {name: ranking.comparisons.get(name, reference, rival) for name in ranking.datasets}
        if any(one.was_tested for one in each.values()):
            won, lost = ([n for n in each if each[n].mark == mark] for mark in (BETTER, WORSE))
            yield _found("one_at_a_time", pipeline=reference, rival=rival, won=won, lost=lost)

    def _about_the_run(self) -> Iterator[Finding]:
        record, cells = self._results.record, self._results.cells
        if others := record.datasets.keys() - self._results.data.keys():
            yield _found("other_target", count=len(others))
        if record.cells_left:
            yield _found("partial", done=len(cells), left=record.cells_left)
        if self._decided_otherwise:
            yield _found("other_metric", decided_by=self._results.decided_by)
        for kind, statuses in (("failed", UNSOUND), ("collapsed", [COLLAPSED])):
            if len(own := cells[cells["status"].isin(statuses)]):
                yield _found(kind, count=len(own), methods=list(own["method"].unique()))
        if len(own := cells[cells["warning"].str.contains("respect (?:groups|order)")]):
            yield _found("groups_divided", methods=list(own["method"].unique()))
        for warning in (*record.warnings, *record.merge_warnings):
            yield _found("warning", text=warning)

    def _about_the_datasets(self) -> Iterator[Finding]:
        """Of several, the findings are listed if they are few, and else counted by kind."""
        results = self._results
        names = results.counted if len(results.counted) < len(results.datasets) else self.on_dataset
        found = [(name, one) for name in names for one in self.on_dataset[name]]
        if self.on_dataset.keys() == {self._ranking.scope}:
            yield from (one for _, one in found if one.kind != "weak")
            return
        found = [(name, one) for name, one in found if one.kind not in ("rule", "sampled", *ASIDES)]
        if len(found) <= _MOST_LISTED:
            yield from (_found("on_dataset", dataset=name, finding=one) for name, one in found)
            return
        for kind in dict.fromkeys(one.kind for _, one in found):
            own = dict.fromkeys(name for name, one in found if one.kind == kind)
            yield _found("on_datasets", about=kind, datasets=list(own))

    def _on(self, dataset: str) -> Iterator[Finding]:
        results, data = self._results, self._results.record.datasets[dataset]
        yield from (_found("action", text=text) for text in data.actions)
        yield from (_found("caveat", text=text.removeprefix("Warning: ")) for text in data.caveats)
        pooling = results.record.pooling.get(dataset)
        if pooling and pooling.untested_classes and results.metric.needs_a_sample:
            yield _found("untested_classes", classes=pooling.untested_classes)
        if dataset not in results.datasets:
            return
        ranking = Ranking(self._ranking.comparisons, dataset)
        estimate = results.estimates[ranking.first][dataset]
        if ranking.beats_guess():
            yield from self._one_column(ranking)
        else:
            yield _found("weak", ranks_rows=self._ranks_rows(dataset))
        if rule := results.record.rule(estimate):
            yield _found("rule", rule=rule, classes=data.classes)
        if data.rows_left_out:
            yield _found("sampled", used=data.rows, rows=data.rows + data.rows_left_out)
        if pooling and pooling.splits_of_one_class > data.splits / 2:
            yield _found("one_class_splits")
        if estimate.is_pooled:
            is_biased = pooling and pooling.auc_across_splits and results.metric is RANKING
            yield _found("ranked_across_splits" if is_biased else "pooled")
        test = results.test.on(estimate)
        if 0 < data.groups < test.fewest_groups:
            yield _found("too_few_groups", needed=test.fewest_groups)
        elif data.groups and estimate.row_df + 1 < test.fewest_groups:
            yield _found("uneven_groups", count=round(estimate.row_df + 1))
        elif test is not results.test and data.splits > 1:
            yield _found("stand_in_test", test=test)

    def _one_column(self, ranking: Ranking) -> Iterator[Finding]:
        """It gives the first's score if it trails by less than matters, or than chance could."""
        lead, rope = ranking.compare(ranking.first, ONE_COLUMN), self._results.rope(ranking.scope)
        is_level = lead.gain <= rope or lead.unadjusted_pvalue > ONE_STANDARD_ERROR
        over_guess = ranking.compare(ranking.first, GUESSING).gain
        if is_level and lead.gain < over_guess / 2:
            column = self._results.estimates[ONE_COLUMN][ranking.scope]
            yield _found(
                "one_column", column=column.subject, score=column.mean, dataset=ranking.scope
            )

    def _ranks_rows(self, dataset: str) -> dict[str, Any]:
        """Decisions no better than a guess may still come from scores that order the rows well."""
        results = self._results
        is_scored = RANKING.name in results.record.metrics and RANKING.task == results.task
        if not is_scored or results.metric is RANKING:
            return {}
        self._of_rows = self._of_rows or Comparisons(results.in_metric(RANKING.name))
        found = {one: self._of_rows.get(dataset, one, GUESSING) for one in results.ranked}
        clear = {one: own.means[0] for one, own in found.items() if own.mark == BETTER}
        if not clear:
            return {}
        best = highest(self._of_rows.results, clear)[0]
        return {
            "pipeline": best,
            "by": RANKING,
            "score": clear[best],
            "chance": found[best].means[1],
        }

    def _about_the_comparison(self) -> Iterator[Finding]:
        results, ranking, datasets = self._results, self._ranking, self._results.record.datasets
        budgets = {one: tuning_budget(results, one) for one in ranking.order}
        if len(set(budgets.values())) > 1:
            yield _found("unequal_tuning", budgets=budgets)
        tests = {ranking.compare(ranking.reference, one).test for one in ranking.order}
        for test in (one for one in tests if one and one.is_lenient):
            yield _found("lenient_test", test=test)
        digests = Counter(datasets[name].digest for name in results.counted)
        if twins := [name for name in results.counted if digests[datasets[name].digest] > 1]:
            yield _found("same_table", datasets=twins)
        if related := results.family_of:
            count = len(results.counted) - len(related) + len(set(related.values()))
            yield _found("families", count=count)
        if absences := self._absences():
            yield _found("absences", absences=absences)
        ranked = {one.method for one in results.ranked}
        if unranked := [p.method for p in results.pipelines if p.method not in ranked]:
            yield _found("unranked", methods=list(dict.fromkeys(unranked)))
        if len(others := conditions_off_the_curves(results.cells)):
            yield _found("off_the_curves", count=len(others), places=list(others.unique()))
        if note := results.settings.note.strip():
            yield _found("note", text=note)

    def _absences(self) -> dict[tuple[str, tuple[str, ...]], list[Pipeline]]:
        """Return the pipelines that lack scores, by their status and the data sets."""
        found: dict[tuple[str, tuple[str, ...]], list[Pipeline]] = {}
        for pipeline in self._results.ranked if self._ranking.is_overall else []:
            lacking: dict[str, list[str]] = {}
            for name in self._results.counted:
                estimate = self._results.estimates[pipeline].get(name)
                if not (estimate and estimate.is_rankable):
                    lacking.setdefault(estimate.status if estimate else OK, []).append(name)
            for status, names in lacking.items():
                found.setdefault((status, tuple(names)), []).append(pipeline)
        return found


def tuning_budget(results: Results, pipeline: Pipeline) -> int:
    """Count the settings among which inner folds choose, the dimension apart."""
    entries = results.method_entry(pipeline.method), results.classifier_entry(pipeline)
    searches = list(map(search_of, entries))
    # A random search draws for the method and its classifier at once.
    joined = max if any(one.is_searched_at_random for one in searches) else math.prod
    return joined([one.n_choices for one in searches]) * values_swept(entries[0])


def search_of(entry: dict[str, Any]) -> EstimatorSpec:
    return EstimatorSpec("", tune=entry.get("tune", {}), trials=entry.get("trials"))


def values_swept(entry: dict[str, Any]) -> int:
    return math.prod(map(len, entry.get("sweep", {}).values()))
