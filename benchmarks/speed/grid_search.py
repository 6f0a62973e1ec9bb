"""A study against the same choices made with scikit-learn's own tools."""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.speed.measuring import print_header, print_row
from benchmarks.speed.studies import PETRIDIS, run_study
from benchmarks.speed.tables import Split, load
from optifeat.estimators.knn import LARGEST_K
from optifeat.study.cell import AUTO_WIDTHS
from optifeat.study.splits.split_file import read_splits
from optifeat.study.store.layout import Layout

CORES, INNER_FOLDS = 2, 3
SEARCHED_SPLITS = 2  # All 30 would take half an hour, and each repeats the same work.
METHODS = {"raw": "passthrough", "pca": PCA(), "lda": LinearDiscriminantAnalysis()}


def compare() -> None:
    """raw, PCA and LDA on the Petridis sets, choosing k and the dimension, on two cores."""
    study = {
        "protocol": PETRIDIS["protocol"] | {"inner_folds": INNER_FOLDS},
        "datasets": PETRIDIS["datasets"],
        "dimensions": ["auto"],
        "methods": {name: {} for name in METHODS},
    }
    with tempfile.TemporaryDirectory() as folder:
        ours, scores = run_study(study, Path(folder), CORES)
        splits = [one for name in study["datasets"] for one in _splits(name, Layout(Path(folder)))]
    searches = Parallel(CORES)(delayed(_search)(name, one) for name in METHODS for one in splits)
    seconds, accuracies = np.reshape(np.transpose(searches), (2, len(METHODS), -1))
    theirs = seconds.sum() * PETRIDIS["protocol"]["splits"] / SEARCHED_SPLITS
    shared = scores[scores.split < SEARCHED_SPLITS].groupby("method").accuracy.mean()
    print_header("", "wall, s", "CPU, s", *(f"{name}, %" for name in METHODS))
    print_row("optifeat run", *ours, *100 * shared[list(METHODS)])
    print_row("GridSearchCV, scaled up", theirs / CORES, theirs, *100 * accuracies.mean(axis=1))
    print_row("ratio", theirs / CORES / ours.wall, theirs / ours.cpu, *[""] * len(METHODS))


def _splits(name: str, layout: Layout) -> list[Split]:
    X, y = load(**PETRIDIS["datasets"][name])
    stored = read_splits(next((layout.work / "splits").glob(f"{name}-*.npz")))
    rows = map(stored.rows, range(SEARCHED_SPLITS))
    return [Split(X[train], X[test], y[train], y[test]) for train, test in rows]


def _search(method: str, split: Split) -> tuple[float, float]:
    """Return the CPU seconds and the accuracy."""
    grid = {"knn__n_neighbors": list(range(1, LARGEST_K + 1, 2))}
    if method != "raw":
        widest = split.train.shape[1]
        if method == "lda":
            widest = min(widest, split.train_labels.max())
        grid["method__n_components"] = [*(w for w in AUTO_WIDTHS if w < widest), widest]
    steps = {"scale": StandardScaler(), "method": METHODS[method], "knn": KNeighborsClassifier()}
    search = GridSearchCV(Pipeline(list(steps.items())), grid, cv=INNER_FOLDS)
    began = time.process_time()
    with warnings.catch_warnings(action="ignore"):  # of small classes and collinear columns
        accuracy = search.fit(split.train, split.train_labels).score(split.test, split.test_labels)
    return time.process_time() - began, accuracy
