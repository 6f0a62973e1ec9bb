"""Output folders made from chosen scores, their tables, and answers worked out apart."""

import io

import numpy as np
import pandas as pd
import scipy.stats

from optifeat.report.answer import Answer
from optifeat.report.document import ReportFigure, ReportTable, walk
from optifeat.report.formats.text import csv_table
from optifeat.report.methods import MethodsText
from optifeat.report.outline import outline
from optifeat.report.tables import every_comparison
from optifeat.study.cell import COLLAPSED, OK, PROBLEMS, SERIES_COLUMNS, CellKey
from optifeat.study.config.model import ReportSettings
from optifeat.study.estimate import GUESS, Estimate, yardstick_key
from optifeat.study.metrics import METRICS
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.store.estimates import write_estimates
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import Record

SPLITS = 6


def cells(dataset, method, accuracies, classifier="knn", dimension=None, **columns):
    """The rows of scores.csv for one series. A single accuracy is given a little spread."""
    if np.ndim(accuracies) == 0:
        wobble = np.random.default_rng(list(f"{dataset}{method}{classifier}".encode()))
        noise = wobble.normal(0, 0.004, SPLITS)
        accuracies = accuracies + noise - noise.mean()
    key = {"dataset": dataset, "method": method, "classifier": classifier}
    key["dimension"] = dimension or ("full" if method == "raw" else "auto")
    rest = {"status": OK, "width": 3, "k": None, "fit_seconds": 0.1, "peak_mb": None}
    rest |= dict.fromkeys(("tuned", "reason", "warning"), "")
    by_split = {"split": range(len(accuracies)), "accuracy": accuracies}
    return pd.DataFrame(key | by_split | rest | columns)


def generated_scores(datasets, methods, dimensions=("auto",), splits=SPLITS, classifier="knn"):
    """Later methods are better, more dimensions help, and no two means are equal."""
    random, parts = np.random.default_rng(list(classifier.encode())), []
    for number, dataset in enumerate(datasets):
        ease = np.random.default_rng(number).normal(0.7 + number % 5 / 50, 0.02, splits)
        for place, method in enumerate(methods):
            for dimension in ["full"] if method == "raw" else dimensions:
                skill = 0.08 * place / len(methods) + random.normal(0, 0.01)
                skill -= 0.06 / int(dimension) if dimension.isdigit() else 0
                accuracies = ease + skill + random.normal(0, 0.012, splits)
                seconds = 10 ** random.normal(place % 3 - 2, 0.3)
                parts += [
                    cells(dataset, method, accuracies, classifier, dimension, fit_seconds=seconds)
                ]
    return pd.concat(parts, ignore_index=True)


def write_study(root, scores, data=(), record=(), more=(), pictured_rows=0, **report):
    """Write what a run with these scores leaves. `more` has other metrics' guesses, by name.

    With no predictions there are no errors over the rows, so the test is the corrected t.
    """
    scores = pd.concat(scores, ignore_index=True) if isinstance(scores, list) else scores
    scores, guesses = scores.assign(loss=1 - scores["accuracy"]), {"accuracy": 0.5, "loss": 0.5}
    guesses |= dict(more)
    layout, sizes = Layout(root), scores.groupby("dataset", sort=False)["split"].max() + 1
    root.mkdir(parents=True, exist_ok=True)
    common = {"rows": 1000, "columns": 12, "classes": ["a", "b"], "class_sizes": [500, 500]}
    common |= {"origin": {"source": "generated"}, "notes": [], "test_fraction": 0.2}
    common |= {"splitting": "random splits, 20 % held out"}
    summaries = {
        name: DataSummary(**common | {"digest": name, "splits": count} | dict(data))
        for name, count in sizes.items()
    }
    stored = {"metric": "accuracy", "settings": {}, "versions": {"numpy": np.__version__}}
    stored = Record(
        **stored | dict(record),
        report=ReportSettings(**{"metric": "accuracy", "test": "corrected_t"} | report),
        methods=list(scores["method"].unique()),
        datasets=summaries,
        signs={name: METRICS[name].sign for name in guesses},
    )
    layout.record.write_text(stored.model_dump_json(), encoding="utf-8")
    scores.reindex(columns=scores.columns.union(list(METRICS), sort=False)).to_csv(
        layout.scores, index=False
    )
    write_estimates(layout.estimates, _estimates(scores, summaries, guesses))
    if pictured_rows:
        pairs = scores[["dataset", "method"]].drop_duplicates()
        rows = pairs.loc[pairs.index.repeat(pictured_rows)].assign(dimension="2")
        random, classes = np.random.default_rng(0), next(iter(summaries.values())).classes
        x, y = random.normal(size=(2, len(rows)))
        rows.assign(x=x, y=y, label=random.choice(classes, len(rows))).to_parquet(layout.pictures)
    return root


