"""Whole fits against scikit-learn's NCA."""

import numpy as np
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from threadpoolctl import threadpool_limits

from benchmarks.speed.measuring import print_header, print_row, timed
from benchmarks.speed.tables import Split, standardised_split
from optifeat import MMI

SPLITS = 5  # One split's accuracies differ by a point or two through chance alone.


def whole_fits() -> None:
    """MMI and NCA with their defaults, one thread; mean CPU time and accuracy of 5 80/20 splits."""
    print_header("data", "outputs", "MMI, s", "NCA, s", "ratio", "MMI, %", "NCA, %", "gain's error")
    for name in ("satimage", "pendigits"):
        splits = [standardised_split(name, seed) for seed in range(SPLITS)]
        for width in (2, splits[0].train.shape[1]):
            results = np.array([_fit_both(split, width) for split in splits])
            ours, theirs, *accuracies = results.mean(axis=0)
            error = (results[:, 2] - results[:, 3]).std(ddof=1) / np.sqrt(SPLITS)
            print_row(name, width, ours, theirs, theirs / ours, *accuracies, error)


def _fit_both(split: Split, width: int) -> list[float]:
    """Return the two times, then the two accuracies."""
    methods = MMI(width), NeighborhoodComponentsAnalysis(width, random_state=0)
    with threadpool_limits(1):
        split.warm_up(methods[0])
        seconds = [timed(method.fit, split.train, split.train_labels).cpu for method in methods]
        return [*seconds, *map(split.accuracy, methods)]
