"""AutoEmbedding beside supervised UMAP: its figures, and the README's image.

It needs `pip install ".[umap]"`, and TALENT's sets in a mirror. The sets are those with 2,000
training rows in which no class has three quarters. The image is of the one where supervised UMAP's
fall from training rows to new rows is the median.
"""

import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator
from sklearn.datasets import make_classification
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from umap import UMAP

from optifeat import AutoEmbedding, AutoTransform
from optifeat.data.sources.mirrors import in_mirrors
from optifeat.report.figures.style import marker, new_figure, render
from optifeat.report.symbols import CLASS_COLOURS, symbols_for
from optifeat.study.config.loading import mirrors_from_environment

SETS = ["optdigits", "pendigits", "spambase", "waveform-5000", "satimage", "led24", "kropt"]
ROWS, NEIGHBOURS, LONG_ROWS = 2000, 15, 100_000
IMAGE = Path(__file__).parents[1] / "docs/figures/embedding.png"
# With a seed it takes one job alone. The layout is its default, which is due to change.
umap = partial(UMAP, random_state=0, n_jobs=1, compatibility_layout=True)


class UMAPOfOutputs(BaseEstimator):
    """AutoEmbedding's recipe, with umap-learn's layout in place of ours."""

    def fit_transform(self, X, y):
        self.auto, self.umap = AutoTransform(omit=["margin"]), umap()
        self.weight = 3 / np.sqrt(X.var(axis=0).sum())
        return self.umap.fit_transform(np.hstack([self.auto.fit_transform(X, y), self.weight * X]))

    def transform(self, X):
        return self.umap.transform(np.hstack([self.auto.transform(X), self.weight * X]))


METHODS = {
    "Supervised UMAP": umap,
    "AutoTransform(2)": partial(AutoTransform, 2),
    "umap-learn on the same inputs": UMAPOfOutputs,
    "AutoEmbedding": AutoEmbedding,
}
DRAWN = ["Supervised UMAP", "AutoEmbedding"]


def load(name):
    """Return standardised training rows and their classes, and the same of new rows."""
    parts = []
    for part in ("train", "test"):
        file = f"talent/{name}/{part}.csv.gz"
        if not (path := next(in_mirrors(mirrors_from_environment(), file), None)):
            raise SystemExit(f"No folder of OPTIFEAT_MIRRORS holds {file}.")
        rows = pd.read_csv(path)
        parts.append(rows.sample(min(len(rows), ROWS), random_state=0))
    both = pd.concat(parts)
    X = pd.get_dummies(both.drop(columns="target")).to_numpy(float)
    y = np.unique(both["target"], return_inverse=True)[1]
    X = StandardScaler().fit(X[:ROWS]).transform(X)
    return X[:ROWS], y[:ROWS], X[ROWS:], y[ROWS:]


def measure(model, X, y, new, truth):
    start = time.process_time()
    old_places, new_places = model.fit_transform(X, y), model.transform(new)
    seconds = time.process_time() - start
    knn = KNeighborsClassifier(NEIGHBOURS).fit(old_places, y)
    return {
        "training rows": 100 * np.mean(knn.predict(None) == y),  # Each is left out of its vote.
        "new rows": 100 * knn.score(new_places, truth),
        "trustworthiness": trustworthiness(new, new_places, n_neighbors=NEIGHBOURS),
        "seconds": seconds,
        "drawn": {"training rows": (old_places, y), "new rows": (new_places, truth)},
    }


def draw(runs) -> Figure:
    figure = new_figure(2.9)
    for half, method in zip(figure.subfigures(1, 2, wspace=0.05), DRAWN, strict=True):
        half.suptitle(method, fontweight="bold")
        run = runs.loc[method]
        panels = half.subplots(1, 2, sharex=True, sharey=True)
        for axes, (side, (places, y)) in zip(panels, run["drawn"].items(), strict=True):
            for label, symbol in symbols_for(np.unique(y), CLASS_COLOURS).items():
                axes.plot(*places[y == label].T, **marker(symbol, 0.4), alpha=0.8)
            axes.set(title=f"{side.capitalize()}: {run[side]:.1f} %", xticks=[], yticks=[])
            axes.spines[:].set_visible(True)
    return figure


def main():
    for make in METHODS.values():  # so that none is timed while it compiles
        measure(make(), *load(SETS[0]))
    runs = pd.DataFrame(
        {"set": name, "method": method, **measure(make(), *load(name))}
        for name in SETS
        for method, make in METHODS.items()
    ).set_index(["set", "method"])
    figures = runs.drop(columns="drawn")
    print(figures.round(3).to_string(), end="\n\n")
    print(figures.groupby("method", sort=False).mean().round(3).to_string(), end="\n\n")

    theirs = figures.xs(DRAWN[0], level="method")
    name = (theirs["training rows"] - theirs["new rows"]).sort_values().index[len(SETS) // 2]
    IMAGE.write_bytes(render(partial(draw, runs.loc[name]), 9.5, with_pdf=False)["png"])
    print(f"{IMAGE.name} shows {name}.")

    X, y, new, truth = load(name)
    shuffled = [np.random.default_rng(0).permutation(labels) for labels in (y, truth)]
    print(f"With its labels shuffled, guessing gets {100 * np.bincount(y).max() / len(y):.1f} %:")
    for method in DRAWN:
        run = measure(METHODS[method](), X, shuffled[0], new, shuffled[1])
        print(f"  {method}: {run['training rows']:.1f} % and {run['new rows']:.1f} %")

    X, y = make_classification(LONG_ROWS, 50, n_informative=10, n_classes=5, random_state=0)
    start = time.process_time()
    AutoEmbedding().fit(X, y)
    print(f"{LONG_ROWS:,} generated rows of 50 columns take {time.process_time() - start:.0f} s.")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
