"""The members of AutoTransform's blend and the rules that admit them, against known answers."""

from itertools import islice

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from optifeat import AutoTransform
from optifeat.estimators import auto
from optifeat.numerics import kernel_members, recipe
from optifeat.numerics.blend import Margin, help_of, votes_of
from optifeat.numerics.boosting import boosting
from optifeat.numerics.groups import Design
from optifeat.numerics.ladder import Ladder, climbed
from optifeat.numerics.logistic import _OFFSET_PENALTY, logistic
from optifeat.numerics.network import Binned, Whitened, networks
from optifeat.numerics.predictors import Rung
from optifeat.numerics.sampling import Sample, contrasts
from optifeat.numerics.screening import screened_weights

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KERNELS = {"plain", "sensitive", "whitened"}


def one_hot(labels):
    return np.eye(labels.max() + 1)[labels]


def drawn(probabilities, random):
    return random.multinomial(1, probabilities).argmax(axis=1)


def rung(rungs, X, y, place=-1, weights=None):
    found = rungs(X, one_hot(y), Design.of(None, weights), np.random.default_rng(0))
    return list(found)[-1] if place == -1 else next(islice(found, place, None))


def tilted(probabilities, factors):
    """The probabilities that hold once each class's rows are weighed by its factor."""
    return softmax(np.log(probabilities * factors), axis=1)


def three_classes(shape, is_weighted):
    """Return rows, their labels, weights with a mean of 1, and new rows."""
    random = np.random.default_rng(0)
    X, new = random.normal(size=(2, *shape))
    y = drawn(softmax(X[:, :3] + [0.5, 0, 0], axis=1), random)
    weights = random.lognormal(size=len(y)) if is_weighted else np.ones(len(y))
    return X, y, weights / weights.mean(), new


def trial_and_refit(X, y, place=-1, weights=None):
    own = rung(logistic, X, y, place, weights)
    return own.fit, own.learn(X, one_hot(y), Design.of(None, weights), np.random.default_rng(0))


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("place", "penalty"), [(0, 40), (1, 4), (3, 0.04)])
def test_a_logistic_rung_is_scikit_learns_fit(place, penalty, is_weighted):
    X, y, weights, new = three_classes((400, 5), is_weighted)
    peer = LogisticRegression(C=1 / penalty, tol=1e-10, max_iter=5000).fit(X, y, weights)
    for fit in trial_and_refit(X, y, place, weights):
        np.testing.assert_allclose(fit(new), peer.predict_proba(new), atol=0.02)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("place", "penalty"), [(0, 4), (2, 0.04)])
def test_a_wide_logistic_rung_converges_to_scikit_learns(place, penalty, is_weighted, monkeypatch):
    """Separable classes leave a flat valley, so the stop and the offset's penalty both matter."""
    monkeypatch.setattr("optifeat.numerics.logistic._TOLERANCES", (1e-12, 1e-12))
    X, y, weights, new = three_classes((40, 90), is_weighted)
    offset = np.full(40, np.sqrt(penalty / (40 * _OFFSET_PENALTY)))
    peer = LogisticRegression(C=1 / penalty, fit_intercept=False, tol=1e-12, max_iter=5000)
    expected = peer.fit(np.c_[X, offset], y, weights).predict_proba(np.c_[new, offset])
    for fit in trial_and_refit(X, y, place, weights):
        np.testing.assert_allclose(fit(new), expected, atol=0.002)


def test_logistic_rungs_reach_classes_that_part_in_a_very_narrow_direction():
    random, y = np.random.default_rng(0), np.arange(1200) % 2
    X = random.normal(size=(1200, 6))
    X[:, 1] = X[:, 0] + 1e-4 * (X[:, 1] + 6 * y - 3)
    assert LogisticRegression().fit(X[:600], y[:600]).score(X[600:], y[600:]) < 0.6
    for fit in trial_and_refit(X[:600], y[:600]):
        assert np.mean(fit(X[600:]).argmax(axis=1) == y[600:]) > 0.99


