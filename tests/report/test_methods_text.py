"""The methods text says what was run, and a paper can take it as it is."""

import re
from pathlib import Path

import pandas as pd
import pytest
import sklearn

from optifeat.report import methods
from optifeat.report.answer import Answer
from optifeat.report.folder import build_report
from optifeat.report.methods import MethodsText, described, works
from optifeat.study import significance
from optifeat.study.config import presets
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import read_record
from tests.report.studies import generated_scores, write_study


def scores_of(datasets="a", methods=("raw", "pca", "lda"), **options):
    return generated_scores(list(datasets), methods, ["2"], **{"splits": 4} | options)


def text_of(root):
    return "\n".join(one for one in methods_of(root).elements() if isinstance(one, str))


def methods_of(root):
    return MethodsText(Answer(root).ranked_list)


def test_a_real_run_is_described(curves_report):
    text = (curves_report / "methods.md").read_text("utf-8").replace("\\", "")
    scores = pd.read_csv(curves_report / "scores.csv")
    for words in (
        "iris (150 rows, 4 columns, 3 classes)",
        "3 random splits, 20 % held out. Random splits were stratified by class. The seed was 7.",
        "in rows or as a share, were 0.5 and 12.",
        "noise were added, numbering 20.",
        "KernelPCA, kernel = rbf, gamma swept over {-1, 0.01, 0.1, 1} (4 settings).",
        "(Cover and Hart, 1967), n_neighbors = 3.",
        "by accuracy on inner folds of the training rows (3)",
        "(Nadeau and Bengio, 2003)",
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
        ("abcdefgh", ["raw", "pca", "lda"], {"level": 0.1}, "Wilcoxon.*Friedman.*level 0.1", "few"),
        ("ab", ["raw", "pca"], {}, "too few to test", "Friedman"),
        ("ab", ["raw"], {}, "none failed", "Wilcoxon|baseline|t-test"),
        ("a", ["raw", "pca", "lda"], {"test": "bayesian"}, "0.95.*within 1.0 point", "Holm|sided"),
        ("a", ["raw", "pca"], {"test": "paired_t"}, "to be independent", "Nadeau"),
        ("a", ["raw", "pca"], {"test": "conservative_z"}, "No test was made", "Z test"),
    ],
)
def test_only_tests_that_were_made_are_named(tmp_path, datasets, methods, report, said, unsaid):
    text = text_of(write_study(tmp_path, scores_of(datasets, methods), **report))
    assert re.search(said, text) and not re.search(unsaid, text)


def test_failures_and_other_environments_are_told(tmp_path):
    scores = scores_of("ab")
    scores.loc[(scores["dataset"] == "b") & (scores["method"] == "lda"), "status"] = "timeout"
    settings = {"methods": {"pca": {"requirements": ["Their_Package==1.2"]}}}
    layout = Layout(write_study(tmp_path, scores, record={"settings": settings, "cells_left": 5}))
    record = read_record(layout.record)
    record.environments["pca"] = {"python": "3.10.1", "six": "1", "their-package": "1.2"}
    layout.record.write_text(record.model_dump_json())
    text = text_of(tmp_path)
    assert "unfinished: 5 " in text and "4 timed out (lda)" in text and "none failed" not in text
    assert "environment ran pca, with Python 3.10.1 and their-package 1.2." in text


def test_every_shipped_name_is_described_and_every_work_can_be_cited(tmp_path):
    words = Answer(write_study(tmp_path, scores_of())).results.words("methods.j2")
    for name in presets.METHODS | presets.CLASSIFIERS | presets.REGRESSORS:
        assert words.text("entry", one=described(name, {})).startswith(f"{name}, ")
    templates = Path(methods.__file__).with_name("templates")
    text = (templates / "methods.j2").read_text("utf-8") + Path(significance.__file__).read_text()
    assert set(re.findall(r"\[@([\w-]+)\]", text)) == set(works())


@pytest.mark.parametrize(
    ("name", "entry", "said", "unsaid"),
    [
        ("lda", {"estimator": "mine.Own"}, "mine.Own", "fisher"),
        ("forest", {"estimator": "passthrough"}, "no transform", "breiman"),
        ("mine", {"estimator": "lda"}, "covariance shrunk", "mine.Own"),
        ("lda", {"params": {"shrinkage": 0}}, "shrinkage = 0", "shrunk"),
        ("spca", {}, "unlike the published method", "settings"),
        (
            "lda",
            {"tune": {"shrinkage": {"log": [0.1, 1]}}, "trials": 9},
            "9 random settings",
            "shrunk",
        ),
        ("svm-poly2", {}, "degree = 2, coef0 = 1", "rbf"),
        ("svm-poly2", {"params": {"degree": 3}}, "degree = 3", "degree = 2"),
        ("svm-rbf", {"tune": {"kernel": ["linear"]}}, "cortes", "= rbf"),
    ],
)
def test_an_entry_is_described_by_what_it_runs(tmp_path, name, entry, said, unsaid):
    words = Answer(write_study(tmp_path, scores_of())).results.words("methods.j2")
    text = words.text("entry", one=described(name, entry))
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
    text = methods_of(write_study(tmp_path, scores, record={"settings": {"methods": entries}}))
    text.paragraphs.append("All " + " ".join(f"[@{key}]" for key in works()))
    text.cited = list(works())
    for name, content in text.files().items():
        (tmp_path / name).write_text(content, "utf-8" if name.endswith("md") else "ascii")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\begin{document}\input{methods}"
        r"\bibliographystyle{plain}\bibliography{references}\end{document}"
    )
    assert "undefined" not in compile_paper(tmp_path)
    assert (tmp_path / "paper.bbl").read_text().count(r"\bibitem") == len(works())
