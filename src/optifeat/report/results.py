"""A study's stored scores, arranged for looking up.

The series hold only the main cells: those with every optional axis at its default.
"""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from optifeat.errors import InputError
from optifeat.report.scale import SCALES
from optifeat.stats import corrected_t_test
from optifeat.stats.one_dataset import Difference
from optifeat.stats.over_rows import FEWEST_GROUPS, calibrated_test, periods_test, single_split_test
from optifeat.study.cell import (
    CLASS_AVERAGES,
    NOT_APPLICABLE,
    OK,
    OPTIONAL_AXES,
    SERIES_COLUMNS,
    UNSOUND,
    CellKey,
    dimension_order,
)
from optifeat.study.config.model import SKIPPED
from optifeat.study.config.presets import RAW
from optifeat.study.evaluation.metrics import guessing_scores
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import read_record
from optifeat.study.store.scores import (
    PAIR_COLUMNS,
    read_guesses,
    read_halves,
    read_hits,
    read_pooled,
    read_row_errors,
    read_scores,
)

Interval = tuple[float, float]
LARGEST, STRONGER, AT_RANDOM = "largest", "stronger", "at random"
MCNEMAR = "mcnemar"
TESTS_OVER_ROWS = CALIBRATED, OVER_ROWS, OVER_PERIODS = "calibrated", "test_rows", "periods"
_PROBLEMS = (*UNSOUND, NOT_APPLICABLE)  # the gravest first
_MAIN_COLUMNS = [name for name in SERIES_COLUMNS if name not in OPTIONAL_AXES]


@dataclass(frozen=True, eq=False)
class Series:
    """The cells that differ only in their split, and so give one mean."""

    key: CellKey
    scores: NDArray  # One a split, NaN where there is none. Of a pooled metric, pseudo-values.
    problem: str = ""  # The status of a split that was tried and gave no score, if any did.
    width: float = math.nan  # The median over splits.
    fit_seconds: float = math.nan  # The median over splits.
    is_skipped: bool = False  # by the study file

    @cached_property
    def known(self) -> NDArray:
        return self.scores[~np.isnan(self.scores)]

    @cached_property
    def mean(self) -> float:
        return float(self.known.mean()) if self.has_scores else math.nan

    @property
    def has_scores(self) -> bool:
        return len(self.known) > 0

    @property
    def is_incomplete(self) -> bool:
        return len(self.known) < len(self.scores)

    @property
    def is_impossible(self) -> bool:
        return self.problem == NOT_APPLICABLE and not self.has_scores

    @property
    def is_rankable(self) -> bool:
        """The mean of the splits that happened to work cannot be ranked."""
        return not self.problem and self.has_scores


