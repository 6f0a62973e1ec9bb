"""Long and wide tables. Each fit whose memory is reported has a process of its own."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from benchmarks.speed.measuring import in_fresh_process, peak_mb, print_header, print_row, timed
from benchmarks.speed.tables import Split, standardised_split
from optifeat import ISONLFS, LDA, MMI, MTR, SPCA, AutoTransform, MinimumRiskClassifier
from optifeat.data.generators.source_noise import SourceNoise

TEST_ROWS, KNN_ROWS = 2000, 20_000
PAIRWISE = [method(random_state=0) for method in (SPCA, MMI, ISONLFS)]


def letter() -> None:
    """All pairs of letter's 20,000 rows; then a sample against all pairs on 80/20 splits."""
    splits = [standardised_split("letter", seed) for seed in range(2)]
    first = splits[0]
    whole = np.vstack([first.train, first.test]), np.append(first.train_labels, first.test_labels)
    print_header("method", "wall, s", "CPU, s", "peak, MB", "all pairs, %", "sample, %", "cost")
    for sampling in PAIRWISE:
        exact = clone(sampling).set_params(max_rows=None)
        *seconds, memory = in_fresh_process(_fit_whole, exact, *whole)
        full, sampled = (
            np.mean([one.accuracy(method.fit(one.train, one.train_labels)) for one in splits])
            for method in (exact, sampling)
        )
        print_row(type(exact).__name__, *seconds, round(memory), full, sampled, full - sampled)


def million() -> None:
    """Defaults on 3 classes in 2 of 50 mixed columns: a fit, then a transform of every row."""
    methods = [
        *PAIRWISE,
        *(kind(random_state=0) for kind in (MTR, MinimumRiskClassifier, AutoTransform)),
    ]
    print_header("method", "rows", "wall, s", "CPU, s", "peak, MB", "k-NN, %")
    for rows in (100_000, 1_000_000):
        _measure_on(SourceNoise(rows=rows + TEST_ROWS, sources=2, noises=48, seed=0), methods)


def wide() -> None:
    """Defaults on 200 rows of 20,000 columns, of which 100 shift with the 3 classes."""
    print_header("method", "rows", "wall, s", "CPU, s", "peak, MB", "k-NN, %")
    _measure_on(Wide(), [LDA(), *PAIRWISE])


class Wide:
    def generate(self) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng(0)
        labels = np.arange(200 + TEST_ROWS) % 3
        X = random.standard_normal((len(labels), 20_000))
        X[:, :100] += random.standard_normal((3, 100))[labels]
        return X, labels


def _measure_on(generator: SourceNoise | Wide, methods: list[Any]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_fresh_process(_save, generator, folder)
        for method in methods:
            print_row(type(method).__name__, *in_fresh_process(_fit_saved, method, folder))


def _save(generator: SourceNoise | Wide, folder: Path) -> None:
    X, y = generator.generate()
    split = Split(X[TEST_ROWS:], X[:TEST_ROWS], y[TEST_ROWS:], y[:TEST_ROWS])
    for name, array in split._asdict().items():
        np.save(folder / name, array)


def _fit_saved(method: Any, folder: Path) -> tuple[object, ...]:
    # Mapped, so that the test rows take no memory until the peak has been read.
    split = Split(*(np.load(folder / f"{name}.npy", mmap_mode="r") for name in Split._fields))
    X, y = np.load(folder / "train.npy"), np.load(folder / "train_labels.npy")
    with threadpool_limits(1):
        *seconds, memory = _fit_whole(method, X, y)
    accuracy = split._replace(train=X[:KNN_ROWS], train_labels=y[:KNN_ROWS]).accuracy(method)
    return f"{len(X):,}", *seconds, round(memory), accuracy


def _fit_whole(method: Any, X: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    return *timed(method.fit_transform, X, y), peak_mb()
