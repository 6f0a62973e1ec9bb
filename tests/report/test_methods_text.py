"""The methods text says what was run, and a paper can take it as it is."""

import re
from types import SimpleNamespace

import pandas as pd
import pytest
import sklearn

from benchmarks.large_report import generated_scores, write_study
from optifeat.report import references
from optifeat.report.comparisons.ranking import rank_all
from optifeat.report.comparisons.table import ComparisonTable, Pipeline
from optifeat.report.folder import build_report
from optifeat.report.formats.methods_text import methods_files
from optifeat.report.references import Work, plain_text
from optifeat.report.results import Results
from optifeat.report.sections.methods_text import methods_paragraphs
from optifeat.report.sections.methods_text.known import what_it_is
from optifeat.report.sections.methods_text.tests import _family_names
from optifeat.study.config import presets
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import read_record

WORKS = [one for one in vars(references).values() if isinstance(one, Work)]


def scores_of(datasets="a", methods=("raw", "pca", "lda"), **options):
    return generated_scores(list(datasets), methods, ["2"], **{"splits": 4} | options)


def text_of(root):
    results = Results(Layout(root))
    paragraphs = methods_paragraphs(results, rank_all(ComparisonTable(results)))
    return "\n".join(map(plain_text, paragraphs))


def test_a_real_run_is_described(curves_report):
    text = (curves_report / "methods.md").read_text("utf-8").replace("\\", "")
    scores = pd.read_csv(curves_report / "scores.csv")
    for words in (
        "iris (150 rows, 4 columns, 3 classes)",
        "3 stratified random splits with 20% of the rows held out. The seed was 7.",
        "the same test rows: 12 rows, and 50% of them.",
        "noise were added, numbering 20.",
        "KernelPCA, kernel = rbf, gamma swept over {-1, 0.01, 0.1, 1}.",
        "(Cover and Hart, 1967), n_neighbors = 3.",
        "3 inner folds of the training rows chose the tuned values by accuracy",
        "the corrected resampled t-test (Nadeau and Bengio, 2003)",
        f"Of {len(scores)} results",
        f"{(scores['status'] == 'failed').sum()} failed (ours).",
        "In 18 results (ours), some candidate settings failed",
        f"scikit-learn {sklearn.__version__}",
    ):
        assert words in text
    assert "leave-one-out" not in text and "Wilcoxon" not in text


def test_the_bib_file_holds_just_what_is_cited(curves_report):
    cites = re.findall(r"\\cite\{(.*?)\}", (curves_report / "methods.tex").read_text("ascii"))
    keys = re.findall(r"^@\w+\{(.*),", (curves_report / "references.bib").read_text("ascii"), re.M)
    names = [
        "cover1967",
        "holm1979",
        "uci-repository",
        "nadeau2003",
        "pearson1901",
        "pedregosa2011",
    ]
    assert sorted(keys) == sorted(",".join(cites).split(","))
    assert keys == [f"optifeat-{name}" for name in names]


@pytest.mark.parametrize(
    ("datasets", "methods", "report", "said", "unsaid"),
    [
        ("abcdefgh", ["raw", "pca", "lda"], {"level": 0.1}, "Friedman.*Wilcoxon.*level 0.1", "few"),
        ("ab", ["raw", "pca"], {}, "Too few data sets", "Friedman"),
        ("ab", ["raw"], {}, "none failed", "Wilcoxon|baseline|t-test"),
        ("a", ["raw", "pca", "lda"], {"test": "bayesian"}, "within 1 point.*0.95", "Holm|sided"),
        ("a", ["raw", "pca"], {"test": "paired_t"}, "ignores the overlap", "Nadeau"),
        ("a", ["raw", "pca"], {"test": "conservative_z"}, "No test was made", "Z test"),
    ],
)
def test_only_tests_that_were_made_are_named(tmp_path, datasets, methods, report, said, unsaid):
    text = text_of(write_study(tmp_path, scores_of(datasets, methods), **report))
    assert re.search(said, text) and not re.search(unsaid, text)


def test_tests_of_other_sections_are_not_taken_for_the_reports(tmp_path):
    before = text_of(write_study(tmp_path, scores_of()))
    results = Results(Layout(tmp_path))
    table = ComparisonTable(results)
    rankings, (a, b, c) = rank_all(table), results.series.values()
    table.compare("claims", [(a, b), (a, c)], "corrected_t", 0.1)
    assert "\n".join(map(plain_text, methods_paragraphs(results, rankings))) == before


