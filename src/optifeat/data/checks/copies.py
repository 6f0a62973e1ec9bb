"""Rows that are copies of each other, exactly or nearly, more often than chance explains.

Each class is judged on its own, since a rare one is often all that was copied. Copies are then
joined whatever their labels.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from optifeat.data.checks.rows import (
    SAMPLE_ROWS,
    CheckedRows,
    Column,
    combined,
    firsts,
    hash_rows,
    sampled,
)

# Fewer copies than this, or a smaller share of a class, move no score by much.
_FEWEST_COPIES, _LEAST_COPIED = 4, 0.02
_LEAST_ODDS_RATIO = 2

_PROBED_ROWS, _PROBED_CLASSES, _FEWEST_PROBED = 800, 8, 12
_CLUSTER_SIZES = (1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 95, 140)  # less one
# A class of so few clusters has that many kinds of rows, and new rows will be of those kinds too.
_MOST_KINDS = 4.5
_LEAST_RATIO, _LEAST_Z = 1.27, 3.5
# In a plane, smooth shapes such as spirals leave gaps too.
_FEWEST_COLUMNS, _LEAST_RATIO_IN_A_PLANE = 3, 2.5
_MOST_DISTANCES, _LINKING_ROUNDS = 2e7, 6  # in one round


def copies(rows: CheckedRows, groups: NDArray) -> NDArray | None:
    """Number the rows so that copies agree. Those within one of `groups` count as one row."""
    if len(rows) - len(rows.originals) < _FEWEST_COPIES:
        return None
    kept = firsts(combined(groups, rows.hashes))
    kept = kept[~_are_blank(rows)[kept]]
    if len(kept) - len(firsts(rows.hashes[kept])) < _FEWEST_COPIES:
        return None
    classes, hashes = rows.classes[kept], rows.hashes[kept]
    strata = 2 * classes + (kept >= rows.n_training)

    def count_copies(hashes: NDArray) -> NDArray:
        return np.bincount(strata, pd.Index(combined(classes, hashes)).duplicated())

    found, sizes = count_copies(hashes), np.bincount(strata)
    chance = np.max([np.zeros(len(sizes)), *map(count_copies, _recombined(rows, kept))], axis=0)
    is_copied = (
        (found - chance >= np.maximum(_FEWEST_COPIES, _LEAST_COPIED * sizes))
        & (found - chance >= 4 * np.sqrt(chance * (1 - chance / np.maximum(sizes, 1))))
        & (found * (sizes - chance) >= _LEAST_ODDS_RATIO * chance * (sizes - found))
    )
    if not is_copied.any():
        return None
    is_joined = pd.Index(rows.hashes).isin(hashes[is_copied[strata]])
    return pd.factorize(np.where(is_joined, rows.hashes, np.arange(len(rows), dtype=np.uint64)))[0]


def _are_blank(rows: CheckedRows) -> NDArray:
    """Tell the rows whose numbers are all one, such as zero. Many cases are truly like that."""
    numeric = [column for column in rows.features if not column.is_text]
    measured = [column for column in numeric if column.is_measured]
    if len(numeric) < 2:
        return np.zeros(len(rows), bool)
    low, high = np.full((2, len(rows)), np.nan)
    for column in measured if len(measured) > 1 else numeric:
        low, high = np.fmin(low, column.values), np.fmax(high, column.values)
    return ~(low < high)


def _is_fine(column: Column, rows: CheckedRows) -> bool:
    return len(column.levels) > min(len(rows.originals), SAMPLE_ROWS) / 4


def _without_derived(rows: CheckedRows) -> list[Column]:
    """If a few coarse columns tell all different rows apart, the others only follow from them."""
    kept, hashes, n_told = set(), np.zeros(len(rows.originals), np.uint64), 1
    for column in sorted(rows.features, key=lambda column: len(column.levels)):
        if _is_fine(column, rows):
            break
        finer = combined(hashes, hash_rows([column], rows.originals, len(hashes)))
        if (count := len(pd.unique(finer))) > n_told:
            kept.add(column)
            hashes, n_told = finer, count
        if n_told == len(hashes):
            return [column for column in rows.features if column in kept]
    return rows.features


def _recombined(rows: CheckedRows, kept: NDArray) -> Iterator[NDArray]:
    """Yield hashes of rows whose left part is one row's, and whose right is another's of its class.

    Such rows coincide as often as chance has it. Shuffling each column alone would overlook that
    columns depend on each other, as those of one category do.
    """
    columns, classes = _without_derived(rows), rows.classes[kept]
    fine = [len(column.levels) for column in columns if _is_fine(column, rows)]
    if np.log(fine).sum() > np.log(100 * len(kept) ** 2):
        return  # No two rows coincide by chance, even if one row is all that a class has.
    shuffled = np.random.default_rng(0).permutation(len(kept))
    partners = np.empty(len(kept), int)
    partners[np.argsort(classes, kind="stable")] = shuffled[
        np.argsort(classes[shuffled], kind="stable")
    ]
    information = np.cumsum([-np.log1p(-column.variety) for column in columns])
    middles = np.abs(information[:, None] - information[-1] * np.array([0.4, 0.5, 0.6]))
    for cut in np.unique(middles.argmin(axis=0) + 1):
        left, right = (hash_rows(own, kept, len(kept)) for own in (columns[:cut], columns[cut:]))
        yield combined(left, right[partners])


class _Probe(NamedTuple):
    """Some rows of one class, and how far each one's neighbours among them lie."""

    rows: NDArray
    nearest: NDArray  # each row's nearest neighbour
    distances: NDArray  # (rows, neighbours), rising

    @property
    def gaps(self) -> NDArray:
        """The gap behind each neighbour, as (rows, neighbours - 1).

        Under a smooth density all have one exponential distribution, whose mean is the inverse of
        its dimension (Levina and Bickel, 2004). Farther out they widen, if anything.
        """
        return np.diff(np.log(self.distances)) * np.arange(1, self.distances.shape[1])


