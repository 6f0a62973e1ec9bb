"""The tables that papers print."""

import re
import subprocess

import pandas as pd
import pytest
from pytest import approx

from benchmarks.large_report import generated_scores
from optifeat.report.document import Number
from optifeat.report.formats.latex import latex_table
from optifeat.report.formats.markdown import markdown_table
from tests.report.papers import OURS, RANKED, as_csv, family, paper_scores, report_tables, splits_of

RIVALS = [name for name in RANKED if name != "ours"]


@pytest.fixture(scope="module")
def scores():
    return paper_scores(10)


@pytest.fixture(scope="module")
def tables(tmp_path_factory, scores):
    return report_tables(tmp_path_factory.mktemp("paper"), scores, focus="ours")


@pytest.fixture(scope="module")
def means(scores):
    return pd.DataFrame({n: 100 * splits_of(scores, one).mean(axis=1) for n, one in RANKED.items()})


def bold(table):
    """List the row and column of each bold number."""
    return [
        (str(row[0]), column)
        for row in table.rows
        for column, value in zip(table.columns, row, strict=True)
        if isinstance(value, Number) and value.bold
    ]


def marks(row, names):
    return [row.get(f"{name} mark", "") for name in names]


def test_the_main_table_holds_means_deviations_ranks_and_tallies(tables, scores, means):
    main = as_csv(tables["main"])
    assert list(main.index[10:]) == ["Mean", "Mean rank", "Wins", "Ties", "Losses"]
    ranks = means.rank(axis=1, ascending=False).mean()
    for name, pipeline in RANKED.items():
        own = means[name]
        assert list(main[name][:12]) == approx([*own, own.mean(), ranks[name]])
        deviations = 100 * splits_of(scores, pipeline).std(axis=1, ddof=1)
        assert list(main[f"{name} sd"][:10]) == approx(deviations)
    for name in RIVALS:
        wins = (means[name] > means["ours"]).sum()
        assert list(main[name][12:]) == [wins, 0, 10 - wins]


def test_its_marks_are_against_the_focus(tables, scores):
    main, pairs = as_csv(tables["main"]), [(RANKED[name], OURS) for name in RIVALS]
    for row, dataset in [*((f"d{n}", n) for n in range(10)), ("Mean", None)]:
        assert marks(main.loc[row], RIVALS) == family(scores, pairs, dataset)[2]
    assert "worse" in main["raw mark"].to_numpy() and "ours mark" not in main


@pytest.mark.parametrize("metric", ["accuracy", "loss"])
def test_the_best_is_bold(tmp_path, scores, means, metric):
    table = report_tables(tmp_path, scores, metric=metric)["main"]
    best = [(f"d{n}", name) for n, name in means.idxmax(axis=1).items()]
    best.append(("Mean", means.mean().idxmax()))
    best.append(("Mean rank", means.rank(axis=1).mean().idxmax()))
    assert bold(table) == best and len({name for _, name in best}) > 1


def test_each_format_prints_the_same_cell(tables, scores, means):
    name = means.loc[0].idxmax()
    mean, sd = means.loc[0, name], 100 * splits_of(scores, RANKED[name])[0].std(ddof=1)
    assert f"| **{mean:.1f} ± {sd:.1f}" in markdown_table(tables["main"]).splitlines()[2]
    line = re.search(r"^d0 &.*", latex_table(tables["main"]), re.M)[0]
    assert re.search(rf"\\textbf{{{mean:.1f}}}[^&]*\\pm\${sd:.1f}", line)


def test_a_mean_that_lacks_a_data_set_is_marked_and_never_bold(tmp_path):
    scores = paper_scores(3, forest_follows=[])
    scores.loc[scores.eval("method == 'ours' and dataset == 'd1'"), "status"] = "timeout"
    scores.loc[scores["dataset"] == "d2", "status"] = "failed"
    scores.loc[scores["method"] == "ours", "accuracy"] += 0.1
    scores = scores.query("method != 'pca' or dimension == '2'")
    table = report_tables(tmp_path, scores)["main"]
    main = as_csv(table)
    assert list(main["ours mark"][["d1", "Mean"]]) == ["timed out", "incomplete"]
    assert main.loc["Mean", "ours"] == main.loc["d0", "ours"] > main.loc["Mean", "lda"]
    assert ("Mean", "lda") in bold(table) and ("Mean", "ours") not in bold(table)
    assert "ranked dimension: pca." in table.caption and "of scores: d2." in table.caption


