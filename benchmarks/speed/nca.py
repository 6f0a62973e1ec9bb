"""Whole fits against scikit-learn's NCA."""

from sklearn.neighbors import NeighborhoodComponentsAnalysis
from threadpoolctl import threadpool_limits

from benchmarks.speed.measuring import print_header, print_row, timed
from benchmarks.speed.tables import standardised_split
from optifeat import MMI


def whole_fits() -> None:
    """MMI and NCA with their defaults on one 80/20 split, one thread; CPU time."""
    print_header("data", "outputs", "MMI, s", "NCA, s", "ratio", "MMI, %", "NCA, %", "steps")
    for name in ("satimage", "pendigits"):
        split = standardised_split(name)
        for width in (2, split.train.shape[1]):
            mmi, nca = MMI(width), NeighborhoodComponentsAnalysis(width, random_state=0)
            with threadpool_limits(1):
                split.warm_up(mmi)
                ours = timed(mmi.fit, split.train, split.train_labels).cpu
                theirs = timed(nca.fit, split.train, split.train_labels).cpu
            accuracies = split.accuracy(mmi), split.accuracy(nca)
            steps = f"{mmi.n_iter_} and {nca.n_iter_}"
            print_row(name, width, ours, theirs, theirs / ours, *accuracies, steps)
