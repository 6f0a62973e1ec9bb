"""Metrics against scikit-learn, and their errors against closed forms and the jackknife."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from optifeat.errors import InputError
from optifeat.study.metrics import METRICS, Metric, checked_name
from optifeat.study.predictions import Predictions
from optifeat.study.targets import target_of

LOSSES = np.array([[0, 4, 1], [1, 0, 2], [3, 1, 0.0]])
OF_CLASSES = [metric for metric in METRICS.values() if metric.task == "classification"]


def predictions(seed, n_rows=300, shares=(0.5, 0.3, 0.2), truth=None):
    if truth is None:
        truth = np.random.default_rng(0).choice(len(shares), n_rows, p=shares)
    random = np.random.default_rng(seed)
    votes = 1 + random.integers(5, size=(len(truth), len(shares))) + 2 * np.eye(len(shares))[truth]
    target = target_of(np.arange(len(shares)), LOSSES if len(shares) == 3 else None)
    target = replace(target, sizes=np.array(shares) * 10 * n_rows)
    return target.predictions(truth, votes.argmax(1), votes / votes.sum(1, keepdims=True))


def scored_by(name, own):
    metric = target_of(own.truth, None).metric(checked_name(name))
    return metric.sign, metric.alone(own)


@pytest.mark.parametrize("seed", range(3))
def test_the_scores_are_scikit_learns(seed):
    own = predictions(seed, 50)
    decided, scored = (own.truth, own.predicted), (own.truth, own.class_scores)
    assert {metric.name: metric.alone(own) for metric in OF_CLASSES} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(*decided),
            "balanced_accuracy": metrics.balanced_accuracy_score(*decided),
            "f1_macro": metrics.f1_score(*decided, average="macro"),
            "roc_auc": metrics.roc_auc_score(*scored, multi_class="ovr"),
            "loss": LOSSES[own.predicted, own.truth].mean(),
            "log_loss": metrics.log_loss(*scored),
            "matthews_corrcoef": metrics.matthews_corrcoef(*decided),
        }
    )


@pytest.mark.parametrize("size", [1, 6], ids=["rows", "groups"])
@pytest.mark.parametrize("metric", OF_CLASSES, ids=str)
def test_the_error_of_a_gap_is_the_jackknifes(metric, size):
    a, b, units = predictions(1), predictions(2), np.arange(300) // size
    gaps = [
        metric.alone(a.take(units != unit)) - metric.alone(b.take(units != unit))
        for unit in np.unique(units)
    ]
    pulls = metric.pulls(a, units) - metric.pulls(b, units)
    is_in_blocks = len(pulls) < len(gaps)
    jackknife = np.std(gaps) * np.sqrt(len(gaps) - 1)
    assert np.linalg.norm(pulls) == pytest.approx(jackknife, rel=0.25 if is_in_blocks else 0.04)


def test_the_error_of_two_areas_is_delongs():
    a, b = (predictions(seed, shares=(0.7, 0.3)) for seed in (1, 2))
    scores = [(one.class_scores[:, 1].round(12), one.truth) for one in (a, b)]
    a, b = (replace(a, class_scores=np.column_stack([-s, s])) for s, _ in scores)
    wins = [np.sign(s[t == 1, None] - s[t == 0]) / 2 for s, t in scores]
    sides = [(wins[0] - wins[1]).mean(axis=axis) for axis in (0, 1)]
    first, second = (METRICS["roc_auc"].pulls(one, np.arange(300)) for one in (a, b))
    delong = np.sqrt(sum(side.var() / len(side) for side in sides))
    assert np.linalg.norm(first - second) == pytest.approx(delong)


@pytest.mark.parametrize("metric", OF_CLASSES, ids=str)
def test_testing_the_same_rows_again_adds_no_evidence(metric):
    once, units = predictions(1), np.arange(300)
    again = metric.pulls(Predictions.join([once] * 7), np.tile(units, 7))
    np.testing.assert_allclose(again, metric.pulls(once, units), atol=1e-12)


@pytest.mark.parametrize("name", ["balanced_accuracy", "roc_auc"])
def test_pseudo_values_of_like_splits_are_their_own_scores(name):
    splits = [predictions(seed, truth=np.repeat([0, 1, 2], [5, 3, 2])) for seed in range(6)]
    own = list(map(METRICS[name].alone, splits))
    assert METRICS[name].pseudo_values(Predictions.join(splits)) == pytest.approx(own)


@pytest.mark.parametrize("metric", [one for one in OF_CLASSES if one.needs_a_sample], ids=str)
def test_pseudo_values_give_the_pooled_scores_true_error(metric):
    truth = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [30, 18, 12]))
    pools = (replace(predictions(n, truth=truth), split=np.arange(60) // 3) for n in range(400))
    values = np.array([metric.pseudo_values(pool) for pool in pools])
    claimed = np.sqrt(values.var(axis=1, ddof=1).mean() / values.shape[1])
    assert claimed == pytest.approx(values.mean(axis=1).std(), rel=0.15)


def test_a_new_metric_needs_only_its_score():
    class Plain(Metric):
        name = title = "plain"

        def score(self, predictions):
            return np.mean(predictions.truth == predictions.predicted)

    own, units = predictions(1), np.arange(300) // 6
    np.testing.assert_allclose(Plain().pulls(own, units), METRICS["accuracy"].pulls(own, units))


def test_scorers_and_functions_get_what_they_ask_for_and_their_direction_is_found():
    own = predictions(0, shares=(0.7, 0.3))
    decided, scored = (own.truth, own.predicted), (own.truth, own.class_scores[:, 1])
    expected = {
        "f1": (1, metrics.f1_score(*decided)),
        "average_precision": (1, metrics.average_precision_score(*scored)),
        "neg_brier_score": (1, -metrics.brier_score_loss(*scored)),
        "sklearn.metrics.cohen_kappa_score": (1, metrics.cohen_kappa_score(*decided)),
        "sklearn.metrics.zero_one_loss": (-1, metrics.zero_one_loss(*decided)),
        "sklearn.metrics.brier_score_loss": (-1, metrics.brier_score_loss(*scored)),
        "sklearn.metrics.log_loss": (-1, metrics.log_loss(*scored)),
    }
    for name, values in expected.items():
        assert scored_by(name, own) == pytest.approx(values), name


@pytest.mark.parametrize(
    "name", ["neg_brier_score", "log_loss", "sklearn.metrics.brier_score_loss"]
)
def test_margins_are_not_taken_for_probabilities(name):
    own = predictions(0, shares=(0.7, 0.3))
    assert np.isnan(scored_by(name, replace(own, class_scores=own.class_scores - 0.5))[1])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("acuracy", "'accuracy'?"), ("f1", "multiclass"), ("math.sqrt", "y_true"), ("no.such", "no")],
)
def test_a_metric_that_cannot_score_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        scored_by(name, predictions(0))


def with_a_slip(y_true, y_pred):
    return y_pred.maen()


@pytest.mark.parametrize(
    ("name", "cause"), [(f"{__name__}.with_a_slip", "maen"), ("neg_brier_score", "class|proba")]
)
def test_on_a_number_a_metrics_own_fault_is_not_put_down_to_classes(name, cause):
    with pytest.raises(InputError, match=f"cannot score this target: .*({cause})"):
        target_of(np.linspace(0, 1, 50), None).metric(checked_name(name))


@pytest.mark.slow
def test_a_users_metrics_are_scored_with_no_refit_and_an_embedding_is_measured(study):
    from optifeat.runner.scoring import score_so_far
    from optifeat.study.store.estimates import read_estimates

    trust = "sklearn.manifold.trustworthiness"
    scores = study.edit(metrics=[trust]).compute()
    assert (scores.query("method == 'raw'")[trust] > 0.999).all()
    assert (scores.query("dimension == '1'")[trust] < 0.95).all()
    study.fits()
    score_so_far(study.layout, "sklearn.metrics.zero_one_loss")
    assert not study.fits()
    errors = read_estimates(study.layout, "sklearn.metrics.zero_one_loss")
    for key, one in read_estimates(study.layout, "accuracy").items():
        assert errors[key].mean == pytest.approx(1 - one.mean) and errors[key].metric.sign == -1


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [("well", "ill", "ill"), ("yes", "no", "yes"), (5, 10, 10), (1, 0, 1), (True, False, True)],
)
def test_the_positive_class_is_the_same_in_the_study_and_in_the_model(common, rare, positive):
    truth, predicted = np.where(np.random.default_rng(0).random((2, 90)) < 0.3, rare, common)
    expected = metrics.f1_score(truth, predicted, pos_label=positive)
    as_text = target_of(truth.astype(str), None)
    for target, kind in (as_text, str), (as_text.in_order_of(truth), truth.dtype):
        codes = [target.encode(one.astype(kind)) for one in (truth, predicted)]
        own = target.among(codes[0][:20])[0].predictions(*codes, np.eye(2)[codes[1]])
        assert target.among(codes[0][:20])[0].metric("f1").alone(own) == pytest.approx(expected)
    assert as_text.metric("f1").has_positive_class
    assert not as_text.metric("f1_weighted").has_positive_class


def test_a_scorer_that_ignores_decisions_sets_no_class_weights():
    target = target_of(np.array(["a", "b"]), None)
    assert target.metric("f1").weighs_classes
    assert not target.metric("average_precision").weighs_classes
