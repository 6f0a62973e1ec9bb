"""k-NN after AutoTransform on TALENT: its mean rank among the published methods, by seed.

python -m benchmarks talent classification     or regression
"""

import sys
import time
from importlib.resources import files

import pandas as pd
from sklearn.metrics import root_mean_squared_error
from threadpoolctl import threadpool_limits

from optifeat import AutoTransform, TablePreprocessor
from optifeat.data.fetch import fetch_table
from optifeat.data.raw import TRAIN
from optifeat.data.spec import DataSpec
from optifeat.estimators.knn import KNN
from optifeat.estimators.knn_regressor import KNNRegressor
from optifeat.study.config.loading import mirrors_from_environment

SEEDS = range(3)


def measure(name, published, task):
    table = fetch_table(DataSpec(talent=name), mirrors_from_environment(), print)
    is_train, is_number = table.given_splits[0] == TRAIN, task == "regression"
    reader = TablePreprocessor().fit(table.features[is_train])
    X, new = (reader.encode(table.features[side]) for side in (is_train, ~is_train))
    y = table.labels.astype(float) if is_number else table.labels
    y, truth = y[is_train], y[~is_train]
    for seed in SEEDS:
        model, start = AutoTransform(task=task, random_state=seed), time.process_time()
        Z, seconds = model.fit_transform(X, y), time.process_time() - start
        found = (KNNRegressor() if is_number else KNN()).fit(Z, y).predict(model.transform(new))
        score = root_mean_squared_error(truth, found) if is_number else (truth == found).mean()
        scores = pd.Series([*published, score])
        rank = (scores if is_number else -scores.round(6)).rank().iloc[-1]
        yield {"set": name, "seed": seed, "score": score, "rank": rank, "seconds": seconds}


def main(task):
    theirs = pd.read_csv(
        files("optifeat.report") / "published_talent.csv", comment="#", index_col=0
    )
    is_number = theirs["LinearRegression"].notna()
    theirs = theirs[is_number == (task == "regression")].dropna(axis=1)
    with threadpool_limits(1):
        runs = pd.DataFrame(
            run for name, row in theirs.iterrows() for run in measure(name, row, task)
        )
    print(runs.drop(columns="seed").groupby("set").median().round(4).to_string())
    print("Mean rank by seed:", runs.groupby("seed")["rank"].mean().round(2).tolist())


if __name__ == "__main__":
    main(sys.argv[1])
