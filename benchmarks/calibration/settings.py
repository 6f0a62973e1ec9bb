"""Simulated tables and learners on which a test's false alarms can be counted."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import norm, t
from sklearn.tree import DecisionTreeClassifier

TREES, SITE_EFFECT = 15, 0.7


def outputs(y):
    """A number as it is, or the classes' indicators."""
    return y[:, None] if y.dtype.kind == "f" else np.eye(y.max() + 1)[y]


def neighbours(k):
    def learn(x, y, new, rng):
        distances = np.sum(x**2, axis=1) - 2 * new @ x.T
        nearest = np.argpartition(distances, k - 1, axis=1)[:, :k]
        return outputs(y)[nearest].mean(axis=1)

    return learn


def linear(penalty=1.0):
    def learn(x, y, new, rng):
        centre, targets = x.mean(axis=0), outputs(y)
        scatter = (x - centre).T @ (x - centre) + penalty * np.eye(x.shape[1])
        slopes = np.linalg.solve(scatter, (x - centre).T @ targets)
        return targets.mean(axis=0) + (new - centre) @ slopes

    return learn


def tree(x, y, new, rng, weights=None, max_features=None):
    x, new = x.astype(np.float32), new.astype(np.float32)
    model = DecisionTreeClassifier(max_features=max_features, random_state=rng.integers(2**31))
    return model.fit(x, y, weights, check_input=False).predict_proba(new, check_input=False)


def forest(x, y, new, rng):
    draws = rng.multinomial(len(y), np.full(len(y), 1 / len(y)), TREES).astype(float)
    return np.mean([tree(x, y, new, rng, weights, "sqrt") for weights in draws], axis=0)


def projected(x, y, new, rng):
    """5-NN along the discriminant direction."""
    along = linear()(x, y, np.vstack([x, new]), rng)[:, :1]
    return neighbours(5)(along[: len(x)], y, along[len(x) :], rng)


def untrained(x, y, new, rng):
    return np.column_stack([-new[:, 0], new[:, 0]]) + np.array([0.8, -0.8])


def fixed(x, y, new, rng):
    return np.exp(0.45 * new[:, :1] + 0.14)


@dataclass(frozen=True)
class Setting:
    """Two learners whose true gap is known, and a third on weaker columns, for the power.

    With no `rival`, the second is the first on columns of its own, and so is equally good. A
    `rival` sees the same columns, and its true gap is the mean over all trials.
    """

    name: str
    learner: Callable = field(default_factory=lambda: neighbours(5))
    rival: Callable | None = None
    rows: int = 200
    columns: int = 3
    separation: float = 1.6
    shares: tuple[float, ...] = (0.5, 0.5)
    metric: str = "accuracy"
    protocol: dict = field(default_factory=lambda: {"splits": 10})
    role: str = ""  # what the sites are in the study: groups, folds or order
    sites: int = 0
    unevenness: float = 0.2  # of the sites' sizes: the standard deviation of their logarithms
    has_pure_sites: bool = False
    number: Callable | None = None  # makes a numeric target of a standard normal one

    def draw_rows(self, rng):
        """Return each row's class and site."""
        labels = np.searchsorted(np.cumsum(self.shares), (np.arange(self.rows) + 0.5) / self.rows)
        if self.number:
            labels = rng.normal(size=self.rows)
        if not self.sites:
            return labels, None
        sizes = np.cumsum(rng.lognormal(0, self.unevenness, self.sites))
        site = np.searchsorted(sizes / sizes[-1], (np.arange(self.rows) + 0.5) / self.rows)
        if self.has_pure_sites:
            return (site < 0.35 * self.sites).astype(int), site
        return rng.permutation(labels), site

    def draw_columns(self, labels, site, separation, rng):
        """Each site shifts the columns and the gap between classes. In time, shifts linger."""
        x = rng.normal(size=(self.rows, self.columns))
        if site is not None:
            shifts = rng.normal(0, SITE_EFFECT, (self.sites, self.columns + 1))
            for later in range(1, self.sites) if self.role == "order" else ():
                shifts[later] = 0.6 * shifts[later - 1] + 0.8 * shifts[later]
            x += shifts[site, 1:]
            separation = separation + shifts[site, 0]
        if self.number:
            x[:, 0] += labels * separation
        else:
            x[np.arange(self.rows), (labels - 1) % self.columns] += (labels > 0) * separation
        return x


RARE, THIRTY, BALANCED = (0.9, 0.1), {"splits": 30}, "balanced_accuracy"