@pytest.mark.parametrize("report", [{}, {"focus": "pca", "baseline": "lda"}])
def test_holms_families_are_those_of_the_listed_comparisons(tmp_path, unrendered, report):
    build_report(write_study(tmp_path, scores_of(methods=["raw", "pca", "lda", "mmi"]), **report))
    listing = pd.read_csv(tmp_path / "tables/comparisons.csv")
    expected = []
    for family, rows in listing.groupby("Family", sort=False):
        if family.startswith("rivals of"):
            *others, last = rows["Against"]
            expected.append(f"pca against its rivals ({', '.join(others)} and {last})")
        else:
            expected.append("the " + family.replace("the guess", "the largest class"))
    assert f"separately: {'; '.join(expected)}." in (tmp_path / "methods.md").read_text("utf-8")


def test_a_family_is_named_with_its_classifiers_and_a_focus_with_its_rivals():
    ours, raw, forest = Pipeline("ours", "knn"), Pipeline("raw", "knn"), Pipeline("raw", "forest")
    families = {
        "rivals of ours under knn": [SimpleNamespace(pair=(ours, one)) for one in (raw, forest)],
        **{f"other pairs under {name}": [] for name in ("knn", "forest")},
        "methods compared with lda under forest": [],
        "remaining pairs": [],
    }
    assert list(_family_names(families, ["forest", "knn"])) == [
        "ours with knn against its rivals (raw with knn and raw with forest)",
        "the other pairs under each classifier",
        "the methods compared with lda under forest",
        "the remaining pairs",
    ]


def test_failures_and_other_environments_are_told(tmp_path):
    scores = scores_of("ab")
    scores.loc[(scores["dataset"] == "b") & (scores["method"] == "lda"), "status"] = "timeout"
    settings = {"methods": {"pca": {"requirements": ["Their_Package==1.2"]}}}
    layout = Layout(write_study(tmp_path, scores, settings=settings, cells_left=5))
    record = read_record(layout.record)
    record.environments["pca"] = {"python": "3.10.1", "six": "1", "their-package": "1.2"}
    layout.record.write_text(record.model_dump_json())
    text = text_of(tmp_path)
    assert "unfinished: 5 " in text and "4 timed out (lda)" in text and "none failed" not in text
    assert "the tests leave out lda on b." in text
    assert "environment ran pca, with Python 3.10.1 and their-package 1.2." in text


@pytest.mark.parametrize("name", presets.METHODS | presets.CLASSIFIERS)
def test_every_shipped_name_is_described(name):
    assert what_it_is(name, {})


@pytest.mark.parametrize(
    ("name", "entry", "said", "unsaid"),
    [
        ("lda", {"estimator": "mine.Own"}, "mine.Own", "Fisher"),
        ("forest", {"estimator": "passthrough"}, "no transform", "Breiman"),
        ("mine", {"estimator": "lda"}, "Fisher", "mine"),
        ("svm-poly2", {}, "degree = 2 coef0 = 1", "rbf"),
        ("svm-poly2", {"params": {"degree": 3}}, "degree = 3", "degree = 2"),
        ("svm-rbf", {"tune": {"kernel": ["linear"]}}, "Cortes", "rbf"),
    ],
)
def test_an_entry_is_described_by_what_it_runs(name, entry, said, unsaid):
    text = plain_text([(fact, " ") for fact in what_it_is(name, entry)])
    assert said in text and unsaid not in text


def test_a_users_bib_file_is_kept(tmp_path, unrendered):
    (tmp_path / "references.bib").write_text("mine")
    assert "optifeat-references.bib" in build_report(write_study(tmp_path, scores_of()))
    assert (tmp_path / "references.bib").read_text() == "mine"
    assert "Holm" in (tmp_path / "optifeat-references.bib").read_text()


def test_latex_and_bibtex_take_hostile_names_and_every_work(tmp_path, awkward_names, compile_paper):
    names = [*awkward_names, r"\input{absent}", "}", "^^5cstop"]
    entries = {name: {"estimator": name, "params": {name: name}} for name in names}
    scores = scores_of(names[:3], names, classifier=names[2])
    results = Results(Layout(write_study(tmp_path, scores, settings={"methods": entries})))
    paragraphs = methods_paragraphs(results, rank_all(ComparisonTable(results)))
    for name, text in methods_files([*paragraphs, ["All", *WORKS]]).items():
        (tmp_path / name).write_text(text, "utf-8" if name.endswith("md") else "ascii")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\begin{document}\input{methods}"
        r"\bibliographystyle{plain}\bibliography{references}\end{document}"
    )
    assert "undefined" not in compile_paper(tmp_path)
    assert (tmp_path / "paper.bbl").read_text().count(r"\bibitem") == len(WORKS)