@pytest.mark.parametrize("n_classes", [2, 6])
def test_boosting_is_as_near_the_truth_as_scikit_learns(n_classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 8))
    truth = softmax(2 * np.sign(X[:, :n_classes]) * (X[:, 7:] > -0.5) + X[:, 1 : n_classes + 1], 1)
    y = drawn(truth, random)[:2000]
    peer = HistGradientBoostingClassifier(max_iter=40, random_state=0).fit(X[:2000], y)
    rungs = boosting(X[:2000], one_hot(y), Design(), random)
    ours, theirs = (
        min(np.square(values - truth[2000:]).mean() for values in stages)
        for stages in (
            (one.fit(X[2000:]) for one in rungs),
            peer.staged_predict_proba(X[2000:]),
        )
    )
    assert ours < theirs


def test_boosting_finds_weighted_probabilities():
    random, factors = np.random.default_rng(0), np.array([1.0, 4, 2])
    truth = np.array([[0.7, 0.2, 0.1], [0.2, 0.2, 0.6], [0.5, 0.4, 0.1]])
    levels = np.arange(9000) % 3
    y = drawn(truth[levels], random)
    fit = rung(boosting, levels[:, None], y, 5, factors[y]).fit
    counted = np.array([np.bincount(y[levels == level]) for level in range(3)])
    np.testing.assert_allclose(fit(np.c_[:3]), tilted(counted, factors), atol=0.002)
    np.testing.assert_allclose(fit(np.c_[:3]), tilted(truth, factors), atol=0.03)


def test_boosting_finds_a_rare_class_beyond_a_thin_threshold():
    X = np.random.default_rng(0).random((108_000, 4))
    y = np.where(X[:, 0] > 0.997, 2, X[:, 1] > 0.5)
    found = rung(boosting, X[:8000], y[:8000], 4).fit(X[8000:]).argmax(axis=1) == 2
    is_rare = y[8000:] == 2
    assert np.sum(found & is_rare) > 0.85 * np.sum(found | is_rare)


@pytest.mark.parametrize("factors", [(1.0, 1, 1), (1.0, 4, 2)], ids=["plain", "weighted"])
@pytest.mark.parametrize("encoder", [Whitened.of, Binned.of], ids=["whitened", "binned"])
def test_a_network_finds_known_probabilities(encoder, factors):
    def rungs(*table):
        return networks(encoder, recipe._plans_for_classes, *table)

    random, factors = np.random.default_rng(0), np.array(factors)
    X = random.normal(size=(7000, 3))
    truth = softmax(np.c_[2 * X[:, 0] * X[:, 1], X[:, 0], np.zeros(7000)], axis=1)
    y = drawn(truth, random)[:6000]
    fit = rung(rungs, X[:6000], y, 0, factors[y]).fit
    errors = fit(X[6000:]) - tilted(truth[6000:], factors)
    assert np.abs(errors).mean() < 0.04 and np.abs(errors.mean(axis=0)).max() < 0.02


def test_the_hats_of_a_few_valued_column_are_its_indicators():
    random = np.random.default_rng(0)
    levels = random.choice(4, 300, p=[0.02, 0.6, 0.08, 0.3])
    X = np.c_[random.integers(2, size=300), np.array([-3, 0, 0.1, 7])[levels]]
    encode, indicators = Binned.of(X), one_hot(levels)
    shares = indicators.mean(axis=0)
    np.testing.assert_allclose(encode(X)[:, 2:] / 2 + shares, indicators, atol=1e-12)
    unseen = encode(np.array([[0, -1.5], [0, 50]]))[:, 2:] / 2 + shares
    np.testing.assert_allclose(unseen, [[0.5, 0.5, 0, 0], [0, 0, 0, 1]], atol=1e-12)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_screening_lets_about_one_column_of_noise_through(n_classes, is_weighted):
    random, labels, counts = np.random.default_rng(0), np.arange(400) % n_classes, []
    for _ in range(100):
        design = Design.of(None, random.uniform(0.1, 2, 400) if is_weighted else None)
        z, targets = random.normal(size=(400, 40)), Sample(None, labels, design).targets()
        counts.append(np.count_nonzero(screened_weights(z, targets, design, 1.0)))
    assert 0.6 < np.mean(counts) < 1.5  # One alone, and two in a tenth of a pair.


def test_screening_finds_two_ternary_columns_that_only_matter_together():
    z = np.random.default_rng(0).integers(3, size=(400, 100))
    labels = ((z[:, 11] + z[:, 70]) % 3 == 0).astype(int)
    weights = screened_weights(z, Sample(None, labels).targets(), Design(), 1.0)
    assert weights[[11, 70]].min() > 0.9 and np.delete(weights, [11, 70]).max() < 0.5


