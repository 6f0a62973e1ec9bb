"""The one ranked list of pipelines, whatever their classifier: on one data set, or over all."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from optifeat.report.comparisons import Comparison, Comparisons
from optifeat.report.document import BETTER
from optifeat.report.results import GUESSING, OVERALL, Pipeline, Results
from optifeat.study.cell import OK, STOPPED, UNSOUND, dimension_order
from optifeat.study.estimate import Estimate
from optifeat.study.significance import Interval

ONE_STANDARD_ERROR = 0.32  # as a p-value
_ROUNDING = 12  # decimals


@dataclass(frozen=True)
class Standing:
    """A pipeline's line in the list. Its numbers are NaN where it has no score to rank."""

    pipeline: Pipeline
    rank: float  # Over several data sets, the mean rank. The guess has none.
    mean: float
    interval: Interval | None
    n_datasets: int
    is_incomplete: bool  # It lacks a data set or a split.
    status: str  # the gravest on any data set
    dimension: str
    width: float
    fit_seconds: float
    n_train: float  # known only where its own `max_rows` left training rows out


class Ranking:
    """`order` has those with scores, best first. `standings` adds the guess and the rest."""

    def __init__(self, comparisons: Comparisons, scope: str | None = None):
        self.comparisons, self.results = comparisons, comparisons.results
        self.scope = self.results.scope if scope is None else scope
        self.datasets = self.results.within(self.scope)
        self.is_overall = self.scope == OVERALL
        scored = [one for one in self.results.ranked if self.results.rankable(one, self.scope)]
        self.ranks = self._mean_ranks(scored) if self.is_overall else self._places(scored)
        self.order = list(self.ranks)
        self.standings = {one: self.standing(one) for one in self._listed()}

    @property
    def first(self) -> Pipeline:
        return self.order[0]

    @property
    def focus(self) -> Pipeline | None:
        """The best pipeline of the study's focus, if it has one with scores."""
        return next((p for p in self.order if p.method == self.results.settings.focus), None)

    @property
    def reference(self) -> Pipeline:
        """What the verdict and the leaderboard set the others against."""
        return self.focus or self.first

    def compare(self, first: Pipeline, second: Pipeline) -> Comparison:
        return self.comparisons.get(self.scope, first, second)

    def beats_guess(self) -> bool:
        """Whether any pipeline does: by the test or, if none can be made, by its mean."""
        found = [one for p in self.order if (one := self.compare(p, GUESSING)).was_made]
        return any(one.mark == BETTER if one.was_tested else one.gain > 0 for one in found) or (
            bool(self.order) and not found
        )

    def best_of_other_kind(self) -> Pipeline | None:
        """Return the best with no transform if the first has one, and the other way round."""
        has_transform = self.results.has_transform
        return next((p for p in self.order if has_transform(p) != has_transform(self.first)), None)

    def standing(self, pipeline: Pipeline) -> Standing:
        tried = [e for n in self.datasets if (e := self.results.estimates[pipeline].get(n))]
        own = [one for one in tried if one.is_rankable]
        dimensions = sorted({one.key.dimension for one in tried}, key=dimension_order)
        statuses = [one.status for one in tried if one.status != OK]
        return Standing(
            pipeline,
            rank=self.ranks.get(pipeline, math.nan),
            mean=self._mean(pipeline),
            interval=self.results.interval(own[0]) if own and not self.is_overall else None,
            n_datasets=len(own),
            is_incomplete=len(own) < len(self.datasets) or any(e.is_incomplete for e in own),
            status=max(statuses, key=UNSOUND.__contains__, default=OK),
            dimension=", ".join(dimensions),
            width=_median([one.width for one in own]),
            fit_seconds=_median([one.fit_seconds for one in own]),
            n_train=_median([one.n_train for one in own]),
        )

    def stopped(self) -> dict[Pipeline, Estimate]:
        """Return those that had only the first splits of the one data set, best first."""
        own = {one: self.results.estimates[one].get(self.scope) for one in self.results.ranked}
        found = {p: e for p, e in own.items() if e and e.status == STOPPED and e.has_scores}
        return dict(
            sorted(found.items(), key=lambda both: -self.results.metric.sign * both[1].mean)
        )

    def _places(self, scored: list[Pipeline]) -> dict[Pipeline, float]:
        """Go by the mean. But to come first, a transform must lead by a standard error."""
        order = sorted(scored, key=lambda one: -self._merit(one))
        plain = next((one for one in order if not self.results.has_transform(one)), None)
        if plain and plain != order[0]:
            lead = self.compare(order[0], plain)
            if lead.gain <= 0 or lead.unadjusted_pvalue > ONE_STANDARD_ERROR:
                order.insert(0, order.pop(order.index(plain)))
        return {one: place for place, one in enumerate(order, start=1)}

    def _mean_ranks(self, scored: list[Pipeline]) -> dict[Pipeline, float]:
        """One, plus the share of data sets on which each other pipeline is ahead, a tie as half.

        With no score missing, that is the usual mean rank. Where either lacks one, the two tie.
        """
        ranks = dict.fromkeys(scored, 1.0)
        for first, second in itertools.permutations(scored, 2):
            wins, _, losses = self.compare(first, second).tally
            ranks[first] += (1 - (wins - losses) / len(self.datasets)) / 2
        order = sorted(scored, key=lambda one: (round(ranks[one], 9), -self._merit(one)))
        return {one: ranks[one] for one in order}

    def _listed(self) -> list[Pipeline]:
        """The guess stands after the last pipeline that scores better."""
        listed = list(self.order)
        if listed and self.results.rankable(GUESSING, self.scope):
            ahead = [n for n, one in enumerate(listed, 1) if self.compare(one, GUESSING).gain > 0]
            listed.insert(max(ahead, default=0), GUESSING)
        return list(dict.fromkeys([*listed, *self.stopped(), *self.results.ranked]))

    def _mean(self, pipeline: Pipeline) -> float:
        means = list(self.results.means(pipeline, self.scope).values())
        return float(np.mean(means)) if means else math.nan

    def _merit(self, pipeline: Pipeline) -> float:
        return round(self.results.metric.sign * self._mean(pipeline), _ROUNDING)


def highest(results: Results, means: dict[Pipeline, float]) -> list[Pipeline]:
    """Return the pipelines whose mean is the best, but for rounding error."""
    merits = {p: round(results.metric.sign * mean, _ROUNDING) for p, mean in means.items()}
    best = max(merits.values(), default=0)
    return [one for one, merit in merits.items() if merit == best]


def _median(values: list[float]) -> float:
    known = [one for one in values if not math.isnan(one)]
    return float(np.median(known)) if known else math.nan
