"""No sentence in a report contradicts a table, and no table another."""

import re

import numpy as np
import pandas as pd
import pytest

from benchmarks.large_report import generated_scores, write_study
from optifeat.report.comparisons.pairs import BETTER, WORSE
from optifeat.report.comparisons.ranking import rank_all
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Callout, Number, ReportTable
from optifeat.report.results import Results
from optifeat.report.sections.outline import outline
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_pictures

METHODS = ["raw", "m1", "m2", "m3", "m4"]
OPPOSITE = {BETTER: WORSE, WORSE: BETTER}


def random_report(root, seed):
    """Gains are near the edge of significance, with outliers, failures and weak methods."""
    random = np.random.default_rng(seed)
    datasets = [f"d{number}" for number in range(random.choice([1, 1, 3, 9, 14]))]
    scores = generated_scores(datasets, METHODS, ["auto"], splits=8)
    n_classes = random.integers(2, 6)
    skill = random.normal(0, 0.02, len(METHODS)) + random.normal(0, 0.01, (len(datasets), 5))
    skill -= 0.18 * (random.random(skill.shape) < 0.04)
    level = 1 / n_classes + random.choice([-0.01, 0.03, 0.3, 0.3, 0.3])
    accuracy = level + np.repeat(skill.ravel(), 8) + random.normal(0, 0.015, len(scores))
    scores["accuracy"] = accuracy.clip(0, 1)
    statuses = random.choice(["ok", "failed", "not_applicable"], skill.size, p=[0.9, 0.05, 0.05])
    scores["status"] = np.repeat(statuses, 8)
    test = str(random.choice(["corrected_t", "corrected_t", "bayesian", "paired_t"]))
    layout = Layout(write_study(root, scores, classes=list("abcde")[:n_classes], test=test))
    results = Results(layout)
    elements = list(
        outline(results, rank_all(ComparisonTable(results)), read_pictures(layout)).walk()
    )
    tables = {
        element.name: pd.DataFrame(element.rows, columns=element.columns, dtype=object)
        for element in elements
        if isinstance(element, ReportTable)
    }
    answer = next(element for element in elements if isinstance(element, Callout))
    return datasets, n_classes, tables, " ".join([answer.title, *answer.lines])


def by_name(table):
    return table.set_index(table.iloc[:, 0].map(str))


def is_gain(value):
    return isinstance(value, Number) and not np.isnan(value.value)


@pytest.mark.parametrize("seed", range(60))
def test_tables_agree_with_each_other(tmp_path, seed):
    datasets, _, tables, _ = random_report(tmp_path, seed)
    board, matrix = by_name(tables["leaderboard"]), by_name(tables["pairwise"])
    for method, gain in board["Gain over raw"].items():
        if is_gain(gain):
            there, back = matrix.loc[method, "raw"], matrix.loc["raw", method]
            assert (there.value, there.mark) == (gain.value, gain.mark)
            assert (-back.value, OPPOSITE.get(back.mark, back.mark)) == (gain.value, gain.mark)
            assert gain.mark not in OPPOSITE or (gain.value > 0) == (gain.mark == BETTER)
    for dataset in datasets if len(datasets) > 1 else []:
        gains = by_name(tables["gains-by-dataset"]).loc[dataset]
        for row in tables[f"differences-{dataset}"].itertuples():
            if str(row.Against) == "raw":
                shown = gains[str(row.Method)]
                assert (shown.value, shown.mark) == (row.Gain.value, row.Gain.mark)
            assert not any(value.mark for value in row[5:])


@pytest.mark.parametrize("seed", range(60))
def test_the_verdict_agrees_with_the_tables(tmp_path, seed):
    datasets, n_classes, tables, verdict = random_report(tmp_path, seed)
    board, matrix = by_name(tables["leaderboard"]), by_name(tables["pairwise"])
    best, guessing = board.index[0], tables["guessing"]

    method, ours, guessed = re.search(
        r"accuracy of (\w+) \D+([\d.]+) %.*? ([\d.]+) %", verdict
    ).groups()
    assert (method, ours) == (best, board.loc[best, "Accuracy (%)"].text())
    assert guessed == f"{100 / n_classes:.1f}"
    is_beaten = [gain.mark == BETTER for gain in guessing["Gain"]]
    assert verdict.startswith("No method") == (not any(is_beaten))
    assert ("Nothing clearly beats" in verdict) == (any(is_beaten) and not all(is_beaten))
    if verdict.startswith("No method beats"):
        assert all(gain.value <= 0 for gain in guessing["Gain"]) and "ranks first" not in verdict
        return

    assert re.search(r"(\w+) (ranks first|has the best mean rank)", verdict)[1] == best
    gains = {name: value for name, value in board["Gain over raw"].items() if is_gain(value)}
    if "no transform does better" in verdict:
        assert all(gain.value <= 0 for gain in gains.values())
    if not (found := re.search(r"(beats|trails) raw by (less than )?([\d.]+)", verdict)):
        assert best not in gains
        return
    rival = re.search(r"(?:although|nearest is) (\w+)", verdict)[1] if best == "raw" else best
    gain = gains[rival]
    assert (found[1] == "beats") == (gain.value > 0)
    assert found[2] or found[3] == f"{abs(gain.value):.1f}"
    assert (gain.mark in OPPOSITE) == bool(re.search("significantly|very probably real", verdict))
    if quoted := re.search(r"p (?:= |(<) )([\d.]+)", verdict):
        assert "".join(quoted.groups("")) == board.loc[rival, "p (Holm)"].text()
    if level := re.search(r"do not put \w+ ahead of ([^.]+)", verdict):
        unbeaten = [m for m in matrix.index if m not in (best, "raw")]
        unbeaten = {m for m in unbeaten if matrix.loc[best, m].mark != BETTER}
        assert set(re.findall(r"m\d", level[1])) == unbeaten
    if len(datasets) > 1 and (
        better := re.search(r"the tests find \w+ better on ([^.]+)", verdict)
    ):
        values = by_name(tables["gains-by-dataset"])[rival]
        marked = {name for name, value in values.items() if is_gain(value) and value.mark == BETTER}
        assert set(re.findall(r"d\d+", better[1].partition("worse")[0])) <= marked
        assert board.loc[rival, "Clear wins"].value == len(marked)
