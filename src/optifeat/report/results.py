"""A study's stored estimates under one metric, by pipeline and data set."""

import math
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from optifeat.errors import InputError
from optifeat.report.document import INCOMPLETE, Label, Number
from optifeat.report.symbols import COLOURS, GREY, Symbol, symbols_for
from optifeat.report.words import Words
from optifeat.study.cell import AUTO, FULL, NOT_APPLICABLE, dimension_order
from optifeat.study.config.presets import RAW
from optifeat.study.estimate import BEST_COLUMN, GUESS, Estimate
from optifeat.study.estimators.spec import PASSTHROUGH
from optifeat.study.metrics.base import REGRESSION
from optifeat.study.significance import TESTS, Interval
from optifeat.study.store.estimates import read_estimates
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import read_record
from optifeat.study.store.scores import read_scores

OVERALL = ""  # the scope of all the counted data sets; any other scope is one's name
# uci121 sets whose test file is scaled otherwise than the training rows. docs/data.md says how.
BROKEN_TEST_FILES = ("audiology-std", "hayes-roth", "image-segmentation")


class Pipeline(NamedTuple):
    """With no dimension, it stands at its ranked one, which differs between data sets."""

    method: str
    classifier: str = ""
    dimension: str = ""


class Scale(NamedTuple):
    """How the scores of one scope are printed."""

    title: str
    factor: int
    digits: int
    is_relative: bool = False  # to the guess's score

    @property
    def label(self) -> str:
        unit = " (% of guessing's)" if self.is_relative else " (%)" * (self.factor == 100)
        return self.title[0].upper() + self.title[1:] + unit

    def number(
        self, value: float, interval: Interval | None = None, incomplete: bool = False
    ) -> Number:
        scaled = interval and (self.factor * interval[0], self.factor * interval[1])
        return Number(self.factor * value, self.digits, False, scaled, INCOMPLETE * incomplete)


GUESSING, ONE_COLUMN = Pipeline(GUESS), Pipeline(BEST_COLUMN)