class _Clustering(NamedTuple):
    z: float
    radius: float  # between a cluster's own distances and those to other rows
    pairs: NDArray  # rows in clusters, each with its nearest neighbour


def near_copies(rows: CheckedRows, groups: NDArray) -> NDArray | None:
    """Number the rows so that those of a tight cluster agree, if `groups` part such clusters."""
    if not rows.compared:
        return None
    kept = rows.originals
    found = _clustering(rows, kept)
    if found and _keep_together(groups, found.pairs):
        # The groups may still be near-copies of each other, as one patient under two names is.
        kept = kept[firsts(groups[kept])]
        found = _clustering(rows, kept)
    if not found:
        return None
    numbers = np.arange(len(rows))
    numbers[kept] = len(rows) + _linked(rows.points(kept), found.radius)
    return pd.factorize(numbers[rows.originals][pd.factorize(rows.hashes)[0]])[0]


def _keep_together(groups: NDArray, pairs: NDArray) -> bool:
    chance = np.sum((np.bincount(groups) / len(groups)) ** 2)
    return bool(np.mean(groups[pairs[:, 0]] == groups[pairs[:, 1]]) >= (1 + chance) / 2)


def _clustering(rows: CheckedRows, kept: NDArray) -> _Clustering | None:
    """Look for clusters in each class, and in all classes together."""
    sizes = np.bincount(rows.classes[kept])
    by_size = [k for k in np.argsort(sizes, kind="stable") if sizes[k] >= _FEWEST_PROBED]
    if len(by_size) > _PROBED_CLASSES:
        by_size = by_size[: _PROBED_CLASSES // 2] + by_size[-_PROBED_CLASSES // 2 :]
    members = [kept[rows.classes[kept] == k] for k in by_size]
    # A sample of a long class shows its large clusters, and one corner of it shows the small.
    views = [[_probe(rows, sampled(own, _PROBED_ROWS)) for own in members]]
    views.append([_probe(rows, _corner(rows, own)) for own in members if len(own) > _PROBED_ROWS])
    least = _LEAST_RATIO if len(rows.compared) >= _FEWEST_COLUMNS else _LEAST_RATIO_IN_A_PLANE
    found = [
        clustering
        for view in views
        for probes in [view, *([one] for one in view if len(view) > 1)]
        if (clustering := _gap_in(probes, least))
    ]
    return max(found, key=lambda clustering: clustering.z, default=None)


def _corner(rows: CheckedRows, members: NDArray) -> NDArray:
    """Halve the rows by one column after another, which parts few rows from their near-copies."""
    random = np.random.default_rng(0)
    columns = sorted(rows.compared, key=lambda column: -column.variety)
    while len(members) > _PROBED_ROWS:
        columns.append(column := columns.pop(0))
        order = np.argpartition(column.coordinates(members, random), len(members) // 2)
        members = members[order[: max(len(members) // 2, _PROBED_ROWS)]]
    return members


def _probe(rows: CheckedRows, members: NDArray) -> _Probe:
    squares = _squared_distances(rows.points(members).astype(float))
    np.fill_diagonal(squares, np.inf)
    distances = np.sqrt(np.sort(squares)[:, : 2 * len(members) // 3 + 1])
    return _Probe(members, members[squares.argmin(axis=1)], np.maximum(distances, 1e-6))


def _gap_in(probes: list[_Probe], least_ratio: float) -> _Clustering | None:
    """Find a number of neighbours behind which the gaps are wider than they are farther out."""
    all_gaps, best = [probe.gaps for probe in probes], None
    for size in _CLUSTER_SIZES:
        used = [
            (probe, gaps)
            for probe, gaps in zip(probes, all_gaps, strict=True)
            if len(probe.rows) >= max(3 * size, 2 * size + 8)
        ]
        if not used:
            break
        outer = [gaps[:, size + size // 2 : 4 * size + 4].mean(axis=1) for _, gaps in used]
        usual = max(np.concatenate(outer).mean(), 1e-9)
        inner = np.concatenate([gaps[:, size // 2 : size].mean(axis=1) for _, gaps in used]) / usual
        ratio = np.minimum(inner, 10).mean()  # so that a few rows cannot decide
        z = np.log(max(ratio, 1)) * np.sqrt(len(inner) * np.sqrt(size - size // 2) / 1.5)
        if ratio < least_ratio or z < _LEAST_Z or (best and z <= best.z):
            continue
        enclosed = [_enclosed(probe, gaps[:, : 2 * size] / usual) for probe, gaps in used]
        mates, radii, pairs = map(np.concatenate, zip(*enclosed, strict=True))
        room = len(inner) / len(used) / (np.median(mates) + 1) if len(mates) else 0
        if room > _MOST_KINDS and np.sum(1 / (mates + 1)) >= _MOST_KINDS:
            best = _Clustering(z, float(np.quantile(radii, 0.75)), pairs)
    return best


def _enclosed(probe: _Probe, gaps: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """For each row with a wide gap: the neighbours before it, a radius within it, and a pair."""
    last, widest = gaps.argmax(axis=1), gaps.max(axis=1)
    rows = np.flatnonzero(widest > max(3, np.quantile(widest, 0.98) / 4))
    inside, outside = probe.distances[rows, last[rows]], probe.distances[rows, last[rows] + 1]
    pairs = np.column_stack([probe.rows[rows], probe.nearest[rows]])
    return last[rows] + 1, np.minimum(inside**0.2 * outside**0.8, 2.5 * inside), pairs


def _linked(points: NDArray, radius: float) -> NDArray:
    """Cluster by average linkage, which unlike single linkage builds no chains.

    Many points are clustered in batches of nearby ones, and then again as their clusters' centres.
    """
    numbers, random = np.arange(len(points)), np.random.default_rng(0)
    sizes: NDArray = np.ones(len(points))
    spreads = np.zeros(len(points), points.dtype)  # mean squared distances from the centres
    for _ in range(_LINKING_ROUNDS):
        batch = int(np.clip(_MOST_DISTANCES / len(points), 200, SAMPLE_ROWS))
        sides = points @ random.normal(size=(points.shape[1], 24)).astype(points.dtype) > 0
        order = np.argsort(np.packbits(sides, axis=1) @ np.array([1 << 16, 1 << 8, 1]))
        found, batches = np.arange(len(points)), np.array_split(order, -(-len(order) // batch))
        for own in batches:
            squares = _squared_distances(points[own]) + spreads[own] + spreads[own, None]
            np.fill_diagonal(squares, np.inf)
            if len(near := np.flatnonzero(squares.min(axis=1) <= radius**2)) > 1:
                tree = linkage(squareform(squares[near][:, near], checks=False), "average")
                clusters = fcluster(tree, radius**2, "distance")
                found[own[near]] = own[near][firsts(clusters)][pd.factorize(clusters)[0]]
        found = pd.factorize(found)[0]
        numbers = found[numbers]
        if len(batches) == 1 or len(points) - found.max() < (len(numbers) - len(points)) / 200:
            break
        totals = np.bincount(found, sizes)
        means = sparse.csr_array((sizes / totals[found], (found, np.arange(len(found))))).astype(
            "f4"
        )
        centres = means @ points
        spreads = means @ (spreads + np.sum((points - centres[found]) ** 2, axis=1))
        points, sizes = centres, totals
    return numbers


def _squared_distances(points: NDArray) -> NDArray:
    points = points - points.mean(axis=0)
    norms = np.sum(points**2, axis=1)
    return np.maximum(norms + norms[:, None] - 2 * points @ points.T, 0)
