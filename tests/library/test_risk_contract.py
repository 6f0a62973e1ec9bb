"""Agarwal and Roth's estimators as scikit-learn citizens, and on bad input."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from optifeat import (
    MTR,
    ConvolutionFeatures,
    MinimumRiskClassifier,
    MultiTaskFeatures,
    SVMFeatureSelector,
    TanhFeatures,
)
from optifeat.errors import InputError
from optifeat.families import Conjunctions, RadialFeatures, Stack

X = np.random.default_rng(0).normal(size=(40, 9))
Y = (X[:, 0] + X[:, 1] > 0).astype(int)

TWO_OUTPUTS = {
    "mtr": MTR(2, random_state=0),
    "span": MTR(2, kernel="rbf", bound="span", n_starts=1, random_state=0),
    "tanh": MinimumRiskClassifier(TanhFeatures(2), random_state=0),
    "radial": MinimumRiskClassifier(RadialFeatures(2), loss="squared", random_state=0),
    "selector": SVMFeatureSelector(2),
    "tasks": MultiTaskFeatures(TanhFeatures(2), random_state=0),
}
AWKWARD = {
    "constant column": (np.column_stack([X, np.full(40, 0.1)]), Y),
    "one varying column": (np.column_stack([np.zeros((40, 3)), X[:, 0]]), Y),
    "duplicated columns": (np.hstack([X, X]), Y),
    "one-hot block": (np.hstack([X, np.eye(4)[np.arange(40) % 4]]), Y),
    "wide": (np.random.default_rng(1).normal(size=(10, 60)), np.arange(10) % 2),
    "class of one row": (X, np.append(Y[:-1], 2)),
    "two rows": (X[:2], [0, 1]),
    "class with no spread": (X * Y[:, None], Y),
    "repeated rows": (np.vstack([X, X]), np.tile(Y, 2)),
    "every row has both labels": (np.vstack([X, X]), np.append(Y, 1 - Y)),
    "text labels": (X, np.array(["no", "yes"])[Y]),
    "float32": (X.astype(np.float32), Y),
}
each_estimator = pytest.mark.parametrize("estimator", TWO_OUTPUTS.values(), ids=TWO_OUTPUTS)


@pytest.mark.slow
@parametrize_with_checks(
    [
        MTR(n_starts=1),
        MinimumRiskClassifier(n_starts=1),
        MinimumRiskClassifier(Stack([TanhFeatures(3)]), loss="squared", n_starts=1, tol=1e-4),
        SVMFeatureSelector(),
        MultiTaskFeatures(n_starts=1),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@each_estimator
@pytest.mark.parametrize(("rows", "labels"), AWKWARD.values(), ids=AWKWARD)
def test_awkward_tables_give_finite_output_of_the_width_asked_for(estimator, rows, labels):
    model = clone(estimator).fit(rows, labels)
    Z = model.transform(rows)
    assert Z.shape == (len(rows), 2)
    assert np.isfinite(Z).all()
    if hasattr(model, "predict"):
        assert set(model.predict(rows)) <= set(labels)


@pytest.mark.parametrize("name", ["mtr", "tanh", "radial"])
@pytest.mark.parametrize("rescaled", [X * 1e-9, X + 1e9], ids=["tiny", "offset"])
def test_units_do_not_change_predictions(name, rescaled):
    plain, other = (clone(TWO_OUTPUTS[name]).fit(rows, Y).predict(rows) for rows in (X, rescaled))
    np.testing.assert_array_equal(plain, other)


@each_estimator
def test_pandas_in_and_out(estimator):
    frame = pd.DataFrame(X, columns=list("abcdefghi"), index=range(100, 140))
    model = clone(estimator).set_output(transform="pandas").fit(frame, Y)
    out = model.transform(frame)
    assert list(out.columns) == list(model.get_feature_names_out())
    assert out.index.equals(frame.index)
    if hasattr(model, "predict"):
        np.testing.assert_array_equal(model.predict(frame), clone(estimator).fit(X, Y).predict(X))


@each_estimator
def test_stopping_early_warns(estimator):
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        clone(estimator).set_params(max_iter=1).fit(X, Y)


@each_estimator
def test_tables_with_nothing_to_learn_are_refused(estimator):
    with pytest.raises(InputError, match="constant"):
        clone(estimator).fit(np.ones((40, 3)), Y)
    with pytest.raises(InputError, match="1 class"):
        clone(estimator).fit(X, np.zeros(40))


def convolution(**settings):
    return MinimumRiskClassifier(ConvolutionFeatures(**settings))


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (MTR(10), "n_components=10 is above the limit of 9"),
        (SVMFeatureSelector(10), "n_components=10 is above the limit of 9"),
        (MinimumRiskClassifier(RadialFeatures(41)), "n_components=41"),
        (MinimumRiskClassifier(TanhFeatures(0)), "n_components"),
        (MTR(kernel="rfb"), "Did you mean 'rbf'"),
        (MTR(bound="radius"), "bound"),
        (MTR(C=0), "C must"),
        (MTR(gamma="scale"), "gamma must"),
        (MTR(degree=1.5), "degree must"),
        (MTR(degree=2000, gamma=1), "overflows"),
        (MTR(max_rows=1), "max_rows=1 is too few"),
        (MinimumRiskClassifier(loss="hinge"), "loss 'hinge'"),
        (MinimumRiskClassifier("tanh"), "features must be a family"),
        (MinimumRiskClassifier(Stack([])), "one or more families"),
        (MinimumRiskClassifier(Stack([Conjunctions()])), "have a gradient"),
        (MinimumRiskClassifier(Conjunctions()), "column 0 .* 40 different values"),
        (convolution(image_shape=(4, 4)), "16 values, but X has 9 columns"),
        (convolution(image_shape=9), "image_shape must be"),
        (convolution(image_shape=(-3, -3)), "image_shape"),
        (convolution(kernel_size=4), "kernel_size=4 does not fit in an image of 3 x 3"),
        (convolution(kernel_size=2, image_shape=(1, 9)), "1 x 9"),
    ],
)
def test_bad_settings_are_refused_by_name(estimator, cause):
    with pytest.raises(InputError, match=cause):
        estimator.fit(X, Y)


def test_a_hard_margin_on_contradictory_rows_is_refused_by_the_span_bound():
    with pytest.raises(InputError, match="Lower C"):
        MTR(2, bound="span", C=1e20).fit(*AWKWARD["every row has both labels"])


def test_an_image_of_unknown_shape_is_refused():
    with pytest.raises(InputError, match="Give image_shape"):
        convolution().fit(X[:, :8], Y)


def test_bad_tasks_are_refused_by_name():
    tasks = np.arange(40) % 2
    for bad, cause in [
        (tasks[:5], "each of the 40 rows"),
        (Y, "Task 0 holds 1 class"),
        (np.where(tasks, np.nan, 1), "NaN"),
        (["a", None] * 20, "none missing"),
    ]:
        with pytest.raises(ValueError, match=cause):
            MultiTaskFeatures().fit(X, Y, bad)
    model = MultiTaskFeatures().fit(X, Y, tasks)
    with pytest.raises(InputError, match="Give tasks"):
        model.predict(X)
    with pytest.raises(InputError, match="Task 2 was not seen"):
        model.predict(X, tasks + 1)


@each_estimator
def test_progress_is_shown_only_on_request(estimator, capsys):
    clone(estimator).fit(X, Y)
    assert not capsys.readouterr().err
    clone(estimator).set_params(verbose=True).fit(X, Y)
    assert type(estimator).__name__ in capsys.readouterr().err