class Results:
    """`estimates` holds the series with no optional axis, and `ranked` the pipelines that compete.

    The methods to `leave_out` are in none of its lists, but their cells' failures still show.
    """

    def __init__(self, layout: Layout, metric: str | None = None, leave_out: Collection[str] = ()):
        self.layout = layout
        self.record = record = read_record(layout.record)
        self.settings, self.test = record.report, TESTS[record.report.test]
        self.series = read_estimates(layout, metric, record)
        self.metric = record.metrics[metric or self.settings.metric or record.metric]
        # A study may have both kinds of target, and then each metric suits only some data sets.
        self.data = {
            name: data
            for name, data in record.datasets.items()
            if record.target(name).accepts(self.metric.name)
        }
        self.task = record.target(next(iter(self.data))).task
        self.decided_by = record.metrics[record.metric_of(next(iter(self.data)))]
        self.left_out = leave_out
        self._words: dict[tuple[str, str], Words] = {}
        self.methods = [name for name in record.methods if name not in leave_out]
        self.classifiers = self._classifiers()
        self.estimates: dict[Pipeline, dict[str, Estimate]] = {GUESSING: {}, ONE_COLUMN: {}}
        for key, estimate in self.series.items():
            is_shown = key.method in self.methods and key.classifier in self.classifiers
            if key.is_main and (is_shown or not key.classifier):
                pipeline = Pipeline(key.method, key.classifier, key.dimension)
                self.estimates.setdefault(pipeline, {})[key.dataset] = estimate
        self.pipelines = sorted((one for one in self.estimates if one.classifier), key=self._place)
        self.ranked = self._at_ranked_dimensions()
        scored = {name for one in self.ranked for name in self.rankable(one)}
        self.datasets = [name for name in self.data if name in scored]
        self.broken = [name for name in self.datasets if self._has_broken_test_file(name)]
        aside = {*self.settings.set_aside, *self.broken}
        counted = [name for name in self.datasets if name not in aside]
        self.counted = counted or self.datasets or list(self.data)
        self.scope = self.counted[0] if len(self.counted) == 1 else OVERALL

    def in_metric(self, metric: str) -> "Results":
        return Results(self.layout, metric, self.left_out)

    @cached_property
    def cells(self) -> pd.DataFrame:
        cells = read_scores(self.layout.scores)
        return cells[cells["dataset"].isin(self.data)]

    def within(self, scope: str) -> list[str]:
        return self.counted if scope == OVERALL else [scope]

    def rankable(self, pipeline: Pipeline, scope: str | None = None) -> dict[str, Estimate]:
        """Return a pipeline's usable estimates by data set, within a scope or else anywhere."""
        own = self.estimates[pipeline]
        names = own if scope is None else self.within(scope)
        return {name: own[name] for name in names if name in own and own[name].is_rankable}

    def means(self, pipeline: Pipeline, scope: str) -> dict[str, float]:
        """Return its mean on each data set of a scope. Across them, scores must have no unit."""
        return {
            name: one.mean / (self.unit(name) if scope == OVERALL else 1)
            for name, one in self.rankable(pipeline, scope).items()
        }

    def unit(self, scope: str) -> float:
        """Return the size of a score there: one, or the guess's if it is in the target's units."""
        guess = self.estimates[GUESSING].get(scope) if self.metric.has_unit else None
        return abs(guess.mean) if guess and abs(guess.mean) > 0 else 1.0

    def rope(self, scope: str) -> float:
        return self.settings.rope * self.unit(scope)

    def interval(self, estimate: Estimate) -> Interval | None:
        return self.test.interval(estimate, self.settings.level)

    @cached_property
    def family_of(self) -> dict[str, str]:
        """The source of each counted uci121 set that shares it with another."""
        facts = {name: self.record.uci121_facts(name) for name in self.counted}
        found = {name: one["family"] for name, one in facts.items() if one}
        sizes = Counter(found.values())
        return {name: family for name, family in found.items() if sizes[family] > 1}

    def has_published_splits(self, dataset: str) -> bool:
        is_uci121 = bool(self.record.entry(dataset).get("uci121"))
        return is_uci121 and self.record.datasets[dataset].splitting.startswith("the source's own")

    def has_transform(self, pipeline: Pipeline) -> bool:
        estimator = self.method_entry(pipeline.method).get("estimator") or pipeline.method
        return bool(pipeline.classifier) and estimator not in (RAW, PASSTHROUGH)

    def method_entry(self, method: str) -> dict[str, Any]:
        """Return what the study file says of a method."""
        return self.record.settings.get("methods", {}).get(method, {})

    def classifier_entry(self, pipeline: Pipeline) -> dict[str, Any]:
        """raw takes a classifier that it lacks from the first method that has it."""
        kind = "regressors" if self.task == REGRESSION else "classifiers"
        shared = self.record.settings.get(kind) or {}
        methods = (pipeline.method, *self.record.methods)
        offered = (self.method_entry(name).get(kind) or shared for name in methods)
        return next((own[pipeline.classifier] for own in offered if pipeline.classifier in own), {})

    # How pipelines and numbers are shown, alike in every sentence, table and figure.

    def words(self, template: str, package: str = "optifeat.report") -> Words:
        if (template, package) not in self._words:
            context = {"results": self, "metric": self.metric, "settings": self.settings}
            self._words[template, package] = Words(template, package, **context)
        return self._words[template, package]

    def name(self, pipeline: Pipeline) -> str:
        """Leave out what goes without saying: the only classifier, and the ranked dimension."""
        method, classifier, dimension = pipeline
        if not classifier:
            return "guessing" if pipeline == GUESSING else method
        name = method
        if len(self.classifiers) > 1 and (self.has_transform(pipeline) or method != RAW):
            name = method if method == classifier else f"{classifier} after {method}"
        elif len(self.classifiers) > 1:
            name = f"{classifier} alone" if classifier in self._after_a_method else classifier
        return name if pipeline in self.ranked or not dimension else f"{name} at {dimension}"

    def symbol(self, pipeline: Pipeline) -> Symbol:
        return self._symbols.get(pipeline[:2], Symbol("#aab2bc", "x"))

    def label(self, pipeline: Pipeline) -> Label:
        return Label(self.name(pipeline), self.symbol(pipeline).colour)

    def scale(self, scope: str | None = None) -> Scale:
        """Return that of a data set, or of all. By default it is that of the ranked list."""
        metric, scope = self.metric, self.scope if scope is None else scope
        if not metric.has_unit:
            return Scale(metric.title, metric.factor, metric.digits)
        if scope == OVERALL:
            return Scale(metric.title, 100, 1, is_relative=True)
        return Scale(
            metric.title, 1, max(metric.digits - math.floor(math.log10(self.unit(scope))), 0)
        )

    @cached_property
    def _after_a_method(self) -> set[str]:
        """The classifiers whose name on its own would not say that there is no transform."""
        return {name for one in self.pipelines if one.method != RAW for name in one[:2]}

    @cached_property
    def _symbols(self) -> dict[tuple[str, ...], Symbol]:
        pairs = sorted(dict.fromkeys(one[:2] for one in self.pipelines), key=lambda p: p[0] != RAW)
        return symbols_for(pairs, (GREY, *COLOURS))

    def _classifiers(self) -> list[str]:
        """raw runs with every method's classifiers, and so loses those of the methods left out."""
        pairs = dict.fromkeys((key.method, key.classifier) for key in self.series if key.classifier)
        theirs, ours = (
            {classifier for method, classifier in pairs if method in names}
            for names in (self.left_out, {*self.methods} - {RAW})
        )
        unused = theirs - ours if ours else set()
        return list(dict.fromkeys(name for _, name in pairs if name not in unused))

    def _place(self, pipeline: Pipeline) -> tuple[object, ...]:
        method, classifier, dimension = pipeline
        return (
            self.methods.index(method),
            self.classifiers.index(classifier),
            dimension_order(dimension),
        )

    def _at_ranked_dimensions(self) -> list[Pipeline]:
        stated, present = self.settings.dimension, {one.dimension for one in self.pipelines}
        if stated and present and str(stated) not in present and not self.record.cells_left:
            raise InputError(
                f"report.dimension is {stated}, but the study has scores only at "
                f"{', '.join(sorted(present, key=dimension_order))}. Choose one of those, or add "
                "it to `dimensions`."
            )
        chosen: dict[Pipeline, dict[str, Estimate]] = {
            one._replace(dimension=""): {} for one in self.pipelines
        }
        for dataset in self.data:
            offered: dict[Pipeline, dict[str, Estimate]] = {}
            for one in self.pipelines:
                if estimate := self.estimates[one].get(dataset):
                    offered.setdefault(one._replace(dimension=""), {})[one.dimension] = estimate
            for one, estimate in _ranked_estimates(offered, str(stated or "")).items():
                chosen[one][dataset] = estimate
        ranked = []
        for one, own in chosen.items():
            if dimensions := {estimate.key.dimension for estimate in own.values()}:
                named = one._replace(dimension=min(dimensions))
                ranked.append(named if self.estimates[named] == own else one)
                self.estimates[ranked[-1]] = own
        return ranked

    def _has_broken_test_file(self, dataset: str) -> bool:
        source = self.record.entry(dataset).get("uci121")
        return source in BROKEN_TEST_FILES and self.has_published_splits(dataset)


def _ranked_estimates(
    offered: dict[Pipeline, dict[str, Estimate]], stated: str
) -> dict[Pipeline, Estimate]:
    """Pick each pipeline's dimension on one data set. No score has a say in it."""
    only_numbers = not any(
        AUTO in own or (FULL in own and len(own) > 1) for own in offered.values()
    )
    chosen = {}
    for pipeline, own in offered.items():
        if list(own) == [FULL]:
            wanted = [FULL]
        elif stated:
            wanted = [stated]
        elif only_numbers:  # the largest that applies
            wanted = [n for n in own if own[n].status != NOT_APPLICABLE][::-1] or list(own)
        else:
            wanted = [AUTO, FULL]
        if estimate := next((own[name] for name in wanted if name in own), None):
            chosen[pipeline] = estimate
    return chosen
