"""The replication's rules, on scores made to match the paper and to contradict it."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.large_report import generated_scores, write_study
from optifeat.exhibits import agarwal_roth as exhibits
from optifeat.report.document import Figure, Table
from optifeat.report.papers.agarwal_roth import section
from optifeat.report.papers.agarwal_roth_tables import CELLS, published
from optifeat.report.results import Results
from optifeat.study.store.layout import Layout

TERMS = [[-4, 2, 2, -2, 0.1, 0, 0.1], [-2, 0, 0.1, 0, 3, -3, 0.1]]


def made_exhibits(good):
    """Numbers of the stored shape, on which every claim holds, or none does."""
    error, units = (0, TERMS) if good else (0.03, np.roll(TERMS, 1, axis=1).tolist())
    rising, mixed = [0.1, 0.2, 0.3], [0.2, 0.1, 0.3]
    margin, span = (mixed, rising) if good else (rising, mixed)
    survey = {"error": rising, "radius-margin": margin, "span": span}
    cell = {"own_svm": rising, "study_svm": rising, "surveys": [survey]}
    images = {"raw": 0.2, "learned": error, "kernels": [TERMS], "samples": [TERMS] * 4}
    dnf = {
        "raw": 0.057,
        "tanh2": {"error": error, "units": units, "weights": [5, 5]},
        "tanh5": {"error": error, "units": (units * 3)[:5], "weights": [5, 5, 0.1, 0.1, 0.1]},
        "conjunctions": {"terms": ["x4 and not x5"]},
    }
    return {
        "cells": [cell | {"dataset": name, "dimension": int(width)} for name, width in CELLS],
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
    blocks = list(section(Results(Layout(root))).walk())
    for block in blocks:
        if isinstance(block, Figure):
            block.draw()
    return {block.name: block for block in blocks if isinstance(block, Table)}


def outcomes(tables):
    return [str(row[1]) for row in tables["agarwal-roth-claims"].rows]


@pytest.mark.parametrize(("direction", "outcome"), [(1, "reproduced"), (-1, "not reproduced")])
def test_every_claim_follows_the_numbers(tmp_path, direction, outcome):
    tables = page(tmp_path, direction, made_exhibits(direction > 0))
    assert outcomes(tables) == [outcome] * 14
    assert {str(row[-1]) for row in tables["agarwal-roth-table-1"].rows} == {outcome}


def test_what_was_not_run_is_not_comparable(tmp_path):
    yes, absent = "reproduced", "not comparable"
    assert outcomes(page(tmp_path, datasets=["pima"])) == [yes, yes, absent, absent, yes, absent]


def test_computed_exhibits_fill_the_page(tmp_path):
    """The cheap exhibits are really computed, so their shape cannot drift from the page's."""
    X = np.random.default_rng(0).normal(size=(90, 5))
    cell = exhibits._table_cell(X, (X[:, 0] > 0).astype(int), 60, 2, [0])
    numbers = made_exhibits(True) | {"dnf": [exhibits._dnf(0)]}
    numbers["cells"][0] |= cell
    assert max(cell["own_svm"] + cell["study_svm"]) < 0.2
    assert outcomes(page(tmp_path, 1, numbers))[10:13] == ["reproduced"] * 3
