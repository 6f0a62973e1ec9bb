"""The replication's rules, on scores made to match the paper and to contradict it."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.large_report import generated_scores, write_study
from optifeat.replications import paper_sections
from optifeat.replications.petridis.comparisons import comparable, published
from optifeat.report.comparisons.ranking import rank_all
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Callout, ReportFigure, ReportTable
from optifeat.report.results import Results
from optifeat.report.sections.outline import outline
from optifeat.report.sections.significance import comparisons_listing
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_pictures

SCALED = {"spca-down-1": 1, "spca-down-0.2": 0.2, "spca-down-0.01": 0.01}
# Against this wobble, a gain of 1 point has a plain t of 2.7 and a corrected t of 0.9.
WOBBLE = np.tile([2.0, -2.0], 15)


def elements_by_name(root, direction=1, datasets=None):
    """Return the report's elements, where every published gain is multiplied by `direction`."""
    parts = []
    for dataset, paper in published().fillna(80).iterrows():
        spca = paper["spca"] - 10  # Room above, for a gain.
        levels = {
            ("raw", "full"): spca,
            ("isonlfs", "full"): spca + direction * (paper["isonlfs"] - paper["spca"]) + WOBBLE,
            ("spca-down-1", "2"): spca - 5 * (direction > 0),
            ("spca-down-0.2", "2"): spca + 3 * direction,
            ("spca-down-0.01", "2"): spca,
        }
        for dimension, column in {"1": "d1", "2": "d2", "3": "d3", "auto": "best"}.items():
            levels["spca", dimension] = spca
            levels["lda", dimension] = spca - direction * paper[column]
        blank = generated_scores([dataset], ["raw"])
        parts += [
            blank.assign(method=method, dimension=dimension, accuracy=level / 100)
            for (method, dimension), level in levels.items()
            if datasets is None or dataset in datasets
        ]
    methods = {name: {"params": {"scale_down": factor}} for name, factor in SCALED.items()}
    write_study(root, pd.concat(parts), paper="petridis", settings={"methods": methods})
    results = Results(Layout(root))
    table = ComparisonTable(results)
    rankings, pictures = rank_all(table), read_pictures(results.layout)
    elements = list(outline(results, rankings, pictures, paper_sections(table)).walk())
    named = {(type(b), b.name): b for b in elements if isinstance(b, ReportTable | ReportFigure)}
    opening = next(b for b in elements if isinstance(b, Callout) and "claims" in b.title)
    return named, " ".join(opening.lines)


def outcome(elements, words):
    (row,) = (row for row in elements[ReportTable, "petridis-claims"].rows if words in row[0])
    return str(row[1])


def test_the_published_means_over_the_comparable_sets():
    means = published().loc[comparable(), ["spca", "isonlfs"]].mean()
    assert means.tolist() == pytest.approx([84.4, 86.8], abs=0.05)


def test_the_papers_own_gains_are_reproduced(tmp_path):
    elements, opening = elements_by_name(tmp_path)
    for words in (
        "at 1, 2 and 3",
        "overall",
        "On glass",
        "On iris",
        "depends",
        "converges",
        "beat",
    ):
        assert outcome(elements, words) == "reproduced"
    assert outcome(elements, "xorrot") == "not comparable"
    assert "own test finds diabetes, glass, iris, sonar and soybean" in opening
    assert "corrected test, glass and sonar survive" in opening
    assert "averages 74.4 % (paper: 84.4" in opening

    numbers = {(r[1], r[2]): str(r[5]) for r in elements[ReportTable, "petridis-numbers"].rows}
    assert numbers["glass", "ISONLFS less SPCA"] == "reproduced"
    assert numbers["glass", "ISONLFS"] == "not reproduced"
    assert numbers["horse", "ISONLFS less SPCA"] == "not comparable"
    assert len(elements[ReportFigure, "petridis-figure-1"].draw().axes) == 10
    assert not any("down" in str(row[0]) for row in elements[ReportTable, "means-glass"].rows)


def test_opposite_gains_are_not_reproduced(tmp_path):
    elements, opening = elements_by_name(tmp_path, direction=-1)
    for words in ("at 1, 2 and 3", "overall", "On glass", "On iris", "depends", "beat"):
        assert outcome(elements, words) == "not reproduced"
    assert "none survives" in opening


def test_claims_about_absent_data_sets_are_not_comparable(tmp_path):
    elements, opening = elements_by_name(tmp_path, datasets=["glass"])
    assert outcome(elements, "On glass") == "reproduced"
    assert outcome(elements, "On sonar") == outcome(elements, "overall") == "not comparable"
    assert "Only glass could be checked" in opening


def test_the_page_says_where_our_methods_depart_from_the_papers(tmp_path):
    elements, _ = elements_by_name(tmp_path, datasets=["iris"])
    assert "factor 1 are already scaled" in elements[ReportFigure, "petridis-figure-1"].caption
    (page,) = paper_sections(ComparisonTable(Results(Layout(tmp_path))))
    text = " ".join(element for element in page.elements if isinstance(element, str))
    for words in "SPCA whitens", "on iris", "fourth root", "LDA shrinks", "basis is completed":
        assert words in text


@pytest.mark.parametrize("metric", ["accuracy", "loss"])
def test_the_papers_tests_are_listed_with_the_reports_once_each(tmp_path, metric):
    elements, _ = elements_by_name(tmp_path, datasets=["glass"])
    table = ComparisonTable(Results(Layout(tmp_path), metric))
    rank_all(table)
    paper_sections(table)
    listing = comparisons_listing(table)
    rows = pd.DataFrame(listing.rows, columns=listing.columns)
    assert not rows.astype(str).duplicated().any()
    assert set(rows["Metric"]) == {"accuracy", metric}

    rows = rows.query("Family == 'pair alone' and Method == 'isonlfs' and `Its dimension` == '1'")
    assert list(rows["Test"]) == ["paired_t", "corrected_t"]
    assert [level.value for level in rows["Level"]] == [0.1, 0.1]
    table_3 = elements[ReportTable, "petridis-table-3"]
    (glass,) = (dict(zip(table_3.columns, r, strict=True)) for r in table_3.rows if r[0] == "glass")
    assert list(rows["p (Holm)"]) == [glass["Plain t: p"], glass["Corrected t: p"]]
    assert str(rows["Gain"].iloc[1]) == str(glass["Gain, ours"])
