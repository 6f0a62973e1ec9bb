"""The replication's report, on scores made to match the paper and to contradict it."""

import json

import numpy as np
import pandas as pd
import pytest

from optifeat.replications import paper_preface
from optifeat.replications.agarwal_roth import fits
from optifeat.replications.agarwal_roth.arms import (
    AS_PUBLISHED,
    CASES,
    DEFAULT,
    FEATURE_DEPARTURES,
    MTR_DEPARTURES,
    READINGS,
    published,
)
from optifeat.report.document import ReportFigure, ReportTable, walk
from optifeat.study.config.loading import load_study
from optifeat.study.store.layout import Layout
from tests.report.studies import generated_scores, write_study
from tests.test_docs import ROOT

TERMS = [[-4, 2, 2, -2, 0.1, 0, 0.1], [-2, 0, 0.1, 0, 3, -3, 0.1]]


def made_fits(good):
    """Numbers of the stored shape, on which every claim holds, or none does."""
    error, units = (0, TERMS) if good else (0.03, np.roll(TERMS, 1, axis=1).tolist())
    rising, mixed = [0.1, 0.2, 0.3], [0.2, 0.1, 0.3]
    margin, span = (mixed, rising) if good else (rising, mixed)
    survey = {"error": rising, "radius-margin": margin, "span": span}
    images = {"raw": 0.2 * good, "learned": error, "kernels": [TERMS], "samples": [TERMS] * 4}
    dnf = {
        "raw": 0.057 * good,
        "tanh2": {"error": error, "units": units, "weights": [5, 5]},
        "tanh5": {"error": error, "units": (units * 3)[:5], "weights": [5, 5, 0.1, 0.1, 0.1]},
        "conjunctions": {"terms": ["x4 and not x5"]},
    }
    return {
        "cells": [
            {"dataset": name, "dimension": int(n), "surveys": [survey] * 2} for name, n in CASES
        ],
        "lines": [images] * 2,
        "diagonals": [images] * 2,
        "dnf": [dnf] * 6,
        "digits": images | {"training_rows": 2, "test_rows": 1},
        "selection": [True],
        "tasks": [{"shared": 0.1, "alone": 0.2, "raw": 0.2}],
    }


def outcomes(root, direction=1, numbers=None, datasets=("pima", "ionosphere")):
    """With direction -1 the published errors are mirrored. Our defaults go the other way."""
    wobble = np.random.default_rng(0).normal(0, 1e-4, (len(published()), 30))
    parts = []
    for arm, sign in ((AS_PUBLISHED, direction), (DEFAULT, -direction)):
        for (case, error), own in zip(published().items(), wobble, strict=True):
            key, accuracy = arm.key(*case), own + 0.5 + sign * (0.5 - error / 100)
            blank = generated_scores([key.dataset], ["raw"], splits=30, classifier=key.classifier)
            if key.dataset in datasets:
                parts.append(
                    blank.assign(method=key.method, dimension=key.dimension, accuracy=accuracy)
                )
    write_study(root, pd.concat(parts), paper="agarwal-roth")
    if numbers:
        Layout(root).exhibits.write_text(json.dumps(numbers))
    elements = paper_preface(Layout(root)).elements
    for element in walk(elements):
        if isinstance(element, ReportFigure):
            element.draw()
    claims = next(element for element in walk(elements) if isinstance(element, ReportTable))
    return [str(row["Outcome"]) for row in claims.rows]


def test_the_papers_own_numbers_are_reproduced(tmp_path):
    numbers = made_fits(False) | {"arms": {"published": made_fits(True)}}
    assert outcomes(tmp_path, 1, numbers) == ["reproduced"] * 16


def test_their_opposites_are_contradicted(tmp_path):
    found = outcomes(tmp_path, -1, made_fits(True) | {"arms": {"published": made_fits(False)}})
    assert found == ["contradicted"] * 16


def test_what_was_not_run_as_published_is_not_comparable(tmp_path):
    yes, absent = "reproduced", "not comparable"
    expected = [yes, yes, absent, absent, yes] + [absent] * 11
    assert outcomes(tmp_path, numbers=made_fits(True), datasets=["pima"]) == expected


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_computed_fits_fill_the_page(tmp_path):
    """The cheap fits are really computed, so their shape cannot drift from the page's."""
    X = np.random.default_rng(0).normal(size=(90, 5))
    survey = fits._survey(X, (X[:, 0] > 0).astype(int), 60, 2, 0, as_published=True)
    assert min(survey["error"]) < 0.2
    arm = made_fits(True) | {"dnf": [fits._dnf(fits._AS_PUBLISHED, 0)] * 6}
    arm["cells"][0]["surveys"] = [survey] * 2
    found = outcomes(tmp_path, 1, made_fits(True) | {"arms": {"published": arm}})
    assert found[11:15] == ["reproduced"] * 4


def test_each_arm_is_in_the_shipped_study():
    study = load_study(ROOT / "config/agarwal-roth.yaml")
    chosen = [choice.arm for choice in READINGS if choice.arm]
    for arm in [*chosen, *MTR_DEPARTURES.values(), *FEATURE_DEPARTURES.values()]:
        for case in published():
            key = arm.key(*case)
            if case[0] != "dnf" and (arm in chosen or case[1] == "mtr"):
                assert key.classifier in study.classifiers_of(key.method)
                assert key.dimension in {"full", *study.dimensions_of(key.dataset, key.method)}
        assert arm.fits in {"", "noisier", *fits._CHANGES}