@pytest.mark.parametrize("floor", [0, 0.5])
@pytest.mark.parametrize(("kept", "noise"), [(0, 1), (0.5, 0), (2, 0.1)], ids=str)
def test_help_is_the_gain_of_the_best_mix(kept, noise, floor):
    """The best share of the new values is about a half, all, and none."""
    random = np.random.default_rng(0)
    targets, errors, others = random.normal(size=(3, 200, 2))
    so_far, values = targets + errors, targets + kept * errors + noise * others
    weights = random.lognormal(size=200)

    def error(share):
        misses = share * values + (1 - share) * so_far - targets
        return np.average(np.square(misses).sum(axis=1), weights=weights)

    gain = error(0) - minimize_scalar(error, bounds=(0, 1), options={"xatol": 1e-9}).fun
    found = help_of(values, so_far, targets, Design.of(None, weights), floor)
    assert found == pytest.approx(gain / (error(0) + floor), abs=1e-6)


def climb_slopes(slopes, slope_so_far=None, **settings):
    """Climb lines toward y = x. Return the member, the slopes tried, and those fitted again."""
    x, tried, refitted = np.linspace(-1, 1, 90)[:, None], [], []

    def line(slope, calls):
        calls.append(slope)
        return lambda rows: slope * rows

    def rungs(*_):
        for slope in slopes:
            yield Rung(line(slope, tried), lambda *_, slope=slope: line(slope, refitted))

    sample = Sample(x, np.arange(90) // 30, values=x[:, 0])
    so_far = None if slope_so_far is None else slope_so_far * x
    member = climbed(Ladder(rungs, **settings), sample, so_far, np.random.default_rng(0))
    return member, tried, refitted


@pytest.mark.parametrize(
    ("slopes", "settings", "n_tried", "best"),
    [
        ([0.2, 0.8, 0.5, 1], {}, 3, 0.8),
        ([0.2, 0.8, 0.801, 1], {}, 4, 1),
        ([0.2, 0.8, 0.801, 1], {"least_gain": 0.1}, 3, 0.801),
        ([0.11, 1], {"slope_so_far": 0.1}, 2, 1),
        ([0.11, 1], {"slope_so_far": 0.1, "least_help": 0.03}, 1, 0.11),
    ],
    ids=["worse", "better", "hardly better", "helps", "hardly helps"],
)
def test_a_ladder_stops_climbing_and_refits_its_best_rung(slopes, settings, n_tried, best):
    member, tried, refitted = climb_slopes(slopes, **settings)
    assert tried == slopes[:n_tried] and refitted == [best, best]
    np.testing.assert_allclose(member.held_out[:, 0, 0], best * np.linspace(-1, 1, 90))
    assert member.mix(np.array([0.5]))(np.ones((1, 1))) == pytest.approx(best / 2)


def test_a_ladder_that_adds_nothing_fits_no_further_folds():
    assert climb_slopes([0.2, 0.8, 0.5], slope_so_far=0.9) == (None, [0.2, 0.8, 0.5], [])


def test_a_ladders_held_out_values_do_not_recognise_copies():
    random, groups = np.random.default_rng(0), np.arange(300).repeat(6)
    X, y = random.normal(size=(300, 5))[groups], random.integers(2, size=300)[groups]

    def agreement(design):
        sample = Sample(X, y, design)
        held_out = climbed(Ladder(boosting), sample, None, random).held_out
        return np.corrcoef(held_out.ravel(), sample.targets().ravel())[0, 1]

    assert abs(agreement(Design(groups))) < 0.15 and agreement(Design()) > 0.9


@pytest.mark.parametrize("n_classes", [2, 3, 10])
def test_a_margin_widens_the_lead_and_never_changes_the_leader(n_classes):
    random = np.random.default_rng(0)
    shares = random.dirichlet(np.ones(n_classes))
    votes = random.dirichlet(np.ones(n_classes), 5000)
    votes[::2] = 2 * votes[::2] - 1 / n_classes  # A blend's votes may be negative.
    scores = Margin(shares, 4.0)((votes - shares) @ contrasts(n_classes).T)
    moved = 5 * votes_of(scores / 5, shares)  # The classes' corners are now five times as far out.
    np.testing.assert_array_equal(moved.argmax(axis=1), votes.argmax(axis=1))
    before, after = (np.diff(np.sort(one))[:, -1] for one in (votes, moved))
    assert (after > before).all()
    assert np.median(after - before) == pytest.approx(4, abs=0.1)


def watch(monkeypatch, module, name):
    """Return the list to which each call of the function adds its arguments."""
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or function(*given))
    return calls


