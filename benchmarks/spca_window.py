"""SPCA against LDA at 2 outputs, on the development sets of uci121 with five classes or more.

    python benchmarks/spca_window.py

It fails if SPCA's default averages over 1 point under LDA, or falls over 5 under on any sound set.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from optifeat import LDA, SPCA
from optifeat.data.fetch import fetch_table
from optifeat.data.raw import TEST, TRAIN
from optifeat.data.sources.catalogue import uci121_sets
from optifeat.data.spec import DataSpec
from optifeat.estimators.knn import KNN
from optifeat.study.config.loading import mirrors_from_environment

# Its training file is standardised and its test file is not, so no score on it means anything.
DAMAGED = "image-segmentation"
METHODS = {
    "LDA": LDA(2),
    "window=2": SPCA(2, window=2, random_state=0),
    "default": SPCA(2, random_state=0),
}


def accuracies(name: str) -> dict[str, float]:
    """Return k-NN's mean over the published splits, in per cent."""
    table = fetch_table(DataSpec(uci121=name), mirrors_from_environment(), print)
    X, y = table.features.to_numpy(), table.labels

    def score(method: object, roles: np.ndarray) -> float:
        fitted = make_pipeline(method, KNN()).fit(X[roles == TRAIN], y[roles == TRAIN])
        return 100 * fitted.score(X[roles == TEST], y[roles == TEST])

    splits = table.given_splits
    return {key: np.mean([score(one, roles) for roles in splits]) for key, one in METHODS.items()}


def main() -> int:
    sets = pd.DataFrame(uci121_sets()).T.astype({"classes": int})
    names = sets.query("role == 'development' and classes >= 5").index
    table = pd.DataFrame({name: accuracies(name) for name in names}).T
    gains = table.drop(columns="LDA").sub(table["LDA"], axis=0)
    print(table.round(1), f"\nLess LDA, over {len(table)} sets:", sep="\n")
    print(gains.agg(["mean", "median", "min"]).round(1))
    gains = gains.drop(DAMAGED)
    print(f"\nWithout {DAMAGED}:", gains.agg(["mean", "median", "min"]).round(1), sep="\n")
    return int(gains["default"].mean() < -1 or gains["default"].min() < -5)


if __name__ == "__main__":
    sys.exit(main())