class Results:
    """The scores under one metric: the report's, unless another is named."""

    def __init__(self, layout: Layout, metric: str | None = None):
        self.layout = layout
        self.record = read_record(layout.record)
        self.settings = self.record.report
        self.metric = metric or self.settings.metric or self.record.metric
        self.scale = SCALES[self.metric]
        self.cells = self.every_cell = read_scores(layout.scores)
        self._check_cells_match_record()
        self._keep(self._gather_series(main_rows(self.cells)))

    def without(self, methods: Collection[str]) -> "Results":
        """Leave methods out of all but `every_cell`, so that their failures still show."""
        kept, others = copy(self), [name for name in self.record.methods if name not in methods]
        kept.record = self.record.model_copy(update={"methods": others})
        # raw runs with every method's classifiers, and so loses those that only these have.
        theirs, ours = (
            {key.classifier for key in self.series if key.method in names}
            for names in (methods, {*others} - {RAW})
        )
        unused = theirs - ours if ours else set()

        def is_kept(key: CellKey) -> bool:
            return key.method not in methods and key.classifier not in unused

        cells = self.cells
        kept.cells = cells[~cells["method"].isin(methods) & ~cells["classifier"].isin(unused)]
        kept._keep({key: one for key, one in self.series.items() if is_kept(key)})
        return kept

    def by_dimension(self, dataset: str, method: str, classifier: str) -> dict[str, Series]:
        """Return a method's series, with scores or not: numbers rising, then auto, then full."""
        keys = (CellKey(dataset, method, classifier, name) for name in self.dimensions)
        return {key.dimension: self.series[key] for key in keys if key in self.series}

    @cached_property
    def family_of(self) -> dict[str, str]:
        """The source of each uci121 set that shares it with another set of the study."""
        sets = {name: self.record.uci121_facts(name) for name in self.record.datasets}
        found = {name: one["family"] for name, one in sets.items() if one}
        sizes = Counter(found.values())
        return {name: family for name, family in found.items() if sizes[family] > 1}

    def once_a_family(self, datasets: list[str], means: NDArray) -> NDArray:
        """Average the rows of `means` whose data sets share a source."""
        if not (self.family_of and datasets):
            return means
        units = [f"+{self.family_of[n]}" if n in self.family_of else f"-{n}" for n in datasets]
        return pd.DataFrame(means).groupby(np.array(units), sort=False).mean().to_numpy()

    def is_pooled(self, dataset: str) -> bool:
        return self.metric in CLASS_AVERAGES and dataset in self.record.pooling

    def test_on(self, dataset: str, asked: str | None = None) -> str:
        """Return the test that a data set's splits allow, in place of the one asked for."""
        data, asked = self.record.datasets[dataset], asked or self.settings.test
        if data.splits == 1:
            is_exact = self.metric == "accuracy" and not data.groups
            return MCNEMAR if is_exact or dataset not in self._row_df else OVER_ROWS
        if data.is_in_periods and asked == CALIBRATED:
            return OVER_PERIODS
        # Halves of the rows would not be a past and a future.
        return "corrected_t" if data.is_in_periods and asked == "conservative_z" else asked

    def test_over_rows(self, first: Series, second: Series | None) -> Difference | None:
        """Test the first's gain over the second, or else its mean, if the report's test does so."""
        dataset = first.key.dataset
        data, test = self.record.datasets[dataset], self.test_on(dataset)
        if test not in TESTS_OVER_ROWS or (test != OVER_ROWS and 0 < data.groups < FEWEST_GROUPS):
            return None
        a, b, pair = first.scores, np.zeros_like(first.scores), {first.key}
        if second is not None:
            a, b = self.scale.sign * first.scores, self.scale.sign * second.scores
            if second.key.method != AT_RANDOM:  # whose score is a constant
                pair.add(second.key)
        error = self._row_errors.get(frozenset(pair), math.nan)
        if np.isnan(a + b + error).any():
            return None
        if test == OVER_ROWS:
            return single_split_test(a, b, error, self._row_df[dataset])
        make = periods_test if test == OVER_PERIODS else calibrated_test
        return make(a, b, data.test_fraction, error, self._row_df[dataset])

    def tuned(self, cell: CellKey) -> dict[str, Any]:
        """Return the values that inner folds chose for a main cell."""
        cells = main_rows(self.cells).set_index([*_MAIN_COLUMNS, "split"])
        return json.loads(cells["tuned"][cell[: len(_MAIN_COLUMNS) + 1]] or "{}")

    def standard_deviation(self, series: Series) -> float:
        """Return that of the splits' scores. Pseudo-values are no scores, and so give NaN."""
        if len(series.known) < 2 or self.is_pooled(series.key.dataset):
            return math.nan
        return float(series.known.std(ddof=1))

    def interval(self, series: Series, level: float | None = None) -> Interval | None:
        """Return a mean's interval, by the report's test if that is over rows."""
        if test := self.test_over_rows(series, None):
            return self._within_scale(test, level or self.settings.level)
        return self.plain_interval(series, level)

    def plain_interval(
        self, series: Series, level: float | None = None, hits: NDArray | None = None
    ) -> Interval | None:
        """Return the corrected t's, or Clopper and Pearson's for accuracy on one split.

        Unlike a test over rows, these can be had at every point of a curve.
        """
        level, data = level or self.settings.level, self.record.datasets[series.key.dataset]
        if len(series.known) > 1:
            zeros, n_groups = np.zeros_like(series.known), data.groups or None
            test = corrected_t_test(series.known, zeros, data.test_fraction, n_groups=n_groups)
            return self._within_scale(test, level)
        hits = self.hits.get(series.key, hits)
        if hits is None or self.test_on(series.key.dataset) != MCNEMAR:
            return None
        right, wrong = hits.sum(), len(hits) - hits.sum()
        return (
            float(special.betaincinv(right, wrong + 1, level / 2)) if right else 0.0,
            float(special.betaincinv(right + 1, wrong, 1 - level / 2)) if wrong else 1.0,
        )

    @cached_property
    def guesses(self) -> dict[str, dict[str, Series]]:
        """By data set, the scores of guessing the LARGEST class and of any STRONGER guess.

        The `method` of such a series is the number of the class guessed, or AT_RANDOM.
        """
        stored = dict(list(main_rows(read_guesses(self.layout)).groupby("dataset")))
        found: dict[str, dict[str, Series]] = {LARGEST: {}, STRONGER: {}}
        for dataset, data in self.record.datasets.items():
            if not data.class_sizes or (stored and dataset not in stored):
                continue
            by_guess = {
                guess: Series(CellKey(dataset, guess, "", ""), scores)
                for guess, scores in self._guess_scores(dataset, stored.get(dataset))
            }
            if (largest := by_guess[str(np.argmax(data.class_sizes))]).is_rankable:
                found[LARGEST][dataset] = largest
                best = max(by_guess.values(), key=lambda series: self.scale.sign * series.mean)
                if not math.isclose(best.mean, largest.mean):
                    found[STRONGER][dataset] = best
        return found

    @cached_property
    def hits(self) -> dict[CellKey, NDArray]:
        """Whether each test row was classified correctly, for data sets with a single split."""
        rows = main_rows(read_hits(self.layout))
        if rows.empty or self.metric != "accuracy":
            return {}
        guesses = main_rows(read_guesses(self.layout)).rename(columns={"guess": "method"})
        rows = pd.concat([rows, guesses.assign(classifier="", dimension="")])
        pairs = rows.set_index(_MAIN_COLUMNS)["hits"].items()
        return {CellKey(*names): np.array(list(hits)) == "1" for names, hits in pairs if hits}

    @cached_property
    def halves(self) -> dict[CellKey, NDArray]:
        """Mean scores of shape (halvings, 2), NaN where a fit within the half gave none."""
        rows = main_rows(read_halves(self.layout))
        if rows.empty:
            return {}
        groups = rows.groupby([*_MAIN_COLUMNS, "halving", "half"])[self.metric]
        means = groups.mean().where(groups.count() == groups.size())
        halvings = range(int(rows["halving"].max()) + 1)
        wide = means.unstack(["halving", "half"]).reindex(
            columns=pd.MultiIndex.from_product([halvings, (0, 1)])
        )
        pairs = zip(wide.index, wide.to_numpy(), strict=True)
        return {CellKey(*names): row.reshape(-1, 2) for names, row in pairs}

    @cached_property
    def _row_error_table(self) -> pd.DataFrame:
        return read_row_errors(self.layout)

    @cached_property
    def _row_df(self) -> dict[str, float]:
        rows = self._row_error_table
        column = "class_df" if self.metric in CLASS_AVERAGES else "df"
        return dict(zip(rows["dataset"], rows[column], strict=True))

    @cached_property
    def _row_errors(self) -> dict[frozenset[CellKey], float]:
        found = {}
        columns = self._row_error_table[["dataset", *PAIR_COLUMNS, self.metric]]
        for dataset, *names, error in columns.itertuples(index=False):
            sides = (CellKey(dataset, *side) for side in (names[:3], names[3:]) if side[0])
            found[frozenset(sides)] = error
        return found

    def _keep(self, series: dict[CellKey, Series]) -> None:
        self.series = series
        self.classifiers = list(dict.fromkeys(key.classifier for key in series))
        self.dimensions = sorted({key.dimension for key in series}, key=dimension_order)

    def _within_scale(self, test: Difference, level: float) -> Interval:
        low, high = test.confidence_interval(1 - level)
        return max(low, 0.0), min(high, self.scale.highest)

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

    def _check_cells_match_record(self) -> None:
        cells, datasets = self.cells, self.record.datasets
        counts = {name: data.splits for name, data in datasets.items()}
        splits = cells["dataset"].map(counts).astype(float)
        matches = (
            cells["method"].isin(self.record.methods)
            & cells["status"].isin([OK, *_PROBLEMS])
            & pd.to_numeric(cells["split"], errors="coerce").between(0, splits - 1)
            & ~cells.duplicated([name for name in CellKey._fields if name in cells])
        )
        if not matches.all():
            raise InputError(
                f"Row {np.argmin(matches) + 1} of {self.layout.scores} is repeated, or is not a "
                f"cell of the study in {self.layout.record.name}. Run the study to write both "
                "again."
            )

    def _scores_or_pseudo_values(self, cells: pd.DataFrame) -> NDArray:
        own = cells[self.metric].to_numpy()
        if self.metric not in CLASS_AVERAGES or not self.record.pooling:
            return own
        pooled = read_pooled(self.layout)
        if pooled.empty:
            raise InputError(
                f"{self.layout.pooled} is missing. Delete scores.csv, and run the study again."
            )
        key = [*_MAIN_COLUMNS, "split"]
        found = cells[key].merge(main_rows(pooled), "left", key, indicator=True)
        return np.where(found["_merge"] == "both", found[self.metric], own)

    def _gather_series(self, cells: pd.DataFrame) -> dict[CellKey, Series]:
        split, status = cells["split"].to_numpy(dtype=int), cells["status"].to_numpy(dtype=object)
        values = np.where(status == OK, self._scores_or_pseudo_values(cells), np.nan)
        groups = cells.groupby(_MAIN_COLUMNS, sort=False)
        is_skipped = (cells["reason"] == SKIPPED).to_numpy(dtype=bool)
        positions, found = groups.indices, {}
        for names, width, seconds in groups[["width", "fit_seconds"]].median().itertuples():
            key, rows = CellKey(*names), positions[names]
            scores = np.full(self.record.datasets[key.dataset].splits, np.nan)
            scores[split[rows]] = values[rows]
            problem = next((word for word in _PROBLEMS if word in status[rows]), "")
            found[key] = Series(key, scores, problem, width, seconds, is_skipped[rows].any())
        return found


def other_conditions(rows: pd.DataFrame) -> pd.Series:
    """Name each row's optional axes that are off their default, such as "train_size 0.5"."""
    names = pd.Series("", index=rows.index, dtype=str)
    for axis, default in OPTIONAL_AXES.items():
        if axis in rows:  # A file has the column only if the study uses the axis.
            values = rows[axis].astype(str)
            names = names.where(values == str(default), names + f", {axis} " + values)
    return names.str.removeprefix(", ")


def main_rows(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[other_conditions(rows) == ""]
