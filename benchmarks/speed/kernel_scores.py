"""How much of AutoTransform's accuracy is that of the classifier inside it."""

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.speed.measuring import print_header, print_row
from benchmarks.speed.tables import Split, fetch
from optifeat import AutoTransform
from optifeat.numerics.blend import Posteriors

OPENML_IDS = 2, 3, 6, 12, 22, 28, 32, 36, 44, 46, 60, 182
SPLITS, TRAIN_ROWS = 3, 2400


def compare() -> None:
    """12 development sets, on at most 2,400 training rows; mean accuracy (%) of 3 splits."""
    print_header("data", "k-NN, raw", "k-NN, no scores", "highest score", "k-NN, AutoTransform")
    means = []
    for number in OPENML_IDS:
        features, labels = fetch(openml=number)
        X = pd.get_dummies(features).to_numpy(float)
        with threadpool_limits(1):
            by_split = [accuracies(_split(X, labels, seed)) for seed in range(SPLITS)]
        means.append(np.mean(by_split, axis=0))
        print_row(f"OpenML {number}", *means[-1])
    print_row("mean", *np.mean(means, axis=0))


def _split(X: np.ndarray, y: np.ndarray, seed: int) -> Split:
    n_rows = TRAIN_ROWS if 0.8 * len(y) > TRAIN_ROWS else None
    parts = train_test_split(X, y, test_size=0.2, train_size=n_rows, stratify=y, random_state=seed)
    split = Split(*parts)
    scaler = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    return split._replace(
        train=scaler.fit_transform(split.train), test=scaler.transform(split.test)
    )


def accuracies(split: Split) -> list[float]:
    """Return k-NN's on raw columns and without scores, the highest score's, then k-NN's."""
    geometry, whole = (
        AutoTransform(omit=omit, random_state=0).fit(split.train, split.train_labels)
        for omit in (["scores"], [])
    )
    # The scores have no public way out, as the outputs mix them with the geometry.
    standardised = (split.test - whole.mean_) / whole._scale
    scores = whole._blend(standardised)
    shares = np.unique_counts(split.train_labels).counts / len(split.train)
    decided = whole.classes_[Posteriors(shares, 1)(scores).argmax(axis=1)]
    return [
        split.accuracy(FunctionTransformer()),
        split.accuracy(geometry),
        100 * np.mean(decided == split.test_labels),
        split.accuracy(whole),
    ]
