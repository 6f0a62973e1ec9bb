"""AutoTransform on TALENT's numeric targets: its rank under several seeds, and its fit time.

The time for classes is that of the same rows, parted at the target's median.
"""

import time
from importlib.resources import files

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error
from threadpoolctl import threadpool_limits

from optifeat import AutoTransform, TablePreprocessor
from optifeat.data.fetch import fetch_table
from optifeat.data.raw import TRAIN
from optifeat.data.spec import DataSpec
from optifeat.estimators.knn_regressor import KNNRegressor
from optifeat.study.config.loading import mirrors_from_environment

SEEDS = range(3)


def timed(model, X, y):
    start = time.process_time()
    return model.fit_transform(X, y), time.process_time() - start


def measure(name, published, mirrors):
    table = fetch_table(DataSpec(talent=name), mirrors, print)
    is_train, y = table.given_splits[0] == TRAIN, table.labels.astype(float)
    reader = TablePreprocessor().fit(table.features[is_train])
    X, new = (reader.encode(table.features[side]) for side in (is_train, ~is_train))
    y, truth = y[is_train], y[~is_train]
    for seed in SEEDS:
        model = AutoTransform(task="regression", random_state=seed)
        Z, seconds = timed(model, X, y)
        error = root_mean_squared_error(
            truth, KNNRegressor().fit(Z, y).predict(model.transform(new))
        )
        yield {
            "set": name,
            "seed": seed,
            "rmse": error,
            "rank": 1 + (published < error).sum(),
            "seconds": seconds,
            "for classes": timed(AutoTransform(random_state=seed), X, y > np.median(y))[1],
        }


def main():
    mirrors = mirrors_from_environment()
    theirs = pd.read_csv(
        files("optifeat.report") / "published_talent.csv", comment="#", index_col=0
    )
    with threadpool_limits(1):
        runs = pd.DataFrame(
            run for name, row in theirs.iterrows() for run in measure(name, row, mirrors)
        )
    by_set = runs.drop(columns="seed").groupby("set").median()
    print(by_set.assign(ratio=by_set["seconds"] / by_set["for classes"]).round(4).to_string())
    print("Mean rank by seed:", runs.groupby("seed")["rank"].mean().tolist())


if __name__ == "__main__":
    main()
