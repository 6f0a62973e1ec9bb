"""The tables hold the scores, agree with each other and with the list, and fit a paper."""

import re
import subprocess

import numpy as np
import pytest

from optifeat.report.answer import Answer
from optifeat.report.document import Number, ReportTable
from optifeat.report.formats.latex import latex_table
from optifeat.study.store.details import Importance, write_entries
from optifeat.study.store.layout import Layout
from tests.report.studies import (
    as_csv,
    by_hand,
    cells,
    elements_of,
    figures_of,
    generated_scores,
    splits_of,
    tables_of,
    write_study,
)
from tests.report.test_ranking import FOREST, LDA, OURS, PCA, RAW, paper_scores

RIVALS = {"knn alone": RAW, "forest": FOREST, "knn after pca": PCA, "knn after lda": LDA}
FOCUS, SCORES = "knn after ours", paper_scores(9)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("paper"), SCORES, focus="ours")


@pytest.fixture(scope="module")
def tables(root):
    return tables_of(root)


def bold(table):
    rows = (*table.rows, *table.footer)
    return [
        (n, c) for n, row in enumerate(rows) for c, v in row.items() if getattr(v, "bold", False)
    ]


def test_the_main_table_holds_means_deviations_marks_and_tallies(tables):
    main, family = as_csv(tables["main"]), [(one, OURS) for one in RIVALS.values()]
    for index, (name, pipeline) in enumerate(RIVALS.items()):
        own = 100 * splits_of(SCORES, pipeline)
        assert main[name][:9].tolist() == pytest.approx(own.mean(axis=1))
        assert main[f"{name} sd"][:9].tolist() == pytest.approx(own.std(axis=1, ddof=1))
        assert main.loc["Wins", name] == np.sum(own.mean(1) > 100 * splits_of(SCORES, OURS).mean(1))
        for row, dataset in (("d2", 2), ("Mean", None)):
            gain, pvalue = (own[index] for own in by_hand(SCORES, family, dataset))
            mark = "" if pvalue > 0.05 else "better" if gain > 0 else "worse"
            assert main.loc[row, f"{name} mark"] == mark


def test_a_rivals_row_shows_the_rivals_score_and_one_p_value_everywhere(tables):
    focus, board = as_csv(tables["focus"]), as_csv(tables["leaderboard"])
    gains, pvalues = by_hand(SCORES, [(OURS, one) for one in RIVALS.values()])
    for (name, pipeline), gain, pvalue in zip(RIVALS.items(), gains, pvalues, strict=True):
        for table in (focus, board):
            assert table.loc[name, "Accuracy (%)"] == pytest.approx(
                100 * splits_of(SCORES, pipeline).mean()
            )
            assert table.loc[name, "p (Holm)"] == pytest.approx(pvalue)
        assert focus.loc[name, "Lead of the focus"] == pytest.approx(gain)
        assert board.loc[name, "Gap to the first"] == pytest.approx(-gain)
    listing = as_csv(tables["comparisons"], None).query(
        "`Data set` == '' and Family.str.contains('focus')"
    )
    assert listing["p (Holm)"].tolist() == pytest.approx(pvalues)


def test_a_bold_number_is_the_best_of_its_row_or_is_the_winners(root, tables):
    main, first = as_csv(tables["main"]), Answer(root).ranking["pipeline"][0]
    best = main[[*RIVALS, FOCUS]][:9].idxmax(axis=1)
    assert bold(tables["main"]) == [*enumerate(best), (10, first)]
    assert bold(tables["leaderboard"]) == [(0, "Mean rank")]
    assert [name for name, table in tables.items() if bold(table)] == ["leaderboard", "main"]


def test_nothing_is_bold_where_the_simpler_pipeline_goes_first(tmp_path):
    tables = tables_of(write_study(tmp_path, [cells("t", "raw", 0.8), cells("t", "lda", 0.8005)]))
    assert not any(map(bold, tables.values()))


def test_no_table_has_only_p_values_of_one(tmp_path):
    parts = [cells("t", name, 0.8) for name in ("raw", "pca", "lda")]
    assert "p (Holm)" not in tables_of(write_study(tmp_path, parts))["leaderboard"].columns()


