"""The replication's report, on scores made to match the paper and to contradict it."""

import numpy as np
import pandas as pd
import pytest

from optifeat.replications import paper_preface
from optifeat.replications.petridis.arms import DEPARTURES, READINGS, comparable, published
from optifeat.report.document import ReportFigure, ReportTable, walk
from optifeat.report.folder import build_report
from optifeat.study.config.loading import load_study
from optifeat.study.store.layout import Layout
from tests.report.studies import generated_scores, write_study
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
        found, blank = {("raw", "full"): 50}, generated_scores([dataset], ["raw"], splits=30)
        for arm, direction in directions.items():
            found |= levels(paper, direction, arm)
        for (method, dimension), level in found.items():
            parts.append(blank.assign(method=method, dimension=dimension, accuracy=level / 100))
            if factor := method.partition("-down-")[2]:
                methods[method] = {"params": {"scale_down": float(factor)}}
    write_study(root, pd.concat(parts), paper="petridis", record={"settings": {"methods": methods}})
    section = paper_preface(Layout(root))
    tables = {one.name: one for one in walk(section.elements) if isinstance(one, ReportTable)}
    return section, tables, [str(row["Outcome"]) for row in tables["petridis-claims"].rows]


def test_the_published_means_over_the_comparable_sets():
    means = published().loc[comparable(), ["spca", "isonlfs"]].mean()
    assert means.tolist() == pytest.approx([84.4, 86.8], abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("direction", [1, -1])
def test_verdicts_follow_the_as_published_arm(tmp_path, direction):
    section, tables, outcomes = section_of(tmp_path, {"-published": direction, "": direction / 2})
    # ISONLFS is a reconstruction, so its failure contradicts nothing.
    own, isonlfs = ("reproduced",) * 2 if direction > 0 else ("contradicted", "depends on a choice")
    assert outcomes == [own] * 3 + ["not comparable"] + [isonlfs] * 6 + [own] * 3
    for row in tables["petridis-claims"].rows[:10]:
        assert row["As published"].value == pytest.approx(direction * row["Paper"].value)
        assert row["Our default"].value == pytest.approx(direction * row["Paper"].value / 2)
    survivors = "soybean again" if direction > 0 else "finds none again"
    assert survivors in " ".join(section.elements[0].lines)
    (figure,) = (one for one in walk(section.elements) if isinstance(one, ReportFigure))
    assert len(figure.draw().axes) == 10


def test_a_claim_that_holds_under_another_reading_names_it(tmp_path):
    tables = section_of(tmp_path, {"-published": -1, "-published-minmax": 1})[1]
    first = tables["petridis-claims"].rows[0]
    assert (str(first["Outcome"]), first["The choice"].split(".")[0]) == (
        "depends on a choice",
        "The columns' scale",
    )


def test_claims_about_absent_data_sets_or_arms_are_not_comparable(tmp_path):
    outcomes = section_of(tmp_path / "a", {"-published": 1}, ["glass"])[2]
    assert outcomes == ["not comparable"] * 6 + ["reproduced"] + ["not comparable"] * 6
    _, tables, outcomes = section_of(tmp_path / "b", {"": 1})
    assert set(outcomes) == {"not comparable"} and "petridis-figure-1" in tables


@pytest.mark.parametrize("metric", ["accuracy", "loss"])
def test_the_report_opens_with_the_count_and_ranks_only_the_defaults(tmp_path, metric):
    section_of(tmp_path, {"-published": 1, "": 1}, ["glass"])
    said = build_report(tmp_path, metric=metric, preface=paper_preface)
    count = "13 claims: 1 reproduced, 0 contradicted and 12 not comparable."
    assert count in said.splitlines()[0] and count in (tmp_path / "README.md").read_text()[:500]
    assert "published" not in (tmp_path / "tables/by-dimension.csv").read_text()


def test_each_arm_is_in_the_shipped_study_and_changes_one_thing():
    study = load_study(ROOT / "config/petridis.yaml")
    for arm in filter(None, (choice.arm for choice in READINGS)):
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
