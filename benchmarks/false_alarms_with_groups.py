"""Measure false alarms on the study's own splits of rows that come from a few sites.

    python benchmarks/false_alarms_with_groups.py [TRIALS]

It fails if the conservative Z test is clearly above its level in any setting.
"""

import sys

import numpy as np
import pandas as pd

from optifeat import stats
from optifeat.data.table import Table
from optifeat.study.evaluation.pooling import pool_of, pseudo_values
from optifeat.study.splits.make import make_splits
from optifeat.study.splits.protocol import Protocol
from optifeat.study.splits.split_file import HALVINGS, half_split_place

LEVEL, ROWS, NEIGHBOURS = 0.05, 200, 5
# Each method is 5-NN on three columns of its own, so the two are equally good by symmetry. A site
# shifts every column, and the gap between the classes, by a normal amount of this size.
SEPARATION, SITE_EFFECT = 1.6, 0.7

# The sites, their role in the study, its protocol, and whether each site holds a single class.
SETTINGS = {
    "4 given folds": (4, "folds", {}, False),
    "5 given folds": (5, "folds", {}, False),
    "10 given folds": (10, "folds", {}, False),
    "6 groups, 30 random splits": (6, "groups", {}, False),
    "20 groups of one class each, 30 random splits": (20, "groups", {}, True),
    "20 groups of one class each, 10-fold": (20, "groups", {"k_fold": 10}, True),
}


def trial(n_sites, role, protocol, is_pure, seed):
    """Return the p-values of the corrected t and the conservative Z, in balanced accuracy."""
    rng = np.random.default_rng(seed)
    sizes = rng.uniform(0.6, 1.4, n_sites) * ROWS / n_sites
    site = np.repeat(np.arange(n_sites), sizes.round().astype(int))
    labels = (site < 0.35 * n_sites).astype(int) if is_pure else rng.integers(2, size=len(site))
    x = rng.normal(size=(2, len(site), 3)) + rng.normal(0, SITE_EFFECT, (2, n_sites, 3))[:, site]
    x[:, :, 0] += labels * rng.normal(SEPARATION, SITE_EFFECT, (2, n_sites))[:, site]
    table = Table(pd.DataFrame({"x": x[0, :, 0]}), labels.astype(str), **{role: site.astype(str)})
    splits, data = make_splits("sites", table, Protocol(seed=seed, **protocol), None, True)
    distances = np.sum((x[:, :, None] - x[:, None]) ** 2, axis=-1)

    def scores(numbers):
        found = [[], []]
        for train, test in map(splits.rows, numbers):
            nearest = np.argsort(distances[:, test[:, None], train])[..., :NEIGHBOURS]
            for own, votes in zip(found, labels[train][nearest].mean(axis=-1), strict=True):
                own.append((labels[test], votes.round().astype(int), np.zeros((len(test), 2))))
        pools = (pool_of(own, np.bincount(labels)) for own in found)
        return np.array([pseudo_values(pool, "balanced_accuracy") for pool in pools])

    a, b = scores(range(data.splits))
    halves = np.full((2, HALVINGS, 2), np.nan)
    for place in np.ndindex(HALVINGS, 2) if data.half_splits else ():
        own = [n for n in range(-data.half_splits, 0) if half_split_place(n)[:2] == place]
        halves[:, *place] = scores(own).mean(axis=1)
    t = stats.corrected_t_test(a, b, data.test_fraction, n_groups=data.groups).pvalue
    if np.isnan(halves).any():  # A half never tested a class, and the report makes no test.
        return t, np.nan
    return t, stats.conservative_z_test(a, b, *halves, n_groups=data.groups).pvalue


def main(trials=1000):
    print("| Setting | Corrected t | Conservative Z | Trials with a Z |\n|:--|--:|--:|--:|")
    is_sound = True
    for name, setting in SETTINGS.items():
        t, z = np.array([trial(*setting, seed) for seed in range(trials)]).T
        z = z[~np.isnan(z)]
        rates = " | ".join(f"{100 * np.mean(own <= LEVEL):.1f} %" for own in (t, z))
        print(f"| {name} | {rates} | {len(z):,} |", flush=True)
        is_sound &= np.mean(z <= LEVEL) <= LEVEL + 2 * np.sqrt(LEVEL * (1 - LEVEL) / len(z))
    return int(not is_sound)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
