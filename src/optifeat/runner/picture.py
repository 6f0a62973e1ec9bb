"""The picture of a table: its rows as AutoEmbedding places them, each with its prediction."""

import math
import traceback
import warnings
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.data.encoding import rows_of
from optifeat.data.table import Table, read_table
from optifeat.report.answer import Answer
from optifeat.runner.plan import Job, Plan, stored_cells
from optifeat.study.cell import FULL, CellKey
from optifeat.study.config.presets import METHODS
from optifeat.study.digests import seed_from
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.evaluation.fold import Fold, holding_for
from optifeat.study.evaluation.variants import choose_variants
from optifeat.study.experiment import Experiment
from optifeat.study.splits.folds import by_first_appearance, inner_groups, proportional_order
from optifeat.study.splits.split_file import read_splits
from optifeat.study.store.details import Dots
from optifeat.study.store.layout import Layout
from optifeat.study.targets import target_of

# These bound the time of the fit, and the size of the page.
_MOST_FITTED_ROWS, _MOST_DOTS, _MOST_COLUMNS, _LONGEST_TEXT = 2000, 2500, 30, 80
_METHOD = "autoembedding"


def table_pictures(layout: Layout, plan: Plan) -> Iterator[Dots]:
    for ranking in Answer(layout.root).looked_at_closely():
        series = ranking.results.estimates[ranking.first][ranking.scope].key
        jobs = [
            job
            for job in plan.jobs.values()
            if (job.experiment.dataset, job.experiment.method) == (series.dataset, series.method)
        ]
        table = read_table(layout.table(jobs[0].table_key))
        predicted = _first_predictions(layout, jobs, series)
        train, test = read_splits(layout.splits(jobs[0].splits_key)).rows(
            plan.record.datasets[series.dataset].splits - 1  # Of periods, the last has most rows.
        )
        try:
            with warnings.catch_warnings(action="ignore"):  # They would be about its sample.
                rows, places = _placed(table, jobs[0].experiment, train, test, predicted.index)
        except Exception as error:  # A picture is never worth the report.
            print(traceback.format_exc())
            yield Dots(
                series=series, reason=f"its fit raised {type(error).__name__}: see logs/picture.log"
            )
            continue
        classes = plan.record.datasets[series.dataset].classes
        own = predicted.loc[rows].to_numpy()
        yield Dots(
            series=series,
            rows=rows.tolist(),
            places=places.round(3).tolist(),
            truth=table.labels[rows].tolist(),
            predicted=(np.array(classes)[own] if classes else own).tolist(),
            groups=[] if table.groups is None else list(map(_text, table.groups[rows])),
            columns={
                name: [_text(value, name in table.dates) for value in column.iloc[rows]]
                for name, column in table.features.iloc[:, :_MOST_COLUMNS].items()
            },
        )


def _first_predictions(layout: Layout, jobs: list[Job], series: CellKey) -> pd.Series:
    """Return, by its position, each tested row's prediction in the first split that tests it."""
    cells = stored_cells(layout, jobs)
    cells |= choose_variants(cells, jobs[0].axes.get("variant", []))
    own = [
        pd.Series(cell.predicted, cell.rows)
        for key, cell in sorted(cells.items())
        if key.series == series and key.split >= 0 and cell.has_predictions
    ]
    return pd.concat(own).groupby(level=0).first()


def _placed(
    table: Table, experiment: Experiment, train: NDArray, test: NDArray, tested: pd.Index
) -> tuple[NDArray, NDArray]:
    """Return some of the `tested` rows, and their places by a fit to one split's training rows."""
    groups, seed = inner_groups(table), seed_from(experiment.seed, experiment.dataset, _METHOD)
    target = target_of(table.labels, None, groups is not None)
    labels, features = target.encode(table.labels), rows_of(table)
    strata, random = by_first_appearance(target.strata(labels)), np.random.default_rng(seed)
    train = train[proportional_order(strata[train], random, 2)]
    # Rows that have a prediction go first, since only those are shown.
    train = train[np.argsort(~np.isin(train, tested), kind="stable")][:_MOST_FITTED_ROWS]
    is_shown = np.isin(train, tested)
    test = test[proportional_order(strata[test], random, 1)][: _MOST_DOTS - is_shown.sum()]
    own_groups, times = (None if own is None else own[train] for own in (groups, table.times))
    method = {"spec": EstimatorSpec(METHODS[_METHOD].estimator), "scaling": "none"}
    outputs = Fold(
        experiment.model_copy(update=method),
        features.take(train),
        labels[train],
        holding_for(strata[train], own_groups, times, seed),
        features.take(test),
        target,
        target.metric(target.default_metric),
        seed,
        lambda: None,
    ).transform(FULL, {})
    rows = np.append(train[is_shown], test)
    return np.sort(rows), np.vstack([outputs.train[is_shown], outputs.test])[rows.argsort()]


def _text(value: Any, is_date: bool = False) -> str:
    if isinstance(value, str):
        return value if len(value) <= _LONGEST_TEXT else f"{value[:_LONGEST_TEXT]}…"
    if math.isnan(value):
        return ""
    if is_date:
        moment = datetime(1970, 1, 1) + timedelta(seconds=round(value * 86_400))
        return str(moment).removesuffix(" 00:00:00")
    return f"{value:.10g}"
