import json
from unittest import mock

import numpy as np
import pytest
from sklearn.datasets import load_iris

from optifeat.replications import compute_fits
from optifeat.replications.petridis import fits
from optifeat.replications.petridis.beyond import sonar_table
from optifeat.replications.petridis.stretching import (
    stretch_curves,
    stretched_plane,
    stretching_figures,
)

IRIS = load_iris()


@pytest.fixture(scope="module")
def numbers():
    with mock.patch.multiple(fits, _EXPERIMENTS=2, _SPLITS=3):
        found = compute_fits("petridis", lambda _: (IRIS.data, IRIS.target, IRIS.feature_names), 0)
    return json.loads(json.dumps(found, allow_nan=False))


def test_the_plane_is_stretched_most_where_the_class_changes(numbers):
    before, after = (numbers["plane"][when] for when in ("before", "after"))
    x, y = np.array(before["lines"])[np.diff(after["lines"], axis=0).argmax(axis=0), 0]
    assert 0.2 <= x < 0.4 and 0.6 <= y < 0.8
    assert after["accuracy"] > before["accuracy"]
    for axes in stretched_plane(numbers).axes:
        assert sum(len(dots.get_xdata()) for dots in axes.lines) == 600


def test_every_column_gets_a_panel_with_its_own_stretches(numbers):
    panels = stretch_curves(numbers, "glass").axes
    assert [axes.get_title() for axes in panels] == IRIS.feature_names
    for axes, curve, column in zip(panels, numbers["curves"]["glass"], IRIS.data.T, strict=True):
        values, edges, _ = axes.patches[0].get_data()
        assert values.tolist() == curve["stretches"]
        assert edges[[0, -1]] == pytest.approx([column.min(), column.max()])


def test_the_section_holds_the_plane_and_one_figure_a_data_set(numbers):
    figures = stretching_figures(numbers)
    assert [len(figure.draw().axes) for figure in figures] == [2, 4, 4, 4]
    assert len({figure.name for figure in figures}) == 4


def test_choosing_on_test_rows_can_only_raise_the_repeated_experiments(numbers):
    table, conclusion = sonar_table(numbers)
    assert conclusion.endswith("may explain it.") == any(
        row["Experiments that reach the paper's"].value for row in table.rows
    )
    for own, _, with_k, with_bins in np.reshape(
        [row["Accuracy"].value for row in table.rows], (2, 4)
    ):
        assert 85 < own <= with_k <= with_bins
