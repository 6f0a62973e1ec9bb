"""The compiled core against the same formulas on whole float64 matrices."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from optifeat.criteria import ParzenInformation
from optifeat.errors import InputError
from optifeat.numerics import pairs
from optifeat.numerics.parzen import ParzenWindows, best_focus, log_mixed, sufficient_focus

SCORE = ParzenInformation().row_costs


def plain_weights(queries, z):
    distances = cdist(queries, z, "sqeuclidean")
    np.fill_diagonal(distances, np.inf)
    return softmax(-distances, axis=1)


def plain_posteriors(z, labels, queries=None):
    return plain_weights(z if queries is None else queries, z) @ np.eye(labels.max() + 1)[labels]


def plain_mean_score(z, labels):
    posteriors = plain_posteriors(z, labels)
    values, slopes = SCORE(posteriors, labels)
    pairs = plain_weights(z, z) * (slopes[:, labels] - (slopes * posteriors).sum(1, keepdims=True))
    pairs += pairs.T
    return values.mean(), 2 * (pairs @ z - pairs.sum(axis=1, keepdims=True) * z) / len(z)


def problem(rows, width, classes):
    random = np.random.default_rng(rows)
    labels = random.permutation(rows) % classes
    return random.normal(size=(rows, width)) / width**0.25 + 0.3 * labels[:, None], labels


SHAPES = [(3, 1, 2), (50, 2, 3), (401, 40, 2), (800, 4, 3), (900, 5, 19), (60, 3, 2)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("offset", [0, 1e6])
def test_posteriors_value_and_gradient(shape, offset):
    z, labels = problem(*shape)
    windows = ParzenWindows(z + offset, labels)
    np.testing.assert_allclose(windows.posteriors(), plain_posteriors(z, labels), atol=3e-5)
    value, gradient = windows.mean_score(SCORE)
    plain_value, plain_gradient = plain_mean_score(z, labels)
    assert value == pytest.approx(plain_value, rel=1e-5)
    assert np.linalg.norm(gradient - plain_gradient) < 1e-4 * np.linalg.norm(plain_gradient)


@pytest.mark.parametrize("width", [5, 12])
def test_skipping_far_rows_changes_only_the_rounding(width, monkeypatch):
    z, labels = problem(1500, width, 3)
    z[:, 2] *= 12
    widths, keep = [], pairs.keep_columns
    monkeypatch.setattr(
        pairs, "keep_columns", lambda tile, kept: widths.append(len(kept)) or keep(tile, kept)
    )
    _, gradient = ParzenWindows(z, labels, local_blocks=True).mean_score(SCORE)
    _, plain = plain_mean_score(z, labels)
    assert min(widths) < 1000
    assert np.linalg.norm(gradient - plain) < 1e-4 * np.linalg.norm(plain)


def test_posterior_gradients_match_moving_the_query():
    z, labels = problem(800, 3, 4)
    z, labels = z[labels.argsort()], np.sort(labels)  # the order in which the blocks come
    found = np.concatenate([block for _, block in ParzenWindows(z, labels).posterior_gradients()])
    for column, step in enumerate(1e-5 * np.eye(3)):
        change = plain_posteriors(z, labels, z + step) - plain_posteriors(z, labels, z - step)
        np.testing.assert_allclose(found[:, :, column], change / 2e-5, atol=2e-5)


def test_stretch_slopes_match_stretching_a_column():
    z, labels = problem(500, 3, 3)
    found = ParzenWindows(z, labels).stretch_slopes(SCORE)
    for column, step in enumerate(1e-5 * np.eye(3)):
        up, down = (
            SCORE(plain_posteriors(z * np.exp(s), labels), labels)[0] for s in (step, -step)
        )
        np.testing.assert_allclose(found[:, column], (up - down) / 2e-5, atol=1e-4)


@pytest.mark.parametrize("width", [2, 7])
def test_squared_weights_match_each_focus_by_itself(width):
    z, labels = problem(200, width, 3)
    z, labels = z[labels.argsort()], np.sort(labels)
    found, _ = ParzenWindows(z, labels).own_posteriors(2.0**-7, 13)
    for octave, own in enumerate(found.T, start=-7):
        plain = plain_posteriors(z * 2 ** (octave / 2), labels)[np.arange(200), labels]
        np.testing.assert_allclose(own, plain, atol=2e-4)


def test_the_best_focus_is_near_a_fine_search():
    z, labels = problem(300, 2, 5)
    focuses = np.geomspace(0.1, 30, 60)
    own = [plain_posteriors(z * np.sqrt(r), labels)[np.arange(300), labels] for r in focuses]
    finest = focuses[
        log_mixed(np.transpose(own), np.bincount(labels)[labels, None] / len(z), len(z))
        .mean(axis=0)
        .argmax()
    ]
    assert best_focus(z, labels).magnitude == pytest.approx(finest, rel=0.15)


def test_a_focus_is_no_sharper_than_is_enough():
    z, labels = problem(300, 2, 3)
    z += 6 * labels[:, None]
    focus = sufficient_focus(z, labels)
    own = plain_posteriors(z * np.sqrt(focus), labels)[np.arange(300), labels]
    scores = log_mixed(own[:, None], np.bincount(labels)[labels, None] / len(z), len(z))
    assert -0.055 < min(scores[labels == k].mean() for k in range(3)) < -0.02
    assert focus < best_focus(z, labels).magnitude / 4


@pytest.mark.parametrize("sizes", [(100, 100), (10, 1500), (30, 30, 700, 700)])
def test_two_classes_that_overlap_get_the_likeliest_focus_however_small(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    z = np.random.default_rng(0).normal(size=(len(labels), 2))
    z[:, 0] += np.array([0, 1.5, 20, 40])[labels]
    assert sufficient_focus(z, labels) == best_focus(z, labels).magnitude


def test_a_far_row_takes_its_nearest_neighbours_class():
    z = np.array([[0.0], [0.1], [5.0], [300.0]])
    assert ParzenWindows(z, np.array([0, 0, 1, 0])).posteriors()[3].tolist() == [0, 1]


def test_rows_beyond_float32_are_refused():
    with pytest.raises(InputError, match="lower the focus"):
        ParzenWindows(np.array([[0.0], [1.0], [1e20]]), np.array([0, 1, 0]))
