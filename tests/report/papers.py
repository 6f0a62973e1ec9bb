"""A small study of the kind that a paper runs, its tables, and answers worked out apart."""

import io

import numpy as np
import pandas as pd
import scipy.stats

from benchmarks.large_report import generated_scores, write_study
from optifeat.report.comparisons.ranking import rank_all
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import ReportTable
from optifeat.report.formats.spreadsheet import csv_table
from optifeat.report.results import Results
from optifeat.report.sections.outline import outline
from optifeat.report.sections.significance import comparisons_listing
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_pictures

METHODS, SPLITS = ["raw", "pca", "lda", "ours"], 6
OURS, FOREST = ("ours", "knn", "auto"), ("raw", "forest", "full")
# The columns of the main table.
RANKED = {
    "raw": ("raw", "knn", "full"),
    "pca": ("pca", "knn", "auto"),
    "lda": ("lda", "knn", "auto"),
    "ours": OURS,
    "raw with forest": FOREST,
}


def paper_scores(n_datasets, forest_follows=("raw",)):
    """Every mean differs from every other, so that no test meets a tie."""
    names = [f"d{number}" for number in range(n_datasets)]
    parts = [
        generated_scores(names, methods, ["2", "auto"], SPLITS, classifier)
        for classifier, methods in (("knn", METHODS), ("forest", forest_follows))
        if methods
    ]
    scores, random = pd.concat(parts, ignore_index=True), np.random.default_rng(1)
    skill = scores["method"].map({"raw": 0, "pca": 0.01, "lda": 0.04, "ours": 0.06})
    skill += 0.05 * (scores["classifier"] == "forest") - 0.03 * (scores["dimension"] == "2")
    luck = np.repeat(random.normal(0, 0.012, len(scores) // SPLITS), SPLITS)
    accuracy = 0.7 + skill + luck + random.normal(0, 0.012, len(scores))
    return scores.assign(accuracy=accuracy, loss=1 - accuracy)


def report_tables(root, scores, **settings):
    """Return every table of the report by name, with no figure drawn."""
    layout = Layout(write_study(root, scores, **settings))
    table = ComparisonTable(Results(layout))
    elements = outline(table.results, rank_all(table), read_pictures(layout)).walk()
    found = {one.name: one for one in elements if isinstance(one, ReportTable)}
    return found | {"comparisons": comparisons_listing(table)}


def as_csv(table, index=0):
    text = io.StringIO(csv_table(table))
    frame = pd.read_csv(text, index_col=index, dtype={"Dimension": str, "Its dimension": str})
    return frame.fillna({name: "" for name in frame if name.endswith(("mark", "Data set"))})


def splits_of(scores, pipeline):
    """Return a pipeline's accuracies, of shape (data sets, splits)."""
    rows = scores[(scores[["method", "classifier", "dimension"]] == list(pipeline)).all(axis=1)]
    return rows["accuracy"].to_numpy().reshape(-1, SPLITS)


def gain_and_pvalue(scores, first, second, dataset=None):
    """Nadeau and Bengio's t on one data set, or else Wilcoxon's test over all."""
    gaps = splits_of(scores, first) - splits_of(scores, second)
    if dataset is None:
        return 100 * gaps.mean(), scipy.stats.wilcoxon(gaps.mean(axis=1), method="exact").pvalue
    own = gaps[dataset]
    t = own.mean() / np.sqrt((1 / SPLITS + 0.2 / 0.8) * own.var(ddof=1))
    return 100 * own.mean(), 2 * scipy.stats.t.sf(abs(t), SPLITS - 1)


def holm_by_hand(pvalues):
    steps = [(len(pvalues) - place) * p for place, p in enumerate(sorted(pvalues))]
    return [min(1, max(steps[: sorted(pvalues).index(p) + 1])) for p in pvalues]


def family(scores, pairs, dataset=None):
    """Return the gains, the adjusted p-values and the marks of pairs that are one family."""
    gains, pvalues = zip(*(gain_and_pvalue(scores, *pair, dataset) for pair in pairs), strict=True)
    adjusted = holm_by_hand(pvalues)
    both = zip(gains, adjusted, strict=True)
    marks = ["" if p > 0.05 else "better" if gain > 0 else "worse" for gain, p in both]
    return list(gains), adjusted, marks
