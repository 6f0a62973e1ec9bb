"""A study's stored scores, arranged for looking up."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from optifeat.errors import InputError
from optifeat.report.document import BLANK, INCOMPLETE, Cell, Text
from optifeat.report.palette import method_looks
from optifeat.report.scale import SCALES, Interval
from optifeat.stats import corrected_t_test
from optifeat.study.cell import (
    CLASS_AVERAGES,
    FAILED,
    NOT_APPLICABLE,
    OK,
    TIMEOUT,
    UNSOUND,
    dimension_order,
)
from optifeat.study.evaluation.metrics import guessing_scores
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import read_record
from optifeat.study.store.scores import (
    read_guesses,
    read_halves,
    read_hits,
    read_pooled,
    read_scores,
)

STATUS_WORDS = {FAILED: "failed", TIMEOUT: "timed out", NOT_APPLICABLE: "n/a"}
LARGEST, STRONGER, AT_RANDOM = "largest", "stronger", "at random"


class Key(NamedTuple):
    dataset: str
    method: str
    classifier: str
    dimension: str


@dataclass(frozen=True, eq=False)
class Run:
    """One method at one dimension, over the splits of one data set."""

    key: Key
    scores: NDArray  # One a split, NaN where there is none. Of a pooled metric, pseudo-values.
    problem: str  # The status of a split that was tried and gave no score; empty if none did.
    width: float  # The median over splits.
    fit_seconds: float  # The median over splits.

    @cached_property
    def known(self) -> NDArray:
        return self.scores[~np.isnan(self.scores)]

    @cached_property
    def mean(self) -> float:
        return float(self.known.mean()) if len(self.known) else math.nan

    @property
    def mark(self) -> str:
        return INCOMPLETE if len(self.known) < len(self.scores) else ""

    @property
    def is_impossible(self) -> bool:
        return self.problem == NOT_APPLICABLE and not len(self.known)

    @property
    def is_sound(self) -> bool:
        """Whether the mean can be ranked: that of the splits which happened to work cannot."""
        return not self.problem and len(self.known) > 0


class Results:
    """The scores under one metric: the report's, unless another is named."""

    def __init__(self, layout: Layout, metric: str | None = None):
        self.layout = layout
        self.record = read_record(layout.record)
        self.settings = self.record.report
        self.metric = metric or self.settings.metric or self.record.metric
        self.scale = SCALES[self.metric]
        self.scores = read_scores(layout.scores)
        self.looks = method_looks(self.record.methods)
        self._check_scores_match_record()
        self.runs = self._gather_runs()
        self.classifiers: list[str] = list(self.scores["classifier"].unique())
        self._by_dimension: dict[tuple[str, ...], dict[str, Run]] = {}
        for key in sorted(self.runs, key=lambda key: dimension_order(key.dimension)):
            self._by_dimension.setdefault(key[:3], {})[key.dimension] = self.runs[key]

    def run(self, dataset: str, method: str, classifier: str, dimension: str) -> Run | None:
        """Return a run that has scores, or None."""
        run = self.runs.get(Key(dataset, method, classifier, dimension))
        return run if run and len(run.known) else None

    def by_dimension(self, dataset: str, method: str, classifier: str) -> dict[str, Run]:
        """Return a method's runs, with scores or not: numbers rising, then auto, then full."""
        return self._by_dimension.get((dataset, method, classifier), {})

    def interval(self, run: Run, level: float | None = None) -> Interval | None:
        """Return the corrected t interval of a run's mean; on one split, Clopper and Pearson's."""
        level = level or self.settings.level
        if len(run.known) > 1:
            data, zeros = self.record.datasets[run.key.dataset], np.zeros_like(run.known)
            test = corrected_t_test(
                run.known, zeros, data.test_fraction, n_groups=data.groups or None
            )
            low, high = test.confidence_interval(1 - level)
            return max(low, 0.0), min(high, self.scale.highest)
        if (hits := self.hits.get(run.key)) is None:
            return None
        right, wrong = hits.sum(), len(hits) - hits.sum()
        return (
            float(special.betaincinv(right, wrong + 1, level / 2)) if right else 0.0,
            float(special.betaincinv(right + 1, wrong, 1 - level / 2)) if wrong else 1.0,
        )

    def method_cell(self, method: str) -> Text:
        return Text(method, colour=self.looks[method].colour)

    def score_cell(self, run: Run | None, with_interval: bool = False, bold: bool = False) -> Cell:
        """Return a run's mean for a table, or the reason that it has none."""
        if run is None or not len(run.known):
            return absence(run)
        interval = self.interval(run) if with_interval else None
        return self.scale.score(run.mean, interval, run.mark, bold)

    @cached_property
    def guesses(self) -> dict[str, dict[str, Run]]:
        """By data set, the scores of guessing the LARGEST class and of any STRONGER guess.

        The `method` of such a run is the number of the class guessed, or AT_RANDOM.
        """
        stored = dict(list(read_guesses(self.layout).groupby("dataset")))
        found: dict[str, dict[str, Run]] = {LARGEST: {}, STRONGER: {}}
        for dataset, data in self.record.datasets.items():
            if not data.class_sizes or (stored and dataset not in stored):
                continue
            runs = {
                guess: Run(Key(dataset, guess, "", ""), scores, "", math.nan, math.nan)
                for guess, scores in self._guess_scores(dataset, stored.get(dataset))
            }
            if (largest := runs[str(np.argmax(data.class_sizes))]).is_sound:
                found[LARGEST][dataset] = largest
                best = max(runs.values(), key=lambda run: self.scale.sign * run.mean)
                if not math.isclose(best.mean, largest.mean):
                    found[STRONGER][dataset] = best
        return found

    def _guess_scores(
        self, dataset: str, stored: pd.DataFrame | None
    ) -> Iterator[tuple[str, NDArray]]:
        data = self.record.datasets[dataset]
        if stored is None:  # format 1, without its cells
            losses = self.record.loss_matrix(dataset)
            for guess in range(len(data.classes)):
                score = guessing_scores(guess, data.class_sizes, losses)[self.metric]
                yield str(guess), np.full(data.splits, score)
        else:
            for name, rows in stored.groupby("guess"):
                yield name, rows.set_index("split")[self.metric].reindex(range(data.splits)).values
        if self.metric == "f1_macro":
            # Drawn by its share, each class has that share as its F1. This beats any one class.
            yield AT_RANDOM, np.full(data.splits, 1 / len(data.classes))

    @cached_property
    def hits(self) -> dict[Key, NDArray]:
        """Whether each test row was classified correctly, for data sets with a single split."""
        table = read_hits(self.layout)
        if table.empty or self.metric != "accuracy":
            return {}
        guesses = read_guesses(self.layout).rename(columns={"guess": "method"})
        table = pd.concat([table, guesses.assign(classifier="", dimension="")])
        rows = table[[*Key._fields, "hits"]].itertuples(index=False)
        return {Key(*key): np.array(list(hits)) == "1" for *key, hits in rows if hits}

    @cached_property
    def halves(self) -> dict[Key, NDArray]:
        """Mean scores of shape (halvings, 2), NaN where a fit within the half gave none."""
        table = read_halves(self.layout)
        if table.empty:
            return {}
        groups = table.groupby([*Key._fields, "halving", "half"])[self.metric]
        means = groups.mean().where(groups.count() == groups.size())
        halvings = range(int(table["halving"].max()) + 1)
        wide = means.unstack(["halving", "half"]).reindex(
            columns=pd.MultiIndex.from_product([halvings, (0, 1)])
        )
        rows = zip(wide.index, wide.to_numpy(), strict=True)
        return {Key(*key): row.reshape(-1, 2) for key, row in rows}

    def _check_scores_match_record(self) -> None:
        scores, datasets = self.scores, self.record.datasets
        counts = {name: data.splits for name, data in datasets.items()}
        splits = scores["dataset"].map(counts).astype(float)
        fits = (
            scores["method"].isin(self.record.methods)
            & scores["status"].isin([OK, *STATUS_WORDS])
            & pd.to_numeric(scores["split"], errors="coerce").between(0, splits - 1)
            & ~scores.duplicated([*Key._fields, "split"])
        )
        if not fits.all():
            raise InputError(
                f"Row {np.argmin(fits) + 1} of {self.layout.scores} is repeated, or is not a cell "
                f"of the study in {self.layout.record.name}. Run the study to write both again."
            )

    def _scores_or_pseudo_values(self) -> NDArray:
        own = self.scores[self.metric].to_numpy()
        if self.metric not in CLASS_AVERAGES or not self.record.pooling:
            return own
        cell = [*Key._fields, "split"]
        pooled = read_pooled(self.layout)
        if pooled.empty:
            raise InputError(
                f"{self.layout.pooled} is missing. Delete scores.csv, and run the study again."
            )
        found = self.scores[cell].merge(pooled, "left", cell, indicator=True)
        return np.where(found["_merge"] == "both", found[self.metric], own)

    def _gather_runs(self) -> dict[Key, Run]:
        table = self.scores
        split, status = table["split"].to_numpy(dtype=int), table["status"].to_numpy(dtype=object)
        values = np.where(status == OK, self._scores_or_pseudo_values(), np.nan)
        groups = table.groupby(list(Key._fields), sort=False)
        positions, runs = groups.indices, {}
        for names, width, seconds in groups[["width", "fit_seconds"]].median().itertuples():
            key, rows = Key(*names), positions[names]
            scores = np.full(self.record.datasets[key.dataset].splits, np.nan)
            scores[split[rows]] = values[rows]
            problem = next((word for word in STATUS_WORDS if word in status[rows]), "")
            runs[key] = Run(key, scores, problem, width, seconds)
        return runs


def absence(run: Run | None) -> Text:
    """Return the table cell that says why a run has no usable score."""
    if run is None:
        return Text(BLANK, tone="muted")
    word = STATUS_WORDS.get(run.problem, "undefined")
    return Text(word, tone="bad" if run.problem in UNSOUND else "muted")
