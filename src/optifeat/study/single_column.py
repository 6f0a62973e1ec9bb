"""How well one column alone predicts, so that a verdict can say when that is all there is."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from optifeat.data.table import Table
from optifeat.study.splits.folds import (
    by_first_appearance,
    inner_groups,
    proportional_order,
    strata_of,
)
from optifeat.study.splits.split_file import Splits

# Every column is screened on a sample, and the best few are then given the full rule.
_SCREENED_ROWS, _FITTED_ROWS, _LEAST_OF_A_CLASS = 2_000, 20_000, 100
_SHORTLIST = 3
_INNER_FOLDS = 3
_MOST_BINS = 16
_MOST_LEAVES = 64

# Takes a column's training values, their targets and new values, and predicts the new targets.
_Rule = Callable[[NDArray, NDArray, NDArray], NDArray]


class SingleColumn(NamedTuple):
    name: str  # of the column that most splits chose
    predictions: list[NDArray]  # for each split, (test rows, classes in sorted order or one number)


class _Column(NamedTuple):
    values: NDArray  # numbers, or the codes of categories
    rule: _Rule


def best_single_column(table: Table, splits: Splits, n_splits: int) -> SingleColumn:
    """Choose a column and its rule on each split's training rows, and predict its test rows."""
    columns = [
        _Column(column.to_numpy(), _by_thresholds)
        if column.dtype.kind == "f"
        else _Column(pd.factorize(column, use_na_sentinel=False)[0], _by_category)
        for _, column in table.features.items()
    ]
    targets, codes = _targets(table.labels), by_first_appearance(strata_of(table.labels))
    groups = inner_groups(table)
    units = np.arange(len(codes)) if groups is None else by_first_appearance(groups)
    chosen, predictions = [], []
    for split in range(n_splits):
        train, test = splits.rows(split)
        random = np.random.default_rng(split)
        train = train[proportional_order(by_first_appearance(codes[train]), random, least=0)]
        sample = _with_every_class(train, codes)
        folds = by_first_appearance(units[sample]) % _INNER_FOLDS
        chosen.append(_best(columns, sample, targets(sample), folds))
        (values, rule), train = columns[chosen[-1]], train[:_FITTED_ROWS]
        predictions.append(rule(values[train], targets(train), values[test]))
    return SingleColumn(table.features.columns[Counter(chosen).most_common(1)[0][0]], predictions)


def _targets(labels: NDArray) -> Callable[[NDArray], NDArray]:
    """Return what gives some rows' targets as a matrix. Its means are then the predictions."""
    if labels.dtype.kind == "f":
        return lambda rows: labels[rows, None]
    classes, codes = np.unique(labels, return_inverse=True)
    return lambda rows: np.eye(len(classes))[codes[rows]]


def _with_every_class(rows: NDArray, codes: NDArray) -> NDArray:
    """Take the first rows, and more of a class that is rare among them."""
    rows = rows[:_FITTED_ROWS]
    places = pd.Series(codes[rows]).groupby(codes[rows]).cumcount().to_numpy()
    kept = rows[(np.arange(len(rows)) < _SCREENED_ROWS) | (places < _LEAST_OF_A_CLASS)]
    kept = kept[: 2 * _SCREENED_ROWS]
    return kept[np.argsort(codes[kept], kind="stable")]


def _best(columns: list[_Column], rows: NDArray, targets: NDArray, folds: NDArray) -> int:
    def error(position: int) -> float:
        values, rule = columns[position].values[rows], columns[position].rule
        return sum(
            np.sum((rule(values[~held], targets[~held], values[held]) - targets[held]) ** 2)
            for held in (folds == fold for fold in range(folds.max() + 1))
            if not held.all()
        )

    shortlist = np.argsort(_screening_errors(columns, rows, targets, folds), kind="stable")
    return int(min(shortlist[:_SHORTLIST], key=error))


def _screening_errors(
    columns: list[_Column], rows: NDArray, targets: NDArray, folds: NDArray
) -> NDArray:
    """Return each column's squared error, but for a constant, if a bin predicts its mean."""
    n_bins = int(np.clip(np.sqrt(len(rows)) / 2, 2, _MOST_BINS))
    values = np.array([column.values[rows] for column in columns], float)  # (columns, rows)
    edges = np.sort(values, axis=1)[:, np.arange(1, n_bins) * len(rows) // n_bins]
    # A value that fills a bin, as zero often does, gets a bin of its own.
    bins = np.where(np.isnan(values), 2 * n_bins, 0).astype(np.int16)
    for edge in edges.T[:, :, None]:
        bins += values >= edge
        bins += values > edge
    for position, column in enumerate(columns):
        if column.rule is _by_category:
            bins[position] = pd.factorize(column.values[rows])[0]
    widths = bins.max(axis=1).astype(int) + 1
    starts = np.cumsum(widths) - widths
    cells = ((bins + starts[:, None]) * _INNER_FOLDS + folds).ravel()

    def by_bin_and_fold(weights: NDArray | None) -> NDArray:
        return np.bincount(cells, weights, widths.sum() * _INNER_FOLDS).reshape(-1, _INNER_FOLDS)

    counts = by_bin_and_fold(None)
    others = counts.sum(axis=1, keepdims=True) - counts
    errors = np.zeros(counts.shape)
    for target in _main_directions(targets).T:
        sums = by_bin_and_fold(np.tile(target, len(columns)))
        means = (sums.sum(axis=1, keepdims=True) - sums) / (others + 1)
        errors += counts * means**2 - 2 * means * sums
    return np.add.reduceat(errors.sum(axis=1), starts)


def _main_directions(targets: NDArray, most: int = 8) -> NDArray:
    """Centre the targets. Many are mixed into a few, which keeps squared errors about the same."""
    centred = targets - targets.mean(axis=0)
    if centred.shape[1] <= most:
        return centred
    return centred @ np.random.default_rng(0).normal(size=(centred.shape[1], most))


def _by_category(codes: NDArray, targets: NDArray, new: NDArray) -> NDArray:
    """A category predicts its mean, as if it had one more row that is the mean of all."""
    known, positions = np.unique(codes, return_inverse=True)
    sums = np.tile(targets.mean(axis=0), (len(known) + 1, 1))
    np.add.at(sums, positions, targets)
    means = sums / (np.bincount(positions, minlength=len(sums))[:, None] + 1)
    return means[pd.Index(known).get_indexer(new)]  # the last, for a category never seen


def _by_thresholds(values: NDArray, targets: NDArray, new: NDArray) -> NDArray:
    """Cut the column into ranges with a tree, and treat those as categories."""
    known = np.unique(values[~np.isnan(values)])

    def ranks(numbers: NDArray) -> NDArray:
        """Trees round to float32, which would run large numbers together."""
        found = np.interp(numbers, known, np.arange(len(known))) if len(known) else numbers
        return np.where(np.isnan(numbers), np.nan, found)[:, None]

    mixed = _main_directions(targets)
    mixed /= mixed.std() or 1  # Trees take a tiny variance for none.
    # A cut must gain more than the best of many does by chance.
    least_gain = mixed.var(axis=0).mean() * np.log(len(values)) / len(values)
    tree = DecisionTreeRegressor(
        max_leaf_nodes=_MOST_LEAVES, min_impurity_decrease=least_gain, random_state=0
    ).fit(own := ranks(values), mixed)
    return _by_category(tree.apply(own), targets, tree.apply(ranks(new)))
