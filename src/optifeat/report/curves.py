"""Scores along one optional axis, with the others at their defaults: numbers only.

Each method stands at the dimension at which it is ranked.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.results import Interval, Results, Series, other_conditions
from optifeat.study.cell import (
    CLASS_AVERAGES,
    NOT_APPLICABLE,
    OK,
    OPTIONAL_AXES,
    SERIES_COLUMNS,
    UNSOUND,
    CellKey,
    variant_params,
)
from optifeat.study.splits.protocol import n_rows_at
from optifeat.study.store.scores import read_hits, read_pooled

TRAIN_SIZE, NOISE_COLUMNS, VARIANT = AXES = ("train_size", "noise_columns", "variant")


class Estimate(NamedTuple):
    series: Series
    interval: Interval | None


@dataclass(frozen=True)
class Curves:
    """What one figure shows. A place is a value on the axis, as scores.csv spells it."""

    axis: str
    dataset: str
    ranking: Ranking
    places: dict[str, float | str]  # Rising numbers, or else all categories in the study's order.
    by_method: dict[str, dict[str, Estimate]]  # and then by place
    references: dict[str, Estimate]  # of a sweep: the ranked results, by method

    @property
    def parameter(self) -> str:
        (name,) = variant_params(next(iter(self.places)))
        return name


def all_curves(results: Results, rankings: list[Ranking]) -> list[Curves]:
    if not set(AXES) & set(results.cells):
        return []
    estimates = _estimates(results)
    found: list[Curves] = []
    for axis in (VARIANT, TRAIN_SIZE, NOISE_COLUMNS):
        # Each series, under the key that it would have at this axis's default.
        along: dict[CellKey, dict[str, Estimate]] = {}
        for key, estimate in estimates.items():
            main = key._replace(**{axis: OPTIONAL_AXES[axis]})
            along.setdefault(main, {})[str(getattr(key, axis))] = estimate
        for ranking in rankings:
            for dataset, ranked in ranking.series.items():
                by_method = {method: along[series.key] for method, series in ranked.items()}
                if axis == VARIANT:
                    found += _sweeps(dataset, ranking, by_method)
                elif any(len(own) > 1 for own in by_method.values()):
                    places = _rows_or_columns(axis, dataset, results, by_method)
                    found.append(Curves(axis, dataset, ranking, places, by_method, {}))
    return found


def conditions_off_the_curves(cells: pd.DataFrame) -> pd.Series:
    """Name the condition of each cell that lies on no curve's axis, such as a size with noise."""
    # At any size or noise, the variants count through the one that is chosen among them.
    cells = cells.drop(columns=VARIANT, errors="ignore")
    conditions = other_conditions(cells)
    for axis in (TRAIN_SIZE, NOISE_COLUMNS):
        conditions = conditions.where(
            other_conditions(cells.drop(columns=axis, errors="ignore")) != ""
        )
    return conditions.dropna()


def _sweeps(
    dataset: str, ranking: Ranking, by_method: dict[str, dict[str, Estimate]]
) -> Iterator[Curves]:
    for method, own in by_method.items():
        if variants := {variant: estimate for variant, estimate in own.items() if variant}:
            shown = [name for name in (method, ranking.baseline) if name in by_method]
            references = {name: by_method[name][""] for name in shown}
            places = _swept_values(list(variants))
            yield Curves(VARIANT, dataset, ranking, places, {method: variants}, references)


def _swept_values(variants: list[str]) -> dict[str, float | str]:
    values = {name: value for name in variants for value in variant_params(name).values()}
    if all(type(value) in (int, float) and math.isfinite(value) for value in values.values()):
        return dict(sorted(values.items(), key=lambda item: item[1]))
    return {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in values.items()
    }


def _rows_or_columns(
    axis: str, dataset: str, results: Results, by_method: dict[str, dict[str, Estimate]]
) -> dict[str, float | str]:
    data = results.record.datasets[dataset]
    n_train = round(data.rows * (1 - data.test_fraction))  # the mean over the splits
    counts = {
        place: n_rows_at(place, n_train) if axis == TRAIN_SIZE else int(place)
        for own in by_method.values()
        for place in own
    }
    return dict(sorted(counts.items(), key=lambda item: item[1]))


def _estimates(results: Results) -> dict[CellKey, Estimate]:
    """Return every series of the study, in the order of scores.csv."""
    cells, hits = _with_every_axis(results.cells), _hits(results)
    split, status = cells["split"].to_numpy(dtype=int), cells["status"].to_numpy(dtype=object)
    values = np.where(status == OK, _scores_or_pseudo_values(results, cells), np.nan)
    positions = cells.groupby(SERIES_COLUMNS).indices
    found = {}
    for names, rows in sorted(positions.items(), key=lambda item: item[1][0]):
        key = CellKey(**dict(zip(SERIES_COLUMNS, names, strict=True)))
        scores = np.full(results.record.datasets[key.dataset].splits, np.nan)
        scores[split[rows]] = values[rows]
        problem = next((word for word in (*UNSOUND, NOT_APPLICABLE) if word in status[rows]), "")
        series = Series(key, scores, problem)
        interval = results.plain_interval(series, hits=hits.get(names))
        found[key] = Estimate(series, interval if series.has_scores else None)
    return found


def _scores_or_pseudo_values(results: Results, cells: pd.DataFrame) -> NDArray:
    own = cells[results.metric].to_numpy()
    if results.metric not in CLASS_AVERAGES or not results.record.pooling:
        return own
    key, pooled = list(CellKey._fields), _with_every_axis(read_pooled(results.layout))
    found = cells[key].merge(pooled, "left", key, indicator=True)
    return np.where(found["_merge"] == "both", found[results.metric], own)


def _hits(results: Results) -> dict[tuple, NDArray]:
    if results.metric != "accuracy":
        return {}
    rows = _with_every_axis(read_hits(results.layout)).set_index(SERIES_COLUMNS)
    return {names: np.array(list(hits)) == "1" for names, hits in rows["hits"].items() if hits}


def _with_every_axis(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{axis: value for axis, value in OPTIONAL_AXES.items() if axis not in rows})
