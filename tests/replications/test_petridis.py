"""The replication's report, on scores made to match the paper and to contradict it."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.large_report import generated_scores, write_study
from optifeat.replications import paper_sections
from optifeat.replications.petridis.arms import CHOICES, DEPARTURES
from optifeat.replications.petridis.comparisons import comparable, published
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import ReportFigure, ReportTable
from optifeat.report.folder import build_report
from optifeat.report.results import Results
from optifeat.study.config.loading import load_study
from optifeat.study.store.layout import Layout
from tests.sharing.conftest import blank_figures  # noqa: F401
from tests.test_docs import ROOT

FACTORS = (1, 0.2, 0.01)
# Against this wobble, a gain of 1 point has a plain t of 2.7 and a corrected t of 0.9.
WOBBLE = np.tile([2.0, -2.0], 15)


def levels(paper, direction, arm):
    """Return accuracies by method and dimension, with every published gain times `direction`."""
    spca = paper["spca"] - 10  # Room above, for a gain.
    gain = direction * (paper["isonlfs"] - paper["spca"])
    found = {(f"isonlfs{arm}", "full"): spca + gain + WOBBLE}
    for dimension, column in {"1": "d1", "2": "d2", "3": "d3", "4": "best"}.items():
        found[f"spca{arm}", dimension] = own = spca - 40 * (dimension != "4")
        found[f"lda{arm}", dimension] = own - direction * paper[column]
    for method in (f"spca{arm}", f"lda{arm}"):
        offsets = (-5, 3, 0) if direction > 0 else (-2, -3, -2)
        for factor, offset in zip(FACTORS, offsets, strict=True):
            found[f"{method}-down-{factor}", "2"] = found[method, "2"] + offset
    return found


def section_of(root, directions, datasets=None):
    parts, methods = [], {}
    for dataset, paper in published().fillna(80).loc[datasets or slice(None)].iterrows():
        found, blank = {("raw", "full"): 50}, generated_scores([dataset], ["raw"])
        for arm, direction in directions.items():
            found |= levels(paper, direction, arm)
        for (method, dimension), level in found.items():
            parts.append(blank.assign(method=method, dimension=dimension, accuracy=level / 100))
            if factor := method.partition("-down-")[2]:
                methods[method] = {"params": {"scale_down": float(factor)}}
    write_study(root, pd.concat(parts), paper="petridis", settings={"methods": methods})
    (section,) = paper_sections(ComparisonTable(Results(Layout(root))))
    tables = {one.name: one for one in section.walk() if isinstance(one, ReportTable)}
    return section, tables, [str(row[1]) for row in tables["petridis-claims"].rows]


def test_the_published_means_over_the_comparable_sets():
    means = published().loc[comparable(), ["spca", "isonlfs"]].mean()
    assert means.tolist() == pytest.approx([84.4, 86.8], abs=0.05)


@pytest.mark.parametrize(("direction", "outcome"), [(1, "reproduced"), (-1, "contradicted")])
def test_verdicts_follow_the_as_published_arm_alone(tmp_path, direction, outcome):
    arms = {"-published": direction, "": -direction, "-published-minmax": -direction}
    section, tables, outcomes = section_of(tmp_path, arms)
    assert outcomes == [outcome] * 3 + ["not comparable"] + [outcome] * 9
    assert f"12 {outcome}" in section.headline.title
    for *_, paper, as_published, default, _ in tables["petridis-claims"].rows[:10]:
        assert as_published.value == pytest.approx(direction * paper.value)
        assert default.value == pytest.approx(-direction * paper.value)
    changes = {row[2]: row[-1] for row in tables["petridis-choices"].rows}
    opposite = "contradicted" if direction > 0 else "reproduced"
    assert changes["from 0 to 1, as in PROBEN1"].count(opposite) == 9
    survivors = "soybean again" if direction > 0 else "finds none again"
    assert survivors in " ".join(section.headline.lines)
    (figure,) = (one for one in section.walk() if isinstance(one, ReportFigure))
    assert len(figure.draw().axes) == 10
    (met,) = (one for one in section.walk() if str(one).startswith("At the smallest factor"))
    assert f" {20 * (direction > 0)} of the 20 curves" in met


def test_claims_about_absent_data_sets_or_arms_are_not_comparable(tmp_path):
    outcomes = section_of(tmp_path / "a", {"-published": 1}, ["glass"])[2]
    assert outcomes == ["not comparable"] * 6 + ["reproduced"] + ["not comparable"] * 6
    _, tables, outcomes = section_of(tmp_path / "b", {"": 1})
    assert set(outcomes) == {"not comparable"} and "petridis-figure-1" in tables


@pytest.mark.parametrize("metric", ["accuracy", "loss"])
def test_the_report_opens_with_the_count_and_ranks_only_the_defaults(tmp_path, metric):
    section_of(tmp_path, {"-published": 1, "": 1}, ["glass"])
    said = build_report(tmp_path, metric=metric, more_sections=paper_sections)
    count = "13 claims: 1 reproduced, 0 contradicted, 0 inconclusive, 12 not comparable."
    assert count in said.splitlines()[0] and count in (tmp_path / "README.md").read_text()[:500]
    assert "published" not in (tmp_path / "tables/means-glass.csv").read_text()

    rows = pd.read_csv(tmp_path / "tables/comparisons.csv")
    assert not rows.duplicated().any() and set(rows["Metric"]) == {"accuracy", metric}
    rows = rows.query("Family == 'pair alone' and Method == 'isonlfs-published'")
    assert list(rows["Test"]) == ["paired_t", "corrected_t"]
    table_3 = pd.read_csv(tmp_path / "tables/petridis-table-3.csv", index_col=0)
    assert list(rows["Gain"]) == [table_3.loc["glass", "Gain, as published"]] * 2


def test_each_arm_is_in_the_shipped_study_and_changes_one_thing():
    study = load_study(ROOT / "config/petridis.yaml")
    for arm in filter(None, (choice.arm for choice in CHOICES)):
        assert arm.heart in study.datasets
        assert all({*arm.classifiers} <= {*study.classifiers_of(method)} for method in arm[:3])
    for method, departures in DEPARTURES.items():
        base, default = study.methods[f"{method}-published"], study.methods[method]
        defaults = default.spec(method).build({}, {}).get_params()
        left = {key for key, value in base.params.items() if value != defaults[key]}
        for suffix in departures.values():
            params = study.methods[f"{method}-published-{suffix}"].params
            (key,) = (key for key in params if params[key] != base.params[key])
            assert params[key] == defaults[key]
            left.remove(key)
        assert left == {"standardize"}  # The study has standardised the columns already.
