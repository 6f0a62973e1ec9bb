"""What each part of AutoTransform's recipe adds, on the kind of table that it is there for."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.stats import special_ortho_group
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import trustworthiness
from sklearn.metrics import log_loss
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.speed.measuring import print_header, print_row
from benchmarks.speed.tables import Split, load
from optifeat import AutoTransform
from optifeat.estimators.knn import KNN

Table = tuple[np.ndarray, np.ndarray]
FOLDS, FEW_ROWS = 5, 700
SMALL = "conn-bench-sonar-mines-rocks", "glass", "ionosphere", "parkinsons", "seeds", "wine"
STEPPED = "car", "magic", "page-blocks", "spambase", "statlog-image", "wall-following"
OVERLAPPING = "contrac", "credit-approval", "ecoli", "pima", "statlog-german-credit", "waveform"
YALE = partial(
    load,
    url="https://raw.githubusercontent.com/jundongl/scikit-feature/48cffad4e88f/skfeature/data/Yale.mat",
    sha256="cccd29abd2c520dd5cc8ff7645b422c2bdadd59406a6b6a0239143d9d44afcf3",
)


def uci(name: str) -> Table:
    return load(uci121=name)


def turned_ring(n_rows: int) -> Table:
    """The class is whether a row lies near the centre of one plane."""
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, 30))
    y = (np.hypot(X[:, 0], X[:, 1]) < 1.18).astype(int)
    return X @ special_ortho_group.rvs(30, random_state=random), y


def with_rare_categories(name: str) -> Table:
    X, y = uci(name)
    return np.hstack([X, np.eye(100)[np.random.default_rng(0).zipf(1.3, len(X)) % 100]]), y


def among_noise(name: str) -> Table:
    X, y = uci(name)
    return np.hstack([X, np.random.default_rng(0).normal(size=(len(X), 100))]), y


def shuffled(name: str) -> Table:
    X, y = uci(name)
    return X, np.random.default_rng(0).permutation(y)


def thinned(name: str, n_rows: int) -> Table:
    X, y = uci(name)
    used = np.random.default_rng(0).permutation(len(y))[:n_rows]
    return X[used], y[used]


def accuracy(outputs: Split, _: Split) -> float:
    knn = KNN().fit(outputs.train, outputs.train_labels)
    return 100 * knn.score(outputs.test, outputs.test_labels)


def logistic_loss(outputs: Split, _: Split) -> float:
    model = LogisticRegression(max_iter=1000).fit(outputs.train, outputs.train_labels)
    return log_loss(outputs.test_labels, model.predict_proba(outputs.test), labels=model.classes_)


def trust(outputs: Split, table: Split) -> float:
    return trustworthiness(scale(table.test), outputs.test)


def each(table: Callable[[str], Table], names: Sequence[str] = SMALL) -> list[Callable[[], Table]]:
    return [partial(table, name) for name in names]


CASES = [
    ("indicators", "6 small sets, with 100 rare categories", each(with_rare_categories), accuracy),
    ("weights", "6 small sets, with 100 columns of noise", each(among_noise), accuracy),
    ("forest", "150 rows of 6 sets", each(partial(thinned, n_rows=150), STEPPED), accuracy),
    ("sensitivity", "a ring turned among 30 columns", [partial(turned_ring, 700)], accuracy),
    ("network", "the same, on 4,000 rows", [partial(turned_ring, 4000)], accuracy),
    ("whitening", "Yale faces", [YALE], accuracy),
    ("linear", "hill-valley", each(uci, ["hill-valley"]), accuracy),
    ("boosting", "magic and spambase", each(uci, ["magic", "spambase"]), accuracy),
    ("bins", "6,000 rows of chess-krvk", [partial(thinned, "chess-krvk", 6000)], accuracy),
    ("margin", "6 sets whose classes overlap", each(uci, OVERLAPPING), accuracy),
    ("evidence", "6 small sets, with shuffled labels", each(shuffled), trust),
    ("cross-fitting", "6 sets whose classes overlap", each(uci, OVERLAPPING), logistic_loss),
    ("polish", "vowel, at two outputs", each(uci, ["conn-bench-vowel-deterding"]), accuracy),
]


def compare() -> None:
    """Development and generated tables, in 5 folds; those of up to 700 rows three times over."""
    print_header("part", "tables", "measure", "with", "without", "standard error of the gap")
    for part, name, tables, measure in CASES:
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            found = [with_and_without(part, *table(), measure) for table in tables]
        # Training folds overlap, which Nadeau and Bengio's term allows for.
        variances = [
            np.var(one[0] - one[1], ddof=1) * (1 / one.shape[1] + 1 / (FOLDS - 1)) for one in found
        ]
        means = np.mean([one.mean(axis=1) for one in found], axis=0)
        print_row(part, name, measure.__name__, *means, np.sqrt(np.sum(variances)) / len(found))


def with_and_without(
    part: str, X: np.ndarray, y: np.ndarray, measure: Callable[[Split, Split], float]
) -> np.ndarray:
    n_repeats, width = 3 if len(y) <= FEW_ROWS else 1, 2 if part == "polish" else None
    folds = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=n_repeats, random_state=0)
    splits = [Split(X[a], X[b], y[a], y[b]) for a, b in folds.split(X, y)]
    return np.array(
        [
            [measure(transformed(AutoTransform(width, omit=omit), one), one) for one in splits]
            for omit in ([], [part])
        ]
    )


def transformed(model: AutoTransform, split: Split) -> Split:
    train = model.fit_transform(split.train, split.train_labels)
    return split._replace(train=train, test=model.transform(split.test))
