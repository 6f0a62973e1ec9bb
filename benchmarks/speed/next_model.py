"""Whether AutoTransform's outputs mislead the model that comes after it."""

import warnings

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.speed.measuring import print_header, print_row
from benchmarks.speed.tables import Split, load
from optifeat import AutoTransform
from optifeat.data.sources.catalogue import uci121_sets
from optifeat.estimators.knn import KNN
from optifeat.stats import corrected_t_test

FOLDS, MOST_ROWS = 5, 1500


def compare() -> None:
    """The small development sets of uci121, in 5 folds; boosting's accuracy (%), and log loss."""
    boosting = "boosting, raw", "after AutoTransform", "with no cross-fitting"
    print_header("data", *boosting, "log loss: logistic, raw", "k-NN after", "p: after against raw")
    means = []
    for name, facts in uci121_sets().items():
        if facts["role"] != "development" or facts["has_test_file"] == "True":
            continue
        if int(facts["rows"]) > MOST_ROWS:
            continue
        X, y = load(uci121=name)
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y)
            found = np.array([figures(Split(X[a], X[b], y[a], y[b])) for a, b in folds])
        means.append(found.mean(axis=0))
        print_row(name, *means[-1], corrected_t_test(found[:, 1], found[:, 0], 1 / FOLDS).pvalue)
    print_row(f"mean of {len(means)}", *np.mean(means, axis=0), "")


def figures(split: Split) -> list[float]:
    model = AutoTransform()
    held_out = model.fit_transform(split.train, split.train_labels)
    new = model.transform(split.test)
    inputs = (split.train, split.test), (held_out, new), (model.transform(split.train), new)
    boosting = HistGradientBoostingClassifier(early_stopping=False)
    accuracies = [
        100 * boosting.fit(train, split.train_labels).score(test, split.test_labels)
        for train, test in inputs
    ]
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    losses = []
    for classifier, (train, test) in (logistic, inputs[0]), (KNN(calibrate=True), inputs[1]):
        probabilities = classifier.fit(train, split.train_labels).predict_proba(test)
        losses.append(log_loss(split.test_labels, probabilities, labels=classifier.classes_))
    return accuracies + losses