# The rule was first fixed on the first of each pair, and the second run only after that.
_PAIRS = [
    (Setting("5-NN, 30 splits", protocol=THIRTY), Setting("5-NN")),
    (Setting("60 rows", rows=60, protocol=THIRTY), Setting("1,000 rows", rows=1000)),
    (
        Setting("1-NN, 30 splits", neighbours(1), protocol=THIRTY),
        Setting("1-NN, 600 rows, 5-fold", neighbours(1), rows=600, protocol={"k_fold": 5}),
    ),
    (
        Setting("Linear", linear()),
        Setting("Linear, 100 rows of 30 columns", linear(), rows=100, columns=30, protocol=THIRTY),
    ),
    (Setting("One tree, 30 splits", tree, protocol=THIRTY), Setting("Forest", forest)),
    (
        Setting("Forest against linear, 5-fold", forest, linear(), protocol={"k_fold": 5}),
        Setting("1-NN against 15-NN", neighbours(1), neighbours(15), protocol=THIRTY),
    ),
    (
        Setting("5-NN with and without LDA", projected, neighbours(5), columns=10, protocol=THIRTY),
        Setting("Linear under two penalties", linear(), linear(100), columns=10),
    ),
    (
        Setting("No signal, linear", linear(), columns=10, separation=0, protocol=THIRTY),
        Setting("No signal, 5-NN", separation=0, protocol=THIRTY),
    ),
    (
        Setting("3 x 10-fold", protocol={"k_fold": 10, "repeats": 3}),
        Setting("Leave-one-out, 80 rows", rows=80, protocol={"k_fold": 80}),
    ),
    (
        Setting("10 % rare", shares=RARE),
        Setting("10 % rare, balanced accuracy", shares=RARE, metric=BALANCED),
    ),
    (
        Setting("10 % rare, AUC", shares=RARE, metric="roc_auc", protocol=THIRTY),
        Setting("10 % rare, macro F1", shares=RARE, metric="f1_macro", protocol=THIRTY),
    ),
    (
        Setting("6 rare rows, balanced accuracy", rows=60, shares=RARE, metric=BALANCED),
        Setting("Linear, AUC", linear(), metric="roc_auc"),
    ),
    (
        Setting("4 classes, macro F1", shares=(0.4, 0.3, 0.2, 0.1), metric="f1_macro"),
        Setting("Loss, with one error at 5", shares=(0.7, 0.3), metric="loss"),
    ),
    (
        Setting("40 groups", role="groups", sites=40, protocol=THIRTY),
        Setting("30 very uneven groups", role="groups", sites=30, unevenness=1),
    ),
    (
        Setting("6 groups", role="groups", sites=6, metric=BALANCED, protocol=THIRTY),
        Setting("5 given folds", role="folds", sites=5, metric=BALANCED),
    ),
    (
        Setting("20 groups of one class each", role="groups", sites=20, has_pure_sites=True),
        Setting("12 groups, AUC", linear(), role="groups", sites=12, metric="roc_auc"),
    ),
    (
        Setting("Drift, 5 periods", rows=400, role="order", sites=40, protocol={"splits": 5}),
        Setting("Drift, 10 periods, linear", linear(), rows=400, role="order", sites=40),
    ),
    (
        Setting("One test set, AUC", untrained, metric="roc_auc", protocol={"splits": 1}),
        Setting(
            "One test set of 8 groups", untrained, role="groups", sites=40, protocol={"splits": 1}
        ),
    ),
]

# These two were above the level, and the rule was mended with them in view.
_MENDED = ("10 % rare, macro F1", "One test set, AUC")
_ONE = {"splits": 1}
# These were written after that, and played no part in it.
_FRESH = [
    Setting("5 % rare of 300, macro F1", rows=300, shares=(0.95, 0.05), metric="f1_macro"),
    Setting("Linear, 15 % rare, macro F1", linear(), shares=(0.85, 0.15), metric="f1_macro"),
    Setting(
        "1-NN, two rare classes, macro F1",
        neighbours(1),
        shares=(0.8, 0.12, 0.08),
        metric="f1_macro",
        protocol={"k_fold": 5},
    ),
    Setting("One test set of 25, AUC", untrained, rows=125, metric="roc_auc", protocol=_ONE),
    Setting(
        "One test set, 20 % rare, AUC",
        untrained,
        shares=(0.8, 0.2),
        metric="roc_auc",
        protocol=_ONE,
    ),
    Setting("10 % rare, Matthews", shares=RARE, metric="matthews_corrcoef"),
]


def heavy_tails(normal):
    return t.ppf(norm.cdf(normal), 3)


_NUMBERS = [
    Setting("Normal, RMSE", number=np.positive, metric="rmse"),
    Setting("Normal, R², linear", linear(), number=np.positive, metric="r2"),
    Setting("Heavy tails, RMSE", number=heavy_tails, metric="rmse"),
    Setting("Heavy tails, R²", number=heavy_tails, metric="r2"),
    Setting("Heavy tails, MAE", number=heavy_tails, metric="mae"),
    Setting("Log-normal, RMSE", number=np.exp, metric="rmse"),
    Setting("Log-normal, RMSE, k-NN against linear", rival=linear(), number=np.exp, metric="rmse"),
    Setting("Log-normal, R², k-NN against linear", rival=linear(), number=np.exp, metric="r2"),
    Setting("Log-normal, RMSE, one test set", fixed, number=np.exp, metric="rmse", protocol=_ONE),
    Setting("Log-normal, R², one test set", fixed, number=np.exp, metric="r2", protocol=_ONE),
    Setting(
        "Heavy tails, RMSE, 20 groups", number=heavy_tails, metric="rmse", role="groups", sites=20
    ),
]
SETTINGS = {
    "development": [
        one for pair in _PAIRS for one in pair if one is pair[0] or one.name in _MENDED
    ],
    "held-out": [second for _, second in _PAIRS if second.name not in _MENDED] + _FRESH,
    "numbers": _NUMBERS,
}
# Every test is run on these.
SIDE_BY_SIDE = [
    Setting("200 rows, 30 random splits", protocol=THIRTY),
    Setting("6 groups, 30 random splits", role="groups", sites=6, metric=BALANCED, protocol=THIRTY),
    Setting("5 given folds", role="folds", sites=5, metric=BALANCED),
]