def test_a_mean_that_lacks_a_data_set_is_marked(tmp_path):
    parts = [cells(name, "raw", 0.7) for name in "ab"]
    parts += [cells("a", "lda", 0.9), cells("b", "lda", 0.9, status="failed")]
    tables = tables_of(write_study(tmp_path, parts))
    assert as_csv(tables["main"])["lda mark"].tolist()[1:3] == ["failed", "incomplete"]
    assert as_csv(tables["leaderboard"]).loc["lda", "Accuracy (%) mark"] == "incomplete"


def test_the_table_by_dimension_names_the_best_at_each(tables):
    table = tables["by-dimension"]
    means = (
        100
        * SCORES.query("classifier == 'knn'").groupby(["dimension", "method"])["accuracy"].mean()
    )
    assert as_csv(table).loc["knn after pca", "2"] == pytest.approx(means["2", "pca"])
    assert table.footer[0]["2"] == f"knn after {means['2'].idxmax()}"
    assert table.footer[0]["full"] == "forest"


def test_each_result_is_shown_once(tmp_path):
    names = [f"d{n}" for n in range(3)]
    parts = [generated_scores(names, ["raw", "pca", "lda"], classifier=c) for c in ("knn", "svm")]
    root = write_study(tmp_path, parts)
    assert set(tables_of(root)) == {"leaderboard", "main", "by-dimension", "sources", "comparisons"}
    assert set(figures_of(root)) == {"fit-time", "gains", "critical-difference"}
    assert [one.name for one in elements_of(root) if isinstance(one, ReportTable)] == [
        "leaderboard"
    ]


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (Number(100, interval=(100, 100)), "100.0"),
        (Number(99.99, interval=(99.98, 100)), "100.0 (99.9 to 100.0)"),
    ],
)
def test_no_interval_is_printed_without_a_width(number, text):
    assert str(number) == text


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
@pytest.mark.slow
def test_they_fit_a_two_column_page_unshrunk_and_whole(tmp_path, program, awkward_names, shape):
    names = [*awkward_names, "\N{DEGREE SIGN}\N{RIGHTWARDS ARROW}" * 6, "数据" * 5, "W" * 60]
    datasets, methods, dimensions = {
        "wide": (["a", "b"], [f"method-{n}" for n in range(20)], ["auto"]),
        "tall": ([f"set_{n}" for n in range(70)], ["ours"], [str(n) for n in range(1, 3)]),
        "awkward": (names, names, ["auto"]),
    }[shape]
    scores = generated_scores(datasets, ["raw", *methods], dimensions, splits=3)
    tables = tables_of(write_study(tmp_path / "study", scores, focus=methods[-1]))
    tables = {name: tables[name] for name in ("main", "by-dimension")}
    text, complaints = printed(program, tmp_path, tables, r"\input{main}\input{by-dimension}")
    assert complaints == []
    shown = [value for row in tables["main"].rows for value in list(row.values())[1:]]
    expected = sorted(f"{value.text()}±{value.sd:.1f}" for value in shown)
    assert sorted(re.findall(r"\d+\.\d±\d+\.\d", text.replace(" ", ""))) == expected


@pytest.mark.slow
def test_a_table_takes_the_authors_own_float_and_shrinks_to_it(tmp_path, program, tables):
    body = r"\begin{table}\caption{Mine}\input{main}\end{table}"
    text, complaints = printed(program, tmp_path, tables, body, "booktabs,graphicx")
    assert complaints == [] and "Mine" in text and "Mean rank" in text and "Holm" not in text


@pytest.mark.slow
def test_the_other_short_tables_fit_across_the_page(tmp_path, program, tables):
    names = ["focus", "leaderboard"]
    body = "".join(rf"\begin{{table*}}\input{{{name}}}\end{{table*}}" for name in names)
    assert printed(program, tmp_path, tables, body)[1] == []


@pytest.mark.parametrize(
    ("errors", "title"), [(3, "No single column clearly matters"), (5, "The columns that matter")]
)
def test_importance_allows_for_the_number_of_columns(tmp_path, errors, title):
    """With 60 degrees of freedom, the largest of 800 must pass 4.1 standard errors."""
    root = write_study(tmp_path, [cells("t", "raw", 0.8)])
    losses = {f"g{n}": (0.01 * errors * (n == 0), 0.01) for n in range(800)}
    found = Importance(series=Answer(root).recommended(), metric="accuracy", losses=losses, df=60)
    write_entries(Layout(root).importance, Importance, [found])
    assert tables_of(root)["importance-t"].title == title