def test_the_table_by_dimension(tables, scores):
    table, rivals = as_csv(tables["by-dimension"]), ["pca", "lda"]
    expected = 100 * scores.query("classifier == 'knn'").pivot_table(
        "accuracy", "method", "dimension"
    )
    found = table.loc[expected.index, expected.columns]
    assert found.to_numpy() == approx(expected.to_numpy(), nan_ok=True)
    pairs = [((name, "knn", "2"), ("ours", "knn", "2")) for name in rivals]
    assert list(table.loc[rivals, "2 mark"]) == family(scores, pairs)[2]
    assert set(bold(tables["by-dimension"])) == {
        ("ours", "2"),
        ("ours", "auto"),
        ("raw with forest", "full"),
    }


def test_raw_has_one_mark_in_both_tables_though_the_focus_lacks_its_dimension(tables):
    mark = as_csv(tables["by-dimension"]).loc["raw", "full mark"]
    assert mark == as_csv(tables["main"]).loc["Mean", "raw mark"] == "worse"
    assert "ours at the same dimension, or else at auto" in tables["by-dimension"].caption


def test_the_bare_name_goes_to_the_classifier_that_follows_the_focus(tmp_path):
    scores = paper_scores(1, ["raw", "ours"]).query("method != 'ours' or classifier == 'forest'")
    tables = report_tables(tmp_path, scores, focus="ours")
    others = ["raw with knn", "pca with knn", "lda with knn"]
    assert tables["main"].columns == ["Data set", "raw", "ours", *others]
    assert "main--knn" in tables


def printed(program, folder, tables, body, packages="booktabs"):
    """Compile a two-column article. Return its text, and the complaints about what does not fit."""
    for name, table in tables.items():
        (folder / f"{name}.tex").write_text(latex_table(table), encoding="ascii")
    (folder / "paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}"
        rf"\begin{{document}}Text. {body} \end{{document}}"
    )
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    text = subprocess.check_output([program("pdftotext"), "paper.pdf", "-"], cwd=folder, text=True)
    return text, re.findall(r"Overfull.*|Float too large.*", done.stdout)


@pytest.mark.parametrize("shape", ["wide", "tall", "awkward"])
def test_they_fit_a_two_column_page_unshrunk_and_whole(tmp_path, program, awkward_names, shape):
    names = [*awkward_names, "\N{DEGREE SIGN}\N{RIGHTWARDS ARROW}" * 6, "数据" * 5, "W" * 60]
    datasets, methods, dimensions = {
        "wide": (["a", "b"], [f"method-{n}" for n in range(20)], ["auto"]),
        "tall": ([f"set_{n}" for n in range(70)], ["ours"], [str(n) for n in range(1, 3)]),
        "awkward": (names, names, ["auto"]),
    }[shape]
    scores = generated_scores(datasets, ["raw", *methods], dimensions, splits=3)
    tables = report_tables(tmp_path / "study", scores, focus=methods[-1])
    tables = {name: tables[name] for name in ("main", "by-dimension")}
    text, complaints = printed(program, tmp_path, tables, r"\input{main}\input{by-dimension}")
    assert complaints == []
    cells = [value for row in tables["main"].rows[: len(datasets)] for value in row[1:]]
    expected = sorted(f"{value.text()}±{value.sd:.1f}" for value in cells)
    assert sorted(re.findall(r"\d+\.\d±\d+\.\d", text.replace(" ", ""))) == expected


def test_a_table_takes_the_authors_own_float_and_shrinks_to_it(tmp_path, program, tables):
    body = r"\begin{table}\caption{Mine}\input{main}\end{table}"
    text, complaints = printed(program, tmp_path, tables, body, "booktabs,graphicx")
    assert complaints == [] and "Mine" in text and "Mean rank" in text and "Holm" not in text


def test_the_other_short_tables_fit_across_the_page(tmp_path, program, tables):
    names = ["focus", "leaderboard--knn", "other-classifiers"]
    body = "".join(rf"\begin{{table*}}\input{{{name}}}\end{{table*}}" for name in names)
    assert printed(program, tmp_path, tables, body)[1] == []
