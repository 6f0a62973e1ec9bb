"""Whole fits against scikit-learn's NCA: as it comes, and stopped as early as accuracy allows."""

import time
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

from benchmarks.speed.measuring import print_header, print_row, timed
from benchmarks.speed.tables import Split, standardised_split
from optifeat import MMI

SPLITS = 5  # One split's accuracies differ by a point or two through chance alone.
SAMPLE_ROWS = 2000
MARGIN = 0.3  # points of accuracy


class Fit(NamedTuple):
    seconds: float
    accuracy: float


def samples() -> None:
    """MMI and NCA on 2,000 training rows, one thread; mean CPU time and accuracy of 5 splits."""
    _compare(("satimage", "pendigits", "letter"), SAMPLE_ROWS)


def whole_tables() -> None:
    """MMI and NCA on 80 % of the rows, one thread; mean CPU time and accuracy of 5 splits."""
    _compare(("satimage", "pendigits"), None)


def _earliest_stop(accuracies: np.ndarray, ours: float) -> int:
    """Return the least `max_iter` within the margin of NCA's best, or of ours if that is lower.

    `accuracies` are NCA's after 1, 2, ... iterations.
    """
    return 1 + int(np.argmax(accuracies >= min(accuracies.max(), ours) - MARGIN))


def _compare(names: tuple[str, ...], n_rows: int | None) -> None:
    print_header(
        "data", "rows", "outputs", "raw, %", "MMI, s", "MMI, %",
        "stopped at", "stopped, s", "stopped, %", "ratio", "gain's error",
        "NCA's best, %", "default, s", "default, %", "ratio",
    )  # fmt: skip
    for name in names:
        splits = [standardised_split(name, seed, n_rows) for seed in range(SPLITS)]
        raw = np.mean([split.accuracy(FunctionTransformer()) for split in splits])
        n_samples, n_features = splits[0].train.shape
        for width in (2, n_features):
            with threadpool_limits(1):
                fits = [(_fit_mmi(split, width), _fit_nca(split, width)) for split in splits]
            # Shaped (splits, 2) and (splits, iterations, 2).
            mmi, nca = map(np.array, zip(*fits, strict=True))
            ours, curve = Fit(*mmi.mean(axis=0)), nca.mean(axis=0)
            max_iter = _earliest_stop(curve[:, 1], ours.accuracy)
            stopped, default = Fit(*curve[max_iter - 1]), Fit(*curve[-1])
            _check_stop(splits[0], width, max_iter, nca[0, max_iter - 1, 1])
            error = (mmi[:, 1] - nca[:, max_iter - 1, 1]).std(ddof=1) / np.sqrt(SPLITS)
            print_row(
                name, n_samples, width, raw, *ours,
                max_iter, *stopped, stopped.seconds / ours.seconds, error,
                curve[:, 1].max(), *default, default.seconds / ours.seconds,
            )  # fmt: skip


def _check_stop(split: Split, width: int, max_iter: int, accuracy: float) -> None:
    """A fit that really stops there must score what was read off the longer run."""
    nca = NeighborhoodComponentsAnalysis(width, max_iter=max_iter, random_state=0)
    with threadpool_limits(1):
        assert split.accuracy(nca.fit(split.train, split.train_labels)) == accuracy


def _fit_mmi(split: Split, width: int) -> Fit:
    mmi = MMI(width)
    split.warm_up(mmi)
    split.warm_up(MMI(width, batch_size=50))  # Batches have compiled code of their own.
    return Fit(timed(mmi.fit, split.train, split.train_labels).cpu, split.accuracy(mmi))


def _fit_nca(split: Split, width: int) -> list[Fit]:
    """Return what each `max_iter` up to the default would give, all from one run."""
    nca = NeighborhoodComponentsAnalysis(width, random_state=0)
    split.warm_up(nca)
    steps = []
    nca.set_params(callback=lambda flat, _: steps.append((time.process_time(), flat.copy())))
    began = time.process_time()
    nca.fit(split.train, split.train_labels)
    fits = []
    for ended, flat in steps:
        nca.components_ = flat.reshape(width, -1)
        fits.append(Fit(ended - began, split.accuracy(nca)))
    # Once it has converged, a larger max_iter changes nothing.
    return fits + fits[-1:] * (nca.max_iter - len(fits))
