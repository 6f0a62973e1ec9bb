"""The replication's rules, on scores made to match the paper and to contradict it."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.large_report import generated_scores, write_study
from optifeat.replications import paper_sections
from optifeat.replications.agarwal_roth import fits
from optifeat.replications.agarwal_roth.comparisons import CASES, published
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import ReportFigure, ReportTable
from optifeat.report.results import Results
from optifeat.study.store.layout import Layout

TERMS = [[-4, 2, 2, -2, 0.1, 0, 0.1], [-2, 0, 0.1, 0, 3, -3, 0.1]]


def made_fits(good):
    """Numbers of the stored shape, on which every claim holds, or none does."""
    error, units = (0, TERMS) if good else (0.03, np.roll(TERMS, 1, axis=1).tolist())
    rising, mixed = [0.1, 0.2, 0.3], [0.2, 0.1, 0.3]
    margin, span = (mixed, rising) if good else (rising, mixed)
    survey = {"error": rising, "radius-margin": margin, "span": span}
    case = {"own_svm": rising, "study_svm": rising, "surveys": [survey]}
    images = {"raw": 0.2, "learned": error, "kernels": [TERMS], "samples": [TERMS] * 4}
    dnf = {
        "raw": 0.057,
        "tanh2": {"error": error, "units": units, "weights": [5, 5]},
        "tanh5": {"error": error, "units": (units * 3)[:5], "weights": [5, 5, 0.1, 0.1, 0.1]},
        "conjunctions": {"terms": ["x4 and not x5"]},
    }
    return {
        "cells": [case | {"dataset": name, "dimension": int(width)} for name, width in CASES],
        "lines": [images],
        "diagonals": [images],
        "dnf": [dnf],
        "digits": images | {"training_rows": 2, "test_rows": 1},
        "selection": [True],
        "tasks": [{"shared": 0.1, "alone": 0.2, "raw": 0.2}],
    }


def page(root, direction=1, numbers=None, datasets=("pima", "ionosphere")):
    """Return the tables by name. With direction -1, the published errors are mirrored."""
    noise = np.random.default_rng(0).normal(0, 1e-4, (len(published()), 30))
    parts = [
        generated_scores([dataset], ["raw"], classifier="svm-poly2").assign(
            method=method,
            dimension=dimension,
            accuracy=wobble + 0.5 + direction * (0.5 - error / 100),
        )
        for ((dataset, method, dimension), error), wobble in zip(
            published().items(), noise, strict=True
        )
        if dataset in datasets
    ]
    write_study(root, pd.concat(parts), paper="agarwal-roth")
    if numbers:
        Layout(root).exhibits.write_text(json.dumps(numbers))
    (section,) = paper_sections(ComparisonTable(Results(Layout(root))))
    elements = list(section.walk())
    for element in elements:
        if isinstance(element, ReportFigure):
            element.draw()
    return {element.name: element for element in elements if isinstance(element, ReportTable)}


def outcomes(tables):
    return [str(row[1]) for row in tables["agarwal-roth-claims"].rows]


@pytest.mark.parametrize(("direction", "outcome"), [(1, "reproduced"), (-1, "not reproduced")])
def test_every_claim_follows_the_numbers(tmp_path, direction, outcome):
    tables = page(tmp_path, direction, made_fits(direction > 0))
    assert outcomes(tables) == [outcome] * 14
    assert {str(row[-1]) for row in tables["agarwal-roth-table-1"].rows} == {outcome}


def test_what_was_not_run_is_not_comparable(tmp_path):
    yes, absent = "reproduced", "not comparable"
    assert outcomes(page(tmp_path, datasets=["pima"])) == [yes, yes, absent, absent, yes, absent]


def test_computed_fits_fill_the_page(tmp_path):
    """The cheap fits are really computed, so their shape cannot drift from the page's."""
    X = np.random.default_rng(0).normal(size=(90, 5))
    case = fits._table_case(X, (X[:, 0] > 0).astype(int), 60, 2, [0])
    numbers = made_fits(True) | {"dnf": [fits._dnf(0)]}
    numbers["cells"][0] |= case
    assert max(case["own_svm"] + case["study_svm"]) < 0.2
    assert outcomes(page(tmp_path, 1, numbers))[10:13] == ["reproduced"] * 3