def rings(n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 3))
    return X, (np.sin(3 * np.linalg.norm(X, axis=1)) > 0).astype(int)


@pytest.mark.parametrize("limit", [3500, 3499])
def test_a_table_beyond_the_limits_uses_every_row_and_no_kernel_or_forest(limit, monkeypatch):
    monkeypatch.setattr(auto, "_TRIAL_ROWS", 300)
    monkeypatch.setattr(recipe, "_MOST_KERNEL_ROWS", limit)
    monkeypatch.setattr(recipe, "_MOST_FOREST_ROWS", limit)
    climbs, kernels, forests = (
        watch(monkeypatch, recipe, name) for name in ("climbed", "kernel_members", "Forest")
    )
    X, y = rings(4500)
    model = AutoTransform(omit=["network", "bins"]).fit(X[:3500], y[:3500])
    assert {len(sample.rows) for _, sample, *_ in climbs} == {3500}
    assert bool(kernels) == bool(forests) == bool(KERNELS & {*model._blend.predictors})
    assert bool(kernels) == (limit == 3500)
    line = LogisticRegression().fit(model.transform(X[:3500]), y[:3500])
    assert line.score(model.transform(X[3500:]), y[3500:]) > 0.85


@pytest.mark.parametrize(("n_values", "n_used"), [(20_000, 4000), (17_500, 3500), (30, 3000)])
def test_the_automatic_row_limit_counts_values(n_values, n_used, monkeypatch):
    assert AutoTransform()._most_rows(False, 60) == 1_000_000
    monkeypatch.setattr(auto, "_AUTO_VALUES", n_values)
    monkeypatch.setattr(auto, "_TRIAL_ROWS", 100)
    blends = watch(monkeypatch, auto, "blended")
    AutoTransform(omit=["network", "bins", "forest", "boosting"]).fit(*rings(4000))
    assert [len(sample.rows) for sample, *_ in blends] == [n_used]


@pytest.mark.parametrize("is_exact", [True, False], ids=["a threshold", "rings"])
def test_the_probe_leaves_kernels_out_where_boosting_is_exact(is_exact, monkeypatch):
    monkeypatch.setattr(auto, "_TRIAL_ROWS", 300)
    monkeypatch.setattr(kernel_members, "_ROWS_FOR_A_PROBE", 1000)
    monkeypatch.setattr(kernel_members, "_PROBE_ROWS", 400)
    fits = watch(monkeypatch, kernel_members, "fit_regions")
    X, y = rings(2000)
    if is_exact:
        X = X.round(1)
        y = (X[:, 0] > 0) ^ (X[:, 1] > 0.5)
    model = AutoTransform(omit=["forest", "network", "bins"]).fit(X, y)
    assert {len(z) for z, *_ in fits} == ({400} if is_exact else {400, 2000})
    assert bool(KERNELS & {*model._blend.predictors}) != is_exact
    assert (model._blend.explained > 0.99) == is_exact


def test_screening_passes_few_columns_of_noise_among_uneven_classes():
    random, passed = np.random.default_rng(0), []
    for _ in range(5):
        y = random.choice(10, 1000, p=[0.46, 0.46, *[0.01] * 8])
        z = random.normal(size=(1000, 100))
        passed.append(np.count_nonzero(screened_weights(z, Sample(z, y).targets(), Design(), 1.0)))
    assert np.mean(passed) < 4


def test_labels_that_alternate_keep_their_scores_in_a_long_table(monkeypatch):
    monkeypatch.setattr(auto, "_AXES_ROWS", 400)
    y = np.arange(600) % 2
    X = np.random.default_rng(0).normal(size=(600, 4))
    X[:, 0] = (1 + np.abs(X[:, 0])) * np.sign(X[:, 1]) * (2 * y - 1)
    assert abs(np.corrcoef(AutoTransform().fit_transform(X, y)[:, 0], y)[0, 1]) > 0.9
