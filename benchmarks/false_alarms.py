"""Measure each test's false alarms and power by simulation, and print the table of the docs.

    python benchmarks/false_alarms.py [TRIALS]

It fails if the calibrated test or the conservative Z raises more false alarms than its level.
"""

import sys

import numpy as np
import pandas as pd

from optifeat import stats
from optifeat.stats.over_rows import calibrated_test
from optifeat.study.evaluation.pooling import pool_of
from optifeat.study.splits.split_file import HALVINGS, SPLITS_PER_HALF
from optifeat.study.store.row_errors import RowErrors

LEVELS = (0.05, 0.10)
STRICT = CALIBRATED, CONSERVATIVE = "Calibrated", "Conservative Z"

# One data set: two classes of equal size. Each method is 5-NN on three columns of its own, in
# which the classes' means lie this far apart. The first two are equally good by symmetry.
ROWS, TEST_ROWS, SPLITS, NEIGHBOURS = 200, 40, 30, 5
SEPARATIONS = (1.6, 1.6, 0.95)

# Several data sets: each method's mean score scatters about the data set's own level.
DATASETS, METHODS, SCATTER, GAP = 10, 4, 0.015, 0.02


def hits_on_splits(distances, labels, by_class, splits, rng):
    """Split the rows `by_class` (2, rows a class), and return the test rows and the hits.

    The hits are shaped (methods, splits, test rows).
    """
    shuffled = rng.permuted(np.broadcast_to(by_class, (splits, *by_class.shape)), axis=2)
    test, train = (part.reshape(splits, -1) for part in np.split(shuffled, [TEST_ROWS // 2], 2))
    between = distances[:, test[:, :, None], train[:, None, :]]
    reach = np.partition(between, NEIGHBOURS - 1, axis=-1)[..., NEIGHBOURS - 1, None]
    votes = np.sum((between <= reach) & labels[train][:, None, :], axis=-1)
    return test, (votes > NEIGHBOURS / 2) == labels[test]


def row_error(test, labels, hits_a, hits_b):
    """Return the gap's standard error over the rows, and its degrees of freedom."""
    errors, truth, pulls = RowErrors(test.ravel(), None, None), labels[test].astype(int), []
    for hits in (hits_a, hits_b):
        by_split = zip(truth, truth ^ ~hits, np.zeros((*truth.shape, 2)), strict=True)
        pulls.append(errors.pulls(pool_of(list(by_split), np.bincount(labels)), "accuracy"))
    design = errors.designs["accuracy"]
    return design.error(np.linalg.norm(pulls[0] - pulls[1])), design.df


def one_dataset(rng):
    """Yield the test, whether the gap is real, its p-value or 1 - probability, and the gap."""
    by_class = np.arange(ROWS).reshape(2, -1)
    labels = np.arange(ROWS) >= ROWS // 2
    x = rng.normal(size=(len(SEPARATIONS), ROWS, 3))
    x[:, :, 0] += np.outer(SEPARATIONS, labels)
    distances = np.sum((x[:, :, None] - x[:, None]) ** 2, axis=-1, dtype=np.float32)

    tested, hits = hits_on_splits(distances, labels, by_class, SPLITS, rng)
    scores = hits.mean(axis=2)
    halves = np.empty((len(SEPARATIONS), HALVINGS, 2))
    for halving in range(HALVINGS):
        for half, rows in enumerate(np.split(rng.permuted(by_class, axis=1), 2, axis=1)):
            _, in_half = hits_on_splits(distances, labels, rows, SPLITS_PER_HALF, rng)
            halves[:, halving, half] = in_half.mean(axis=(1, 2))

    fraction = TEST_ROWS / ROWS
    for other, is_real in ((1, False), (2, True)):
        a, b = scores[0], scores[other]
        odds = stats.bayesian_t_test(a, b, fraction)
        over_rows = row_error(tested, labels, hits[0], hits[other])
        doubts = {
            "Plain paired t": stats.paired_t_test(a, b).pvalue,
            "Corrected t": stats.corrected_t_test(a, b, fraction).pvalue,
            "Bayesian correlated t": 1 - max(odds.higher, odds.lower),
            CALIBRATED: calibrated_test(a, b, fraction, *over_rows).pvalue,
            CONSERVATIVE: stats.conservative_z_test(a, b, halves[0], halves[other]).pvalue,
            "McNemar, one split": stats.mcnemar_test(hits[0, 0], hits[other, 0]).pvalue,
        }
        for test, doubt in doubts.items():
            yield test, is_real, doubt, np.mean(a - b)


def several_datasets(rng):
    """As `one_dataset`. Column 0 is the baseline, and a real gap belongs to column 1."""
    for is_real in (False, True):
        scores = rng.uniform(0.6, 0.9, (DATASETS, 1)) + rng.normal(0, SCATTER, (DATASETS, METHODS))
        scores[:, 1] += GAP * is_real
        adjusted = stats.holm([stats.wilcoxon_test(m, scores[:, 0]).pvalue for m in scores.T[1:]])
        odds = stats.bayesian_signed_rank_test(scores[:, 1], scores[:, 0])
        doubts = {
            "Friedman": stats.friedman_test(scores).pvalue,
            "Wilcoxon with Holm": adjusted[0] if is_real else adjusted.min(),
            "Bayesian signed-rank": 1 - max(odds.higher, odds.lower),
        }
        for test, doubt in doubts.items():
            yield test, is_real, doubt, np.mean(scores[:, 1] - scores[:, 0])


def main(trials=2000):
    rng = np.random.default_rng(0)
    is_sound = True
    for simulate in (one_dataset, several_datasets):
        found = [row for _ in range(trials) for row in simulate(rng)]
        table = pd.DataFrame(found, columns=["test", "is_real", "doubt", "gap"])
        print(f"\n{simulate.__name__}: a real gap of {table['gap'][table['is_real']].mean():.1%}\n")
        titles = [f"{what} at {level}" for level in LEVELS for what in ("False alarms", "Power")]
        print(f"| Test | {' | '.join(titles)} |\n|:--{'|--:' * len(titles)}|")
        for test, own in table.groupby("test", sort=False):
            rates = [(own["doubt"] <= level).groupby(own["is_real"]).mean() for level in LEVELS]
            cells = [f"{100 * rate:.1f} %" for both in rates for rate in both]
            print(f"| {test} | {' | '.join(cells)} |")
            if test in STRICT:
                is_sound &= all(r[False] <= level for r, level in zip(rates, LEVELS, strict=True))
    return int(not is_sound)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