def _estimates(scores, summaries, guesses):
    axes = [name for name in SERIES_COLUMNS if name in scores]
    for values, rows in scores.groupby(axes, sort=False):
        key, statuses = CellKey(**dict(zip(axes, values, strict=True))), set(rows["status"])
        data, scored = summaries[key.dataset], rows[rows["status"].isin([OK, COLLAPSED])]
        for name in guesses:
            by_split = np.full(data.splits, np.nan)
            by_split[scored["split"]] = scored[name]
            status = next((one for one in PROBLEMS if one in statuses), OK)
            facts = {"width": rows["width"].median(), "fit_seconds": rows["fit_seconds"].median()}
            yield Estimate(key, METRICS[name], data, by_split, status, **facts)
    for dataset, data in summaries.items():
        for name, score in guesses.items():
            constant = np.full(data.splits, score)
            yield Estimate(
                yardstick_key(dataset, GUESS), METRICS[name], data, constant, subject="a"
            )


def elements_of(root):
    answer = Answer(root)
    return outline(answer, MethodsText(answer.ranked_list))


def tables_of(root):
    """Return every table by name, with no figure drawn."""
    found = {one.name: one for one in walk(elements_of(root)) if isinstance(one, ReportTable)}
    return found | {"comparisons": every_comparison(Answer(root).comparisons)}


def figures_of(root):
    return {one.name: one for one in walk(elements_of(root)) if isinstance(one, ReportFigure)}


def as_csv(table, index=0):
    text = io.StringIO(csv_table(table))
    frame = pd.read_csv(text, index_col=index, dtype={"Dimension": str, "Its dimension": str})
    texts = [name for name in frame if name.endswith(("mark", "Data set"))]
    return frame.astype(dict.fromkeys(texts, object)).fillna(dict.fromkeys(texts, ""))


def splits_of(scores, pipeline):
    """Return a pipeline's accuracies, of shape (data sets, splits)."""
    rows = scores[(scores[["method", "classifier", "dimension"]] == list(pipeline)).all(axis=1)]
    return rows["accuracy"].to_numpy().reshape(-1, SPLITS)


def by_hand(scores, pairs, dataset=None):
    """Return the gains and Holm's p-values of a family: by Nadeau and Bengio's t, or Wilcoxon's."""
    gains, pvalues = [], []
    for first, second in pairs:
        gaps = splits_of(scores, first) - splits_of(scores, second)
        if dataset is None:
            pvalues.append(scipy.stats.wilcoxon(gaps.mean(axis=1), method="exact").pvalue)
        else:
            gaps = gaps[dataset]
            t = gaps.mean() / np.sqrt((1 / SPLITS + 0.2 / 0.8) * gaps.var(ddof=1))
            pvalues.append(2 * scipy.stats.t.sf(abs(t), SPLITS - 1))
        gains.append(100 * gaps.mean())
    steps = [(len(pvalues) - place) * p for place, p in enumerate(sorted(pvalues))]
    return gains, [min(1, max(steps[: sorted(pvalues).index(p) + 1])) for p in pvalues]
