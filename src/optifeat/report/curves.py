"""Scores along one axis, with the others at their defaults.

The axis is the dimension, the training rows, the added noise or a swept parameter. Along the last
three, each pipeline stands at its ranked dimension.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from optifeat.files import slug
from optifeat.report.document import Number, ReportTable, Row
from optifeat.report.results import Pipeline, Results
from optifeat.report.tables import mean_or_absence
from optifeat.study.cell import OPTIONAL_AXES, CellKey, dimension_order, variant_params
from optifeat.study.estimate import Estimate
from optifeat.study.splits.protocol import n_rows_at

DIMENSION, VARIANT, TRAIN_SIZE, NOISE = "dimension", "variant", "train_size", "noise_columns"
_STEMS = {
    DIMENSION: "dimensions",
    VARIANT: "sweep",
    TRAIN_SIZE: "learning-curve",
    NOISE: "noise-curve",
}
_TITLES = {DIMENSION: "Dimension", TRAIN_SIZE: "Training rows", NOISE: "Noise columns"}

Points = dict[str, Estimate]  # by place: a value on the axis, as scores.csv spells it


@dataclass(frozen=True)
class CurveSet:
    """What one figure shows: one classifier's pipelines on one data set."""

    results: Results
    axis: str
    dataset: str
    classifier: str
    lines: dict[Pipeline, Points]
    levels: dict[Pipeline, Estimate]  # scores to compare with, which do not move along the axis

    @property
    def name(self) -> str:
        parts = [self.dataset, *(one.method for one in self.lines if self.axis == VARIANT)]
        parts += [self.classifier] * (len(self.results.classifiers) > 1)
        return f"{_STEMS[self.axis]}-{'--'.join(map(slug, parts))}"

    @property
    def axis_title(self) -> str:
        return _TITLES.get(self.axis) or next(iter(variant_params(next(iter(self.places)))))

    @property
    def places(self) -> dict[str, float | str]:
        """Each place with its value: rising numbers, or else categories in their order."""
        names = list(dict.fromkeys(place for own in self.lines.values() for place in own))
        if self.axis == DIMENSION:
            return {name: name for name in sorted(names, key=dimension_order)}
        if self.axis == VARIANT:
            values = {name: value for name in names for value in variant_params(name).values()}
        else:
            data = self.results.record.datasets[self.dataset]
            n_train = round(data.rows * (1 - data.test_fraction))  # the mean over the splits
            values = {
                n: n_rows_at(n, n_train) if self.axis == TRAIN_SIZE else int(n) for n in names
            }
        if all(type(value) in (int, float) and math.isfinite(value) for value in values.values()):
            return dict(sorted(values.items(), key=lambda item: item[1]))
        return {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in values.items()
        }

    def points(self) -> Iterator[tuple[Pipeline, str, Estimate]]:
        """Yield each pipeline, place and estimate. A level has no place."""
        places = self.places
        for pipeline, own in self.lines.items():
            yield from ((pipeline, place, own[place]) for place in places if place in own)
        yield from ((pipeline, "", estimate) for pipeline, estimate in self.levels.items())

    def titled(self, is_drawn: bool) -> tuple[str, str]:
        return self.results.words("captions.j2").titled("curves", curves=self, is_drawn=is_drawn)

    def table(self) -> ReportTable:
        results, places, rows = self.results, self.places, []
        for pipeline, place, estimate in self.points():
            row: Row = {"Method": pipeline.method, "Dimension": estimate.key.dimension}
            if self.axis == VARIANT:
                chosen = "chosen on inner folds" * (pipeline in self.lines)
                row["Value"] = str(places[place]) if place else chosen
            elif self.axis != DIMENSION:
                row[self.axis_title] = Number(float(places[place]), 0)
            if self.axis == TRAIN_SIZE:
                row["Size asked for"] = place
            row[results.scale(self.dataset).label] = mean_or_absence(results, estimate)
            row |= {"Width": Number(estimate.width, 0), "Splits": Number(len(estimate.known), 0)}
            rows.append(row)
        return ReportTable(self.name, *self.titled(is_drawn=False), rows)


def curve_sets(results: Results) -> dict[str, list[CurveSet]]:
    """Return them by data set. Along each axis, some pipeline must have more than one point."""
    along: dict[tuple[str, CellKey], Points] = {}  # by the axis, and the key at its default
    for key, estimate in results.series.items():
        for axis, default in OPTIONAL_AXES.items():
            main = key._replace(**{axis: default})
            along.setdefault((axis, main), {})[str(getattr(key, axis))] = estimate
    return {
        name: [one for c in results.classifiers for one in _curve_sets(results, name, c, along)]
        for name in results.data
    }


def _curve_sets(
    results: Results, dataset: str, classifier: str, along: dict[tuple[str, CellKey], Points]
) -> Iterator[CurveSet]:
    def here(pipelines: list[Pipeline]) -> dict[Pipeline, Estimate]:
        own = (one for one in pipelines if one.classifier == classifier)
        return {one: e for one in own if (e := results.estimates[one].get(dataset))}

    by_dimension: dict[Pipeline, Points] = {}
    for one, estimate in here(results.pipelines).items():
        if estimate.has_scores:
            by_dimension.setdefault(one._replace(dimension=""), {})[one.dimension] = estimate
    if any(len(own) > 1 for own in by_dimension.values()):
        lines = {one: own for one, own in by_dimension.items() if results.has_transform(one)}
        levels = {
            one: e for one, own in by_dimension.items() if one not in lines for e in own.values()
        }
        yield CurveSet(results, DIMENSION, dataset, classifier, lines, levels)

    ranked = here(results.ranked)
    for one, estimate in ranked.items():
        if variants := {name: e for name, e in along[VARIANT, estimate.key].items() if name}:
            shown = (one.method, results.settings.baseline)
            levels = {other: e for other, e in ranked.items() if other.method in shown}
            yield CurveSet(results, VARIANT, dataset, classifier, {one: variants}, levels)
    for axis in (TRAIN_SIZE, NOISE):
        lines = {one: along[axis, estimate.key] for one, estimate in ranked.items()}
        if any(len(own) > 1 for own in lines.values()):
            yield CurveSet(results, axis, dataset, classifier, lines, {})


def conditions(cells: pd.DataFrame) -> pd.Series:
    """Name each cell's optional axes that are off their default, such as "train_size 0.5"."""
    names = pd.Series("", index=cells.index, dtype=str)
    for axis, default in OPTIONAL_AXES.items():
        if axis in cells:  # scores.csv has the column only if the study uses the axis.
            values = cells[axis].astype(str)
            names = names.where(values == str(default), names + f", {axis} " + values)
    return names.str.removeprefix(", ")


def conditions_off_the_curves(cells: pd.DataFrame) -> pd.Series:
    """Name the condition of each cell that lies on no curve's axis, such as a size with noise."""
    # At any size or noise, the variants count through the one that is chosen among them.
    found = conditions(cells.drop(columns=VARIANT, errors="ignore"))
    return found[found.str.contains(", ")]
