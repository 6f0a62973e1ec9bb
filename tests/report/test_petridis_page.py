"""The replication's rules, on scores made to match the paper and to contradict it."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.large_report import generated_scores, write_study
from optifeat.report.document import Callout, Figure, Table
from optifeat.report.outline import outline
from optifeat.report.papers.petridis import section
from optifeat.report.papers.petridis_runs import comparable, published
from optifeat.report.ranking import rank_all
from optifeat.report.results import Results
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_pictures

SCALED = {"spca-down-1": 1, "spca-down-0.2": 0.2, "spca-down-0.01": 0.01}
# Against this wobble, a gain of 1 point has a plain t of 2.7 and a corrected t of 0.9.
WOBBLE = np.tile([2.0, -2.0], 15)


def blocks_by_name(root, direction=1, datasets=None):
    """Return the report's blocks, where every published gain is multiplied by `direction`."""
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
    blocks = list(outline(results, rank_all(results), read_pictures(results.layout)).walk())
    named = {(type(b), b.name): b for b in blocks if isinstance(b, Table | Figure)}
    opening = next(b for b in blocks if isinstance(b, Callout) and "claims" in b.title)
    return named, " ".join(opening.lines)


def outcome(blocks, words):
    (row,) = (row for row in blocks[Table, "petridis-claims"].rows if words in row[0])
    return str(row[1])


def test_the_published_means_over_the_comparable_sets():
    means = published().loc[comparable(), ["spca", "isonlfs"]].mean()
    assert means.tolist() == pytest.approx([84.4, 86.8], abs=0.05)


def test_the_papers_own_gains_are_reproduced(tmp_path):
    blocks, opening = blocks_by_name(tmp_path)
    for words in (
        "at 1, 2 and 3",
        "overall",
        "On glass",
        "On iris",
        "depends",
        "converges",
        "beat",
    ):
        assert outcome(blocks, words) == "reproduced"
    assert outcome(blocks, "xorrot") == "not comparable"
    assert "own test finds diabetes, glass, iris, sonar and soybean" in opening
    assert "corrected test, glass and sonar survive" in opening
    assert "averages 74.4 % (paper: 84.4" in opening

    numbers = {(r[1], r[2]): str(r[5]) for r in blocks[Table, "petridis-numbers"].rows}
    assert numbers["glass", "ISONLFS less SPCA"] == "reproduced"
    assert numbers["glass", "ISONLFS"] == "not reproduced"
    assert numbers["horse", "ISONLFS less SPCA"] == "not comparable"
    assert len(blocks[Figure, "petridis-figure-1"].draw().axes) == 10
    assert not any("down" in str(row[0]) for row in blocks[Table, "means-glass"].rows)


def test_opposite_gains_are_not_reproduced(tmp_path):
    blocks, opening = blocks_by_name(tmp_path, direction=-1)
    for words in ("at 1, 2 and 3", "overall", "On glass", "On iris", "depends", "beat"):
        assert outcome(blocks, words) == "not reproduced"
    assert "none survives" in opening


def test_claims_about_absent_data_sets_are_not_comparable(tmp_path):
    blocks, opening = blocks_by_name(tmp_path, datasets=["glass"])
    assert outcome(blocks, "On glass") == "reproduced"
    assert outcome(blocks, "On sonar") == outcome(blocks, "overall") == "not comparable"
    assert "Only glass could be checked" in opening


def test_the_page_says_where_our_methods_depart_from_the_papers(tmp_path):
    blocks, _ = blocks_by_name(tmp_path, datasets=["iris"])
    assert "factor 1 are already scaled" in blocks[Figure, "petridis-figure-1"].caption
    page = section(Results(Layout(tmp_path)))
    text = " ".join(block for block in page.blocks if isinstance(block, str))
    for words in "SPCA whitens", "on iris", "fourth root", "LDA shrinks", "basis is completed":
        assert words in text
